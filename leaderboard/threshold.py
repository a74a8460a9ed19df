"""The classical rows: no learning, only filters and a threshold."""

import cv2
import numpy as np

from woodseg.datasets.parquet import Row

VESSEL_AREA_RATIO = 6  # to the median lumen


def threshold_mask(row: Row, track: str) -> np.ndarray:
    grey = cv2.cvtColor(row.image, cv2.COLOR_RGB2GRAY)
    if track == "rings-ct":
        return _latewood(grey)
    grey = cv2.GaussianBlur(grey, (0, 0), 0.8)
    return _rings(grey, row) if track == "rings" else _cells(grey)


def _latewood(grey: np.ndarray) -> np.ndarray:
    """Wood that is brighter than the wood around it, at the sizes that suit the training split."""
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 0.7)
    solid = (smooth > cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)[0]).astype(np.float32)
    wood = cv2.erode(solid, np.ones((3, 3), np.uint8))
    total, weight = (cv2.GaussianBlur(plane, (0, 0), 2) for plane in (smooth * wood, wood))
    return (wood * (smooth > total / (weight + 1e-6) + 1.5)).astype(np.uint8)


def _rings(grey: np.ndarray, row: Row) -> np.ndarray:
    """Where brightness rises most steeply away from the pith, as it does after dark latewood."""
    along_y, along_x = np.gradient(np.log1p(grey.astype(np.float32)))
    pith_x, pith_y = np.array(grey.shape[::-1]) / 2 if row.pith_xy is None else row.pith_xy
    y, x = np.indices(grey.shape)
    bearing = np.arctan2(y - pith_y, x - pith_x)
    rise = along_x * np.cos(bearing) + along_y * np.sin(bearing)
    return (rise > 0.5 * cv2.blur(np.abs(rise), (31, 31)) + 0.01).astype(np.uint8)


def _cells(grey: np.ndarray) -> np.ndarray:
    """Otsu's threshold, and a cut by size."""
    lumen = cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)[1]
    _, labels, stats, _ = cv2.connectedComponentsWithStats(lumen, connectivity=4)
    areas = stats[:, cv2.CC_STAT_AREA]
    classes = 1 + (areas > VESSEL_AREA_RATIO * np.median(areas))
    return (classes[labels] * lumen).astype(np.uint8)
