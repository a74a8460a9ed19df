"""How cells changed through each season and from year to year: profiles and series."""

import numpy as np
import pandas as pd

from woodseg.cells.state import CellState
from woodseg.cells.summarise import conduits
from woodseg.dendro.series import Series, SeriesTable
from woodseg.errors import WoodsegError

SECTORS = 10
PROFILED = ["LA", "DRAD", "DTAN", "CWTTAN", "CWTRAD", "CWTALL", "RTSR", "TB2", "RWD"]
WIDTHS = {"width": "MRW", "earlywood": "EWW", "latewood": "LWW"}
NO_MEASURES = {"RING", "YEAR", "PARTIAL", "UNIT"}


def _in_whole_rings(cells: CellState, chosen: np.ndarray) -> pd.DataFrame:
    table = cells.table
    return table[chosen & ~table["CUT"] & table["RRADDISTR"].notna()]


def _medians(table: pd.DataFrame, step: pd.Series, unit: str) -> pd.DataFrame:
    groups = table.groupby([table["RING"], step])
    medians = groups[["YEAR", "RRADDISTR", *PROFILED]].median()
    return medians.assign(CELLS=groups.size(), UNIT=unit).reset_index()


def profiles(cells: CellState) -> pd.DataFrame:
    """The conduits' medians in each tenth of each whole ring."""
    table = _in_whole_rings(cells, conduits(cells.table))
    sector = (table["RRADDISTR"] * SECTORS // 100).clip(upper=SECTORS - 1).astype(int) + 1
    return _medians(table, sector.rename("SECTOR"), cells.unit)


def tracheidograms(cells: CellState) -> pd.DataFrame:
    """Each whole ring's typical radial file of tracheids or fibres, a row for each cell in it."""
    table = _in_whole_rings(cells, (cells.table["CLASS"] == "fibre").to_numpy())
    by_ring = table.groupby("RING")
    depth = (table["DRAD"] + 2 * table["CWTTAN"]).groupby(table["RING"]).transform("mean")
    in_file = (table["RING"].map(cells.ring_table.set_index("RING")["MRW"]) / depth).round()
    rank = np.ceil(by_ring["RRADDISTR"].rank(pct=True) * in_file.fillna(1).clip(lower=1))
    return _medians(table, rank.astype(int).rename("RANK"), cells.unit)


def series_of(cells: CellState, measure: str = "width") -> SeriesTable:
    """Any column of the table by ring, over the whole rings; or one of `WIDTHS`, in mm.

    Example:
        >>> series_of(cells, "DHW").by_year()
    """
    table, column = cells.ring_table, WIDTHS.get(measure, measure.upper())
    if column not in table or column in NO_MEASURES:
        known = ", ".join([*WIDTHS, *(name for name in table if name not in NO_MEASURES)])
        raise WoodsegError(f"a section has no measure {measure!r}: choose from {known}")
    values, unit = table[column].where(~table["PARTIAL"]).to_numpy(float), column
    if measure in WIDTHS:
        values, unit = (values / 1000, "mm") if cells.image.scale else (values, "px")
    elif not cells.image.scale:
        unit += " in px"
    sample = cells.sample
    series = Series(cells.image.name, values, cells.last_year, sample.tree, sample.radius).trimmed()
    return SeriesTable((series,) * bool(len(series.values)), unit)
