"""Tables and series that span several results."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from woodseg.cells.result import Cells
from woodseg.formats.tables import write_csv
from woodseg.result import Result
from woodseg.results.export import table_series, write_series

BY_HEIGHT_FILE = "by_height.csv"


def combined_part(result: Result) -> pd.DataFrame:
    """What a result adds to the combined table."""
    return result.summary if isinstance(result, Cells) else result.table


def write_combined(folder: Path, task: str, tables: Sequence[tuple[str, pd.DataFrame]]) -> None:
    """From each result's name and its `combined_part`."""
    if rows := [table.assign(id=name)[["id", *table]] for name, table in tables if len(table)]:
        write_csv(folder / f"all_{task}.csv", pd.concat(rows))
    scaled = [(name, table) for name, table in tables if len(table) and "width_mm" in table]
    if scaled:
        write_series(folder, "all_rings", [s for named in scaled for s in table_series(*named)])


def height_row(stack: str, number: int, height_mm: float | None, table: pd.DataFrame) -> dict:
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
