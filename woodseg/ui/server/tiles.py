"""An image in pieces that a browser can show at any zoom."""

import threading
from pathlib import Path

import cv2
import numpy as np
import pyvips
import simplejpeg

from woodseg.errors import WoodsegError

TILE_PX = 512
THUMBNAIL_PX = (112, 112)


def tile_box(shape: tuple[int, ...], level: int, column: int, row: int) -> tuple[slice, slice]:
    """A tile's rows and columns of the image. Level 0 is full size, and each next one half."""
    if not 0 <= level < 16:
        raise WoodsegError("there is no such tile")
    side = TILE_PX << level
    if not (0 <= row * side < shape[0] and 0 <= column * side < shape[1]):
        raise WoodsegError("there is no such tile")
    rows, columns = (slice(at * side, (at + 1) * side, 1 << level) for at in (row, column))
    return rows, columns


class Pyramid:
    """Halved copies of an image, each made when it is first needed."""

    def __init__(self, pixels: np.ndarray) -> None:
        self._levels, self._lock = [pixels], threading.Lock()

    def jpeg(self, level: int, column: int, row: int) -> bytes:
        tile_box(self._levels[0].shape, level, column, row)
        with self._lock:
            while len(self._levels) <= level:
                self._levels.append(_halved(self._levels[-1]))
        top, left = row * TILE_PX, column * TILE_PX
        tile = self._levels[level][top : top + TILE_PX, left : left + TILE_PX]
        return simplejpeg.encode_jpeg(np.ascontiguousarray(tile), 92, colorsubsampling="444")


def _halved(pixels: np.ndarray) -> np.ndarray:
    """An odd last row or column stays one, so that no level is stretched against another."""
    height, width = pixels.shape[:2]
    halved = np.empty((-(-height // 2), -(-width // 2), 3), np.uint8)
    for top in range(0, height, 2 * TILE_PX):
        band = pixels[top : top + 2 * TILE_PX]
        even = cv2.copyMakeBorder(band, 0, len(band) % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        halved[top // 2 :][:TILE_PX] = cv2.resize(
            even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA
        )
    return halved


def thumbnail(folder: Path) -> bytes:
    width, height = THUMBNAIL_PX
    try:
        overlay = (folder / "overlay.jpg").read_bytes()
        small = pyvips.Image.thumbnail_buffer(overlay, width, height=height, crop="centre")
        return small.jpegsave_buffer(Q=80)
    except (pyvips.Error, FileNotFoundError):
        raise WoodsegError("the sample has no overlay") from None
