"""What a result adds to a project's combined files. It is saved with every edit."""

import json
from typing import NamedTuple

import numpy as np

from woodseg.cells.state import CellState
from woodseg.dendro.growth import Hints
from woodseg.dendro.series import Series, SeriesTable
from woodseg.rings.evidence_for_dating import hints
from woodseg.rings.state import RingState
from woodseg.state import State


class Part(NamedTuple):
    columns: dict[str, list]  # of the ring table, or of the cells' summary
    series: SeriesTable
    hints: Hints | None = None  # for crossdating the first series without opening its image

    @classmethod
    def of(cls, result: State) -> "Part":
        table = result.summary if isinstance(result, CellState) else result.table
        columns = {str(name): column.tolist() for name, column in table.items()}
        if isinstance(result, RingState) and len(result):
            return cls(columns, result.series, hints(result))
        return cls(columns, SeriesTable((), "px"))

    def as_json(self) -> bytes:
        series = [vars(one) | {"values": one.values.tolist()} for one in self.series]
        chances = [np.asarray(chance).tolist() for chance in self.hints or ()]
        return json.dumps([self.columns, series, self.series.unit, *chances]).encode()

    @classmethod
    def from_json(cls, text: bytes) -> "Part":
        columns, stored, unit, *chances = json.loads(text)
        series = (Series(**one | {"values": np.array(one["values"], float)}) for one in stored)
        known = Hints(np.array(chances[0]), np.array(chances[1]), chances[2]) if chances else None
        return cls(columns, SeriesTable(tuple(series), unit), known)
