"""The lines along which boundaries are placed. A boundary is one distance on each ray."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np


@dataclass(frozen=True, eq=False)
class Fan:
    """Rays all round the pith of a disc, clockwise from the one that points right."""

    pith_xy: np.ndarray
    count: int
    closed = True

    @cached_property
    def angles(self) -> np.ndarray:
        return np.arange(self.count) * (2 * np.pi / self.count)

    def directions(self, distances_px: np.ndarray) -> np.ndarray:
        return np.stack([np.cos(self.angles), np.sin(self.angles)], 1)[:, None]

    def points(self, distances_px: np.ndarray) -> np.ndarray:
        """Image positions, (ray, n, 2), of distances that broadcast to (ray, n)."""
        directions = self.directions(distances_px).astype(distances_px.dtype)
        return self.pith_xy.astype(distances_px.dtype) + distances_px[..., None] * directions

    def spacing_px(self, distances_px: np.ndarray) -> np.ndarray:
        return distances_px * (2 * np.pi / self.count)

    def locate(self, xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The fractional ray and the distance along it, for (n, 2) positions."""
        x, y = (xy - self.pith_xy).T
        return np.arctan2(y, x) % (2 * np.pi) * self.count / (2 * np.pi), np.hypot(x, y)


@dataclass(frozen=True, eq=False)
class Transect:
    """Parallel rays along a path, from the pith end of a core or a wedge to its bark end."""

    path_xy: np.ndarray  # (corner, 2)
    width_px: float
    count: int  # odd, so that the middle ray is the path itself
    closed = False

    @cached_property
    def stations_px(self) -> np.ndarray:
        return np.r_[0, np.linalg.norm(np.diff(self.path_xy, axis=0), axis=1).cumsum()]

    @property
    def length_px(self) -> float:
        return float(self.stations_px[-1])

    def part(self, start_px: float, stop_px: float) -> "Transect":
        corners_px = self.stations_px[
            (self.stations_px > start_px + 1) & (self.stations_px < stop_px - 1)
        ]
        return replace(self, path_xy=self.on_path(np.r_[start_px, corners_px, stop_px]))

    def reversed(self) -> "Transect":
        return replace(self, path_xy=self.path_xy[::-1])

    def directions(self, distances_px: np.ndarray) -> np.ndarray:
        """Blended round the corners, so that neighbouring rays bend together."""
        before, after = (self.on_path(distances_px + side * self.width_px) for side in (-1, 1))
        return (after - before) / np.linalg.norm(after - before, axis=-1, keepdims=True).clip(1e-9)

    def on_path(self, distances_px: np.ndarray) -> np.ndarray:
        leg = np.searchsorted(self.stations_px[1:-1], distances_px)
        share = (distances_px - self.stations_px[leg]) / np.diff(self.stations_px)[leg]
        return self.path_xy[leg] + share[..., None] * np.diff(self.path_xy, axis=0)[leg]

    def points(self, distances_px: np.ndarray) -> np.ndarray:
        offsets_px = np.linspace(-0.5, 0.5, self.count)[:, None, None] * self.width_px
        return self.on_path(distances_px) + offsets_px * self.sideways(distances_px)

    def sideways(self, distances_px: np.ndarray) -> np.ndarray:
        return self.directions(distances_px)[..., ::-1] * (-1, 1)

    def spacing_px(self, distances_px: np.ndarray) -> np.ndarray:
        return np.full_like(distances_px, self.width_px / (self.count - 1))

    def locate(self, xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if len(self.path_xy) == 2:  # as over a section, with its hundred thousand cells
            x, y = (self.path_xy[1] - self.path_xy[0]) / self.length_px
            along, aside = ((xy - self.path_xy[0]) @ np.array([[x, -y], [y, x]])).T
            return (aside / self.width_px + 0.5) * (self.count - 1), along
        legs, offsets = np.diff(self.path_xy, axis=0), xy[:, None] - self.path_xy[:-1]
        shares = np.clip((offsets * legs).sum(2) / (legs**2).sum(1), 0, 1)
        leg = np.linalg.norm(offsets - shares[..., None] * legs, axis=2).argmin(1)
        along = (
            self.stations_px[leg] + shares[np.arange(len(xy)), leg] * np.diff(self.stations_px)[leg]
        )
        for _ in range(3):  # past the ends and round corners, the nearest point is only a start
            offset, ahead = xy - self.on_path(along), self.directions(along)
            along = along + (offset * ahead).sum(1)
        aside = offset[:, 1] * ahead[:, 0] - offset[:, 0] * ahead[:, 1]
        return (aside / self.width_px + 0.5) * (self.count - 1), along


Rays = Fan | Transect


def as_lines(rays: Rays, distances_px: np.ndarray) -> np.ndarray:
    """Distances, (line, ray), as image positions, (line, ray, 2)."""
    return rays.points(distances_px.T).transpose(1, 0, 2)


def as_distances(rays: Rays, lines_xy: Iterable[np.ndarray]) -> np.ndarray:
    """Drawn lines as (line, ray). Rays that a line does not reach take its nearest end."""
    return np.reshape([_along_rays(rays, line_xy) for line_xy in lines_xy], (-1, rays.count))


def _along_rays(rays: Rays, line_xy: np.ndarray) -> np.ndarray:
    corners = np.vstack([line_xy, line_xy[:1]]) if rays.closed else line_xy
    # Long sides are straight in the image, not in polar coordinates.
    steps = np.linspace(0, len(corners) - 1, (len(corners) - 1) * (2048 // len(corners) + 1) + 1)
    dense = np.stack([np.interp(steps, np.arange(len(corners)), axis) for axis in corners.T], 1)
    ray, distance_px = rays.locate(dense)
    order, period = np.argsort(ray), rays.count if rays.closed else None
    return np.interp(np.arange(rays.count), ray[order], distance_px[order], period=period)
