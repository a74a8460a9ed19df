"""Cells as geometry where they can be told apart, and as a tint everywhere."""

from typing import Any

import cv2
import numpy as np
import pandas as pd
from scipy import ndimage

from woodseg.cells.state import CellState
from woodseg.tissues import TISSUES
from woodseg.ui.server.tiles import tile_box

# Okabe and Ito's colours, which the colour-blind can tell apart.
COLOURS = [(0, 114, 178), (230, 159, 0), (204, 121, 167), (0, 158, 115), (240, 228, 66)]
NOT_ANALYSED = (20, 20, 20, 140)
SMALLEST_OUTLINE_PX = 24  # in area, at the tile's level
BINS = 24


def cell_view(cells: CellState) -> tuple[dict[str, Any], pd.DataFrame]:
    table, histograms = cells.table, []
    for tissue, colour in zip(TISSUES, COLOURS, strict=False):
        diameters = table["D"][(table["CLASS"] == tissue.name) & ~table["CUT"]].to_numpy()
        counts, edges = np.histogram(diameters, BINS)
        shown = {"counts": counts, "edges": edges} if len(diameters) else {}
        histograms.append({"name": tissue.name, "code": tissue.code, "colour": colour, **shown})
    view = {
        "pitch_px": cells.pitch_px,
        "tissues": histograms,
        "summary": next(iter(cells.summary.to_dict("records")), {}),
    }
    return view, pd.DataFrame()


def tint_png(cells: CellState, level: int, column: int, row: int) -> bytes:
    shape = cells.all_labels.shape
    box = tile_box(shape, level, column, row)
    kinds = cells.classes[cells.all_labels[box]]
    rows, columns = (
        np.arange(size)[part] * coarse // size
        for part, size, coarse in zip(box, shape, cells.wood.shape, strict=True)
    )
    kinds[(kinds == 0) & ~cells.wood[rows][:, columns]] = 255
    palette = np.zeros((256, 4), np.uint8)
    for tissue, colour in zip(TISSUES, COLOURS, strict=False):
        palette[tissue.code] = (*colour[::-1], 105)
    palette[255] = NOT_ANALYSED
    pixels = palette.view(np.uint32)[:, 0][kinds].view(np.uint8).reshape(*kinds.shape, 4)
    return cv2.imencode(".png", pixels)[1].tobytes()


def outlines(cells: CellState, level: int, column: int, row: int) -> bytes:
    """As 32-bit floats: each cell's id, class, area and count of corners, and then those."""
    rows, columns = tile_box(cells.all_labels.shape, level, column, row)
    step, found = rows.step, []
    ids = np.unique(cells.all_labels[rows, columns])
    ids = ids[(cells.classes[ids] > 0) & (cells.shapes.area[ids] >= SMALLEST_OUTLINE_PX * step**2)]
    # With a margin, so that a cell that the tile cuts still comes whole.
    margin = step * min(int(2 * np.sqrt(cells.shapes.area[ids].max(initial=0)) / step) + 2, 512)
    top, left = max(rows.start - margin, 0), max(columns.start - margin, 0)
    labels = cells.all_labels[top : rows.stop + margin : step, left : columns.stop + margin : step]
    numbers = np.zeros(len(cells.classes), np.int32)
    numbers[ids] = np.arange(1, len(ids) + 1)
    numbered = numbers[labels]
    for number, (id, box) in enumerate(zip(ids, ndimage.find_objects(numbered), strict=True), 1):
        own = (numbered[box] == number).view(np.uint8)
        edge = max(cv2.findContours(own, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=len)
        corners = (edge[:, 0] + (box[1].start, box[0].start)) * step + (left, top)
        found += [[id, cells.classes[id], cells.shapes.area[id], len(corners)], corners.ravel()]
    return np.concatenate([[], *found]).astype("<f4").tobytes()
