"""Each cell's geometry as the anatomist's measures. docs/cells.md defines them."""

import numpy as np

from woodseg.cells import line_loops
from woodseg.cells.shapes import Shapes, variance_along

WATER_VISCOSITY_MPA_S = 1.002e-9
# The thickest wall that two vessels share: so many file spacings, and such a share of a diameter.
SHARED_WALL_FILES, SHARED_WALL_DIAMETERS = 0.4, 0.08
# The thicker of two opposite walls is a ray or a corner if it is this many times the thinner.
WALL_OUTLIER = 1.5
Columns = dict[str, np.ndarray]


def lumen_measures(shapes: Shapes, unit: np.ndarray, scaled: bool) -> Columns:
    """`unit` is a pixel's width and height: in µm if `scaled`, and otherwise 1."""
    area, spread = shapes.area * unit.prod(), shapes.spread * np.outer(unit, unit)
    xx, xy, yy = spread[:, 0, 0], spread[:, 0, 1], spread[:, 1, 1]
    half_sum, deviation = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    aspect = np.sqrt((half_sum + deviation) / (half_sum - deviation))
    diameter = np.sqrt(4 * area / np.pi)
    major, minor = diameter * np.sqrt(aspect), diameter / np.sqrt(aspect)
    measures = {"LA": area, "D": diameter, "DH": np.sqrt(2 / (major**-2 + minor**-2))}
    ellipse = {}
    for name, way, chord_px in zip(
        ("DRAD", "DTAN"), _ways(shapes), shapes.diameters.T, strict=True
    ):
        stretch = np.hypot(*(way * unit).T)
        variance = variance_along(spread, way * unit) / stretch**2
        measures[name] = chord_px * stretch
        ellipse[f"{name}_ELLIPSE"] = diameter * np.sqrt(variance / np.sqrt(xx * yy - xy * xy))
    # Poiseuille's flow through an ellipse, which for a circle is pi D^4 / 128.
    flow_um4 = np.pi * diameter**6 / (64 * (major**2 + minor**2))
    return {
        **measures,
        **ellipse,
        "ASP": aspect,
        "MAJAX": 90 - np.abs(np.degrees(np.arctan2(2 * xy, xx - yy)) / 2),
        "KH": flow_um4 * (1e-24 / WATER_VISCOSITY_MPA_S if scaled else np.nan),
    }


def wall_measures(
    shapes: Shapes, unit: np.ndarray, lumina: Columns, outward: np.ndarray | None
) -> Columns:
    """Without `outward`, the way to the bark at each cell, the four sides cannot be told apart."""
    stretch = np.transpose([np.hypot(*(way * unit).T) for way in _ways(shapes)])
    # (cell, radial or tangential way, its two sides)
    single = shapes.double_walls.reshape(-1, 2, 2) / 2 * stretch[..., None]
    single = np.where(single > WALL_OUTLIER * single[..., ::-1], np.nan, single)
    tangential, radial = _mean(single[..., 0], single[..., 1]).T
    if outward is None:
        single = np.full_like(single, np.nan)
    else:
        backwards = (shapes.radial * outward).sum(1) < 0
        single = np.where(backwards[:, None, None], single[..., ::-1], single)
    bark, pith, right, left = single.reshape(-1, 4).T
    every, area = _mean(tangential, radial), shapes.wall_area * unit.prod()
    area = np.where(np.isnan(tangential + radial), np.nan, area)
    return {
        **{"CWTPI": pith, "CWTBA": bark, "CWTLE": left, "CWTRI": right},
        **{"CWTTAN": tangential, "CWTRAD": radial, "CWTALL": every},
        "RTSR": 4 * tangential / lumina["DRAD"],
        "CTSR": 4 * every / lumina["D"],
        "TB2": np.fmin(2 * radial / lumina["DRAD"], 2 * tangential / lumina["DTAN"]) ** 2,
        "CWA": area,
        "RWD": area / (area + lumina["LA"]),
    }


def _ways(shapes: Shapes) -> tuple[np.ndarray, np.ndarray]:
    return shapes.radial, shapes.radial[:, ::-1] * (-1, 1)


def _mean(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Of those that are known."""
    return (np.fmin(one, other) + np.fmax(one, other)) / 2


def group_measures(
    labels: np.ndarray,
    living: np.ndarray,
    shapes: Shapes,
    is_vessel: np.ndarray,
    pitch_px: float,
) -> Columns:
    """By label: the vessels that share walls. Other cells are in no group."""
    thickest_px = SHARED_WALL_FILES * pitch_px + SHARED_WALL_DIAMETERS * shapes.diameters.mean(1)
    links = line_loops.groups(labels, living, shapes.centre, is_vessel, thickest_px)
    vessels = np.flatnonzero(is_vessel)
    _, group, sizes = np.unique(links[vessels], return_inverse=True, return_counts=True)
    members = np.split(vessels[np.argsort(group, kind="stable")], sizes.cumsum()[:-1])
    lists = np.array([str(own.tolist()) if len(own) > 1 else None for own in members], object)
    columns = {name: np.full(len(links), np.nan) for name in ("GROUP", "NBRNO")}
    columns["NBRID"] = np.full(len(links), None)
    for name, values in (("GROUP", group + 1), ("NBRNO", sizes[group]), ("NBRID", lists[group])):
        columns[name][vessels] = values
    return columns
