"""What users care about: rings and cells, from a mask alone or as a user would get them."""

from typing import TYPE_CHECKING

import cv2
import numpy as np

import woodseg
from woodseg.cells.from_maps import label_mask
from woodseg.datasets.parquet import Row
from woodseg.images import Image
from woodseg.images.scale import Scale
from woodseg.maps import remap
from woodseg.metrics.instances import cell_counts
from woodseg.metrics.pixels import IGNORED
from woodseg.metrics.rings import match_rings, mean_average_recall
from woodseg.models.thresholds import RingThresholds
from woodseg.results.types import Cells
from woodseg.rings.draw import filled_rings
from woodseg.rings.from_maps import Search, mask_maps, rings_from_maps
from woodseg.rings.rays import Fan, as_distances, as_lines

if TYPE_CHECKING:
    from woodseg.models.model import Model

RAYS = 360
NOMINAL_UM_PER_PX = 1.0  # KH needs a scale, which cancels out of its relative error
Scores = dict[str, float]


def ring_scores(row: Row, mask: np.ndarray) -> Scores:
    """Nothing, for a row without a pith and traced boundaries."""
    if row.pith_xy is None or not row.boundaries:
        return {}
    rays = Fan(row.pith_xy, RAYS)
    search = Search(rays, float(np.hypot(*mask.shape)))
    true = as_distances(rays, row.boundaries)
    found = rings_from_maps(mask_maps(mask), search, RingThresholds())["distances_px"]
    match = match_rings(true, found)
    bands = (filled_rings(list(as_lines(rays, radii)), mask.shape) for radii in (true, found))
    return {
        "ring_f": match.f_score,
        "ring_rmse_px": match.rmse_px,
        "mar": mean_average_recall(*bands),
        "count_error": abs(len(found) - len(true)),
    }


def latewood_scores(row: Row, mask: np.ndarray) -> Scores:
    """A ring's boundary is the outer edge of its latewood."""
    if row.pith_xy is None:
        return {}
    xy = np.indices(mask.shape[::-1]).T
    outward = (xy - row.pith_xy) / (np.linalg.norm(xy - row.pith_xy, axis=2, keepdims=True) + 1e-6)
    band = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 0.5)
    within, beyond = (remap(band, (xy + side * outward).astype(np.float32), 0) for side in (-1, 1))
    return ring_scores(row, (within - beyond > 0.2).astype(np.uint8))


def cell_scores(row: Row, mask: np.ndarray) -> Scores:
    image = Image(row.image, "", Scale.of(NOMINAL_UM_PER_PX, "um", "nominal"))
    masks = [np.where(row.mask == IGNORED, 0, m).astype(np.uint8) for m in (row.mask, mask)]
    true, found = (Cells.from_labels(image, "", *label_mask(m), pitch_px=10) for m in masks)
    # A cell matches only one of its own class.
    counts = [
        cell_counts(*(cells.labels * (cells.mask == kind) for cells in (true, found)))
        for kind in (1, 2)
    ]
    matched, total = np.sum(counts, axis=0)

    def error(measure: str) -> float:
        ours, theirs = (c.summary[measure].iloc[0] if len(c) else np.nan for c in (found, true))
        return abs(np.nan_to_num(ours) / theirs - 1) if theirs else np.nan

    return {
        "cell_f": matched / total if total else np.nan,
        "dh_error": error("DHW"),
        "kh_error": error("KH"),
    }


def found_ring_scores(row: Row, model: "Model") -> Scores:
    from woodseg.datasets.known_years import known_row  # needs torch

    if row.pith_xy is None or not row.boundaries:
        return {}
    found = woodseg.find_rings(row.image, model=model)
    return {
        "user_dated": float(known_row(row).is_dated(found.boundaries)),
        "user_count_error": abs(len(found) - len(row.boundaries)),
    }


def found_cell_scores(row: Row, model: "Model") -> Scores:
    mask = woodseg.find_cells(row.image, model=model).mask
    return {f"user_{name}": value for name, value in cell_scores(row, mask).items()}


MASK_SCORES = {"rings": ring_scores, "rings-ct": latewood_scores, "cells": cell_scores}
END_TO_END_SCORES = {"rings": found_ring_scores, "cells": found_cell_scores}  # by task
