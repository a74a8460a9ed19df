"""The one interface behind which a network runs."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, Protocol

import numpy as np


class Tile(NamedTuple):
    pixels: np.ndarray  # (height, width, 3), 8-bit RGB
    brightness: float  # the subject's mean pixel value
    pith_xy: np.ndarray  # in the tile's pixels; NaN if unknown

    @property
    def pixel_count(self) -> int:
        return self.pixels.size // 3


class Backend(Protocol):
    def run(self, tiles: Iterable[Tile]) -> Iterator[np.ndarray]:
        """Each tile's maps as bytes, (outputs, height, width), in the order of the tiles."""


def in_groups(tiles: Iterable[Tile], most_pixels: Callable[[], int]) -> Iterator[list[Tile]]:
    """Runs of tiles, each a single tile or within `most_pixels`, which may shrink on the way."""
    group: list[Tile] = []
    pixel_count = 0
    for tile in tiles:
        if group and pixel_count + tile.pixel_count > most_pixels():
            yield group
            group, pixel_count = [], 0
        group.append(tile)
        pixel_count += tile.pixel_count
    if group:
        yield group
