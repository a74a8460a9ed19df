"""Cells as geometry where they can be told apart, and as a tint everywhere."""

from typing import Any

import cv2
import numpy as np
import pandas as pd

from woodseg.cells.annual_rings import reach_px
from woodseg.cells.state import CellState
from woodseg.rings.rays import as_lines
from woodseg.tissues import REGIONS, TISSUES, Region, Tissue, as_analysed
from woodseg.ui.server.tiles import tile_box

# Okabe and Ito's, which the colour-blind can tell apart. Any other tissue keeps its own.
COLOURS = {"fibre": (0, 114, 178), "vessel": (230, 159, 0), "ray": (0, 158, 115)}
COLOURS |= {"parenchyma": (204, 121, 167), "duct": (240, 228, 66)}
FIRST_REGION, OPACITY = 128, 105  # in the palette
NOT_ANALYSED = (20, 20, 20, 140)
MOST_OUTLINES = 2000  # in a tile: the largest
MOST_POINTS, BINS = 200, 24


def cell_view(cells: CellState) -> tuple[dict[str, Any], pd.DataFrame]:
    rings, shape, histograms = cells.rings, cells.all_labels.shape, []
    summary: dict[Any, Any] = next(iter(cells.summary.to_dict("records")), {})
    pixel = 1000 * cells.image.scale.xy_mm if cells.image.scale else np.ones(2)
    whole = (cells.shapes.box != (0, 0, *shape)).all(1)
    for tissue in TISSUES:
        areas = cells.shapes.area[whole & (cells.classes == tissue.code)] * pixel.prod()
        diameters = 2 * np.sqrt(areas / np.pi)
        counts, edges = np.histogram(diameters, BINS)
        shown = {"counts": counts, "edges": edges} if len(diameters) else {}
        histograms.append(_legend(tissue) | shown)
    # The rings at either end reach as far as the image, unless the pith or the bark is in view.
    edges_px = rings.edges_px
    edges_px[0] = np.nan_to_num(edges_px[0], nan=0)
    edges_px[-1] = np.nan_to_num(edges_px[-1], nan=reach_px(rings.rays, shape))
    rays = np.unique(np.linspace(0, rings.rays.count - 1, MOST_POINTS).round().astype(int))
    view = {
        "pitch_px": cells.pitch_px,
        "tissues": histograms,
        "regions": [_legend(region) for region in REGIONS[1:] if summary.get(region.column)],
        "summary": summary,
        "closed": rings.rays.closed,
        "points": len(rays),
        "edges": as_lines(rings.rays, edges_px)[:, rays].astype("<f4").tobytes(),
    }
    return view, cells.ring_table


def _legend(kind: Tissue | Region) -> dict[str, Any]:
    return {"name": kind.name, "code": kind.code, "colour": COLOURS.get(kind.name, kind.colour)}


def tint_png(cells: CellState, level: int, column: int, row: int) -> bytes:
    shape = cells.all_labels.shape
    box = tile_box(shape, level, column, row)
    kinds = cells.classes[cells.all_labels[box]]
    rows, columns = (
        np.arange(size)[part] * coarse // size
        for part, size, coarse in zip(box, shape, cells.wood.shape, strict=True)
    )
    regions = as_analysed(*(plane[rows].take(columns, 1) for plane in (cells.regions, cells.wood)))
    kinds = np.where(kinds, kinds, FIRST_REGION + regions)
    palette = np.zeros((256, 4), np.uint8)
    for first, group in ((0, TISSUES), (FIRST_REGION, REGIONS[1:])):
        for kind in map(_legend, group):
            palette[first + kind["code"]] = (*kind["colour"][::-1], OPACITY)
    palette[FIRST_REGION] = NOT_ANALYSED
    pixels = palette.view(np.uint32)[:, 0][kinds].view(np.uint8).reshape(*kinds.shape, 4)
    return cv2.imencode(".png", pixels)[1].tobytes()


def outlines(cells: CellState, level: int, column: int, row: int) -> bytes:
    """As 32-bit floats: each cell's id, class, area and count of corners, and then those."""
    box = tile_box(cells.all_labels.shape, level, column, row)
    step, area, found = box[0].step, cells.shapes.area, []
    ids = np.unique(cells.all_labels[box])
    ids = ids[cells.classes[ids] > 0]
    ids = ids[np.argsort(-area[ids])[:MOST_OUTLINES]]
    # Each comes whole, even if the tile cuts it.
    for id, (top, left, bottom, right) in zip(ids, cells.shapes.box[ids].tolist(), strict=True):
        own = (cells.all_labels[top:bottom:step, left:right:step] == id).view(np.uint8)
        for edge in cv2.findContours(own, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            corners = edge[:, 0] * step + (left, top)
            found += [[id, cells.classes[id], area[id], len(corners)], corners.ravel()]
    return np.concatenate([[], *found]).astype("<f4").tobytes()
