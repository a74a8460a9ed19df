"""Corrections to rings. Each takes a position in image pixels and returns a new result."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from woodseg.errors import WoodsegError
from woodseg.rings.rays import Fan, Transect, as_distances
from woodseg.rings.result import Rings
from woodseg.rings.trace import in_order, trace_through
from woodseg.rings.unrolled import unroll

# The reach of a pull, along the boundary, in multiples of how far it pulls.
PULL_REACH = 6


def add_ring(rings: Rings, xy: ArrayLike) -> Rings:
    """Add a whole boundary through the point, following the wood between its neighbours."""
    ray, distance_px = _locate(rings, xy)
    index = int(np.searchsorted(rings.distances_px[:, ray], distance_px))
    line = _follow_wood(rings, rings.distances_px, ray, distance_px)
    return rings.edited(
        f"add a ring at {_place(xy)}",
        distances_px=in_order(np.insert(rings.distances_px, index, line, axis=0)),
        confidence=np.insert(rings.confidence, index, 1),
        absent_before=np.insert(rings.absent_before, index, 0),
        deducted_px=np.insert(rings.deducted_px, index, 0),
    )


def remove_ring(rings: Rings, xy: ArrayLike) -> Rings:
    """Remove the nearest boundary, which joins the rings on either side of it."""
    index = _nearest(rings, xy)
    if len(rings.distances_px) == 1:
        raise WoodsegError("the only boundary cannot be removed")
    return rings.edited(
        f"remove the ring at {_place(xy)}",
        distances_px=np.delete(rings.distances_px, index, axis=0),
        confidence=np.delete(rings.confidence, index),
        absent_before=_merge_outwards(rings.absent_before, index),
        deducted_px=_merge_outwards(rings.deducted_px, index),
    )


def pull_boundary(rings: Rings, xy: ArrayLike) -> Rings:
    """Pull the nearest boundary to the point, moving only the stretch round it."""
    (ray, distance_px), index = _locate(rings, xy), _nearest(rings, xy)
    distances_px, count = rings.distances_px.copy(), rings.rays.count
    apart = np.abs(np.arange(count) - ray)
    apart = np.minimum(apart, count - apart) if rings.rays.closed else apart
    pull_px = distance_px - distances_px[index, ray]
    spacing_px = max(float(rings.rays.spacing_px(np.array(distance_px))), 1e-3)
    reach = np.clip(PULL_REACH * abs(pull_px) / spacing_px, count / 60, count / 5)
    line = distances_px[index] + pull_px * np.exp(-((apart / reach) ** 2))
    lower = distances_px[index - 1] if index else 0
    upper = distances_px[index + 1] if index + 1 < len(distances_px) else np.inf
    distances_px[index] = np.clip(line, lower, upper)
    return rings.edited(f"pull a boundary to {_place(xy)}", distances_px=in_order(distances_px))


def confirm_ring(rings: Rings, xy: ArrayLike) -> Rings:
    """Accept the nearest boundary, so that it is no longer doubtful."""
    confidence = rings.confidence.copy()
    confidence[_nearest(rings, xy)] = 1
    return rings.edited(f"confirm the ring at {_place(xy)}", confidence=confidence)


def mark_absent(rings: Rings, xy: ArrayLike) -> Rings:
    """Insert a year of no growth at the nearest boundary."""
    absent = rings.absent_before.copy()
    absent[min(_nearest(rings, xy) + 1, len(absent) - 1)] += 1
    return rings.edited(f"mark an absent ring at {_place(xy)}", absent_before=absent)


def move_pith(rings: Rings, xy: ArrayLike) -> Rings:
    """Move the pith of a disc. Boundaries stay, except those that no longer enclose it."""
    ray, distance_px = _locate(rings, xy)
    kept = rings.distances_px[:, ray] > distance_px
    if not rings.is_disc or not kept.any():
        raise WoodsegError("the pith must lie inside the wood of a whole disc")
    rays = Fan(np.asarray(xy, float), rings.rays.count)
    return rings.edited(
        f"move the pith to {_place(xy)}",
        rays=rays,
        distances_px=in_order(as_distances(rays, rings.boundaries[kept])),
        confidence=rings.confidence[kept],
        absent_before=rings.absent_before[kept],
        deducted_px=rings.deducted_px[kept],
    )


def swap_ends(rings: Rings) -> Rings:
    """Take a core's other end for the bark, keeping its boundaries where they are.

    This is for imported boundaries. Detected ones lie on the outer edge of the latewood, so
    `find_rings(..., reverse=True)` finds them afresh.
    """
    if not isinstance(rings.rays, Transect):
        raise WoodsegError("only a core has ends to swap")
    # The new start must lie before the first boundary, so the path is drawn out a little.
    path_xy, end_px = rings.rays.path_xy, max(rings.distances_px.max(), rings.rays.length_px)
    end_xy = rings.rays.on_path(np.array([end_px + 1]))
    rays = replace(rings.rays, path_xy=np.vstack([path_xy[:-1], end_xy])).reversed()
    return rings.edited(
        "swap the bark end",
        rays=rays,
        distances_px=rays.length_px - rings.distances_px[::-1, ::-1],
        confidence=rings.confidence[::-1],
        absent_before=np.roll(rings.absent_before[::-1], 1),
        deducted_px=np.roll(rings.deducted_px[::-1], 1),
    )


def _merge_outwards(amounts: np.ndarray, index: int) -> np.ndarray:
    rest = np.delete(amounts, index)
    rest[index : index + 1] += amounts[index]
    return rest


def _place(xy: ArrayLike) -> str:
    return "({:.0f}, {:.0f})".format(*np.asarray(xy, float))


def _locate(rings: Rings, xy: ArrayLike) -> tuple[int, float]:
    point = np.asarray(xy, float).reshape(1, 2)
    if not len(rings):
        raise WoodsegError("there are no rings to edit: draw a path across them first")
    if not ((point >= -1) & (point <= rings.image.pixels.shape[1::-1])).all():
        raise WoodsegError(f"{_place(xy)} is outside the image")
    [ray], [distance_px] = rings.rays.locate(point)
    count = rings.rays.count
    ray = round(ray) % count if rings.rays.closed else int(np.clip(round(ray), 0, count - 1))
    return ray, max(float(distance_px), 0.1)


def _nearest(rings: Rings, xy: ArrayLike) -> int:
    ray, distance_px = _locate(rings, xy)
    return int(np.argmin(np.abs(rings.distances_px[:, ray] - distance_px)))


def _follow_wood(rings: Rings, others: np.ndarray, ray: int, distance_px: float) -> np.ndarray:
    """Keep the point's place between its neighbours, then let the evidence bend that course."""
    index = int(np.searchsorted(others[:, ray], distance_px))
    if index == len(others) or (index == 0 and not rings.rays.closed):
        nearest = others[min(index, len(others) - 1)]
        return np.maximum(nearest + distance_px - nearest[ray], 0)
    lower, upper = others[index - 1] if index else np.zeros(others.shape[1]), others[index]
    share = (distance_px - lower[ray]) / (upper[ray] - lower[ray])
    if not rings.maps:
        return lower + share * (upper - lower)

    unrolled = unroll(rings.maps, rings.rays, upper.max())
    line_px = trace_through(
        unrolled, lower / unrolled.step_px, upper / unrolled.step_px, ray, share
    )
    return np.clip(line_px, lower, upper)
