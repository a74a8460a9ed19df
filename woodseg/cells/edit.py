"""Corrections to cells: the records, and functions that make one from a click and apply it."""

from typing import ClassVar, TypeVar

import cv2
import numpy as np
from numpy.typing import ArrayLike

from woodseg.cells import outlines
from woodseg.cells.outlines import Patch
from woodseg.cells.split import SMALLEST_VESSEL
from woodseg.cells.state import CellState
from woodseg.errors import WoodsegError
from woodseg.state import Changes, Edit, Point
from woodseg.tissues import FIBRE, TISSUES, VESSEL, are_living

Cells = TypeVar("Cells", bound=CellState)


class CellEdit(Edit, frozen=True):
    task: ClassVar[str | None] = "cells"


class RemoveCell(CellEdit, frozen=True):
    cell: int  # its CID

    def changes(self, cells: CellState) -> Changes:
        return _classed(cells, _counted(cells, self.cell), 0)


class SetTissue(CellEdit, frozen=True):
    cell: int
    tissue: str

    def changes(self, cells: CellState) -> Changes:
        codes = {tissue.name: tissue.code for tissue in TISSUES}
        if self.tissue not in codes:
            raise WoodsegError(f"a cell's tissue is one of {', '.join(codes)}")
        return _classed(cells, _counted(cells, self.cell), codes[self.tissue])


class AddCell(CellEdit, frozen=True):
    xy: Point

    def changes(self, cells: CellState) -> Changes:
        x, y = pixel = np.rint(in_image(cells, self.xy)).astype(int)
        label = int(cells.all_labels[y, x])
        if cells.classes[label]:
            raise WoodsegError(f"there is a cell at ({x}, {y}) already")
        if label:  # found, but left out
            code = cells.likely_classes[label] or _by_size(cells, cells.shapes.area[label])
            changes = _classed(cells, label, code)
        else:
            label, in_use = len(cells.classes), cells.classes > 0
            patch = outlines.grown(
                cells.image.pixels, cells.all_labels, in_use, pixel, cells.pitch_px
            )
            changes = _patched(cells, patch, label, _by_size(cells, (patch.labels == label).sum()))
        box = outlines.box_of(changes.get("shapes", cells.shapes).box[label], 0)
        rows, columns = np.nonzero(changes.get("all_labels", cells.all_labels)[box] == label)
        hull = cv2.convexHull(np.c_[columns + box[1].start, rows + box[0].start].astype(np.int32))
        return changes | {"wood": cells.wood | _region(cells, hull[:, 0])}


class SplitCell(CellEdit, frozen=True):
    cell: int
    line_xy: tuple[Point, Point]

    def changes(self, cells: CellState) -> Changes:
        cell, line_xy = _counted(cells, self.cell), _corners(self.line_xy, 2)
        patch = outlines.halved(cells.all_labels, cells.shapes, cell, line_xy, cells.pitch_px)
        return _patched(cells, patch, len(cells.classes), cells.classes[cell])


class MergeCells(CellEdit, frozen=True):
    cell: int  # whose CID the merged cell keeps
    other: int

    def changes(self, cells: CellState) -> Changes:
        pair = _counted(cells, self.cell), _counted(cells, self.other)
        if self.cell == self.other:
            raise WoodsegError("choose two different cells to merge")
        in_use, codes = cells.classes > 0, cells.classes[list(pair)]
        patch = outlines.joined(cells.all_labels, cells.shapes, in_use, pair, cells.pitch_px)
        return _patched(cells, patch, self.cell, VESSEL.code if VESSEL.code in codes else codes[0])


class ExcludeRegion(CellEdit, frozen=True):
    corners_xy: tuple[Point, ...]

    def changes(self, cells: CellState) -> Changes:
        region = _region(cells, _corners(self.corners_xy, 3))
        classes = cells.classes * ~_at_centres(cells, region)
        return {"classes": classes, "wood": cells.wood & ~region}


class RestoreRegion(CellEdit, frozen=True):
    corners_xy: tuple[Point, ...]

    def changes(self, cells: CellState) -> Changes:
        region = _region(cells, _corners(self.corners_xy, 3))
        back = (
            _at_centres(cells, region & ~cells.wood)
            & (cells.shapes.area > 0)
            & (cells.classes == 0)
        )
        classes = np.where(back, cells.likely_classes, cells.classes)
        return {"classes": classes, "wood": cells.wood | region}


def remove_cell(cells: Cells, xy: ArrayLike) -> Cells:
    """Remove the cell at an (x, y) in image pixels. Its lumen then counts as wall."""
    return cells.apply(RemoveCell(_cell_at(cells, xy)))


def change_class(cells: Cells, xy: ArrayLike) -> Cells:
    """Make the vessel at an (x, y) a fibre, or any other cell a vessel."""
    cell = _cell_at(cells, xy)
    return cells.apply(
        SetTissue(cell, (FIBRE if cells.classes[cell] == VESSEL.code else VESSEL).name)
    )


