"""Corrections to rings: the records, and functions that make one from a click and apply it."""

from dataclasses import replace
from typing import Annotated, ClassVar, TypeVar

import numpy as np
from msgspec import Meta
from numpy.typing import ArrayLike

from woodseg.errors import WoodsegError
from woodseg.rings.aim import follow_wood, locate, nearest
from woodseg.rings.changes import adding, keeping, marking, moving, undoubted
from woodseg.rings.rays import Fan, Transect, as_distances
from woodseg.rings.state import BY_BOUNDARY, FIRST_RING, MOST_ABSENT_RINGS, OTHER_LINES, RingState
from woodseg.rings.trace.boundaries import in_order
from woodseg.state import Changes, Edit, Point

# The reach of a pull, along the boundary, in multiples of how far it pulls.
PULL_REACH = 6
Year = Annotated[int, Meta(ge=-9998, le=9998)]
Rings = TypeVar("Rings", bound=RingState)


class RingEdit(Edit, frozen=True):
    """A `boundary` is one of the result's `ids`."""

    task: ClassVar[str | None] = "rings"


class AddRing(RingEdit, frozen=True):
    xy: Point

    def changes(self, rings: RingState) -> Changes:
        ray, distance_px = locate(rings, self.xy)
        line_px = follow_wood(rings, rings.distances_px, ray, distance_px)
        return adding(rings, int(np.searchsorted(rings.distances_px[:, ray], distance_px)), line_px)


class CountUnfinished(RingEdit, frozen=True):
    """Take the unfinished ring for the last ring."""

    def changes(self, rings: RingState) -> Changes:
        if not len(rings.unfinished_px):
            raise WoodsegError("there is no unfinished ring")
        return adding(rings, len(rings.ids), rings.unfinished_px[0])


class RemoveRing(RingEdit, frozen=True):
    boundary: int

    def changes(self, rings: RingState) -> Changes:
        index = rings.index(self.boundary)
        if len(rings.ids) == 1:
            raise WoodsegError("the only boundary cannot be removed")
        return keeping(rings, np.arange(len(rings.ids)) != index)


class PullBoundary(RingEdit, frozen=True):
    boundary: int
    xy: Point

    def changes(self, rings: RingState) -> Changes:
        (ray, distance_px), index = locate(rings, self.xy), rings.index(self.boundary)
        distances_px, count = rings.distances_px, rings.rays.count
        apart = np.abs(np.arange(count) - ray)
        apart = np.minimum(apart, count - apart) if rings.rays.closed else apart
        pull_px = distance_px - distances_px[index, ray]
        spacing_px = max(float(rings.rays.spacing_px(np.array(distance_px))), 1e-3)
        reach = np.clip(PULL_REACH * abs(pull_px) / spacing_px, count / 60, count / 5)
        return moving(rings, index, pull_px * np.exp(-((apart / reach) ** 2)))


class ShiftBoundary(RingEdit, frozen=True):
    """Move a whole boundary, in its own shape, until it runs through the point."""

    boundary: int
    xy: Point

    def changes(self, rings: RingState) -> Changes:
        (ray, distance_px), index = locate(rings, self.xy), rings.index(self.boundary)
        return moving(rings, index, distance_px - rings.distances_px[index, ray])


class ConfirmRing(RingEdit, frozen=True):
    boundary: int

    def changes(self, rings: RingState) -> Changes:
        return undoubted(vars(rings), rings.index(self.boundary), "confidence")


class MarkAbsent(RingEdit, frozen=True):
    """Add years of no growth just outside a boundary or, with a negative count, take them off."""

    boundary: int
    count: int = 1

    def changes(self, rings: RingState) -> Changes:
        absent = rings.absent_at
        place = 0 if self.boundary == FIRST_RING else rings.index(self.boundary) + 1
        if not 0 <= (count := int(absent[place]) + self.count) < MOST_ABSENT_RINGS:
            raise WoodsegError(f"a boundary has from 0 to {MOST_ABSENT_RINGS - 1} absent rings")
        absent[place] = count
        return marking(absent)


