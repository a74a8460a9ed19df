"""The inner loops of tracing, compiled. Arrays are (ray, step along the ray)."""

import numba
import numpy as np

LONGEST_SIDESTEP = 2


@numba.njit(cache=True, nogil=True)
def best_path(
    reward: np.ndarray,
    drift: np.ndarray,
    stiffness: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    trust_in_bounds: float,
    closed: bool,
) -> np.ndarray:
    """The step on each ray that gathers the most reward while bending least from the grain.

    Args:
        drift: How many steps the grain moves outwards on the way to the next ray.
        stiffness: The cost of a squared step off the grain, by step.
        lower, upper: The first and last step allowed on each ray.
        trust_in_bounds: From 0 to 1, how far the bounds' own course stands in for `drift`.
        closed: Whether the last ray is followed by the first.
    """
    grain = (reward, drift, stiffness, lower, upper, trust_in_bounds)
    start = np.zeros(upper[0] - lower[0] + 1, np.float32)
    if not closed:
        score, came_from = _sweep(start, len(reward) - 1, *grain)
        return _walk_back(came_from, lower, np.argmax(score))

    # A free lap shows which start is best, and a second one is then made to return to it.
    score, came_from = _sweep(start, len(reward), *grain)
    for end in range(len(score)):
        if abs(_walk_back(came_from, lower, end)[0] - lower[0] - end) > 2:
            score[end] -= 0.15 * len(reward)
    end = np.argmax(score)
    start[:] = -1e6
    start[end] = 0
    return _walk_back(_sweep(start, len(reward), *grain)[1], lower, end)[:-1]


@numba.njit(cache=True, nogil=True, fastmath=True)
def _sweep(
    start: np.ndarray,
    moves: int,
    reward: np.ndarray,
    drift: np.ndarray,
    stiffness: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    trust_in_bounds: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Viterbi's recursion. Positions are counted from `lower`."""
    came_from = np.zeros((moves, (upper - lower).max() + 1), np.int32)
    score = start + reward[0, lower[0] : upper[0] + 1]
    for before in range(moves):
        ray = (before + 1) % len(reward)
        width, last = upper[ray] - lower[ray], upper[before] - lower[before]
        new_score = np.empty(width + 1, np.float32)
        for index in range(width + 1):
            at = lower[ray] + index
            by_bounds = index * last / max(width, 1)
            by_grain = at - drift[ray, at] - lower[before]
            expected = min(max(by_grain + trust_in_bounds * (by_bounds - by_grain), 0), last)
            nearest = int(expected + 0.5)
            best, best_source = -1e30, nearest
            for source in range(
                max(nearest - LONGEST_SIDESTEP, 0), min(nearest + LONGEST_SIDESTEP, last) + 1
            ):
                value = score[source] - stiffness[at] * (source - expected) ** 2
                if value > best:
                    best, best_source = value, source
            new_score[index] = best + reward[ray, at]
            came_from[before, index] = best_source
        score = new_score
    return score, came_from


@numba.njit(cache=True, nogil=True)
def _walk_back(came_from: np.ndarray, lower: np.ndarray, index: int) -> np.ndarray:
    path = np.empty(len(came_from) + 1, np.int64)
    for ray in range(len(came_from), -1, -1):
        path[ray] = lower[ray % len(lower)] + index
        if ray:
            index = came_from[ray - 1, index]
    return path


@numba.njit(cache=True, nogil=True)
def erase_ridge(reward: np.ndarray, path: np.ndarray) -> None:
    """Clear the ridge under a path down to the valley on either side, so it counts only once."""
    for ray in range(len(path)):
        row, at = reward[ray], path[ray]
        for side in (-1, 1):
            step, height = at + side, 1e9
            while 0 <= step < len(row) and 0 < row[step] <= height and abs(step - at) < 9:
                height, row[step] = row[step], 0
                step += side
        row[at] = 0
