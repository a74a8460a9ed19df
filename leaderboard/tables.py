"""Results as tables and pictures."""

import io
import zipfile
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image, ImageOps

from leaderboard.entries import METRIC_VERSION
from woodseg.datasets.parquet import Dataset, Row
from woodseg.datasets.tracks import TRACKS
from woodseg.images.masks import read_mask
from woodseg.metrics.pixels import IGNORED

HEADLINE = {"rings": "ring_f", "rings-ct": "ring_f", "cells": "cell_f"}
FIRST_COLUMNS = [
    *("rank", "model", "architecture", "group"),
    *("miou", "miou_95", "mpa", "pa", "recall", "bf_score"),
]
FACTS = ("size_mb", "speed", "parameters", "cpu_s_per_mpx", "training", "borrows_from", "user")
MISSED, INVENTED, CONFUSED, RIGHT = (0, 90, 255), (255, 40, 40), (255, 200, 0), (30, 30, 30)
MARKS = np.array([(0, 0, 0), (0, 150, 255), (255, 130, 0)])  # by class
Results = list[dict[str, Any]]


def revisions(results: Results, dataset: Dataset, track: str) -> dict[str, Results]:
    """The results that can be compared, best first, by revision: today's, then earlier ones.

    A revision is named `<the test split's>.<the metrics' version>`.
    """
    today = dataset.revision(track)
    found: dict[str, Results] = {f"{today}.{METRIC_VERSION}": []}
    for result in sorted(results, key=lambda result: result["submitted"], reverse=True):
        ours = result["dataset"] == dataset.name or result["dataset_revision"] == today
        if ours and result["track"] == track:
            name = f"{result['dataset_revision']}.{result['metric_version']}"
            found.setdefault(name, []).append(result)
    return {
        name: sorted(rows, key=lambda result: -(result["scores"]["miou"] or 0))
        for name, rows in found.items()
    }


def ranking(found: Results, self_reported: bool = False) -> pd.DataFrame:
    """Masks are ranked apart, since the test masks are public and could simply be copied."""
    rows = []
    for rank, result in enumerate((r for r in found if (r["kind"] == "masks") == self_reported), 1):
        row = {"rank": rank, "model": result["name"], "architecture": result["architecture"]}
        for name, value in result["scores"].items():
            row[name] = value
            if name in ("miou", *HEADLINE.values()) and value is not None:
                row[f"{name}_95"] = "{:.3f} to {:.3f}".format(*result["intervals"][name])
        rows.append(row | {"group": _group(result)} | {n: result[n] for n in FACTS if n in result})
    table = pd.DataFrame(rows)
    last = [name for name in FACTS if name in table]
    scores = [name for name in table if name not in (*FIRST_COLUMNS, *last)]
    return table.reindex(columns=[*FIRST_COLUMNS, *scores, *last]).round(4)


def brief(table: pd.DataFrame, track: str, first: list[str] = FIRST_COLUMNS) -> pd.DataFrame:
    """The columns of a ranking that most readers want."""
    end_to_end = [name for name in table if name.startswith("user_")]
    return table.filter([*first, HEADLINE[track], *end_to_end, "size_mb", "speed"])


def _group(result: dict[str, Any]) -> str:
    """Rows of one budget differ only in their network and loss."""
    if how := result.get("comparison"):
        return f"budget {how['budget']}" + ", not flat" * (not how["flat"])
    return "untrained" if result["kind"] == "threshold" else "own training"


def by_difficulty(found: Results) -> pd.DataFrame:
    scored = (result for result in found if result["kind"] != "masks")
    return pd.DataFrame(
        {"model": r["name"], **{tag: s["miou"] for tag, s in r["by_tag"].items()}} for r in scored
    ).round(3)


def error_map(samples: bytes, track: str, row: Row, number: int) -> np.ndarray:
    """The faded image, marked where the entry's mask for test image `number` is right and wrong."""
    with zipfile.ZipFile(io.BytesIO(samples)) as archive:
        mask = read_mask(archive.read(f"{number}.png"), row.mask.shape, len(TRACKS[track].classes))
    true, picture = np.where(row.mask == IGNORED, mask, row.mask), row.image // 3 + 170
    picture[(true > 0) & (mask == true)] = RIGHT if track == "rings" else (150, 150, 150)
    picture[(true > 0) & (mask == 0)] = MISSED
    picture[(true == 0) & (mask > 0)] = INVENTED
    picture[(true > 0) & (mask > 0) & (mask != true)] = CONFUSED
    return picture


def example_picture(rows: list[Row], count: int = 3, side_px: int = 260) -> np.ndarray:
    """Images of unlike kinds in a line, each beside a copy with its true mask marked."""
    unlike = {tuple(row.tags[:1]): row for row in rows}
    pictures = []
    for row in [*dict.fromkeys([*unlike.values(), *rows])][:count]:
        classes = np.where(row.mask == IGNORED, 0, row.mask)
        marked = np.where(
            classes[..., None] > 0, 0.35 * row.image + 0.65 * MARKS[classes], row.image
        )
        for picture in (row.image, marked.astype(np.uint8)):
            fitted = ImageOps.contain(Image.fromarray(picture), (2 * side_px, side_px))
            sheet = Image.new("RGB", (fitted.width + 6, side_px), "white")
            sheet.paste(fitted, (3, 0))
            pictures.append(np.asarray(sheet))
    return np.hstack(pictures)
