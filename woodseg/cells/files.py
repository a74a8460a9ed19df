"""Which way the radial files run, all over a section.

The network says so roughly, and the picture exactly. Rays and the walls between files go on for
many cells, so in the spectrum of a patch, the line across the files is brighter than the next.
"""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage

from woodseg.cells.shapes import Directions
from woodseg.maps import Maps

PATCH_PX, STEP_PX = 48, 16  # of an overview, in which files are 3 px apart
ANGLES, POOLED_STEPS = 90, 2
TRUST, BLIND_VOTE = 1.5, 0.3  # in the network; and what an angle gets without any lines
LOWEST_CYCLES = 4  # in a patch. Below it lie the ring boundaries and uneven stain


def file_directions(overview: Maps) -> Directions:
    wood = overview["wood"]
    weights = _patches(wood)[..., ::4, ::4].mean((2, 3)) ** 2 + 1e-4
    votes = np.array([_votes(row) for row in _patches(overview["brightness"])])
    votes = _pooled(votes * weights[..., None]) / _pooled(weights)[..., None]
    votes = ndimage.gaussian_filter1d(votes, 1, mode="wrap")
    cos2, sin2 = (
        _pooled(cv2.blur(overview[name] * wood, (STEP_PX, STEP_PX))[::STEP_PX, ::STEP_PX])
        for name in ("radial_cos2", "radial_sin2")
    )
    # A spoke of the spectrum is at right angles to the lines that light it.
    spokes = -np.exp(2j * np.pi * np.arange(ANGLES) / ANGLES)
    agreement = cos2[..., None] * spokes.real + sin2[..., None] * spokes.imag
    doubled = spokes[((votes + BLIND_VOTE) * np.exp(TRUST * agreement)).argmax(2)]

    def directions(xy: np.ndarray) -> np.ndarray:
        places = overview.window.from_image(xy).T[::-1] / STEP_PX
        angle = np.angle(ndimage.map_coordinates(doubled, places, order=1, mode="nearest")) / 2
        return np.c_[np.cos(angle), np.sin(angle)]

    return directions


def _pooled(values: np.ndarray) -> np.ndarray:
    return ndimage.gaussian_filter(values, POOLED_STEPS, mode="nearest", axes=(0, 1))


def _patches(plane: np.ndarray) -> np.ndarray:
    """Centred on every `STEP_PX`th pixel, but moved inside, since a mirror would add lines."""
    short = np.clip(PATCH_PX - np.array(plane.shape), 0, None)
    whole = np.pad(plane, [(side // 2, side - side // 2) for side in short], "mean")
    rows, columns = (
        np.clip(np.arange(0, side, STEP_PX) - PATCH_PX // 2, 0, max(side - PATCH_PX, 0))
        for side in plane.shape
    )
    return sliding_window_view(whole, (PATCH_PX, PATCH_PX))[rows[:, None], columns]


def _votes(patches: np.ndarray) -> np.ndarray:
    """For each patch, how bright its spectrum is at each angle."""
    taper = np.hanning(PATCH_PX).astype(np.float32)
    centred = patches - patches.mean((1, 2), keepdims=True)
    spectra = np.abs(fft.fftshift(fft.fft2(centred * taper * taper[:, None]), (1, 2)))
    cycles = np.arange(LOWEST_CYCLES, PATCH_PX // 2 - 1)[:, None]
    spokes = PATCH_PX // 2 * (1 + 1j) + cycles * np.exp(1j * np.pi * np.arange(ANGLES) / ANGLES)
    grid = np.dstack([spokes.real, spokes.imag]).astype(np.float32)
    polar = np.array([cv2.remap(spectrum, grid, None, cv2.INTER_LINEAR) for spectrum in spectra])
    return (polar / (polar.mean(2, keepdims=True) + 1e-9)).mean(1) - 1
