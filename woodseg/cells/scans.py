"""The per-pixel loops of splitting and measuring cells, compiled."""

import numba
import numpy as np


@numba.njit(cache=True, nogil=True)
def spread(labels: np.ndarray, allowed: np.ndarray, rounds: int) -> None:
    """Grow every label in place, a pixel a round, into allowed pixels that have none."""
    height, width = labels.shape
    waiting = [
        (y, x) for y in range(height) for x in range(width) if allowed[y, x] and not labels[y, x]
    ]
    for _ in range(rounds):
        reached = [
            max(
                labels[max(y - 1, 0), x],
                labels[min(y + 1, height - 1), x],
                labels[y, max(x - 1, 0)],
                labels[y, min(x + 1, width - 1)],
            )
            for y, x in waiting
        ]
        for index, (y, x) in enumerate(waiting):
            labels[y, x] = reached[index]
        left = [spot for index, spot in enumerate(waiting) if not reached[index]]
        if len(left) == len(waiting):
            break
        waiting = left


@numba.njit(cache=True, nogil=True)
def totals(labels: np.ndarray, count: int, plane: np.ndarray) -> np.ndarray:
    """The sum of `plane` over each label below `count`."""
    sums = np.zeros(count)
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            sums[labels[y, x]] += plane[y, x]
    return sums


@numba.njit(cache=True, nogil=True)
def boxes(labels: np.ndarray, count: int) -> np.ndarray:
    """Per label below `count`: top, left, and one past bottom and right."""
    found = np.zeros((count, 4), np.int64)
    found[:, :2] = max(labels.shape)
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            box = found[labels[y, x]]
            box[0], box[1] = min(box[0], y), min(box[1], x)
            box[2], box[3] = y + 1, max(box[3], x + 1)
    return found


@numba.njit(cache=True, nogil=True)
def look_up(table: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """`table[labels]`, without numpy's 64-bit copy of the labels."""
    values = np.empty(labels.shape, table.dtype)
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            values[y, x] = table[labels[y, x]]
    return values


@numba.njit(cache=True, nogil=True)
def enlarge(owners: np.ndarray, lumen: np.ndarray) -> np.ndarray:
    """Labels at the size of `lumen` (bytes), from each small pixel's owner. No two cells touch."""
    height, width = lumen.shape
    labels = np.zeros((height, width), np.int32)
    columns = ((np.arange(width) + 0.5) * owners.shape[1] / width).astype(np.int32)
    for y in range(height):
        row, above = owners[int((y + 0.5) * owners.shape[0] / height)], labels[max(y - 1, 0)]
        for x in range(width):
            if lumen[y, x] > 127:
                label, before, after = row[columns[x]], max(x - 1, 0), min(x + 1, width - 1)
                clear = True
                for other in (labels[y, before], above[before], above[x], above[after]):
                    clear &= (other == 0) | (other == label)
                labels[y, x] = label * clear
    return labels


@numba.njit(cache=True, nogil=True)
def moments(labels: np.ndarray, count: int) -> np.ndarray:
    """Per label below `count`, the sums of 1, x, y, xx, yy and xy over its pixels."""
    sums = np.zeros((count, 6))
    for y in range(labels.shape[0]):
        start = 0
        for stop in range(1, labels.shape[1] + 1):
            if stop == labels.shape[1] or labels[y, stop] != labels[y, start]:
                run, middle = float(stop - start), (start + stop - 1) / 2
                row = sums[labels[y, start]]
                row[0] += run
                row[1] += run * middle
                row[2] += run * y
                row[3] += run * (middle * middle + (run * run - 1) / 12)
                row[4] += run * y * y
                row[5] += run * middle * y
                start = stop
    return sums


@numba.njit(cache=True, nogil=True)
def wall_runs(
    labels: np.ndarray, starts: np.ndarray, directions: np.ndarray, longest: float
) -> np.ndarray:
    """Pixels of wall from each cell to the next in a direction; NaN if over `longest`."""
    runs = np.full(len(starts), np.nan)
    stride = max(longest / 60, 0.25)
    for cell in range(1, len(starts)):
        x, y, run = starts[cell, 0] + 0.5, starts[cell, 1] + 0.5, 0.0
        while 0 <= x < labels.shape[1] and 0 <= y < labels.shape[0] and run <= longest:
            label = labels[int(y), int(x)]
            if label and label != cell:
                runs[cell] = run
                break
            run = 0.0 if label else run + stride
            x, y = x + stride * directions[cell, 0], y + stride * directions[cell, 1]
    return runs
