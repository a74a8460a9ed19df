"""Cells as an overlay for people."""

import cv2
import numpy as np

from woodseg.cells import pixel_loops
from woodseg.cells.state import CellState
from woodseg.maps import Window
from woodseg.tissues import REGIONS, TISSUES, as_analysed

NOT_ANALYSED = (40, 40, 40), 0.55
FONT = cv2.FONT_HERSHEY_SIMPLEX
BOUNDARY_COLOUR, LINE_SHARE = (255, 255, 0), 1 / 500


def draw_cells(canvas: np.ndarray, cells: CellState, window: Window) -> None:
    """`canvas` is `window` of the image."""
    size = np.array(cells.all_labels.shape[::-1])
    ends = window.to_image(np.array([(0, 0), (window.width - 1, window.height - 1)])) + 0.5
    x, y = (
        np.linspace(ends[0, axis], ends[1, axis], canvas.shape[1 - axis]) / size[axis]
        for axis in (0, 1)
    )

    def sampled(plane: np.ndarray) -> np.ndarray:
        return plane[(y * plane.shape[0]).astype(int)].take((x * plane.shape[1]).astype(int), 1)

    kinds = pixel_loops.look_up(cells.classes, sampled(cells.all_labels))
    regions = as_analysed(sampled(cells.regions), sampled(cells.wood))
    regions[kinds > 0] = REGIONS[0].code
    _tint(canvas, regions == 0, *NOT_ANALYSED)
    for plane, table in ((regions, REGIONS[1:]), (kinds, TISSUES)):
        for kind in table:
            _tint(canvas, plane == kind.code, kind.colour, kind.opacity)
    _draw_rings(canvas, cells, window)


def _tint(canvas: np.ndarray, where: np.ndarray, colour: tuple[int, ...], opacity: float) -> None:
    if where.any():
        tint = np.c_[np.eye(3) * (1 - opacity), np.multiply(colour, opacity)]
        cv2.copyTo(cv2.transform(canvas, tint), where.view(np.uint8), canvas)


def _draw_rings(canvas: np.ndarray, cells: CellState, window: Window) -> None:
    """Each boundary, with the year or number of the ring that starts there on that ring's side."""
    width_px = max(round(np.sqrt(window.width * window.height) * LINE_SHARE), 2)
    rings = cells.rings
    names = rings.years if rings.last_year is not None else np.arange(len(rings)) + 1
    for line, name in zip(cells.boundaries, names[1:], strict=True):
        if len(line):
            points, middle = window.from_image(line), line[None, len(line) // 2]
            spot = window.from_image(middle)[0] + 9 * width_px * rings.places(middle).outward[0]
            text, size = f"{name:.0f}", 0.4 * width_px
            corner = spot - np.multiply(cv2.getTextSize(text, FONT, size, width_px)[0], (0.5, -0.5))
            fixed = np.rint(points * 16).astype(np.int32)
            for colour, pen_px in (((0, 0, 0), 2 * width_px), (BOUNDARY_COLOUR, width_px)):
                cv2.polylines(canvas, [fixed], False, colour, pen_px, cv2.LINE_AA, 4)
                cv2.putText(canvas, text, corner.astype(int).tolist(), FONT, size, colour, pen_px)
