"""The cell model on simulated sections: its lumina, its measures by ring, and its two branches."""

import time

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F

import woodseg
from woodseg.cells.from_maps import label_mask
from woodseg.datasets.known_cells import true_cells
from woodseg.datasets.simulated import cell_row
from woodseg.metrics.instances import cell_counts
from woodseg.metrics.pixels import class_ious, confusion_matrix
from woodseg.models.model import model_for, network_input
from woodseg.simulate.cells import ANATOMIES, simulate_cells

FIRST_SEED = 800_000
SECTION_PX, RINGED_PX = 512, 1024
# Narrow enough that a frame holds a whole ring, in spacings of the files.
RING_CELLS = dict.fromkeys(ANATOMIES, (18, 30)) | {"conifer": (8, 20), "ring-porous": (30, 40)}
LEAST_BOUNDARY_PX = 400  # of each end of a ring, for it to be a whole one


def _mask_scores(pairs: list[tuple[np.ndarray, np.ndarray]]) -> pd.DataFrame:
    confusion, matches = np.zeros((3, 3), np.int64), np.zeros((2, 2))
    for pair in pairs:
        confusion += confusion_matrix(*pair, 3)
        for kind in (1, 2):
            matches[kind - 1] += cell_counts(*(label_mask(m * (m == kind))[0] for m in pair))
    scores = {"iou": class_ious(confusion)[1:], "cell_f": matches[:, 0] / matches[:, 1]}
    return pd.DataFrame(scores, ["fibre", "vessel"])


def cell_accuracy(count: int, model: str | None) -> pd.DataFrame:
    """Pooled over diffuse-porous sections with defects."""
    rows = (cell_row(FIRST_SEED + n, SECTION_PX, "diffuse-porous") for n in range(count))
    return _mask_scores([(r.mask, woodseg.find_cells(r.image, model=model).mask) for r in rows])


def section_accuracy(count: int, model: str | None) -> pd.DataFrame:
    """The median error of each whole ring's measures. A ring that is not found is wholly wrong."""
    rows, columns = [], ["MRW", "DHW", "KH", "CWTALL", "FIBRE_CWTALL"]
    for seed in range(FIRST_SEED, FIRST_SEED + count):
        anatomy = list(ANATOMIES)[seed % len(ANATOMIES)]
        pitch_px = (14, 24) if anatomy == "conifer" else (10, 14)
        how = {"anatomy": anatomy, "pitch_px": pitch_px, "ring_cells": RING_CELLS[anatomy]}
        true = true_cells(simulate_cells(seed, 1, (RINGED_PX,) * 2, **how))  # type: ignore[arg-type]
        found = woodseg.find_cells(true.image, model=model)
        lengths_px = [
            np.linalg.norm(np.diff(line, axis=0), axis=1).sum() for line in true.boundaries
        ]
        rings = found.rings.places(true.table[["XPIX", "YPIX"]].to_numpy()).ring
        turn = np.radians(found.rings.bark_bearing_deg - true.rings.bark_bearing_deg)
        for index in range(1, len(true.rings) - 1):
            own = rings[true.table["RING"] == index + 1]
            if min(lengths_px[index - 1 : index + 1]) > LEAST_BOUNDARY_PX and len(own):
                errors, theirs = pd.Series(1.0, columns), true.ring_table.loc[index, columns]
                if len(found):
                    ours = found.ring_table.loc[np.bincount(own).argmax(), columns]
                    errors = (ours / theirs.where(theirs > 0) - 1).abs().fillna(1)
                errors = errors.where(theirs > 0).astype(float)
                rows.append({"anatomy": anatomy, **errors, "bark_right": np.cos(turn) > 0})
    table = pd.DataFrame(rows).assign(found=lambda table: table["MRW"] < 0.2)
    return pd.DataFrame(
        {
            name: {
                **part[columns].median(),
                **part[["found", "bark_right"]].mean(),
                "rings": len(part),
            }
            for name, part in [("all", table), *table.groupby("anatomy")]
        }
    ).T


@torch.no_grad()
def branch_ablation(count: int, model: str | None) -> pd.DataFrame:
    """Cell-net's encoder-decoder alone, which has a loss of its own, and with the fine branch."""
    loaded = model_for("cells", model)
    network, classes = loaded.network.eval(), len(loaded.config.outputs.classes)

    def deep(images: torch.Tensor) -> torch.Tensor:
        features = network.encode_and_decode(images)  # type: ignore[operator]
        return F.pixel_shuffle(network.deep_head(features), loaded.config.settings.stride)  # type: ignore[operator]

    rows, tables = [cell_row(FIRST_SEED + n, SECTION_PX) for n in range(count)], {}
    for name, run in (("without the fine branch", deep), ("with it", network.forward)):
        pairs, seconds = [], 0.0
        run(torch.zeros(1, 3, SECTION_PX, SECTION_PX))  # the first call of a size is slow
        for row in rows:
            pixels = torch.from_numpy(row.image).permute(2, 0, 1)[None].float()
            images = network_input(pixels, pixels.mean(), loaded.config.normalisation)
            start = time.process_time()
            logits = run(images)[0, :classes]
            seconds += time.process_time() - start
            pairs.append((row.mask, logits.max(0).indices.byte().numpy()))
        tables[name] = _mask_scores(pairs).assign(seconds=seconds)
    return pd.concat(tables)
