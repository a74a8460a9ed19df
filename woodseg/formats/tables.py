"""Tables as people save them, and as CSV in which text stays text."""

import codecs
import csv
import io
import re
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.csv

from woodseg.errors import WoodsegError
from woodseg.files import write_bytes
from woodseg.formats.text import read_text

DIGITS = 6
# Text that a spreadsheet would run as a formula gets a leading apostrophe.
FORMULA = r"^(\s*[=+\-@]|[\t\r])"
BLANKS = {"", "na", "n/a", "nan", "null", "none", "-", "#n/a"}


class Number(str):
    """A workbook's number as text. Unlike a typed "1.200", it is never ambiguous."""


def read_rows(path: Path) -> list[list[list[str]]]:
    """The file as rows of text: one table for each worksheet, or for each possible separator."""
    if path.suffix.lower() == ".xlsx":
        import openpyxl

        try:
            book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), True, data_only=True)
            return [[[_as_text(value) for value in row] for row in sheet.values] for sheet in book]
        except Exception as error:  # openpyxl passes on whatever the zip and XML readers raise
            raise WoodsegError(f"not a sound workbook ({error})") from None
    text = read_text(path)
    try:
        return [
            list(csv.reader(io.StringIO(text), delimiter=mark, skipinitialspace=True))
            for mark in ",;\t|"
        ]
    except csv.Error as error:
        raise WoodsegError(str(error)) from None


def _as_text(value: object) -> str:
    return (
        Number(f"{value:.15g}") if isinstance(value, float) else "" if value is None else str(value)
    )


def write_csv(path: Path, table: pd.DataFrame) -> None:
    write_bytes(path, csv_bytes(table))


def csv_bytes(table: pd.DataFrame) -> bytes:
    """Numbers get six significant digits."""
    (file := io.BytesIO()).write(codecs.BOM_UTF8)  # Excel needs the mark
    stream_csv(file, table)
    return file.getvalue()


def stream_csv(file: BinaryIO, table: pd.DataFrame) -> None:
    columns = {
        re.sub(FORMULA, r"'\1", str(name)): pyarrow.array(_for_people(column), from_pandas=True)
        for name, column in table.items()
    }
    quoting = "needed" if re.search(r'[",\r\n]', "".join(columns)) else "none"
    pyarrow.csv.write_csv(
        pyarrow.table(columns), file, pyarrow.csv.WriteOptions(quoting_header=quoting)
    )


def _for_people(column: pd.Series) -> pd.Series:
    if pd.api.types.is_integer_dtype(column):
        return column
    if pd.api.types.is_float_dtype(column):
        exponent = np.floor(np.log10(column.abs().clip(1e-37, 1e37)))
        factor = 10 ** (DIGITS - 1 - exponent.astype(float))
        return ((column * factor).round() / factor).astype(np.float32)
    return column.astype("str").str.replace(FORMULA, r"'\1", regex=True)
