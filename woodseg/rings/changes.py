"""What else changes when boundaries come and go: their marks, doubts and dates."""

import numpy as np

from woodseg.rings.doubt import Reason
from woodseg.rings.state import BY_BOUNDARY, FIRST_RING, RingState
from woodseg.rings.trace.boundaries import in_order
from woodseg.state import Changes


def keeping(rings: RingState, kept: np.ndarray) -> Changes:
    """Rings that lose their boundary join the next, with their absent years and deductions."""
    changes = {name: getattr(rings, name)[kept] for name in ("distances_px", *BY_BOUNDARY)}
    heirs = np.r_[0, np.cumsum(kept)]
    changes |= marking(np.bincount(heirs, rings.absent_at).astype(int))
    changes["deducted_px"] = np.bincount(heirs, np.r_[rings.deducted_px, 0])[:-1]
    changes["typed_px"][np.bincount(heirs)[:-1] > 1] = np.nan
    if rings.known_year and rings.known_year[0] not in (FIRST_RING, *changes["ids"]):
        # The dated wood is now part of the next ring out, or lies beyond the last.
        outer = [
            id_ for id_ in rings.ids[rings.index(rings.known_year[0]) :] if id_ in changes["ids"]
        ]
        year = rings.known_year[1]
        heir = (int(outer[0]), year) if outer else (int(changes["ids"][-1]), year - 1)
        changes["known_year"] = heir
    return changes


def marking(absent_at: np.ndarray) -> Changes:
    return {"absent_before": absent_at[:-1], "absent_last": int(absent_at[-1])}


def adding(rings: RingState, index: int, line_px: np.ndarray) -> Changes:
    values = BY_BOUNDARY | {"ids": rings.last_id + 1}
    changes = {name: np.insert(getattr(rings, name), index, values[name]) for name in values}
    changes |= marking(np.insert(rings.absent_at, index + 1, 0))  # marks stay on their boundaries
    changes["typed_px"][index + 1 : index + 2] = np.nan
    # The ring that it splits, or else the last one, no longer hides another.
    split = index + 1 if index < len(rings.ids) else index - 1
    changes |= undoubted(changes, split)
    if changes["confidence"][split] < rings.doubtful_below:
        changes["reasons"][split] = Reason.FAINT
    near_px = np.abs(rings.distances_px - line_px).mean(1).min() / 2
    missed, unfinished = (
        np.abs(lines_px - line_px).mean(1) > near_px
        for lines_px in (rings.near_misses_px, rings.unfinished_px)
    )
    return changes | {
        "distances_px": in_order(np.insert(rings.distances_px, index, line_px, axis=0)),
        "near_misses_px": rings.near_misses_px[missed],
        "near_miss_chances": rings.near_miss_chances[missed],
        "unfinished_px": rings.unfinished_px[unfinished],
    }


def moving(rings: RingState, index: int, by_px: np.ndarray | float) -> Changes:
    """A boundary stops at its neighbours, and typed widths on either side of it lapse."""
    distances_px, typed_px = rings.distances_px.copy(), rings.typed_px.copy()
    lower = distances_px[index - 1] if index else 0
    upper = distances_px[index + 1] if index + 1 < len(distances_px) else np.inf
    distances_px[index] = np.clip(distances_px[index] + by_px, lower, upper)
    typed_px[index : index + 2] = np.nan
    return {"distances_px": in_order(distances_px), "typed_px": typed_px}


def undoubted(arrays: Changes, index: int, *others: str) -> Changes:
    changes = {name: arrays[name].copy() for name in ("hidden", "reasons", *others)}
    for name, values in changes.items():
        values[index] = BY_BOUNDARY[name]
    return changes
