"""What a result adds to a project's combined files. It is saved with every edit."""

import json
from typing import NamedTuple

import numpy as np
import pandas as pd

from woodseg.cells.state import CellState
from woodseg.dendro.growth import Hints
from woodseg.dendro.series import Series, SeriesTable
from woodseg.rings.evidence_for_dating import hints
from woodseg.rings.state import RingState
from woodseg.state import State

Columns = dict[str, list]
NO_SERIES = SeriesTable((), "px")


class Part(NamedTuple):
    columns: Columns  # of the ring table, or of the cells' summary
    series: SeriesTable = NO_SERIES
    hints: Hints | None = None  # for crossdating the first series without opening its image
    by_ring: Columns | None = None  # of a section

    @classmethod
    def of(cls, result: State) -> "Part":
        if isinstance(result, CellState):
            return cls(columns_of(result.summary), by_ring=columns_of(result.ring_table))
        if isinstance(result, RingState) and len(result):
            return cls(columns_of(result.table), result.series, hints(result))
        return cls(columns_of(result.table))

    def as_json(self) -> bytes:
        series = [vars(one) | {"values": one.values.tolist()} for one in self.series]
        chances = [np.asarray(chance).tolist() for chance in self.hints or ()]
        more = {"hints": chances, "by_ring": self.by_ring}
        return json.dumps([self.columns, series, self.series.unit, more]).encode()

    @classmethod
    def from_json(cls, text: bytes) -> "Part":
        columns, stored, unit, *later = json.loads(text)
        more = later[0] if later else {}
        series = (Series(**one | {"values": np.array(one["values"], float)}) for one in stored)
        chances = more.get("hints")
        known = Hints(np.array(chances[0]), np.array(chances[1]), chances[2]) if chances else None
        return cls(columns, SeriesTable(tuple(series), unit), known, more.get("by_ring"))


def columns_of(table: pd.DataFrame) -> Columns:
    return {
        str(name): [None if value is pd.NA else value for value in column.tolist()]
        for name, column in table.items()
    }
