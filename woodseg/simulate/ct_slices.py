"""Small CT slices of a conifer stem, in the setting of the DAF-Net++ paper.

This shares nothing with the simulator that the bundled models learn from, so it is new wood to
them, and the benchmark's slices do not change when that simulator does.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

HEIGHT_PX, WIDTH_PX = 170, 200
FINE = 3  # the stem is drawn on a grid this much finer than the slice's
BEARINGS = 360
VIEWS = 150  # of the scanner
DETECTOR_PX = 208
WHITE_G_PER_CM3 = 1.05


@dataclass(frozen=True, eq=False)
class CtSlice:
    grey: np.ndarray  # 8-bit
    latewood: np.ndarray  # true in each ring's dense band, but not where the wood is gone
    pith_xy: np.ndarray
    radii_px: np.ndarray  # (ring, bearing) of each ring's outer edge, from +x towards +y
    defects: tuple[str, ...]


def simulate_ct_slice(seed: int) -> CtSlice:
    """A stem's density, as a scanner would reconstruct it from noisy views."""
    chance = np.random.default_rng(seed)
    y, x = (np.indices((HEIGHT_PX * FINE, WIDTH_PX * FINE)) + 0.5) / FINE - 0.5
    knot_bearings = chance.uniform(0, 2 * np.pi, chance.choice(4, p=(0.55, 0.25, 0.12, 0.08)))
    pith_xy, radii_px = _rings(chance, knot_bearings)
    distance_px = np.hypot(x - pith_xy[0], y - pith_xy[1])
    bearing = np.arctan2(y - pith_xy[1], x - pith_xy[0]) % (2 * np.pi)
    edges_px = np.array([_around(radii, bearing) for radii in radii_px])
    depth_px = edges_px[-1] - distance_px
    reach = distance_px / edges_px[-1]

    density, latewood = _seasons(chance, distance_px, bearing, edges_px)
    if wet := chance.random() < 0.35:  # water fills the sapwood's earlywood, and hides its rings
        sapwood = (reach - chance.uniform(0.5, 0.8) + 0.05 * _noise(chance, 25)) * 12
        density += np.clip(sapwood, 0, 1) * chance.uniform(0.3, 0.65) * (0.85 - density)
    density[distance_px < chance.uniform(1, 2.5)] = chance.uniform(0.1, 0.3)  # the pith
    bark = (depth_px > -chance.uniform(0, 7) * (1 + 0.2 * _noise(chance, 5))) & (depth_px <= 0)
    density = density * (depth_px > 0) + bark * _bark(chance, -depth_px)

    defects = {
        "knots": _knots(chance, knot_bearings, distance_px, bearing, reach),
        "cracks": _cracks(chance, distance_px, bearing, reach),
        "wormholes": _wormholes(chance, pith_xy, radii_px[-1].min()),
    }
    knotted = chance.uniform(0.75, 1) + 0.05 * _noise(chance, 2)
    density = np.where(defects["knots"], knotted, density)
    density[defects["cracks"] | defects["wormholes"]] = 0
    latewood &= (depth_px > 0) & ~np.any([*defects.values()], axis=0)
    shown = [name for name, area in defects.items() if (area & (depth_px > 0)).any()]
    return CtSlice(
        _scanned(chance, _coarse(density)),
        _coarse(latewood) > 0.5,
        pith_xy,
        radii_px,
        (*shown, *["wet sapwood"] * wet),
    )


