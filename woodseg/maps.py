"""A network's outputs over part of an image, at a working scale. Imports no torch."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

PROBABILITY = (255.0, 0.0)  # the gain and the offset that fit one into a byte
BLUR = "log_blur_px"  # a plane that says how much each part of the others was enlarged
OUTWARDS = np.array([[-1], [1]])  # times a margin, it grows a box of two (x, y) corners
LONGEST_REMAP_PX = 32767  # OpenCV's limit


@dataclass(frozen=True)
class Window:
    """A box of image pixels, and the size that it is resampled to.

    Coordinates are (x, y), with whole numbers at the centres of pixels.
    """

    left: int
    top: int
    right: int
    bottom: int
    width: int
    height: int

    @classmethod
    def over(cls, shape: tuple[int, ...], zoom: float, box: np.ndarray | None = None) -> "Window":
        """`box` is (left, top, right, bottom), cut to an image of `shape`; None is all of it."""
        limits = np.array([shape[1], shape[0]])
        corners = np.array([(0, 0), limits]) if box is None else np.reshape(box, (2, 2)).round()
        low = np.clip(corners[0], 0, limits - 1)
        high = np.clip(corners[1], low + 1, limits)
        size = np.maximum(((high - low) * zoom).round(), 2)
        return cls(*map(int, (*low, *high, *size)))

    @classmethod
    def patch(
        cls, shape: tuple[int, ...], zoom: float, centre_xy: np.ndarray, side_px: int
    ) -> "Window":
        """A square of `side_px` after zooming, moved into the image so that patches batch."""
        size = np.minimum(round(side_px / zoom), shape[1::-1])
        corner = np.clip(centre_xy - size / 2, 0, shape[1::-1] - size).round()
        return cls.over(shape, zoom, np.array([corner, corner + size]))

    def zoomed(self, factor: float) -> "Window":
        """The same box, resampled to `factor` times the size."""
        width, height = (max(round(side * factor), 2) for side in (self.width, self.height))
        return replace(self, width=width, height=height)

    @property
    def zoom_xy(self) -> np.ndarray:
        return np.array(
            [self.width / (self.right - self.left), self.height / (self.bottom - self.top)]
        )

    @property
    def zoom(self) -> float:
        return float(self.zoom_xy.mean())

    def from_image(self, xy: np.ndarray) -> np.ndarray:
        dtype = np.result_type(xy, np.float32)
        return (xy - np.array([self.left - 0.5, self.top - 0.5], dtype)) * self.zoom_xy.astype(
            dtype
        ) - 0.5

    def to_image(self, xy: np.ndarray) -> np.ndarray:
        return (xy + 0.5) / self.zoom_xy + np.array([self.left - 0.5, self.top - 0.5])

    def cut(self, pixels: np.ndarray) -> np.ndarray:
        part = pixels[self.top : self.bottom, self.left : self.right]
        method = cv2.INTER_AREA if self.zoom < 1 else cv2.INTER_CUBIC
        return cv2.resize(part, (self.width, self.height), interpolation=method)


@dataclass(frozen=True, eq=False)
class Maps:
    """Named planes over a window. `maps["wood"]` is one of them as 32-bit floats."""

    window: Window
    planes: dict[str, np.ndarray]  # bytes, (height, width)
    # For planes that are not probabilities: byte = value * gain + offset.
    coding: dict[str, tuple[float, float]] = field(default_factory=dict)

    @classmethod
    def from_mask(cls, mask: np.ndarray, classes: Sequence[str]) -> "Maps":
        """Maps that are certain of the class that each pixel's number stands for."""
        planes = {name: (mask == value) * np.uint8(255) for value, name in enumerate(classes)}
        return cls(Window.over(mask.shape, 1), planes)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.decode(name, self.planes[name])

    def decode(self, name: str, plane: np.ndarray) -> np.ndarray:
        """Bytes that were cut or resampled from a plane, as its values."""
        gain, offset = self.coding.get(name, PROBABILITY)
        return (plane.astype(np.float32) - offset) / gain

    def sample(self, names: tuple[str, ...], xy: np.ndarray) -> list[np.ndarray]:
        """Values at a (rows, columns, 2) grid of image positions; 0 outside the window."""
        grid = self.window.from_image(xy).astype(np.float32, copy=False)
        return [
            self.decode(name, remap(self.planes[name], grid, self.coding.get(name, PROBABILITY)[1]))
            for name in names
        ]


def mean_brightness(pixels: np.ndarray, mask: np.ndarray | None = None) -> float:
    """What a network's input is taken relative to."""
    return float(np.mean(cv2.mean(pixels, None if mask is None else mask.view(np.uint8))[:3]))


def part_of(plane: np.ndarray, shape: tuple[int, ...], box: tuple[slice, slice]) -> np.ndarray:
    """A box of an image of `shape`, at full size, from a plane over that image at any size."""
    rows, columns = (
        ((np.arange(full)[span] + 0.5) * own / full).astype(int)
        for span, own, full in zip(box, plane.shape, shape, strict=False)
    )
    return plane[rows].take(columns, 1)


def remap(plane: np.ndarray, grid: np.ndarray, outside: float) -> np.ndarray:
    """Interpolate a plane at a (rows, columns, 2) grid of 32-bit positions."""
    if max(*plane.shape, *grid.shape) < LONGEST_REMAP_PX:
        return cv2.remap(plane, grid, None, cv2.INTER_LINEAR, borderValue=(outside,))
    # A long core is read a stretch at a time, each from the part of the plane that it covers.
    axis, stretches = int(np.argmax(grid.shape[:2])), []
    for part in np.array_split(grid, max(grid.shape[axis] // 4096, 16), axis):
        last = np.array(plane.shape[1::-1]) - 1
        left, top = np.clip(part.min((0, 1), initial=np.inf), 0, last).astype(int)
        right, bottom = np.clip(part.max((0, 1), initial=0) + 2, (left + 1, top + 1), None).astype(
            int
        )
        stretches.append(
            remap(plane[top:bottom, left:right], part - np.array([left, top], np.float32), outside)
        )
    return np.concatenate(stretches, axis)