class TypeWidth(RingEdit, frozen=True):
    """Give the ring inside a boundary a width, in the result's unit, or None for a gap."""

    boundary: int
    width: Annotated[float, Meta(ge=0, le=1e6)] | None

    def changes(self, rings: RingState) -> Changes:
        typed_px, unit = rings.typed_px.copy(), rings.image.scale.x_mm if rings.image.scale else 1
        typed_px[rings.index(self.boundary)] = -1 if self.width is None else self.width / unit
        return {"typed_px": typed_px}


class MovePith(RingEdit, frozen=True):
    xy: Point

    def changes(self, rings: RingState) -> Changes:
        ray, distance_px = locate(rings, self.xy)
        kept = rings.distances_px[:, ray] > distance_px
        if not rings.is_disc or not kept.any():
            raise WoodsegError("the pith must lie inside the wood of a whole disc")
        rays = Fan(np.array(self.xy), rings.rays.count)
        distances_px = in_order(as_distances(rays, rings.boundaries[kept]))
        moved = {"rays": rays, "distances_px": distances_px, **rings.other_lines_on(rays)}
        return keeping(rings, kept) | moved


class SetPath(RingEdit, frozen=True):
    """Measure a core along other points. Boundaries stay, except those that an end passes."""

    path_xy: Annotated[tuple[Point, ...], Meta(min_length=2, max_length=200)]

    def changes(self, rings: RingState) -> Changes:
        if not isinstance(old := rings.rays, Transect) or not len(rings):
            raise WoodsegError("only rings along a path have a path to move")
        rays = replace(old, path_xy=np.array(self.path_xy))
        size_px = max(rings.image.pixels.shape)
        if not ((np.abs(rays.path_xy) < 2 * size_px).all() and np.diff(rays.stations_px).min() > 1):
            raise WoodsegError("the points of a path must lie apart, and on the image")
        distances_px, middle = as_distances(rays, rings.boundaries), rays.count // 2
        before_px, after_px = rings.distances_px[:, middle], distances_px[:, middle]
        beyond_px = (before_px - old.length_px).clip(0) + 1  # a last one may lie past the end
        kept = (after_px > 0) & (after_px < rays.length_px + beyond_px)
        if not kept.any() or (np.diff(after_px[kept]) <= 0).any():
            raise WoodsegError("the path must cross the boundaries in turn, from pith to bark")
        others = {name: lines.clip(0) for name, lines in rings.other_lines_on(rays).items()}
        moved = {"rays": rays, "distances_px": in_order(distances_px[kept]), **others}
        return keeping(rings, kept) | moved


class SwapEnds(RingEdit, frozen=True):
    def changes(self, rings: RingState) -> Changes:
        if not isinstance(rings.rays, Transect):
            raise WoodsegError("only a core has ends to swap")
        # The new start must lie before the first boundary, so the path is drawn out a little.
        path_xy, end_px = rings.rays.path_xy, max(rings.distances_px.max(), rings.rays.length_px)
        end_xy = rings.rays.on_path(np.array([end_px + 1]))
        rays = replace(rings.rays, path_xy=np.vstack([path_xy[:-1], end_xy])).reversed()
        return {
            **{name: getattr(rings, name)[::-1] for name in BY_BOUNDARY},
            **marking(np.r_[0, rings.absent_at[:0:-1]] + np.r_[0 * rings.ids, rings.absent_at[0]]),
            **{n: np.roll(getattr(rings, n)[::-1], 1) for n in ("deducted_px", "typed_px")},
            "starts_at_pith": False,
            "rays": rays,
            "distances_px": rays.length_px - rings.distances_px[::-1, ::-1],
            "outer_end": None,
            **dict.fromkeys((*OTHER_LINES, "near_miss_chances"), np.zeros(0)),
        }


