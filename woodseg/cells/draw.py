"""Cells as an overlay for people."""

import cv2
import numpy as np

from woodseg.cells import scans
from woodseg.cells.result import Cells
from woodseg.maps import Window

# Wall, fibre, vessel, and what was not analysed; with how strongly each tints the image.
COLOURS = np.array([(0, 0, 0), (0, 200, 120), (255, 150, 0), (40, 40, 40)])
OPACITIES = np.array([0, 0.4, 0.55, 0.55])


def draw_cells(canvas: np.ndarray, cells: Cells, window: Window) -> None:
    """`canvas` is `window` of the image."""
    size = np.array(cells.outlines.shape[::-1])
    ends = window.to_image(np.array([(0, 0), (window.width - 1, window.height - 1)])) + 0.5
    x, y = (
        np.linspace(ends[0, axis], ends[1, axis], canvas.shape[1 - axis]) / size[axis]
        for axis in (0, 1)
    )

    def sampled(plane: np.ndarray) -> np.ndarray:
        return plane[(y * plane.shape[0]).astype(int)].take((x * plane.shape[1]).astype(int), 1)

    kinds = scans.look_up(cells.classes, sampled(cells.outlines))
    kinds[(kinds == 0) & ~sampled(cells.wood)] = 3
    for kind in (1, 2, 3):
        tint = np.c_[np.eye(3) * (1 - OPACITIES[kind]), COLOURS[kind] * OPACITIES[kind]]
        cv2.copyTo(cv2.transform(canvas, tint), (kinds == kind).view(np.uint8), canvas)
