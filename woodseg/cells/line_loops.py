"""Lines cast across lumina and walls, compiled.

`living` is a mask over the same area as the labels, at any size. What it covers is the cells of
rays and parenchyma, which have no labels but are not wall.
"""

from typing import Any

import numba
import numpy as np

# Across the middle three quarters of a side, as shares of the lumen's width.
WALL_LINES = np.array([-0.3, -0.15, 0, 0.15, 0.3])
CHORDS = np.array([-0.03, 0, 0.03])
CORNER = 1.5  # times the median, a line runs along a wall and not across it
GROUPING_LINES = 48
OUTSIDE = -1
# These make no arrays. Counting references to the ones passed in would take most of their time.
_helper: Any = numba.njit(cache=True, nogil=True, _nrt=False)  # type: ignore[call-overload]


@_helper
def _label_at(labels: np.ndarray, x: float, y: float) -> int:
    if -0.5 <= x < labels.shape[1] - 0.5 and -0.5 <= y < labels.shape[0] - 0.5:
        return labels[int(y + 0.5), int(x + 0.5)]
    return OUTSIDE


@_helper
def _leave(
    labels: np.ndarray, line: tuple, label: int, start: float, stride: float, limit: float
) -> float:
    """How far along a line, (x, y, dx, dy), it first leaves `label`; just past that edge."""
    x, y, dx, dy = line
    far = start + stride
    while far < limit and _label_at(labels, x + far * dx, y + far * dy) == label:
        far += stride
    while stride > 0.1:
        stride /= 2
        if _label_at(labels, x + (far - stride) * dx, y + (far - stride) * dy) != label:
            far -= stride
    return far


@_helper
def _cross_wall(
    labels: np.ndarray, living: np.ndarray, line: tuple, cell: int, stride: float, longest: float
) -> tuple[float, float, int]:
    """Where a line leaves its cell, the wall that it then crosses, and the next cell, or 0."""
    x, y, dx, dy = line
    if _label_at(labels, x, y) != cell:
        return np.nan, np.nan, 0
    rim = _leave(labels, line, cell, 0.0, stride, np.inf)
    end = _leave(labels, line, 0, rim, stride, rim + longest)
    other, middle = _label_at(labels, x + end * dx, y + end * dy), (rim + end) / 2
    if other <= 0 or other == cell:
        return rim, np.nan, 0
    row = int((y + middle * dy + 0.5) * living.shape[0] / labels.shape[0])
    column = int((x + middle * dx + 0.5) * living.shape[1] / labels.shape[1])
    return (rim, np.nan, 0) if living[row, column] else (rim, end - rim, other)


@numba.njit(cache=True, nogil=True)
def sides(
    labels: np.ndarray,
    living: np.ndarray,
    centres: np.ndarray,
    directions: np.ndarray,
    widths: np.ndarray,
    longest: float,
) -> np.ndarray:
    """By label: from the centre to the lumen's rim in a direction, and the double wall there.

    `widths` are the lumina's, across that direction. Walls over `longest` are NaN.
    """
    found, stride = np.full((len(centres), 2), np.nan), max(longest / 16, 0.8)
    middles, runs = np.empty(len(WALL_LINES)), np.empty(len(WALL_LINES))
    for cell in range(1, len(centres)):
        (x, y), (dx, dy), width = centres[cell], directions[cell], widths[cell]
        total, count = 0.0, 0
        for share in CHORDS:
            line = x - share * width * dy, y + share * width * dx, dx, dy
            if _label_at(labels, line[0], line[1]) == cell:
                total, count = total + _leave(labels, line, cell, 0.0, stride, np.inf), count + 1
        if count:
            found[cell, 0] = total / count - 0.04  # `_leave` overshoots by this on average
            for index, share in enumerate(WALL_LINES):
                line = x - share * width * dy, y + share * width * dx, dx, dy
                rim, runs[index], _ = _cross_wall(labels, living, line, cell, stride, longest)
                middles[index] = rim + runs[index] / 2
            found[cell, 1] = _thickness(runs, middles, width)
    return found


@_helper
def _thickness(runs: np.ndarray, middles: np.ndarray, width: float) -> float:
    """The mean over the lines, each corrected for the slant at which it meets the wall."""
    known, most = 0, np.inf
    for run in runs:
        known += run == run
    for run in runs:  # the median, without the cost of sorting a copy
        shorter = 0
        for other in runs:
            shorter += other <= run
        if 2 * shorter >= known:
            most = min(most, CORNER * run + 0.5) if run == run else most
    total, count = 0.0, 0
    for index, run in enumerate(runs):
        if run <= most:
            low = index - (index > 0 and runs[index - 1] <= most)
            high = index + (index < len(runs) - 1 and runs[index + 1] <= most)
            apart = (WALL_LINES[high] - WALL_LINES[low]) * width
            slope = (middles[high] - middles[low]) / max(apart, 2)
            total, count = total + run / np.sqrt(1 + min(slope * slope, 1)), count + 1
    return total / count if count >= 2 else np.nan


@numba.njit(cache=True, nogil=True)
def groups(
    labels: np.ndarray,
    living: np.ndarray,
    centres: np.ndarray,
    chosen: np.ndarray,
    thickest: np.ndarray,
) -> np.ndarray:
    """By label, the least label that chosen cells link it to, by nothing but walls."""
    links = np.arange(len(chosen))
    for cell in range(len(chosen)):
        if not chosen[cell]:
            continue
        (x, y), longest, before = centres[cell], thickest[cell], 0
        stride = max(longest / 4, 0.8)
        for angle in np.linspace(0, 2 * np.pi, GROUPING_LINES + 1):
            line = x, y, np.cos(angle), np.sin(angle)
            other = _cross_wall(labels, living, line, cell, stride, longest)[2]
            # One line alone may have slipped between the cells that part two vessels.
            if other and other == before and chosen[other]:
                first, second = _root(links, cell), _root(links, other)
                links[max(first, second)] = min(first, second)
            before = other
    for label in range(len(links)):
        links[label] = links[links[label]]
    return links


@numba.njit(cache=True, nogil=True)
def _root(links: np.ndarray, label: int) -> int:
    while links[label] != label:
        label = links[label]
    return label
