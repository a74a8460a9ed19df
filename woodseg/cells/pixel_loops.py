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
def paint(labels: np.ndarray, owners: np.ndarray, numbers: np.ndarray, lumen: np.ndarray) -> None:
    """Label the free pixels of `lumen` (bytes) by their owners' numbers. No two cells touch.

    `owners` covers the same area as the other two planes, at any size.
    """
    height, width = lumen.shape
    columns = ((np.arange(width) + 0.5) * owners.shape[1] / width).astype(np.int32)
    for y in range(height):
        row = owners[int((y + 0.5) * owners.shape[0] / height)]
        above, here, below = labels[max(y - 1, 0)], labels[y], labels[min(y + 1, height - 1)]
        for x in range(width):
            if lumen[y, x] > 127 and not here[x]:
                label, clear = numbers[row[columns[x]]], True
                for beside in (max(x - 1, 0), x, min(x + 1, width - 1)):
                    for other in (above[beside], here[beside], below[beside]):
                        clear &= (other == 0) | (other == label)
                here[x] = label * clear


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
def add_walls(
    areas: np.ndarray,
    labels: np.ndarray,
    living: np.ndarray,
    owners: np.ndarray,
    top: int,
    stride: int,
) -> None:
    """Count each pixel of wall for its owner, given for every `stride`th pixel from row `top`."""
    height, width = labels.shape
    columns = np.minimum(np.arange(width) // stride, owners.shape[1] - 1)
    living_columns = ((np.arange(width) + 0.5) * living.shape[1] / width).astype(np.int32)
    for y in range(top, min(top + len(owners) * stride, height)):
        row, living_row = owners[(y - top) // stride], living[int((y + 0.5) * len(living) / height)]
        for x in range(width):
            if not labels[y, x] and not living_row[living_columns[x]]:
                areas[row[columns[x]]] += 1
