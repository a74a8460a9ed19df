"""Labelme JSON: one shape for each ring's outer boundary, in the upright image's pixels."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from woodseg.errors import WoodsegError, reading
from woodseg.images import Image
from woodseg.rings.measure import MOST_UNSEEN
from woodseg.rings.rays import Fan, Rays, Transect, as_distances
from woodseg.rings.result import MOST_ABSENT_RINGS, Rings
from woodseg.scale import Scale, parse_year

IMPORT_RAYS = 1440


def labelme_document(rings: Rings, image_path: str) -> dict[str, Any]:
    numbers = rings.table["year" if rings.last_year is not None else "ring"][~rings.table["absent"]]
    shapes = []
    for index, (number, line, seen) in enumerate(
        zip(numbers, rings.boundaries, rings.in_frame, strict=True)
    ):
        closed = rings.is_disc and seen.mean() >= 1 - MOST_UNSEEN
        points = line if closed or not rings.is_disc else _longest_run(line, seen)
        kind, doubtful = "polygon" if closed else "linestrip", bool(rings.doubtful[index])
        shape = _shape(str(number), points, kind, doubtful=doubtful)
        shapes.append(shape | {"absent_before": int(rings.absent_before[index])})
    if rings.pith_xy is not None:
        shapes.append(_shape("pith", rings.pith_xy[None], "point"))
    height, width = rings.image.pixels.shape[:2]
    return {
        "version": "5.0.0",
        "flags": {},
        "shapes": shapes,
        "imagePath": image_path,
        "imageData": None,
        "imageHeight": height,
        "imageWidth": width,
        "woodseg": rings.provenance | {"last_year": rings.last_year},
    }


def _shape(label: str, points: np.ndarray, kind: str, **flags: bool) -> dict[str, Any]:
    return {
        "label": label,
        "points": points.astype(float).round(2).tolist(),
        "shape_type": kind,
        "flags": flags,
    }


def _longest_run(line: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """The longest stretch of a closed line that is in the frame."""
    order = np.roll(np.arange(len(line)), -int(np.argmin(seen)))
    runs = np.split(order, np.flatnonzero(~seen[order]))
    longest = max(runs, key=len)[1:]
    return line[longest] if len(longest) > 1 else line


class Drawing(NamedTuple):
    lines: list[np.ndarray]  # the ring boundaries
    shapes: list[dict[str, Any]]  # the one that each came from
    pith_xy: np.ndarray | None
    document: dict[str, Any]


def read_drawing(path: Path) -> Drawing:
    with reading(path):
        document = json.loads(path.read_bytes())
        if not isinstance(document, dict) or not isinstance(document.get("shapes"), list):
            raise WoodsegError("not a Labelme file: it has no list of shapes")
        lines, shapes = [], []
        pith_xy = np.array(document["center"], float)[::-1] if document.get("center") else None
        for number, shape in enumerate(document["shapes"], 1):
            label, kind = (
                str(shape.get("label")).strip().lower(),
                shape.get("shape_type") or "polygon",
            )
            points = np.array(shape["points"], float)
            if points.shape[1:] != (2,) or not (np.abs(points) < 1e7).all():
                raise WoodsegError(f"the points of shape {number} are not pairs of numbers")
            if label.startswith("pith"):
                pith_xy = points.mean(0)
            elif kind in ("polygon", "linestrip", "line") and len(points) > 1:
                if not label.startswith("bark"):
                    lines.append(points)
                    shapes.append(shape)
            elif kind != "point":
                raise WoodsegError(f"shape {number} is a {kind}, not a polygon or a linestrip")
        if not lines:
            raise WoodsegError("no shape in it is a ring boundary")
    return Drawing(lines, shapes, pith_xy, document)


def read_labelme(path: Path, image: Image) -> Rings:
    """From woodseg's own files, this also takes the scale, the date and each ring's marks."""
    lines, shapes, pith_xy, document = read_drawing(path)
    height, width = image.pixels.shape[:2]
    drawn_on = [document.get("imageWidth") or width, document.get("imageHeight") or height]
    with reading(path):
        if [int(side) for side in drawn_on] != [width, height]:
            size = "{} x {}".format(*drawn_on)
            raise WoodsegError(
                f"it was drawn on an image of {size}, but this one is {width} x {height}"
            )
        ours = document.get("woodseg") or {}
        if (scale := ours.get("scale")) and not image.scale:
            sides_mm = float(scale["x_mm"]), float(scale["y_mm"])
            image = replace(image, scale=Scale(*sides_mm, str(scale["source"])))
        doubtful = [(shape.get("flags") or {}).get("doubtful") is True for shape in shapes]
        absent = [int(shape.get("absent_before") or 0) for shape in shapes]
        if not all(0 <= count < MOST_ABSENT_RINGS for count in absent):
            raise WoodsegError(f"absent_before must be from 0 to {MOST_ABSENT_RINGS - 1}")
        marks = {"confidence": np.where(doubtful, 0.5, 1), "absent_before": np.array(absent)}
        rings = rings_from_lines(lines, pith_xy, image, f"imported from {path.name}", **marks)
        year = ours.get("last_year")
        return replace(rings, last_year=None if year is None else parse_year(str(year)))


def rings_from_lines(
    lines: list[np.ndarray],
    pith_xy: np.ndarray | None,
    image: Image,
    origin: str,
    **by_line: np.ndarray,
) -> Rings:
    """Lines that go round one point are a disc. Others are a core, in order from its pith end."""
    innermost = min(lines, key=lambda line: np.ptp(line, axis=0).sum())
    centre = innermost.mean(0) if pith_xy is None else pith_xy
    rays: Rays = Fan(centre, IMPORT_RAYS)
    if not _goes_round(innermost, centre):
        if pith_xy is not None and _goes_round(innermost, innermost.mean(0)):
            raise WoodsegError("the pith lies outside the innermost ring")
        rays = _transect_through(lines, pith_xy)
    distances_px = as_distances(rays, lines)
    order = np.argsort(distances_px.mean(1))
    fields: dict[str, Any] = {name: values[order] for name, values in by_line.items()}
    return Rings(image=image, model=origin, rays=rays, distances_px=distances_px[order], **fields)


def _goes_round(line: np.ndarray, centre: np.ndarray) -> bool:
    """An open line bends round its own middle too, but then its ends are far apart."""
    turns = np.sort(Fan(centre, 1).locate(line)[0])
    sides = np.linalg.norm(line - np.roll(line, 1, axis=0), axis=1)
    return bool(np.diff(turns, append=turns[0] + 1).max() < 0.45 and sides[0] < 0.34 * sides.sum())


def _transect_through(lines: list[np.ndarray], pith_xy: np.ndarray | None) -> Transect:
    if len(lines) < 2:
        raise WoodsegError("one open line is not enough to measure a ring")
    middles = np.array([(line[(len(line) - 1) // 2] + line[len(line) // 2]) / 2 for line in lines])
    start = middles[0] if pith_xy is None else pith_xy
    axis = np.linalg.svd(middles - middles.mean(0), full_matrices=False)[2][0]
    middles = middles[np.argsort(middles @ axis * np.sign((middles.mean(0) - start) @ axis or 1))]
    width_px = float(np.median([np.linalg.norm(line[0] - line[-1]) for line in lines]))
    corners = middles[np.unique(np.linspace(0, len(middles) - 1, 9).round().astype(int))]
    lead = (corners[1] - corners[0]) / np.linalg.norm(corners[1] - corners[0])
    return Transect(np.vstack([corners[0] - lead * width_px, corners]), 0.8 * width_px, 21)
