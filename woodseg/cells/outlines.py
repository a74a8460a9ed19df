"""New outlines for a few cells: grown from a click, cut in two, or joined."""

from typing import NamedTuple

import cv2
import numpy as np

from woodseg.cells.shapes import Shapes, as_nearest_cells, measure_shapes
from woodseg.errors import WoodsegError
from woodseg.maps import part_of

SEARCHES = (2, 6, 24)  # how far round a click its lumen is sought, in file spacings
Box = tuple[slice, slice]


class Patch(NamedTuple):
    """Labels that take the place of those in a box."""

    corner: np.ndarray  # top, left
    labels: np.ndarray

    @property
    def box(self) -> Box:
        return box_of(np.r_[self.corner, self.corner + self.labels.shape], 0)


def box_of(corners: np.ndarray, margin_px: float) -> Box:
    """Round any number of boxes, each as top, left, and one past bottom and right."""
    corners = np.reshape(corners, (-1, 4)).astype(int)
    top, left = (corners[:, :2].min(0) - int(margin_px)).clip(0).tolist()
    bottom, right = (corners[:, 2:].max(0) + int(margin_px)).tolist()
    return slice(top, bottom), slice(left, right)


def patched(
    labels: np.ndarray, shapes: Shapes, patches: list[Patch], pitch_px: float, living: np.ndarray
) -> tuple[np.ndarray, Shapes]:
    """New labels, with the cells in and beside the patches measured again."""
    labels, files = labels.copy(), as_nearest_cells(shapes.area, shapes.centre, shapes.radial)
    more = max(max(int(patch.labels.max()) for patch in patches) + 1 - len(shapes.area), 0)
    shapes = Shapes(
        *(np.concatenate([column, np.zeros_like(column[[0] * more])]) for column in shapes)
    )
    for patch in patches:
        corners = np.r_[patch.corner, patch.corner + patch.labels.shape]
        near = np.setdiff1d(labels[box_of(corners, pitch_px)], 0)
        box = box_of(np.vstack([corners, shapes.box[near]]), 2 * pitch_px + 2)
        labels[patch.box] = patch.labels
        present = np.union1d(labels[box], 0)
        local = np.searchsorted(present, labels[box]).astype(np.int32)
        top, left = box[0].start, box[1].start
        new = measure_shapes(
            local,
            len(present),
            lambda xy: files(xy + (left, top)),  # noqa: B023, RUF005
            pitch_px,
            part_of(living, labels.shape, box),
        )
        new = new._replace(
            centre=new.centre + np.array([left, top]), box=new.box + np.array([top, left] * 2)
        )
        changed = np.isin(present, np.union1d(near, patch.labels[patch.labels > 0]))
        shapes.area[near] = 0  # those that are gone
        for column, values in zip(shapes, new, strict=True):
            column[present[changed]] = values[changed]
    return labels, shapes


def grown(
    pixels: np.ndarray, labels: np.ndarray, in_use: np.ndarray, xy: np.ndarray, pitch_px: float
) -> Patch:
    """The lumen round a point: what is nearer in colour to it than to the walls about it.

    `in_use` says which labels are cells. The lumen takes the label after the last.
    """
    x, y = xy
    for reach in SEARCHES:
        box = box_of(np.array([y, x, y + 1, x + 1]), reach * pitch_px + 3)
        spot, near = (y - box[0].start, x - box[1].start), labels[box]
        colours = cv2.GaussianBlur(pixels[box].astype(np.float32), (0, 0), max(pitch_px / 30, 0.5))
        unlike = np.linalg.norm(colours - colours[spot], axis=2)
        free = ~_dilated(in_use[near], 1.5)
        walls = np.quantile(unlike[free], 0.9 if reach > SEARCHES[1] else 0.75) if free.any() else 0
        alike = (unlike < walls / 2) & free
        neck_px = max(pitch_px * reach / 40, 1)  # a gap in a wall is no way out of the lumen
        cores = cv2.connectedComponents(
            (~_dilated(~alike, neck_px)).view(np.uint8), connectivity=4
        )[1]
        if not (core := cores[spot]):
            continue
        lumen = _filled(_dilated(cores == core, neck_px + 1) & alike) & free
        inner_rims = (
            lumen[0] * box[0].start,
            lumen[:, 0] * box[1].start,
            lumen[-1] * (box[0].stop < labels.shape[0]),
            lumen[:, -1] * (box[1].stop < labels.shape[1]),
        )
        if not any(rim.any() for rim in inner_rims):
            return _patch(box, near, lumen, len(in_use))
    raise WoodsegError(f"no lumen with a wall round it was found at ({x}, {y})")


def halved(
    labels: np.ndarray, shapes: Shapes, cell: int, line_xy: np.ndarray, pitch_px: float
) -> Patch:
    """A wall along a line. The smaller half takes the label after the last."""
    box = box_of(shapes.box[cell], 0)
    near, (start, end) = labels[box].copy(), line_xy
    y, x = np.indices(near.shape) + np.array([box[0].start, box[1].start])[:, None, None]
    along_x, along_y = (end - start) / max(float(np.linalg.norm(end - start)), 1e-9)
    aside_px = (y - start[1]) * along_x - (x - start[0]) * along_y
    own, half_wall_px = near == cell, max(pitch_px / 20, 0.75)
    small, large = sorted((own & (way * aside_px > half_wall_px) for way in (1, -1)), key=np.sum)
    if not small.any():
        raise WoodsegError("draw the line right across the cell")
    near[own & ~large], near[small] = 0, len(shapes.area)
    return Patch(np.array([box[0].start, box[1].start]), near)


def joined(
    labels: np.ndarray, shapes: Shapes, in_use: np.ndarray, pair: tuple[int, int], pitch_px: float
) -> Patch:
    """Two neighbours and the wall between them, under the first one's label."""
    box = box_of(shapes.box[list(pair)], 2 * pitch_px + 2)
    near, reach_px = labels[box], pitch_px + 1
    both = np.isin(near, pair)
    bridge = ~_dilated(~_dilated(both, reach_px), reach_px) & ~_dilated(in_use[near] & ~both, 1.5)
    bridge &= _dilated(near == pair[0], reach_px) & _dilated(near == pair[1], reach_px)
    pieces = cv2.connectedComponents((both | bridge).view(np.uint8), connectivity=4)[1]
    if not (common := np.intersect1d(pieces[near == pair[0]], pieces[near == pair[1]])).size:
        raise WoodsegError("only cells that share a wall can be merged")
    return _patch(box, near, both | np.isin(pieces, common), pair[0])


def _patch(box: Box, near: np.ndarray, lumen: np.ndarray, label: int) -> Patch:
    """Cut down to the lumen, and a rim in which no other label may lie."""
    rim = _dilated(lumen, 1.5)
    left, top, width, height = cv2.boundingRect(rim.view(np.uint8))
    labels = np.where(lumen, np.int32(label), near * ~rim)[top : top + height, left : left + width]
    return Patch(np.array([box[0].start + top, box[1].start + left]), labels.copy())


def _dilated(mask: np.ndarray, reach_px: float) -> np.ndarray:
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 5) <= reach_px


def _filled(mask: np.ndarray) -> np.ndarray:
    outlines = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return cv2.fillPoly(np.zeros(mask.shape, np.uint8), outlines, 1) > 0
