"""Maps to boundaries that cannot cross.

The clearest boundary is traced first. It splits the wood into two bands, each of which is searched
in the same way, so faint rings are traced last, between neighbours that lend them their shape.
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from woodseg.maps import Maps
from woodseg.rings.rays import Rays
from woodseg.rings.ridges import best_path, erase_ridge

LEAST_CONFIDENCE = 0.36
STIFFNESS = 0.5
NEIGHBOURLY_STEPS = 40.0  # a band this wide is shaped half by its bounds, half by the grain
LEAST_SEEN = 0.2  # share of a boundary that must be in view
LEAST_GAP_PX = 0.01


class Traced(NamedTuple):
    maps: Maps
    rays: Rays
    distances_px: np.ndarray  # (ring, ray)
    confidence: np.ndarray


@dataclass(frozen=True, eq=False)
class Unrolled:
    """Maps resampled along the rays, as (ray, step). A step is one pixel of the maps."""

    step_px: float
    closed: bool
    boundary: np.ndarray
    wood: np.ndarray
    seen: np.ndarray  # 0 in cracks and beyond the frame, where there is nothing to judge by
    drift: np.ndarray
    spacing: np.ndarray  # between neighbouring rays, in steps, by step

    @property
    def stiffness(self) -> np.ndarray:
        return (STIFFNESS / np.maximum(self.spacing, 1.5)).astype(np.float32)


def unroll(maps: Maps, rays: Rays, length_px: float) -> Unrolled:
    step_px = 1 / maps.window.zoom
    distances_px = np.arange(int(length_px / step_px) + 2, dtype=np.float32) * step_px
    names = ("boundary", "background", "wood", "gap", "outward_x", "outward_y")
    boundary, background, wood, gap, x, y = maps.sample(names, rays.points(distances_px[None]))
    along_x, along_y = np.moveaxis(rays.directions(distances_px[None]).astype(np.float32), 2, 0)
    along, across = x * along_x + y * along_y, y * along_x - x * along_y
    # An unsure direction is a short one, and then counts for little.
    tilt = np.clip(-across * along / (along * along + 0.04), -1.5, 1.5)
    spacing = rays.spacing_px(distances_px) / step_px
    seen = (boundary + background > 0.9) * (1 - gap * wood)
    return Unrolled(
        step_px, rays.closed, boundary, wood, seen, (tilt * spacing).astype(np.float32), spacing
    )


def trace_edge(unrolled: Unrolled, prior: np.ndarray) -> np.ndarray:
    """The edge of the wood, in steps. `prior` is above 0 where the whole scene says wood."""
    inside = np.cumsum(unrolled.wood - 0.5 + prior, axis=1, dtype=np.float32)
    shortfall = inside.max(1, keepdims=True) - inside
    reward = 0.5 * unrolled.boundary - np.sqrt(1 + shortfall)
    outline = np.argmax(inside, axis=1)
    # The grain is unknown outside the wood, but the outline's own course is not.
    course = cv2.medianBlur(np.diff(outline, prepend=outline[0]).astype(np.float32)[None], 5)
    drift = np.repeat(course.T, reward.shape[1], 1)
    lower, upper = np.zeros_like(outline), np.full_like(outline, reward.shape[1] - 1)
    return best_path(reward, drift, unrolled.stiffness / 2, lower, upper, 0.0, unrolled.closed)


def trace_between(
    unrolled: Unrolled, reward: np.ndarray, lower: np.ndarray, upper: np.ndarray
) -> np.ndarray:
    trust = 1 / (1 + (float(np.mean(upper - lower)) / NEIGHBOURLY_STEPS) ** 2)
    stiffness = unrolled.stiffness
    return best_path(reward, unrolled.drift, stiffness, lower, upper, trust, unrolled.closed)


def confidence(unrolled: Unrolled, reward: np.ndarray, path: np.ndarray) -> float:
    """The mean chance of a boundary along the part of a path that can be seen."""
    rays = np.arange(len(path))
    beyond = np.minimum(path + 2, reward.shape[1] - 1)
    seen = np.minimum(unrolled.seen[rays, path], unrolled.seen[rays, beyond])
    return float(seen @ reward[rays, path] ** 2 / max(seen.sum(), LEAST_SEEN * len(path)))


def trace_rings(unrolled: Unrolled, edge: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The boundaries inside the edge and the edge itself, (ring, ray), with their confidences."""
    reward = np.sqrt(unrolled.boundary)
    found = [(edge, confidence(unrolled, reward, edge))]
    erase_ridge(reward, edge)
    bands = [(np.minimum(edge, 3), edge)]
    while bands:
        lower, upper = bands.pop()
        path = trace_between(unrolled, reward, lower, upper)
        score = confidence(unrolled, reward, path)
        if score >= LEAST_CONFIDENCE:
            found.append((path, score))
            erase_ridge(reward, path)
            bands += [(lower, path), (path, upper)]
    found.sort(key=lambda entry: entry[0].sum())
    return np.array([path for path, _ in found]), np.array([score for _, score in found])


def polish(unrolled: Unrolled, paths: np.ndarray) -> np.ndarray:
    """Whole steps to smooth distances in image pixels, centred on their ridges and in order."""
    window = np.arange(-2, 3)
    steps = np.clip(paths[..., None] + window, 0, unrolled.boundary.shape[1] - 1)
    weights = unrolled.boundary[np.arange(paths.shape[1])[:, None], steps] ** 2
    centred = paths + weights @ window / (weights.sum(2) + 0.02)
    mode = "wrap" if unrolled.closed else "edge"
    for ring, path in zip(centred, paths, strict=True):
        sigma = min(3 / max(unrolled.spacing[int(path.mean())], 0.2), len(path) / 20)
        reach = int(3 * sigma) + 1
        kernel = cv2.getGaussianKernel(2 * reach + 1, sigma)[:, 0]
        ring[:] = np.convolve(np.pad(ring, reach, mode), kernel, "valid")
    return in_order(centred * unrolled.step_px)


def in_order(distances_px: np.ndarray) -> np.ndarray:
    """Hold each boundary strictly inside the next."""
    gaps = LEAST_GAP_PX * np.arange(1, len(distances_px) + 1)[:, None]
    held = np.minimum.accumulate((distances_px - gaps)[::-1])[::-1]
    return np.maximum(held, 0) + gaps
