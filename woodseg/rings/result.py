"""The rings of one image. Every table follows from the boundaries, so it follows every edit."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from woodseg.errors import WoodsegError
from woodseg.maps import Maps
from woodseg.result import Result
from woodseg.rings import measure
from woodseg.rings.rays import Fan, Rays, Transect, as_lines

DOUBTFUL_BELOW = 0.55
MOST_ABSENT_RINGS = 1000  # in a row


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Rings(Result):
    """Rings are in order from the pith. Each is held as its outer boundary."""

    rays: Rays = field(default_factory=lambda: Fan(np.zeros(2), 360))
    distances_px: np.ndarray = field(default_factory=lambda: np.zeros((0, 360)))  # (ring, ray)
    confidence: np.ndarray = field(default_factory=lambda: np.zeros(0))
    # How many locally absent rings lie just inside each ring.
    absent_before: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    # What an imported file takes off each ring's width, for cracks and sideways jumps.
    deducted_px: np.ndarray = field(default_factory=lambda: np.zeros(0))
    last_year: int | None = None
    # Radii of a disc that the table gives widths along, clockwise from the top of the image.
    bearings_deg: tuple[float, ...] = ()
    maps: Maps | None = None

    def __post_init__(self) -> None:
        # Boundaries given with nothing else are certain, with no absent ring and no deduction.
        for name, usual in (("confidence", 1), ("absent_before", 0), ("deducted_px", 0)):
            if not len(values := getattr(self, name)):
                object.__setattr__(self, name, np.full(len(self.distances_px), usual, values.dtype))

    def __len__(self) -> int:
        return len(self.distances_px) + int(self.absent_before.sum())

    @property
    def is_disc(self) -> bool:
        return isinstance(self.rays, Fan)

    @property
    def pith_xy(self) -> np.ndarray | None:
        return self.rays.pith_xy if isinstance(self.rays, Fan) and len(self) else None

    @property
    def unit(self) -> str:
        return "mm" if self.image.scale else "px"

    @cached_property
    def boundaries(self) -> np.ndarray:
        """(ring, point, 2): x and y in the upright image's pixels."""
        return as_lines(self.rays, self.distances_px)

    @cached_property
    def in_frame(self) -> np.ndarray:
        """(ring, point): false where the picture ends before the ring does."""
        margin_px = (1.2 if self.is_disc else 2.5) / self.maps.window.zoom if self.maps else -0.5
        size = np.array(self.image.pixels.shape[1::-1])
        return ((self.boundaries >= margin_px) & (self.boundaries <= size - 1 - margin_px)).all(2)

    @property
    def doubtful(self) -> np.ndarray:
        return self.confidence < DOUBTFUL_BELOW

    @property
    def _unit_xy(self) -> np.ndarray:
        return self.image.scale.xy_mm if self.image.scale else np.ones(2)

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row per ring; docs/rings.md defines the columns."""
        measures = self._measures() if len(self) else {"width": np.zeros(0)}
        width = measures.pop("width")
        latewood = width * self._latewood_share()
        lengths = {"width": width, "earlywood": width - latewood, "latewood": latewood, **measures}
        suffixes = {"area": f"_{self.unit}2", "eccentricity": ""}
        columns = {name + suffixes.get(name, f"_{self.unit}"): v for name, v in lengths.items()}
        table = self._by_year({**columns, "confidence": self.confidence, "doubtful": self.doubtful})
        if self.pith_xy is None or not self.bearings_deg:
            return table
        return table.join(self.along(*self.bearings_deg).filter(like="width"))

    def _measures(self) -> dict[str, np.ndarray]:
        points = self.boundaries * self._unit_xy
        if isinstance(self.rays, Fan):
            return measure.disc_measures(points, self.rays.pith_xy * self._unit_xy, self.in_frame)
        width = measure.perpendicular_widths(points) - self.deducted_px * self._unit_xy[0]
        if self.maps:
            cracked = measure.shares_between(self.maps, "gap", self.rays, self.distances_px)
            width = width * (1 - np.median(cracked, axis=1))
        return {"width": np.where(self.in_frame[:, self.rays.count // 2], width, np.nan)}

    def _latewood_share(self) -> np.ndarray | float:
        if not (self.maps and len(self)):
            return np.nan
        shares = measure.shares_between(self.maps, "latewood", self.rays, self.distances_px)
        weights = np.diff(self.distances_px, axis=0, prepend=0) * self.in_frame
        return (shares * weights).sum(1) / weights.sum(1).clip(1e-9)

    def _by_year(self, columns: dict[str, np.ndarray]) -> pd.DataFrame:
        """Number the rows, and add one of no width for each absent ring."""
        present = np.cumsum(self.absent_before + 1) - 1
        rows = {}
        for name, values in columns.items():
            zero = name.startswith(("width", "earlywood", "latewood", "area", "doubtful"))
            rows[name] = np.full(len(self), 0 if zero else np.nan, values.dtype)
            rows[name][present] = values
        ring = np.arange(1, len(self) + 1)
        years = {} if self.last_year is None else {"year": ring - len(self) + self.last_year}
        return pd.DataFrame({"ring": ring, **years, **rows, "absent": ~np.isin(ring - 1, present)})

    def radius_at(self, bearing_deg: float) -> np.ndarray:
        """The rays round a bearing, clockwise from the top of the image. It is the middle one."""
        if not isinstance(self.rays, Fan) or not len(self):
            raise WoodsegError("widths along a radius need the rings of a whole disc")
        middle = round((bearing_deg - 90) / 360 * self.rays.count)
        reach = self.rays.count // 90
        return np.arange(middle - reach, middle + reach + 1) % self.rays.count

    def along(self, *bearings_deg: float) -> pd.DataFrame:
        """Widths perpendicular to the rings on radii at these bearings: 0 is up, 90 is right."""
        columns = {}
        for bearing in bearings_deg:
            rays = self.radius_at(bearing)
            middle = rays[len(rays) // 2]
            points = (self.boundaries[:, rays] - self.pith_xy) * self._unit_xy
            width = measure.perpendicular_widths(points)
            width[0] = np.linalg.norm(points[0, len(rays) // 2])
            columns[f"width_{self.unit}_at_{bearing:g}"] = np.where(
                self.in_frame[:, middle], width, np.nan
            )
        return self._by_year(columns)

    @property
    def distance_to_pith(self) -> float:
        """For a core, in `unit`: estimated from the innermost boundary. NaN if it cannot be."""
        if not isinstance(self.rays, Transect) or not len(self):
            return np.nan
        return measure.distance_to_pith(self.boundaries * self._unit_xy)

    @property
    def headline(self) -> str:
        if not len(self):
            return "no rings found"
        text = f"{len(self)} rings" + ("" if self.is_disc else " along a path")
        if self.last_year is not None:
            text += f", {self.last_year - len(self) + 1} to {self.last_year}"
        if self.doubtful.any():
            text += f", {self.doubtful.sum()} doubtful"
        if np.isfinite(self.distance_to_pith):
            text += f", about {self.distance_to_pith:.3g} {self.unit} short of the pith"
        return text
