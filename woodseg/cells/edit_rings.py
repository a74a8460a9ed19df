"""Corrections to the annual rings of a section: the records, and functions that apply one."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from woodseg.cells.annual_rings import AnnualRings, rays_across
from woodseg.cells.edit import CellEdit, Cells, as_points, in_image
from woodseg.cells.shapes import as_nearest_cells
from woodseg.cells.state import CellState
from woodseg.cells.trace_rings import boundary_through
from woodseg.errors import WoodsegError
from woodseg.rings.edit import Year
from woodseg.rings.rays import Fan
from woodseg.state import Changes, Point

MOST_BOUNDARIES = 5000
LEAST_BEND = 6  # how far along a boundary a drag reaches, in file spacings
LEAST_AGREEMENT = 0.3  # the cosine between a drawn direction and the rays


class AddBoundary(CellEdit, frozen=True):
    xy: Point

    def changes(self, cells: CellState) -> Changes:
        if len(cells.rings) > MOST_BOUNDARIES:
            raise WoodsegError(f"a section has at most {MOST_BOUNDARIES} ring boundaries")
        shapes, shape = cells.shapes, cells.all_labels.shape
        files = as_nearest_cells(shapes.area, shapes.centre, shapes.radial)
        lines = boundary_through(
            cells.rings, in_image(cells, self.xy), shape, cells.pitch_px, files
        )
        return _with_rings(cells, distances_px=lines)


class MoveBoundary(CellEdit, frozen=True):
    """Bends the boundary nearest to one point so that it runs through the other."""

    from_xy: Point
    to_xy: Point

    def changes(self, cells: CellState) -> Changes:
        rings, index = cells.rings, _boundary_near(cells, self.from_xy)
        ray, along_px = rings.on_ray(in_image(cells, self.to_xy))
        lower, line, upper = rings.edges_px[index : index + 3]
        shift_px, count = along_px - line[ray], rings.rays.count
        apart = np.abs(np.arange(count) - ray)
        apart = np.minimum(apart, count - apart) if rings.rays.closed else apart
        reach_px = max(4 * abs(shift_px), LEAST_BEND * cells.pitch_px)
        line = line + shift_px * np.exp(-((apart * rings.rays.spacing_px(line) / reach_px) ** 2))
        lines = rings.distances_px.copy()
        lines[index] = np.fmin(np.fmax(line, lower + 0.01), upper - 0.01)
        return _with_rings(cells, distances_px=lines)


class RemoveBoundary(CellEdit, frozen=True):
    xy: Point

    def changes(self, cells: CellState) -> Changes:
        lines = np.delete(cells.rings.distances_px, _boundary_near(cells, self.xy), 0)
        return _with_rings(cells, distances_px=lines)


class SetBarkDirection(CellEdit, frozen=True):
    from_xy: Point
    towards_bark_xy: Point

    def changes(self, cells: CellState) -> Changes:
        rings, way = cells.rings, np.subtract(self.towards_bark_xy, self.from_xy)
        if not 0 < np.linalg.norm(way) < 1e7:
            raise WoodsegError("the bark's direction needs two different points")
        if not isinstance(rings.rays, Fan):
            agreement = float(rings.rays.directions(np.zeros(1))[0] @ way / np.linalg.norm(way))
            if abs(agreement) >= LEAST_AGREEMENT:
                rings = rings if agreement > 0 else rings.reversed()
                return {"rings": replace(rings, knows_bark=True)}
        if len(rings) > 1:
            raise WoodsegError(
                "that direction does not cross the ring boundaries: remove them first"
            )
        rays = rays_across(cells.all_labels.shape, way, cells.pitch_px / 3)
        anew = AnnualRings.none_along(rays)
        kept = {"last_year": rings.last_year, "evidence": rings.evidence}
        return {"rings": replace(anew, knows_bark=True, **kept)}  # type: ignore[arg-type]


class SetSectionYear(CellEdit, frozen=True):
    year: Year | None  # of the outermost ring, whole or not
    corrects: ClassVar[bool] = False

    def changes(self, cells: CellState) -> Changes:
        return _with_rings(cells, last_year=self.year)


def add_boundary(cells: Cells, xy: ArrayLike) -> Cells:
    """Add a ring boundary through an (x, y) in image pixels."""
    return cells.apply(AddBoundary(*as_points(xy)))


def move_boundary(cells: Cells, from_xy: ArrayLike, to_xy: ArrayLike) -> Cells:
    """Drag a boundary. The further it is dragged, the more of its length follows."""
    return cells.apply(MoveBoundary(*as_points(from_xy, to_xy)))


def remove_boundary(cells: Cells, xy: ArrayLike) -> Cells:
    """Remove the boundary nearest to an (x, y)."""
    return cells.apply(RemoveBoundary(*as_points(xy)))


def set_bark_direction(cells: Cells, from_xy: ArrayLike, towards_bark_xy: ArrayLike) -> Cells:
    """Say which way the bark lies, and so which ring is the first."""
    return cells.apply(SetBarkDirection(*as_points(from_xy, towards_bark_xy)))


def set_last_year(cells: Cells, year: int | None) -> Cells:
    """Date the outermost ring in view, whole or not."""
    return cells.apply(SetSectionYear(year))


def _with_rings(cells: CellState, **changes: object) -> Changes:
    return {"rings": replace(cells.rings, **changes)}  # type: ignore[arg-type]


def _boundary_near(cells: CellState, xy: Point) -> int:
    if len(cells.rings) == 1:
        raise WoodsegError("there is no ring boundary")
    ray, along_px = cells.rings.on_ray(in_image(cells, xy))
    return int(np.abs(cells.rings.distances_px[:, ray] - along_px).argmin())