class SetLastYear(RingEdit, frozen=True):
    year: Year | None
    corrects: ClassVar[bool] = False

    def changes(self, rings: RingState) -> Changes:
        return {"last_year": self.year, "known_year": None}


class SetYear(RingEdit, frozen=True):
    """Date from the ring inside a boundary, or from the first ring, and hold it through edits."""

    year: Year
    boundary: int = FIRST_RING
    corrects: ClassVar[bool] = False

    def changes(self, rings: RingState) -> Changes:
        return {"known_year": (self.boundary, self.year)}


class SetRadii(RingEdit, frozen=True):
    bearings_deg: Annotated[
        tuple[Annotated[float, Meta(ge=-360, le=360)], ...], Meta(max_length=26)
    ]
    corrects: ClassVar[bool] = False

    def changes(self, rings: RingState) -> Changes:
        return {"bearings_deg": self.bearings_deg}


Mending = AddRing | CountUnfinished | MarkAbsent | RemoveRing | SetLastYear


class AcceptSuggestion(RingEdit, frozen=True):
    """An edit that crossdating proposed and a person accepted. Outer rings keep their years."""

    why: str
    edit: Mending

    def changes(self, rings: RingState) -> Changes:
        return self.edit.changes(rings) | {"known_year": None}


def add_ring(rings: Rings, xy: ArrayLike) -> Rings:
    """Add a whole boundary through an (x, y) in image pixels, following the wood."""
    return rings.apply(AddRing(_point(xy)))


def remove_ring(rings: Rings, xy: ArrayLike) -> Rings:
    """Remove the nearest boundary, which joins the rings on either side of it."""
    return rings.apply(RemoveRing(nearest(rings, xy)))


def pull_boundary(rings: Rings, xy: ArrayLike) -> Rings:
    """Pull the nearest boundary to the point, moving only the stretch round it."""
    return rings.apply(PullBoundary(nearest(rings, xy), _point(xy)))


def confirm_ring(rings: Rings, xy: ArrayLike) -> Rings:
    """Accept the nearest boundary, so that it is no longer doubtful."""
    return rings.apply(ConfirmRing(nearest(rings, xy)))


def mark_absent(rings: Rings, xy: ArrayLike) -> Rings:
    """Insert a year of no growth at the nearest boundary."""
    return rings.apply(MarkAbsent(nearest(rings, xy)))


def unmark_absent(rings: Rings, xy: ArrayLike) -> Rings:
    """Take one year of no growth off the nearest boundary that has any."""
    ray, distance_px = locate(rings, xy)
    if not (marked := np.flatnonzero(rings.absent_at)).size:
        raise WoodsegError("no ring is marked as absent")
    place = marked[np.abs(np.r_[0, rings.distances_px[:, ray]][marked] - distance_px).argmin()]
    return rings.apply(MarkAbsent(int(np.r_[FIRST_RING, rings.ids][place]), -1))


def move_pith(rings: Rings, xy: ArrayLike) -> Rings:
    """Move the pith of a disc. Boundaries stay, except those that no longer enclose it."""
    return rings.apply(MovePith(_point(xy)))


def date_ring(rings: Rings, xy: ArrayLike, year: int) -> Rings:
    """Give the ring that holds the point a year, from which the others are counted."""
    ray, distance_px = locate(rings, xy)
    index = min(int(np.searchsorted(rings.distances_px[:, ray], distance_px)), len(rings.ids) - 1)
    return rings.apply(SetYear(year, int(rings.ids[index])))


def swap_ends(rings: Rings) -> Rings:
    """Take a core's other end for the bark, keeping its boundaries where they are.

    This is for imported boundaries. Detected ones lie on the outer edge of the latewood, so
    `find_rings(..., reverse=True)` finds them afresh.
    """
    return rings.apply(SwapEnds())


def _point(xy: ArrayLike) -> Point:
    x, y = np.asarray(xy, float).reshape(2).tolist()
    return x, y