def add_cell(cells: Cells, xy: ArrayLike) -> Cells:
    """Count the lumen at an (x, y): one that was left out, or else one outlined by its colour."""
    return cells.apply(AddCell(*as_points(xy)))


def split_cell(cells: Cells, start_xy: ArrayLike, end_xy: ArrayLike) -> Cells:
    """Put a wall across the cell under the middle of a line."""
    start, end = as_points(start_xy, end_xy)
    return cells.apply(SplitCell(_cell_at(cells, np.mean([start, end], 0)), (start, end)))


def merge_cells(cells: Cells, xy: ArrayLike, other_xy: ArrayLike) -> Cells:
    """Make two neighbours one cell, which is a vessel if either was."""
    return cells.apply(MergeCells(_cell_at(cells, xy), _cell_at(cells, other_xy)))


def exclude_region(cells: Cells, corners_xy: ArrayLike) -> Cells:
    """Take a polygon, (corner, 2), out of the analysed area, with the cells centred in it."""
    return cells.apply(ExcludeRegion(as_points(corners_xy)))


def restore_region(cells: Cells, corners_xy: ArrayLike) -> Cells:
    """Take a polygon into the analysed area, with the lumina that were found in it."""
    return cells.apply(RestoreRegion(as_points(corners_xy)))


def as_points(*xy: ArrayLike) -> tuple[Point, ...]:
    return tuple(map(tuple, np.vstack([np.asarray(part, float) for part in xy]).tolist()))


def in_image(cells: CellState, xy: Point) -> np.ndarray:
    point = np.array(xy)
    if not ((point > -0.5) & (point < np.array(cells.all_labels.shape[::-1]) - 0.5)).all():
        raise WoodsegError(f"({xy[0]:g}, {xy[1]:g}) is outside the image")
    return point


def _corners(points: tuple[Point, ...], fewest: int) -> np.ndarray:
    corners = np.array(points)
    if corners.shape[1:] != (2,) or len(corners) < fewest or not (np.abs(corners) < 1e7).all():
        raise WoodsegError("a region needs at least three (x, y) corners, and a line two")
    return corners


def _region(cells: CellState, corners: np.ndarray) -> np.ndarray:
    """A polygon as a mask like `wood`."""
    zoom = np.divide(cells.wood.shape[::-1], cells.all_labels.shape[::-1])
    fixed = np.rint(((corners + 0.5) * zoom - 0.5) * 16).astype(np.int32)
    return cv2.fillPoly(np.zeros(cells.wood.shape, np.uint8), [fixed], 1, shift=4).view(bool)


def _at_centres(cells: CellState, mask: np.ndarray) -> np.ndarray:
    zoom = np.divide(mask.shape[::-1], cells.all_labels.shape[::-1])
    column, row = ((cells.shapes.centre + 0.5) * zoom).astype(int).T
    return mask[row, column]


def _counted(cells: CellState, cell: int) -> int:
    if not (0 < cell < len(cells.classes) and cells.classes[cell]):
        raise WoodsegError(f"there is no cell {cell}")
    return cell


def _by_size(cells: CellState, area_px: float) -> int:
    wide = area_px > SMALLEST_VESSEL * cells.pitch_px**2
    return VESSEL.code if wide and VESSEL.code in cells.classes else FIBRE.code


def _classed(cells: CellState, label: int, code: int) -> Changes:
    classes, likely = cells.classes.copy(), cells.likely_classes.copy()
    classes[label], likely[label] = code, code or likely[label]
    return {"classes": classes, "likely_classes": likely}


def _patched(cells: CellState, patch: Patch, label: int, code: int) -> Changes:
    labels, shapes = outlines.patched(
        cells.all_labels, cells.shapes, [patch], cells.pitch_px, are_living(cells.regions)
    )
    more = (0, len(shapes.area) - len(cells.classes))
    classes, likely = np.pad(cells.classes, more), np.pad(cells.likely_classes, more)
    classes[label] = likely[label] = code
    return {
        "all_labels": labels,
        "shapes": shapes,
        "classes": classes * (shapes.area > 0),
        "likely_classes": likely,
        "patches": (*cells.patches, patch),
    }


def _cell_at(cells: CellState, xy: ArrayLike) -> int:
    """The cell under the point or, on a wall, the nearest one."""
    x, y = np.rint(np.asarray(xy, float)).astype(int)
    reach = int(cells.pitch_px / 2) + 1
    left, top = max(x - reach, 0), max(y - reach, 0)
    near = cells.all_labels[top : max(y + reach + 1, 0), left : max(x + reach + 1, 0)]
    rows, columns = np.nonzero(cells.classes[near])
    if not rows.size:
        raise WoodsegError(f"there is no cell at ({x}, {y})")
    nearest = np.argmin(np.hypot(rows + top - y, columns + left - x))
    return int(near[rows[nearest], columns[nearest]])
