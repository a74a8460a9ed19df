"""Simulated inputs of chosen sizes."""

from pathlib import Path

import cv2
import numpy as np

from woodseg.datasets.simulated import pixels_of, true_boundaries
from woodseg.files import write_image
from woodseg.simulate.cells import simulate_cells
from woodseg.simulate.rings import simulate_rings


def saved(path: Path, pixels: np.ndarray, size: tuple[int, int] | None = None) -> Path:
    write_image(path, cv2.resize(pixels, size, interpolation=cv2.INTER_CUBIC) if size else pixels)
    return path


def disc_pixels(side_px: int, ring_count: int) -> np.ndarray:
    return pixels_of(
        simulate_rings(
            11, 1, (side_px, side_px), anatomy="conifer", imaging="scan", ring_count=ring_count
        ).image
    )


def core_pixels() -> np.ndarray:
    """A strip of a disc from its pith to its bark."""
    truth = simulate_rings(11, 1, (3000, 3000), anatomy="conifer", imaging="scan", ring_count=100)
    x, y = map(int, true_boundaries(truth)[0].points(np.zeros((1, 1)))[0, 0])
    return pixels_of(truth.image)[y - 30 : y + 30, x:]


def section_pixels() -> np.ndarray:
    return pixels_of(
        simulate_cells(4, 1, (768, 1020), anatomy="diffuse-porous", pitch_px=(16, 18)).image
    )


def slide_pixels(side_px: int, enlargement: int) -> np.ndarray:
    """The section, enlarged and mirrored again and again."""
    section = cv2.resize(section_pixels(), None, fx=enlargement, fy=enlargement)
    below, beside = (side_px - length for length in section.shape[:2])
    return cv2.copyMakeBorder(section, 0, below, 0, beside, cv2.BORDER_REFLECT)
