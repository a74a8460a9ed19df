"""Maps to boundaries that cannot cross.

The clearest boundary along the grain is traced first. It splits the wood into two bands, each of
which is searched in the same way, so faint rings come last, between neighbours that lend them their
shape. Then each is traced once more, now that it has neighbours on both sides.
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from woodseg.maps import Maps
from woodseg.rings.grain import follow_grain
from woodseg.rings.rays import Rays
from woodseg.rings.ridges import best_path, between

LEAST_CONFIDENCE = 0.42
FIRST = 0.32
SWEEPS = 1
# What a step off the grain costs, in rays of clear boundary, where rays are a step apart.
FRICTION = 1.0
POWER = 0.5
SOFT = 0.4
WIDE = 1.5
CAP = 1
EDGE_FRICTION = 0.3
STRAYING = 8
LEAST_SEEN = 0.2  # share of a boundary that must be in view
LEAST_GAP_PX = 0.01


class Traced(NamedTuple):
    maps: Maps
    rays: Rays
    distances_px: np.ndarray  # (ring, ray)
    confidence: np.ndarray


class Line(NamedTuple):
    steps: np.ndarray  # one for each ray
    place: int  # the column of the grain that it runs nearest
    confidence: float


@dataclass(frozen=True, eq=False)
class Unrolled:
    """Maps resampled along the rays, as (ray, step). A step is one pixel of the maps."""

    step_px: float
    closed: bool
    boundary: np.ndarray
    wood: np.ndarray
    seen: np.ndarray  # 0 in cracks and beyond the frame, where there is nothing to judge by
    spacing: np.ndarray  # between neighbouring rays, in steps, by step

    def friction(self, steps: np.ndarray) -> np.ndarray:
        """For the columns of `steps`. Where rays crowd, each is less evidence."""
        spacing = np.interp(steps[::8].mean(0), np.arange(len(self.spacing)), self.spacing)
        return (FRICTION / np.maximum(spacing, 0.3) ** POWER).astype(np.float32)

    def smoothed(
        self, steps: np.ndarray, sigma_steps: float, at: np.ndarray | None = None
    ) -> np.ndarray:
        """Values along a line, which runs through `at` or else through the values themselves."""
        spacing = self.spacing[
            min(int((steps if at is None else at).mean()), len(self.spacing) - 1)
        ]
        sigma = min(
            sigma_steps / max(spacing, 0.1), len(steps) / 20 if self.closed else len(steps) / 8
        )
        reach = int(3 * sigma) + 1
        padded = (
            np.pad(steps, reach, "wrap")
            if self.closed
            else np.pad(steps, reach, "reflect", reflect_type="odd")
        )
        return np.convolve(padded, cv2.getGaussianKernel(2 * reach + 1, sigma)[:, 0], "valid")

    def line(self, steps: np.ndarray, place: int, chance: np.ndarray) -> Line:
        """Centre a path on its ridge. Its confidence is the mean `chance` where it can be seen."""
        rays, last, window = np.arange(len(steps)), self.boundary.shape[1] - 1, np.arange(-2, 3)
        near = (np.rint(steps).astype(int)[:, None] + window).clip(0, last)
        weights = self.boundary[rays[:, None], near] ** 2
        centred = steps + (weights * (near - steps[:, None])).sum(1) / (weights.sum(1) + 0.05)
        seen = np.minimum(self.seen[rays, near[:, 2]], self.seen[rays, near[:, 4]])
        confidence = float(seen @ chance / max(seen.sum(), LEAST_SEEN * len(steps)))
        return Line(self.smoothed(centred, 3).clip(0, last), place, confidence)


def unroll(maps: Maps, rays: Rays, length_px: float) -> Unrolled:
    step_px = 1 / maps.window.zoom
    distances_px = np.arange(int(length_px / step_px) + 8, dtype=np.float32) * step_px
    names = ("boundary", "background", "wood", "gap")
    boundary, background, wood, gap = maps.sample(names, rays.points(distances_px[None]))
    seen = (boundary + background > 0.9) * (1 - gap * wood)
    return Unrolled(
        step_px, rays.closed, boundary, wood, seen, rays.spacing_px(distances_px) / step_px
    )


def trace_edge(unrolled: Unrolled, prior: np.ndarray) -> np.ndarray:
    """The edge of the wood, in steps. `prior` is above 0 where the whole scene says wood."""
    inside = np.cumsum(unrolled.wood - 0.5 + prior, axis=1, dtype=np.float32)
    reward = 0.5 * unrolled.boundary - np.sqrt(1 + inside.max(1, keepdims=True) - inside)
    outline = unrolled.smoothed(np.argmax(inside, axis=1).astype(float), 12)
    reach = max(int(0.15 * outline.mean()) if unrolled.closed else 0, 24)
    steps = (np.rint(outline).astype(int)[:, None] + np.arange(-reach, reach + 1)).clip(
        0, reward.shape[1] - 1
    )
    friction = EDGE_FRICTION / FRICTION * unrolled.friction(steps)
    path = best_path(np.take_along_axis(reward, steps, 1), friction, unrolled.closed)
    return steps[np.arange(len(path)), path]


def trace_rings(unrolled: Unrolled, edge: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The boundaries inside the edge and the edge itself, in pixels, with their confidences."""
    places = np.linspace(0, 1, int(edge.mean()) + 2)
    # A disc's rings grow rounder towards the pith; a core's are at first taken to be straight.
    shape = (
        unrolled.smoothed(edge.astype(float), 30)
        if unrolled.closed
        else np.full(len(edge), edge.mean())
    )
    grain = follow_grain(unrolled.boundary, shape[:, None] * places, unrolled.closed)
    centre = Line(np.zeros(len(edge)), 0, 0)
    outermost = unrolled.line(edge, len(places) - 1, unrolled.boundary[np.arange(len(edge)), edge])

    lines = _fill_band(unrolled, grain, centre, outermost, FIRST)
    for _ in range(SWEEPS):
        settled = [centre]
        for upper in [*lines[1:], outermost]:
            settled += _fill_band(unrolled, grain, settled[-1], upper, LEAST_CONFIDENCE)
        lines = settled[1:]
    lines.append(outermost)
    distances_px = np.array([line.steps for line in lines]) * unrolled.step_px
    return in_order(distances_px), np.array([line.confidence for line in lines])


