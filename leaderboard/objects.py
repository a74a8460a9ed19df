"""What users care about, from a mask alone: rings by our tracer, cells by our splitter."""

import cv2
import numpy as np

from woodseg.cells.result import Cells
from woodseg.cells.split import label_mask
from woodseg.datasets.parquet import Row
from woodseg.images import Image
from woodseg.maps import Maps, Window
from woodseg.metrics.instances import cell_counts
from woodseg.metrics.pixels import IGNORED
from woodseg.metrics.rings import match_rings, mean_average_recall
from woodseg.rings.draw import filled_rings
from woodseg.rings.rays import Fan, as_distances, as_lines
from woodseg.rings.trace import trace_rings
from woodseg.rings.unrolled import unroll

RAYS = 360
BEYOND_PX = 14


def ring_scores(row: Row, mask: np.ndarray) -> dict[str, float]:
    """Nothing, for a row without a pith and traced boundaries."""
    if row.pith_xy is None or not row.boundaries:
        return {}
    rays = Fan(row.pith_xy, RAYS)
    true, found = (
        as_distances(rays, row.boundaries),
        trace_mask(mask, rays),
    )
    match = match_rings(true, found)
    bands = (filled_rings(list(as_lines(rays, radii)), mask.shape) for radii in (true, found))
    return {
        "ring_f": match.f_score,
        "ring_rmse_px": match.rmse_px,
        "mar": mean_average_recall(*bands),
        "count_error": abs(len(found) - len(true)),
    }


def trace_mask(mask: np.ndarray, rays: Fan) -> np.ndarray:
    """Boundaries as (ring, ray). A mask shows no wood, so the search ends just beyond its marks."""
    boundary = cv2.GaussianBlur((mask == 1) * np.uint8(255), (0, 0), 0.8)
    none = np.zeros_like(boundary)
    planes = {"boundary": boundary, "background": 255 - boundary, "wood": none, "gap": none}
    unrolled = unroll(Maps(Window.over(mask.shape, 1), planes), rays, float(np.hypot(*mask.shape)))
    marked = unrolled.boundary > 0.5
    furthest = (marked * np.arange(marked.shape[1])).max(1)
    # The median passes over stray marks and over gaps in the outermost ring.
    outline = np.median([np.roll(furthest, shift) for shift in range(-10, 11)], axis=0)
    return trace_rings(unrolled, np.minimum(outline + BEYOND_PX, marked.shape[1] - 1).astype(int))[
        0
    ][:-1]


def cell_scores(row: Row, mask: np.ndarray) -> dict[str, float]:
    masks = [np.where(row.mask == IGNORED, 0, m).astype(np.uint8) for m in (row.mask, mask)]
    true, found = (
        Cells.from_labels(Image(row.image), "", *label_mask(m), pitch_px=10) for m in masks
    )
    # A cell matches only one of its own class.
    counts = [
        cell_counts(*(cells.labels * (cells.mask == kind) for cells in (true, found)))
        for kind in (1, 2)
    ]
    matched, total = np.sum(counts, axis=0)
    true_dh, found_dh = (
        cells.summary["DHW"].iloc[0] if len(cells) else np.nan for cells in (true, found)
    )
    return {
        "cell_f": matched / total if total else np.nan,
        "dh_error": abs(np.nan_to_num(found_dh) / true_dh - 1),
    }


OBJECT_SCORES = {"rings": ring_scores, "cells": cell_scores}
