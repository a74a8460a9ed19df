"""Tables as CSV, in which text stays text and numbers have six significant digits."""

import codecs
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.csv

from woodseg.files import replacing

DIGITS = 6


def write_csv(path: Path, table: pd.DataFrame) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        file.write(codecs.BOM_UTF8)  # Excel needs the mark
        stream_csv(file, table)


def stream_csv(file: BinaryIO, table: pd.DataFrame) -> None:
    columns = {
        name: pyarrow.array(_for_people(column), from_pandas=True) for name, column in table.items()
    }
    pyarrow.csv.write_csv(
        pyarrow.table(columns), file, pyarrow.csv.WriteOptions(quoting_header="none")
    )


def _for_people(column: pd.Series) -> pd.Series:
    if pd.api.types.is_integer_dtype(column):
        return column
    if pd.api.types.is_float_dtype(column):
        exponent = np.floor(np.log10(column.abs().clip(1e-37, 1e37)))
        factor = 10 ** (DIGITS - 1 - exponent.astype(float))
        return ((column * factor).round() / factor).astype(np.float32)
    # Text that a spreadsheet would run as a formula gets a leading apostrophe.
    return column.astype("str").str.replace(r"^(\s*[=+\-@]|[\t\r])", r"'\1", regex=True)