def _fill_band(unrolled, grain, lower: Line, upper: Line, least) -> list[Line]:
    lines, bands = [], [(lower, upper)]
    while bands:
        lower, upper = bands.pop()
        if upper.place - lower.place < 4:
            continue
        band = grain[:, lower.place : upper.place + 1]
        # A neighbour lends its shape, but not a local slip of its own.
        misfits = [
            unrolled.smoothed(side.steps - grain[:, side.place], SOFT * len(band.T), side.steps)
            for side in (lower, upper)
        ]
        shares = np.linspace(0, 1, band.shape[1], dtype=np.float32)
        band = band + np.stack(misfits, 1).astype(np.float32) @ np.stack([1 - shares, shares])
        steps, chance = between(unrolled.boundary, band, lower.steps, upper.steps)
        friction = unrolled.friction(steps) * np.float32(1 + WIDE * min(steps.shape[1] / 150, 1))
        path = best_path(np.sqrt(np.minimum(chance, CAP)), friction, unrolled.closed)
        on_path = np.arange(len(path)), path
        place = int(np.clip(lower.place + round(path.mean()), lower.place + 1, upper.place - 1))
        line = unrolled.line(steps[on_path], place, chance[on_path])
        if line.confidence >= least:
            lines.append(line := line._replace(steps=line.steps.clip(lower.steps, upper.steps)))
            bands += [(lower, line), (line, upper)]
    return sorted(lines, key=lambda line: line.place)


def trace_through(
    unrolled: Unrolled, lower: np.ndarray, upper: np.ndarray, ray: int, share: float
) -> np.ndarray:
    """The boundary, in pixels, that lies `share` of the way from `lower` to `upper` on one ray."""
    shares = np.linspace(0, 1, int(np.mean(upper - lower)) + 3, dtype=np.float32)
    even = (lower[:, None] + (upper - lower)[:, None] * shares).astype(np.float32)
    steps, chance = between(unrolled.boundary, even, lower, upper)
    # The evidence was too weak to be found, so it may bend the line but not lead it away.
    reward = np.sqrt(chance) - STRAYING * (shares - np.float32(share)) ** 2
    reward[ray, np.abs(shares - share) * len(shares) > 1.5] -= 1000
    on_path = np.arange(len(steps)), best_path(reward, unrolled.friction(steps), unrolled.closed)
    return unrolled.line(steps[on_path], 0, chance[on_path]).steps * unrolled.step_px


def in_order(distances_px: np.ndarray) -> np.ndarray:
    """Hold each boundary strictly inside the next."""
    gaps = LEAST_GAP_PX * np.arange(1, len(distances_px) + 1)[:, None]
    held = np.minimum.accumulate((distances_px - gaps)[::-1])[::-1]
    return np.maximum(held, 0) + gaps
