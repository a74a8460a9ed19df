"""Rings as geometry."""

from typing import Any

import numpy as np
import pandas as pd

from woodseg.dendro.filters import has_signal, relative
from woodseg.rings.rays import Transect, as_lines
from woodseg.rings.state import RingState

MOST_POINTS = 720  # of a disc's boundary
SHOWN_NEAR_MISS = 0.03


def ring_view(rings: RingState) -> tuple[dict[str, Any], pd.DataFrame]:
    rays, table = rings.rays, rings.table
    kept = slice(None, None, -(-rays.count // MOST_POINTS) if rings.is_disc else 1)

    def packed(distances_px: np.ndarray) -> bytes:
        return as_lines(rays, distances_px)[:, kept].astype("<f4").tobytes()

    widths = table[f"width_{rings.unit}"].to_numpy(float)
    view = {
        "closed": rings.is_disc,
        "points": len(range(rays.count)[kept]),
        "start": packed(np.zeros((1, rays.count))),
        "lines": packed(rings.distances_px),
        "in_view": rings.in_view[:, kept].tobytes(),
        "unfinished": packed(rings.unfinished_px),
        "near_misses": packed(rings.near_misses_px[rings.near_miss_chances > SHOWN_NEAR_MISS]),
        "ids": rings.ids,
        "along": rings.distances_px[:, rays.count // 2],
        "doubts": rings.doubts,
        "absent_at": rings.absent_at,
        "known_year": rings.known_year,
        "pith": rings.pith_xy,
        "path": rays.path_xy if isinstance(rays, Transect) else None,
        "bearings": rings.bearings_deg,
        "imported": rings.maps is None and bool(len(rings)),
        "index": relative(widths) if has_signal(widths) else None,
    }
    return view, table
