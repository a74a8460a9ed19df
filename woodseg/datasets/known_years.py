"""Whole samples in which the age of the wood is known everywhere, to check years against."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from woodseg.datasets.parquet import Row
from woodseg.datasets.simulated import pixels_of
from woodseg.maps import remap
from woodseg.metrics.rings import right_years
from woodseg.rings.rays import Fan, as_distances
from woodseg.simulate.rings import simulate_rings

SHAPES = {"disc": (704, 704), "whole core": (176, 1280)}
NARROWEST_PX = 4
FALSE_RINGS = {"strong": 1.0, "faint": 0.35}
DATED_SHARE = 0.9


@dataclass(frozen=True, eq=False)
class KnownYears:
    pixels: np.ndarray
    age: np.ndarray  # by pixel, in years: ring n ends where it is n
    first: int  # the innermost ring whose end is in the sample
    last: int  # the last whole ring
    kind: str = ""

    def ages(self, lines_xy: np.ndarray) -> np.ndarray:
        """Of each of (line, point, 2)."""
        if not len(lines_xy):
            return np.zeros(0)
        return np.median(remap(self.age, lines_xy.astype(np.float32), 1e4), axis=1)

    def is_dated(self, boundaries: np.ndarray) -> bool:
        return right_years(self.ages(boundaries), self.first, self.last) >= DATED_SHARE

    def is_counted(self, boundaries: np.ndarray) -> bool:
        """Whether there is one boundary for each ring. A core's count may start at any."""
        ages = self.ages(boundaries)
        first = max(round(ages[0]), 1) if len(ages) and "core" in self.kind else self.first
        return len(ages) == self.last - first + 1 and first <= self.first + 1


def known_sample(seed: int, **how: Any) -> KnownYears:
    """A simulated disc for an even seed, and for an odd one a core, which may lie either way.

    Half have false rings as strong as any in training, and half have faint ones. `how` is passed
    to `simulate_rings`.
    """
    strength = "strong" if seed % 8 < 4 else "faint"
    view = "whole core" if seed % 2 else "disc"
    how = {"narrowest_px": NARROWEST_PX, "false_rings": FALSE_RINGS[strength]} | how
    truth = simulate_rings(seed, 1, SHAPES[view], view=view, **how)
    pixels, age, first = pixels_of(truth.image), truth.stem.age[0, 0].numpy(), 1
    if view == "whole core":
        middle = len(age) // 2
        first = int(age[middle][truth.wood[0, 0, middle].numpy() > 0.5].min()) + 1
        pixels, age = (
            np.ascontiguousarray(a[:, :: -1 if seed % 4 == 1 else 1]) for a in (pixels, age)
        )
    kind = f"{view.split()[-1]} {truth.anatomy} {truth.imaging} {strength}"
    return KnownYears(pixels, age, first, int(truth.stem.ring_count), kind)


def known_row(row: Row) -> KnownYears:
    """From a disc with a pith and traced boundaries."""
    assert row.pith_xy is not None and row.boundaries
    rays, (height, width) = Fan(row.pith_xy, 360), row.mask.shape
    radii_px = np.vstack([np.zeros(rays.count), np.sort(as_distances(rays, row.boundaries), 0)])
    count, reach_px = len(radii_px) - 1, np.arange(int(np.hypot(height, width)) + 1)
    radii_px = np.vstack([radii_px, radii_px[-1] + 10 * (radii_px[-1] - radii_px[-2])])
    by_ray = np.array(
        [np.interp(reach_px, ray, [*range(count + 1), count + 10]) for ray in radii_px.T]
    )
    ray, distance_px = rays.locate(np.indices((width, height)).T.reshape(-1, 2))
    age = by_ray[ray.round().astype(int) % rays.count, distance_px.round().astype(int)]
    return KnownYears(row.image, age.reshape(height, width).astype(np.float32), 1, count, "disc")
