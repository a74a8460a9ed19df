"""Scores of class masks: by area, from one confusion matrix, and by outline."""

import cv2
import numpy as np

IGNORED = 255
MATLAB_TOLERANCE = 0.0075  # of the image's diagonal


def confusion_matrix(true: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """Pixel counts with the truth in rows, leaving out true pixels marked `IGNORED`."""
    scored = true != IGNORED
    pairs = true[scored].astype(np.int64) * classes + predicted[scored]
    return np.bincount(pairs, minlength=classes**2).reshape(classes, classes)


def class_ious(confusion: np.ndarray) -> np.ndarray:
    """NaN for a class in neither mask."""
    hits = np.diag(confusion)
    return _ratio(hits, confusion.sum(0) + confusion.sum(1) - hits)


def pixel_scores(confusion: np.ndarray) -> dict[str, float]:
    ious, true_counts = class_ious(confusion), confusion.sum(1)
    recalls = _ratio(np.diag(confusion), true_counts)
    return {
        "miou": mean_of_known(ious),
        "mpa": mean_of_known(recalls),
        "pa": float(_ratio(np.trace(confusion), confusion.sum())),
        "recall": mean_of_known(recalls[1:]),
        "weighted_iou": float(_ratio(np.nansum(ious * true_counts), confusion.sum())),
    }


def bf_scores(
    true: np.ndarray, predicted: np.ndarray, classes: int, tolerance_px: float | None = None
) -> np.ndarray:
    """MATLAB's boundary F1 for each class from 1 up, except that a class in only one mask scores 0.

    NaN for a class in neither. Outlines that touch ignored pixels are left out.
    """
    if tolerance_px is None:
        tolerance_px = MATLAB_TOLERANCE * float(np.hypot(*true.shape))
    ignored = true == IGNORED
    judged = ~cv2.dilate(ignored.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
    scores = np.full(classes - 1, np.nan)
    for kind in range(1, classes):
        ours, theirs = (_outline(mask == kind) & judged for mask in (predicted, true))
        if ours.any() and theirs.any():
            precision, recall = _near(ours, theirs, tolerance_px), _near(theirs, ours, tolerance_px)
            scores[kind - 1] = 2 * precision * recall / (precision + recall or 1)
        elif ours.any() or theirs.any():
            scores[kind - 1] = 0
    return scores


def _outline(mask: np.ndarray) -> np.ndarray:
    """Pixels with one of their four neighbours outside the mask or outside the image."""
    padded = np.pad(mask, 1)
    return mask & ~(padded[:-2, 1:-1] & padded[2:, 1:-1] & padded[1:-1, :-2] & padded[1:-1, 2:])


def _near(points: np.ndarray, others: np.ndarray, tolerance_px: float) -> float:
    distances = cv2.distanceTransform((~others).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return float(np.mean(distances[points] < tolerance_px))


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.where(whole > 0, part / np.maximum(whole, 1), np.nan)


def mean_of_known(values: np.ndarray) -> float:
    known = values[np.isfinite(values)]
    return float(known.mean()) if known.size else np.nan
