"""The tables and series that span every result under a folder, each as it was last saved."""

import logging
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from woodseg.dendro.series import SeriesTable
from woodseg.errors import InUse
from woodseg.files import write_bytes
from woodseg.formats.tables import write_csv
from woodseg.results.folders import lock, project_of
from woodseg.results.listing import Entry, list_entries, sample_table
from woodseg.results.part import Columns
from woodseg.results.ring_exports import series_files

BY_HEIGHT_FILE = "by_height.csv"
FILES = ["samples.csv", "all_rings.csv", "all_cells.csv", "all_cell_rings.csv", BY_HEIGHT_FILE]
FILES += ["all_rings.rwl", "all_rings.fh", "all_rings_ids.csv"]


def write_combined(root: Path) -> pd.DataFrame:
    """Returns the table of samples. A file that is open in another program is warned of."""
    with lock(project_of(root / "any"), "combined"):
        entries = list_entries(root, with_parts=True)
        samples = sample_table(entries)
        tables = {"samples.csv": samples, BY_HEIGHT_FILE: _by_height(entries)}
        for task in ("rings", "cells"):
            own = [(e.id, e.part.columns) for e in entries if e.task == task and e.part]
            tables[f"all_{task}.csv"] = _stacked(own)
        sections = [(e.id, e.part.by_ring) for e in entries if e.part and e.part.by_ring]
        tables["all_cell_rings.csv"] = _stacked(sections)
        series = SeriesTable.joined((entry.series for entry in entries if not entry.left_out), "mm")
        writers: dict[str, Callable[[Path], None]] = {
            name: partial(write_csv, table=table) for name, table in tables.items() if len(table)
        }
        for name, content in series_files("all_rings", series).items() if series else ():
            writers[name] = partial(write_bytes, content=content)
        for name in FILES:
            try:
                if name in writers:
                    writers[name](root / name)
                elif all(entry.part for entry in entries):  # or else it is all that is known
                    with suppress(PermissionError):
                        (root / name).unlink(missing_ok=True)
            except InUse as error:
                logging.getLogger(__name__).warning("%s until the next run", error)
    return samples


def _stacked(parts: list[tuple[str, Columns]]) -> pd.DataFrame:
    """Column by column, since joining a thousand small tables is slow."""
    columns: dict[str, list] = defaultdict(list)
    names = dict.fromkeys(
        chain.from_iterable(sorted((table for _, table in parts), key=lambda t: "year" not in t))
    )
    for id, table in parts:
        rows = len(next(iter(table.values()), ()))
        columns["id"] += [id] * rows
        for name in names:
            columns[name] += table.get(name, [None] * rows)
    return pd.DataFrame(columns)


def _by_height(entries: list[Entry]) -> pd.DataFrame:
    return pd.DataFrame(
        height_row(stack[0], stack[1], stack[2], pd.DataFrame(entry.part.columns))
        for entry in entries
        if entry.task == "rings" and entry.part and (stack := entry.facts["origin"].get("stack"))
    )


def height_row(
    stack: str, number: int, height_mm: float | None, table: pd.DataFrame
) -> dict[str, Any]:
    """One slice's row in the table by height, from its ring table."""
    widths = {name: table[name] for name in table if name in ("width_mm", "width_px")}
    return {
        "id": stack,
        "slice": number,
        "height_mm": height_mm,
        "rings": len(table),
        "doubtful": int(table["doubtful"].sum()),
        **{f"mean_{name}": column.mean() for name, column in widths.items()},
        **{name.replace("width", "radius"): column.sum() for name, column in widths.items()},
    }
