"""Labels to each cell's geometry in pixels. Done once, and again only round an edited outline."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial import KDTree

from woodseg.cells import line_loops, pixel_loops

# Wider than this, in file spacings, what parts two lumina is a ray or a tear and not two walls.
THICKEST_DOUBLE_WALL = 1.0
OWNER_PITCH_PX = 11  # walls are shared out between their cells at this spacing of the files
BAND_ROWS = 2048

Directions = Callable[[np.ndarray], np.ndarray]  # (n, 2) positions to unit vectors along the files


class Shapes(NamedTuple):
    """Arrays with one row per label, the background's included."""

    area: np.ndarray
    centre: np.ndarray  # (x, y)
    spread: np.ndarray  # the 2 x 2 covariance of the lumen's points
    box: np.ndarray  # top, left, and one past bottom and right
    radial: np.ndarray  # unit vector along the files, either way
    diameters: np.ndarray  # through the centre: radial, then tangential
    double_walls: np.ndarray  # ahead of `radial`, behind, to its right, to its left; NaN if unknown
    wall_area: np.ndarray

    def rows(self, labels: np.ndarray) -> "Shapes":
        return Shapes(*(column[labels] for column in self))


def upwards(xy: np.ndarray) -> np.ndarray:
    return np.tile((0.0, -1.0), (len(xy), 1))


def as_nearest_cells(area: np.ndarray, centre: np.ndarray, radial: np.ndarray) -> Directions:
    """The directions that were found for other cells of the same image."""
    known = np.flatnonzero(area[1:]) + 1
    if not len(known):
        return upwards
    tree = KDTree(centre[known], balanced_tree=False, compact_nodes=False)
    return lambda xy: radial[known[tree.query(xy)[1]]]


def measure_shapes(
    labels: np.ndarray, count: int, directions: Directions, pitch_px: float, living: np.ndarray
) -> Shapes:
    """`living` is a mask of the rays and parenchyma, at any resolution."""
    area, x, y, xx, yy, xy = pixel_loops.moments(labels, count).T
    pixels = area.clip(1)
    centre = np.stack([x, y], 1) / pixels[:, None]
    spread = np.array([[xx, xy], [xy, yy]]).transpose(2, 0, 1) / pixels[:, None, None]
    # A pixel is a square and not a point, which adds a twelfth.
    spread += np.eye(2) / 12 - centre[:, :, None] * centre[:, None]

    angle = np.arctan2(*directions(centre).astype(float).T[::-1])
    radial = np.c_[np.cos(angle), np.sin(angle)]
    right, longest_px = radial[:, ::-1] * (-1, 1), THICKEST_DOUBLE_WALL * pitch_px
    tall, wide = (np.sqrt(14 * variance_along(spread, way)) for way in (radial, right))
    reaches, walls = np.transpose(
        [
            line_loops.sides(labels, living, centre, way, width, longest_px)
            for way, width in ((radial, wide), (-radial, wide), (right, tall), (-right, tall))
        ]
    )
    diameters = reaches.reshape(-1, 2, 2).sum(2)
    # A lumen so bent that its centre lies outside it has only its spread to go by.
    diameters = np.where(np.isnan(diameters), np.c_[tall, wide], diameters)
    box = pixel_loops.boxes(labels, count)
    wall_area = _wall_areas(labels, centre * (area > 0)[:, None], pitch_px, living)
    return Shapes(area, centre, spread, box, radial, diameters, walls, wall_area)


def variance_along(spread: np.ndarray, way: np.ndarray) -> np.ndarray:
    x, y = way.T
    return spread[:, 0, 0] * x * x + 2 * spread[:, 0, 1] * x * y + spread[:, 1, 1] * y * y


def _wall_areas(
    labels: np.ndarray, centre: np.ndarray, pitch_px: float, living: np.ndarray
) -> np.ndarray:
    """Each pixel of wall belongs to the nearest lumen."""
    stride = max(round(pitch_px / OWNER_PITCH_PX), 1)
    reach = THICKEST_DOUBLE_WALL * pitch_px * 0.7 / stride
    coarse = labels[stride // 2 :: stride, stride // 2 :: stride].copy()
    areas = np.zeros(len(centre))
    if not coarse.size:
        return areas
    column, row = np.minimum(
        (centre[1:] + 0.5) // stride, np.subtract(coarse.shape[::-1], 1)
    ).T.astype(int)
    seen = centre[1:].any(1)
    coarse[row[seen], column[seen]] = np.flatnonzero(seen) + 1  # or the smallest might be missed
    for top in range(0, len(coarse), BAND_ROWS):
        first = max(top - int(reach) - 1, 0)
        band = coarse[first : top + BAND_ROWS + int(reach) + 1]
        if band.any():
            distance, nearest = cv2.distanceTransformWithLabels(
                (band == 0).view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
            )
            owners = (band[band > 0][nearest - 1] * (distance <= reach))[top - first :][:BAND_ROWS]
            pixel_loops.add_walls(areas, labels, living, owners, top * stride, stride)
    return areas
