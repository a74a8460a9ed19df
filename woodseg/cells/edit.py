"""Corrections to cells. Each takes positions in image pixels and returns a new result."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from woodseg.cells.result import Cells
from woodseg.cells.split import CLASS_NAMES, FIBRE, VESSEL
from woodseg.errors import WoodsegError


def remove_cell(cells: Cells, xy: ArrayLike) -> Cells:
    """Remove the cell at the point. Its lumen then counts as wall."""
    label, classes = _cell_at(cells, xy), cells.classes.copy()
    classes[label] = 0
    return cells.edited(f"remove cell {label}", classes=classes)


def change_class(cells: Cells, xy: ArrayLike) -> Cells:
    """Make the vessel at the point a fibre, or the fibre a vessel."""
    label, classes = _cell_at(cells, xy), cells.classes.copy()
    classes[label] = FIBRE if classes[label] == VESSEL else VESSEL
    return cells.edited(f"make cell {label} a {CLASS_NAMES[classes[label]]}", classes=classes)


def exclude_region(cells: Cells, corners_xy: ArrayLike) -> Cells:
    """Take a polygon out of the analysed area, with the cells whose centres lie in it."""
    corners = np.asarray(corners_xy, float)
    if corners.shape[1:] != (2,) or len(corners) < 3 or not np.isfinite(corners).all():
        raise WoodsegError("a region needs at least three (x, y) corners")
    zoom = np.divide(cells.wood.shape[::-1], cells.outlines.shape[::-1])
    region = np.zeros(cells.wood.shape, np.uint8)
    cv2.fillPoly(
        region, [np.rint(((corners + 0.5) * zoom - 0.5) * 16).astype(np.int32)], 1, shift=4
    )
    column, row = ((cells.shapes.centre + 0.5) * zoom).astype(int).T
    return cells.edited(
        f"exclude the region {corners.round().astype(int).tolist()}",
        classes=cells.classes * (region[row, column] == 0),
        wood=cells.wood & (region == 0),
    )


def _cell_at(cells: Cells, xy: ArrayLike) -> int:
    """The cell under the point or, on a wall, the nearest one."""
    x, y = np.rint(np.asarray(xy, float)).astype(int)
    reach = int(cells.pitch_px / 2) + 1
    left, top = max(x - reach, 0), max(y - reach, 0)
    near = cells.outlines[top : max(y + reach + 1, 0), left : max(x + reach + 1, 0)]
    rows, columns = np.nonzero(cells.classes[near])
    if not rows.size:
        raise WoodsegError(f"there is no cell at ({x}, {y})")
    nearest = np.argmin(np.hypot(rows + top - y, columns + left - x))
    return int(near[rows[nearest], columns[nearest]])
