"""Bringing a sample's exports up to date with its edits, wherever they were made."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from woodseg.results.combined import BY_HEIGHT_FILE
from woodseg.results.export import write_folder
from woodseg.results.folders import locked
from woodseg.results.outside import READ_BACK
from woodseg.results.reopen import open_result
from woodseg.results.store import FORMAT_VERSION, STATE_FILE, changed_files, read_summary
from woodseg.results.types import Result

OUTSIDE_FILES = [name for names in READ_BACK.values() for name in names]


def is_behind(folder: Path) -> bool:
    summary = read_summary(folder)
    return bool(
        summary["format_version"] != FORMAT_VERSION
        or summary.get("out_of_date")
        or changed_files(folder, (STATE_FILE, *READ_BACK[summary["task"]]))
        or not all((folder / Path(name).name).exists() for name in summary["files"])
    )


def catch_up(folder: Path) -> None:
    with locked(folder):
        if is_behind(folder):
            result = open_result(folder)
            origin = {"stack": _stack_in_format_1(folder, result)} | result.origin
            save_with_outside_files(replace(result, origin=origin), folder)


def take_up_outside_changes(folder: Path) -> None:
    """Before an edit is saved, which would leave the changed file at odds with the result."""
    if changed_files(folder, OUTSIDE_FILES):
        catch_up(folder)


def save_with_outside_files(
    result: Result, folder: Path, report: bool = False, current: bool = True
) -> None:
    """What a person drew stays as they saved it, if it is still `current`."""
    changed = changed_files(folder)
    drawn = (
        {READ_BACK[result.task][0]}
        if current and not changed & {STATE_FILE, "rings.csv"}
        else set()
    )
    write_folder(result, folder, report, keep=changed & drawn)


def _stack_in_format_1(folder: Path, result: Result) -> list | None:
    """Only the table by height knew of it."""
    if folder.name.isdigit() and (path := folder.parent.parent / BY_HEIGHT_FILE).exists():
        table = pd.read_csv(path, dtype={"id": str})
        for name, number, height_mm in zip(
            table["id"], table["slice"], table["height_mm"], strict=True
        ):
            if f"{name}-{number}" == result.image.name:
                return [name, number, None if pd.isna(height_mm) else height_mm]
    return None
