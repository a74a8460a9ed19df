"""The annual rings of a section: where their boundaries lie, and where a cell lies among them."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from woodseg.maps import remap
from woodseg.rings.rays import Fan, Rays, Transect, as_lines

MOST_RAYS_FOR_AREAS, STEPS_FOR_AREAS = 360, 1500


class Places(NamedTuple):
    """Of any number of points. Distances are along the rays, and NaN to an end that is unseen."""

    ring: np.ndarray  # 0 nearest the pith
    since_px: np.ndarray
    until_px: np.ndarray
    across: np.ndarray  # from 0 to 1 over as much of the ring as is in the frame
    outward: np.ndarray  # (n, 2): a step of one pixel along the ray
    normal: np.ndarray  # (n, 2): at right angles to the ring


@dataclass(frozen=True, eq=False)
class AnnualRings:
    """Rays run from the pith to the bark. There is one ring more than there are boundaries."""

    rays: Rays
    distances_px: np.ndarray  # (boundary, ray)
    ends_px: np.ndarray  # (2, ray): the edges of the pith and the bark; a row of NaN if unseen
    knows_bark: bool = False  # or else the rays may run either way
    last_year: int | None = None  # of the outermost ring, whole or not
    # The network's chance of a boundary over the whole image, for added ones to follow.
    evidence: np.ndarray = field(default_factory=lambda: np.zeros((2, 2), np.uint8))

    @classmethod
    def none_along(cls, rays: Rays) -> "AnnualRings":
        return cls(rays, np.zeros((0, rays.count)), np.full((2, rays.count), np.nan))

    def __len__(self) -> int:
        return len(self.distances_px) + 1

    @property
    def edges_px(self) -> np.ndarray:
        """(ring + 1, ray): where each ring starts, and where the last one ends."""
        return np.vstack([self.ends_px[:1], self.distances_px, self.ends_px[1:]])

    @property
    def partial(self) -> np.ndarray:
        return np.isnan(np.diff(self.edges_px[:, 0]))

    @property
    def years(self) -> np.ndarray:
        return np.arange(1 - len(self), 1) + (np.nan if self.last_year is None else self.last_year)

    @property
    def bark_bearing_deg(self) -> float:
        """Clockwise from the top. NaN if it is unknown, or if the bark lies all round."""
        if isinstance(self.rays, Fan) or not self.knows_bark:
            return np.nan
        x, y = np.diff(self.rays.path_xy, axis=0)[0]
        return float(np.degrees(np.arctan2(x, -y)).round() % 360)

    def reversed(self) -> "AnnualRings":
        assert isinstance(self.rays, Transect)
        distances_px, ends_px = (
            self.rays.length_px - lines[::-1, ::-1] for lines in (self.distances_px, self.ends_px)
        )
        return replace(self, rays=self.rays.reversed(), distances_px=distances_px, ends_px=ends_px)

    def lines(self, shape: tuple[int, ...]) -> list[np.ndarray]:
        """Each boundary's (x, y) points, in order, as far as they are in an image of `shape`."""
        lines = []
        for line in as_lines(self.rays, self.distances_px):
            seen = _in_frame(line, shape)
            if self.rays.closed and seen.all():
                lines.append(np.vstack([line, line[:1]]))
            else:
                start = -int(np.argmin(seen)) if self.rays.closed else 0
                lines.append(np.roll(line, start, 0)[np.roll(seen, start)])
        return lines

    def on_ray(self, xy: np.ndarray) -> tuple[int, float]:
        """The ray nearest to one point, and how far along it the point lies."""
        [ray], [along_px] = self.rays.locate(xy[None])
        return int(np.clip(round(ray), 0, self.rays.count - 1)), float(along_px)

    def places(self, xy: np.ndarray) -> Places:
        ray_at, along_px = self.rays.locate(xy)
        ray, edges_px = np.rint(ray_at).astype(int), self.edges_px
        ray = ray % self.rays.count if self.rays.closed else ray.clip(0, self.rays.count - 1)
        # One sorted list serves every ray, once each ray's boundaries are lifted past the last's.
        lift_px = 4 * np.abs(np.r_[self.distances_px.ravel(), along_px, 1]).max()
        lifted = (self.distances_px + lift_px * np.arange(self.rays.count)).T.ravel()
        ring = np.searchsorted(lifted, along_px + lift_px * ray) - ray * len(self.distances_px)
        since_px = (along_px - edges_px[ring, ray]).clip(0)
        until_px = (edges_px[ring + 1, ray] - along_px).clip(0)

        across = since_px / (since_px + until_px).clip(1e-9)
        for index in np.flatnonzero(self.partial):
            if (own := ring == index).any():
                known = (since_px[own], -until_px[own], along_px[own])
                offsets = next(values for values in known if not np.isnan(values[0]))
                across[own] = (offsets - offsets.min()) / max(np.ptp(offsets), 1e-9)
        outward = np.broadcast_to(self.rays.directions(np.zeros(1)), (self.rays.count, 1, 2))[
            ray, 0
        ]
        normal = self._normals()[ring, ray]
        return Places(ring, since_px, until_px, across, outward, normal)

    def _normals(self) -> np.ndarray:
        """(ring, ray, 2), from the mean of each ring's edges, smoothed along it."""
        edges_px = self.edges_px
        middle_px = (
            np.nan_to_num(
                np.fmin(edges_px[:-1], edges_px[1:]) + np.fmax(edges_px[:-1], edges_px[1:]), nan=2
            )
            / 2
        )
        points, reach = as_lines(self.rays, middle_px), max(self.rays.count // 16, 1)
        after, before = (np.arange(self.rays.count) + side * reach for side in (1, -1))
        mode = "wrap" if self.rays.closed else "clip"
        tangent = points.take(after, 1, mode=mode) - points.take(before, 1, mode=mode)  # type: ignore[call-overload]
        return (
            tangent[..., ::-1] * (1, -1) / np.linalg.norm(tangent, axis=2, keepdims=True).clip(1e-9)
        )

    def extents(
        self, wood: np.ndarray, shape: tuple[int, ...], unit: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each ring's share of the analysed area, and its mean width in units of (x, y) pixels."""
        steps_px = np.linspace(0, reach_px(self.rays, shape), STEPS_FOR_AREAS, dtype=np.float32)
        rays = replace(self.rays, count=min(self.rays.count, MOST_RAYS_FOR_AREAS))
        ray = np.rint(np.linspace(0, self.rays.count - 1, rays.count)).astype(int)
        zoom = np.divide(wood.shape[::-1], shape[1::-1]).astype(np.float32)
        grid = (rays.points(steps_px[None]).astype(np.float32) + 0.5) * zoom - 0.5
        analysed = remap(wood.view(np.uint8), grid, 0) * rays.spacing_px(steps_px)
        totals = analysed.cumsum(1)
        steps = np.searchsorted(steps_px, self.distances_px[:, ray]).clip(0, len(steps_px) - 1)
        inside = np.r_[0, totals[np.arange(rays.count), steps].sum(1), totals[:, -1].sum()]

        edges = as_lines(self.rays, self.edges_px)
        seen = _in_frame(edges, shape)
        widths = perpendicular(np.diff(edges, axis=0), self._normals(), unit)
        counted = seen[:-1] & seen[1:]
        with np.errstate(invalid="ignore"):
            means = np.where(counted, widths, 0).sum(1) / counted.sum(1)
        return np.diff(inside) / max(inside[-1], 1e-9), means


def perpendicular(steps: np.ndarray, normal: np.ndarray, unit: np.ndarray) -> np.ndarray:
    """How far steps in the image go across the rings, where a pixel measures `unit`."""
    return np.abs((steps * normal).sum(-1)) / np.linalg.norm(normal / unit, axis=-1).clip(1e-12)


def reach_px(rays: Rays, shape: tuple[int, ...]) -> float:
    """The length of ray that covers an image."""
    if isinstance(rays, Transect):
        return rays.length_px
    return float(np.linalg.norm(_corners(shape) - rays.pith_xy, axis=1).max())


def rays_across(shape: tuple[int, ...], direction: np.ndarray, spacing_px: float) -> Transect:
    """Parallel rays that cover an image."""
    middle = _corners(shape).mean(0)
    ways = np.array([direction, direction[::-1] * (-1, 1)]) / np.linalg.norm(direction)
    half_length_px, half_width_px = ((_corners(shape) - middle) @ ways.T).max(0)
    path_xy = middle + np.array([[-1], [1]]) * half_length_px * ways[0]
    return Transect(path_xy, 2 * half_width_px, 2 * int(half_width_px / spacing_px + 2) + 1)


def _in_frame(xy: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return np.asarray(((xy >= -0.5) & (xy <= np.array(shape[1::-1]) - 0.5)).all(-1))


def _corners(shape: tuple[int, ...]) -> np.ndarray:
    return np.array([(0, 0), (1, 0), (0, 1), (1, 1)]) * shape[1::-1] - 0.5
