"""Scores of labelled objects."""

from typing import NamedTuple

import numpy as np

SMALLEST_CELL_PX = 20


class Overlaps(NamedTuple):
    """One entry for each pair of objects that overlap."""

    true: np.ndarray
    found: np.ndarray
    iou: np.ndarray


def overlaps(true: np.ndarray, found: np.ndarray) -> Overlaps:
    true_areas, found_areas = np.bincount(true.ravel()), np.bincount(found.ravel())
    both = (true > 0) & (found > 0)
    keys, shared = np.unique(
        true[both].astype(np.int64) * len(found_areas) + found[both], return_counts=True
    )
    first, second = np.divmod(keys, len(found_areas))
    return Overlaps(first, second, shared / (true_areas[first] + found_areas[second] - shared))


def cell_counts(true: np.ndarray, found: np.ndarray) -> tuple[int, int]:
    """Twice the cells matched at an IoU above 0.5, and all cells: F is the one over the other."""
    true_counted, found_counted = (
        np.bincount(labels.ravel()) >= SMALLEST_CELL_PX for labels in (true, found)
    )
    pairs = overlaps(true, found)
    matched = (pairs.iou > 0.5) & true_counted[pairs.true] & found_counted[pairs.found]
    return 2 * int(matched.sum()), int(true_counted[1:].sum() + found_counted[1:].sum())
