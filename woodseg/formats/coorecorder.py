"""CooRecorder `.pos`: boundary points in millimetres, from the bark to the pith."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from woodseg.errors import WoodsegError, reading
from woodseg.formats.labelme import rings_from_lines
from woodseg.images import Image
from woodseg.rings.measure import normals
from woodseg.rings.result import Rings
from woodseg.scale import MM_PER_INCH, Scale, parse_number

POINT = re.compile(r"(-?[\d.]+),(-?[\d.]+)")


@dataclass(frozen=True)
class Coordinates:
    """A file's boundaries, in order from the pith."""

    points_mm: np.ndarray  # (boundary, 2)
    widths_mm: np.ndarray  # of the ring inside each boundary but the first, less its cracks
    absent_before: np.ndarray  # by boundary
    last_year: int | None
    scale: Scale

    @property
    def widths(self) -> pd.Series:
        """In mm by year, or by ring number if the file is undated."""
        values = np.zeros(len(self.widths_mm) + self.absent_before[1:].sum())
        values[np.cumsum(self.absent_before[1:] + 1) - 1] = self.widths_mm
        last = len(values) if self.last_year is None else self.last_year
        return pd.Series(values, range(last - len(values) + 1, last + 1))


def pos_text(rings: Rings, image_path: str, bearing_deg: float = 0) -> str:
    """Along a core's path or a disc's radius. Sideways jumps keep each width perpendicular."""
    if not rings.image.scale:
        raise WoodsegError("this format holds millimetres, so it needs a scale")
    lines = rings.boundaries[:, rings.radius_at(bearing_deg)] if rings.is_disc else rings.boundaries
    lines = lines * rings.image.scale.xy_mm
    table = rings.along(bearing_deg) if rings.is_disc else rings.table
    widths = table.filter(like="width_mm").iloc[:, 0][~table["absent"]].to_numpy()
    points, facing = lines[:, lines.shape[1] // 2], normals(lines)
    last = int(np.flatnonzero(np.isfinite(widths)).max(initial=0))
    years = table["year"][~table["absent"]].tolist() if "year" in table else [""] * len(points)

    text = [
        "#DENDRO (Cybis Dendro program compatible format) Coordinate file written by woodseg",
        f"#Imagefile {image_path}",
        f"#DPI {MM_PER_INCH / rings.image.scale.x_mm:.4f}",
        "#All coordinates in millimeters (mm)",
        "SCALE 1",
        f"#C DATED {years[last]}",
    ]
    if rings.pith_xy is not None:
        text.append(f"#C PithCoordinates={_point(rings.pith_xy * rings.image.scale.xy_mm)};")
    elif np.isfinite(rings.distance_to_pith):
        text.append(f"#C DistanceToPith={rings.distance_to_pith:.1f};")
    text.append(_point(points[last]))
    for index in range(last, 0, -1):
        across = facing[index] + facing[index - 1]
        end = points[index] - np.nan_to_num(widths[index]) * across / np.linalg.norm(across)
        absent = f" #ZERO{rings.absent_before[index]}" if rings.absent_before[index] else ""
        goes_on = index > 1 or rings.is_disc
        text.append(_point(end) + (f"  {_point(points[index - 1])}" if goes_on else "") + absent)
    if rings.pith_xy is not None:
        text.append(_point(rings.pith_xy * rings.image.scale.xy_mm))
    return "".join(line + "\r\n" for line in text)


def _point(xy: np.ndarray) -> str:
    return f"{xy[0]:.4f},{xy[1]:.4f}"


def read_pos(path: str | Path, pith_first: bool = False) -> Coordinates:
    """`pith_first` is for a file measured outwards that does not say where its pith is."""
    with reading(Path(path)):
        text = Path(path).read_text(encoding="utf-8-sig", errors="replace")
        dpi, dated = re.search(r"^#DPI +([\d.,]+)", text, re.M), re.search(r"DATED +(-?\d+)", text)
        if not text.startswith("#DENDRO") or not dpi:
            raise WoodsegError("not a CooRecorder file: it lacks the #DENDRO or the #DPI line")
        points, widths, absent = _walk(text.splitlines())
        if pith := re.search(rf"PithCoordinates={POINT.pattern}", text):
            to_first, to_last = np.linalg.norm(
                points[[0, -1]] - np.array(pith.groups(), float), axis=1
            )
            pith_first = to_first < to_last
        order = 1 if pith_first else -1
        scale = Scale.of(parse_number(dpi[1], False), "dpi", f"the dpi in {Path(path).name}")
        absent = np.roll(absent[::order], 1)  # each lies just outside the point that carries it
        return Coordinates(
            points[::order], widths[::order], absent, int(dated[1]) if dated else None, scale
        )


def _walk(lines: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The boundary points in the file's order, the widths between them, and absent rings."""
    points: list[np.ndarray] = []
    widths, absent = [], []
    start = previous = heading = gap_start = None
    cracked = 0.0
    for number, line in enumerate(lines, 1):
        place, _, remark = line.partition("#")
        if not place.strip() or place.startswith("SCALE"):
            continue
        pairs = np.array(POINT.findall(place), float)
        if len(pairs) not in (1, 2) or POINT.sub("", place).strip() not in ("", "D"):
            raise WoodsegError(f"line {number} is not a point: {line.strip()[:40]!r}")
        if gap_start is not None:
            cracked, gap_start = cracked + float(np.linalg.norm(pairs[0] - gap_start)), None
        elif "%gap" in remark:
            gap_start = pairs[0]
        step: np.ndarray | None = None if previous is None else pairs[0] - previous
        if step is not None and heading is not None and _turns_back(heading, step):
            raise WoodsegError(f"the points are out of order at line {number}")
        previous, heading = pairs[-1], step
        if place.startswith("D"):
            continue
        if start is not None:
            widths.append(np.linalg.norm(pairs[0] - start) - cracked)
        start, cracked = pairs[-1], 0.0
        points.append(pairs.mean(0))
        absent.append(int(zeros[1]) if (zeros := re.search(r"ZERO(\d{1,3})", remark)) else 0)
    if not widths:
        raise WoodsegError("it holds fewer than two points, so no ring")
    return np.array(points), np.array(widths), np.array(absent)


def _turns_back(heading: np.ndarray, step: np.ndarray) -> bool:
    return bool(heading @ step < -0.5 * np.linalg.norm(heading) * np.linalg.norm(step))


def rings_from_pos(path: Path, image: Image, pith_first: bool = False) -> Rings:
    """The file's boundaries as short lines across its path, with exactly the file's widths."""
    read = read_pos(path, pith_first)
    points = read.points_mm / read.scale.xy_mm
    if ((points < -1) | (points > image.pixels.shape[1::-1])).any():
        raise WoodsegError(f"{path.name}: its points lie outside this image")
    ahead = np.gradient(points, axis=0)
    half_px = 0.02 * np.linalg.norm(points[-1] - points[0]) + 2
    aside = (
        half_px * ahead[:, ::-1] * (-1, 1) / np.linalg.norm(ahead, axis=1, keepdims=True).clip(1e-9)
    )
    lines = list(np.stack([points - aside, points + aside], 1))
    rings = rings_from_lines(
        lines, None, replace(image, scale=read.scale), f"imported from {path.name}"
    )
    surplus_px = np.r_[0, rings.table["width_mm"][1:] - read.widths_mm] / read.scale.x_mm
    return replace(
        rings,
        absent_before=read.absent_before,
        last_year=read.last_year,
        deducted_px=np.nan_to_num(surplus_px),
    )