def _rings(chance: Generator, knot_bearings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pith, and the rings' outer edges on each bearing, filling most of the slice."""
    count, bearings = chance.integers(6, 12), np.arange(BEARINGS) * 2 * np.pi / BEARINGS
    ageing = np.linspace(chance.uniform(1.2, 2.4), 1, count)
    widths = ageing * np.exp(chance.normal(0, 0.25, count))
    lopsided = _waves(chance, 0.11, 4)
    drift = np.cumsum([_waves(chance, 0.04, 16) for _ in range(count)], axis=0)
    widths = widths[:, None] * np.exp(lopsided + drift)
    for knot in knot_bearings:  # the rings bend outwards round a branch
        widths *= 1 + chance.uniform(0.05, 0.2) * np.exp(-((_turn(bearings, knot) / 0.2) ** 2))
    radii = np.cumsum(widths, axis=0)
    outline = (radii[-1] * [np.cos(bearings), np.sin(bearings)]).T
    zoom = chance.uniform(0.84, 0.91) * HEIGHT_PX / np.ptp(outline, axis=0).max()
    middle = (outline.min(0) + outline.max(0)) / 2 * zoom
    return np.array([WIDTH_PX, HEIGHT_PX]) / 2 - middle + chance.uniform(-2, 2, 2), radii * zoom


def _seasons(
    chance: Generator, distance_px: np.ndarray, bearing: np.ndarray, edges_px: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Density in g/cm³, and the latewood: where it is past halfway to the ring's highest."""
    count = len(edges_px)
    ring = np.minimum((distance_px > edges_px).sum(0), count - 1)
    inner, outer = (
        np.take_along_axis(edges, ring[None], 0)[0]
        for edges in (np.vstack([0 * edges_px[:1], edges_px]), edges_px)
    )
    season = (distance_px - inner) / (outer - inner)
    onset = (chance.uniform(0.48, 0.66) + chance.uniform(-0.08, 0.08, count))[ring]
    onset += _around(_waves(chance, 0.04, 5), bearing)
    late = 1 / (1 + np.exp(np.clip((onset - season) / chance.uniform(0.02, 0.06), -30, 30)))
    # A dry spell leaves a fainter band in the earlywood, which is no ring.
    false = chance.uniform(0.3, 0.65, count) * (chance.random(count) < 0.35)
    late += false[ring] * np.exp(-(((season - onset / 2) / 0.09) ** 2))
    contrast = chance.uniform(0.2, 0.4) * np.exp(chance.normal(0, 0.25, count))
    density = chance.uniform(0.28, 0.38) + late * contrast[ring] * (1 + 0.15 * _noise(chance, 20))
    return density + 0.02 * _noise(chance, 30) + 0.015 * _noise(chance, 2), season > onset


def _bark(chance: Generator, height_px: np.ndarray) -> np.ndarray:
    """Its density, in layers that look like rings."""
    layers = np.cos(2 * np.pi * height_px / chance.uniform(3, 6) + _noise(chance, 14) / 2)
    return chance.uniform(0.35, 0.55) - chance.uniform(0.05, 0.2) * layers + _noise(chance, 3) / 20


def _knots(
    chance: Generator,
    bearings: np.ndarray,
    distance_px: np.ndarray,
    bearing: np.ndarray,
    reach: np.ndarray,
) -> np.ndarray:
    """A branch is a cone from the pith, which the slice cuts aslant."""
    area = np.zeros(reach.shape, bool)
    for knot in bearings:
        along = (reach - chance.uniform(0.3, 0.75)) / chance.uniform(0.15, 0.4)
        across = _turn(bearing, knot) / chance.uniform(0.1, 0.22)
        area |= (along**2 + across**2 < 1) & (reach < 1) & (distance_px > 2)
    return area


def _cracks(
    chance: Generator, distance_px: np.ndarray, bearing: np.ndarray, reach: np.ndarray
) -> np.ndarray:
    """Most open towards the bark, and some from the pith."""
    area = np.zeros(reach.shape, bool)
    for _ in range(chance.choice(4, p=(0.45, 0.25, 0.2, 0.1))):
        across_px = _turn(bearing, chance.uniform(0, 2 * np.pi)) * distance_px
        tip = chance.uniform(0.05, 0.7)
        opening = (reach - tip) / (1 - tip) if chance.random() < 0.7 else 1 - reach / (tip + 0.2)
        area |= np.abs(across_px + 0.8 * _noise(chance, 12)) < opening * chance.uniform(0.6, 3.5)
    return area


def _wormholes(chance: Generator, pith_xy: np.ndarray, radius_px: float) -> np.ndarray:
    """Round where a tunnel runs along the stem, and longer where it runs across."""
    area = np.zeros((HEIGHT_PX * FINE, WIDTH_PX * FINE), np.uint8)
    for _ in range(chance.integers(1, 7) * (chance.random() < 0.4)):
        place = radius_px * chance.uniform(0.25, 1) * np.exp(2j * np.pi * chance.random())
        path = (
            pith_xy + np.array([place.real, place.imag]) + chance.normal(0, 1.5, (3, 2)).cumsum(0)
        )
        width = round(chance.uniform(2.5, 6) * FINE)
        cv2.polylines(area, [(path * FINE).astype(np.int32)], False, 1, width)
    return area > 0


def _scanned(chance: Generator, density: np.ndarray) -> np.ndarray:
    """Filtered back-projection, which gives a scan its blur, grain, streaks and faint circles."""
    size, middle = (DETECTOR_PX, DETECTOR_PX), np.full(2, (DETECTOR_PX - 1) / 2)
    corner_xy = middle - (np.array([WIDTH_PX, HEIGHT_PX]) - 1) / 2
    turns = [cv2.getRotationMatrix2D(tuple(middle), 180 * n / VIEWS, 1) for n in range(VIEWS)]
    for turn in turns:
        turn[:, 2] += turn[:, :2] @ corner_xy
    # The beam has a width, and the rings lean within the slice's thickness.
    density = cv2.GaussianBlur(density, (0, 0), chance.uniform(0.2, 0.6))
    views = np.array([cv2.warpAffine(density, turn, size).sum(0) for turn in turns], float)
    views *= 1 - chance.uniform(0, 0.08) * views / views.max()  # the beam hardens on its way
    views += chance.normal(0, chance.uniform(0.15, 0.55), views.shape) * np.exp(views / 150)
    views += chance.normal(0, chance.uniform(0, 0.15), DETECTOR_PX)  # no two detectors are alike

    offsets = np.fft.fftfreq(2 * DETECTOR_PX) * 2 * DETECTOR_PX
    shepp_logan = np.fft.rfft(2 / (np.pi**2 * (1 - 4 * offsets**2)))
    filtered = np.fft.irfft(np.fft.rfft(views, 2 * DETECTOR_PX) * shepp_logan)[:, :DETECTOR_PX]
    smeared = (
        cv2.warpAffine(
            np.tile(view, (DETECTOR_PX, 1)),
            turn,
            (WIDTH_PX, HEIGHT_PX),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        )
        for view, turn in zip(filtered.astype(np.float32), turns, strict=True)
    )
    found = np.sum([*smeared], axis=0) * np.pi / VIEWS
    return np.clip(255 * found / WHITE_G_PER_CM3, 0, 255).round().astype(np.uint8)


def _waves(chance: Generator, amplitude: float, harmonics: int) -> np.ndarray:
    """A smooth value for each bearing."""
    orders = np.arange(1, harmonics + 1)
    terms = chance.normal(0, amplitude / orders**1.7, (2, harmonics))
    return np.fft.irfft([0, *(terms[0] + 1j * terms[1])], BEARINGS, norm="forward") / 2


def _around(by_bearing: np.ndarray, bearing: np.ndarray) -> np.ndarray:
    closed = np.append(by_bearing, by_bearing[0])
    return np.interp(bearing * BEARINGS / (2 * np.pi), np.arange(BEARINGS + 1), closed)


def _turn(bearing: np.ndarray, start: float) -> np.ndarray:
    return (bearing - start + np.pi) % (2 * np.pi) - np.pi


def _noise(chance: Generator, size_px: float) -> np.ndarray:
    """Of about unit variance, on the fine grid."""
    coarse = chance.normal(size=(int(HEIGHT_PX / size_px) + 2, int(WIDTH_PX / size_px) + 2))
    return cv2.resize(coarse, (WIDTH_PX * FINE, HEIGHT_PX * FINE), interpolation=cv2.INTER_CUBIC)


def _coarse(fine: np.ndarray) -> np.ndarray:
    return cv2.resize(fine.astype(np.float32), (WIDTH_PX, HEIGHT_PX), interpolation=cv2.INTER_AREA)
