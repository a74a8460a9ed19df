"""One measure of each ring, for any number of trees and radii."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from woodseg.errors import WoodsegError


@dataclass(frozen=True, eq=False)
class Series:
    """`values` run from the oldest ring. An absent ring is 0, and an unmeasured one NaN."""

    id: str
    values: np.ndarray
    last_year: int | None = None  # None if it is undated
    tree: str = ""  # if it is known. Series of one tree do not vouch for each other
    radius: str = ""  # a letter for each core or radius; none for a whole disc's mean

    @property
    def years(self) -> range:
        if self.last_year is None:
            raise WoodsegError(f"{self.id} is not dated")
        return range(self.last_year - len(self.values) + 1, self.last_year + 1)

    @classmethod
    def from_years(cls, id: str, values: dict[int, float]) -> "Series":
        """Years that are left out are unmeasured."""
        years = range(min(values), max(values) + 1)
        return cls(id, np.array([values.get(year, np.nan) for year in years], float), years[-1])

    def runs(self) -> list[slice]:
        """The stretches of `values` that have no gap."""
        edges = np.flatnonzero(np.diff(np.isfinite(self.values), prepend=False, append=False))
        return [slice(start, stop) for start, stop in edges.reshape(-1, 2).tolist()]

    def trimmed(self) -> "Series":
        """Without the unmeasured rings at either end."""
        measured = np.flatnonzero(np.isfinite(self.values))
        start, stop = (int(measured[0]), int(measured[-1]) + 1) if measured.size else (0, 0)
        last_year = None if self.last_year is None else self.last_year - len(self.values) + stop
        return replace(self, values=self.values[start:stop], last_year=last_year)


@dataclass(frozen=True, eq=False)
class SeriesTable:
    series: tuple[Series, ...]
    unit: str  # such as "mm"; "px" without a scale; "" if a table did not say

    @classmethod
    def joined(cls, tables: Iterable["SeriesTable"], unit: str) -> "SeriesTable":
        """The series of those tables that are in `unit`."""
        return cls(
            tuple(series for table in tables if table.unit == unit for series in table), unit
        )

    def __iter__(self) -> Iterator[Series]:
        return iter(self.series)

    def __len__(self) -> int:
        return len(self.series)

    @property
    def dated(self) -> bool:
        return all(series.last_year is not None for series in self)

    def renamed(self, old: str, new: str) -> "SeriesTable":
        """For one sample's series, whose ids all start with its own."""
        series = tuple(replace(one, id=new + one.id.removeprefix(old)) for one in self)
        return replace(self, series=series)

    def by_year(self) -> pd.DataFrame:
        """Years as rows and ids as columns. Every series must be dated."""
        columns = [pd.Series(series.values, series.years, name=series.id) for series in self]
        return pd.concat(columns, axis=1, sort=True).rename_axis("year")
