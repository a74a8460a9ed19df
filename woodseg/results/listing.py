"""The samples under a folder. Each one's own folder is its only record, so no list goes stale."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from woodseg.dendro.series import SeriesTable
from woodseg.errors import WoodsegError, naming_file
from woodseg.formats.ids import short_ids
from woodseg.formats.tucson import WIDEST_MM
from woodseg.results.folders import INCOMING, locked, sample_folders
from woodseg.results.part import NO_SERIES, Part
from woodseg.results.store import PART, STATE_FILE, read_arrays, read_facts


@dataclass(frozen=True, eq=False)
class Entry:
    """A saved result, known from the header of its state alone."""

    folder: Path
    place: str  # the folder, under the project's own
    id: str
    facts: dict[str, Any]  # empty if it cannot be read
    part: Part | None = None
    problem: str = ""

    @property
    def task(self) -> str:
        return self.facts.get("task", "")

    @cached_property
    def series(self) -> SeriesTable:
        if not self.part:
            return NO_SERIES
        return self.part.series.renamed(self.facts["name"], self.id)

    @property
    def left_out(self) -> str:
        """Why the files of ring widths cannot hold it, if they cannot."""
        if self.task == "cells":
            return ""
        if not self.part:
            return self.problem or "it is in an older format until the next run"
        if not any(len(series.values) for series in self.series):
            return "it has no ring widths"
        if self.series.unit != "mm":
            return "it has no scale"
        if any(np.nanmax(series.values, initial=0) > WIDEST_MM for series in self.series):
            return "its scale makes a ring over a metre wide"
        return ""


def list_entries(root: Path, with_parts: bool = False) -> list[Entry]:
    return told_apart([read_entry(root, folder, with_parts) for folder in sample_folders(root)])


def told_apart(entries: list[Entry]) -> list[Entry]:
    """Results that were saved under one name by hand are still different samples."""
    uses = Counter((entry.task, entry.id.casefold()) for entry in entries)
    return [
        replace(entry, id=entry.place) if uses[entry.task, entry.id.casefold()] > 1 else entry
        for entry in entries
    ]


def read_entry(root: Path, folder: Path, with_part: bool = False) -> Entry:
    place = folder.relative_to(root).as_posix()
    try:
        if (folder / INCOMING).exists():
            with locked(folder):
                pass
        with naming_file(folder):
            facts, arrays = read_arrays(folder / STATE_FILE, only=[PART] * with_part)
            facts = facts or read_facts(folder)
            part = Part.from_json(arrays[PART].tobytes()) if PART in arrays else None
            return Entry(folder, place, str(facts["name"]), facts, part)
    except WoodsegError as error:
        return Entry(folder, place, place, {}, problem=str(error))


def sample_table(entries: list[Entry]) -> pd.DataFrame:
    held = [entry for entry in entries if entry.part and not entry.left_out and entry.series]
    table = SeriesTable.joined((entry.series for entry in held), "mm")
    short = dict(zip(map(id, table), short_ids(table), strict=True))
    rows = []
    for entry in entries:
        facts, sample = entry.facts, entry.facts.get("sample", {})
        row = {
            "id": entry.id,
            "task": entry.task,
            "folder": entry.place,
            "file": Path(facts.get("origin", {}).get("path", "")).name,
            **{name: sample.get(name, "") for name in ("site", "tree", "radius")},
            "mm_per_px": (facts.get("scale") or {}).get("x_mm"),
            "last_year": facts.get("last_year"),
            "count": facts.get("count"),
            "count_chance": facts.get("count_chance"),
            "corrections": facts.get("corrections"),
            "checked": sample.get("checked", False),
            "result": facts.get("headline", entry.problem),
        }
        if entry.part or entry.problem:
            row["rwl_id"] = " ".join(short[id(s)] for s in entry.series if id(s) in short)
            row["not_in_rwl_because"] = entry.left_out
        rows.append(
            row | {name: text for name, text in sample.get("notes", {}).items() if name not in row}
        )
    counts = dict.fromkeys(("last_year", "count", "corrections"), "Int64")
    return pd.DataFrame(rows).astype(counts) if rows else pd.DataFrame(columns=["id", "task"])
