"""What the ring-width formats share: series of widths by year, under short ids."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import count

import pandas as pd

from woodseg.errors import WoodsegError

# A name, and widths in mm indexed by year.
Series = tuple[str, pd.Series]


def series_of(table: pd.DataFrame, column: str = "width_mm") -> pd.Series:
    """Undated rings are numbered from 1. Unmeasured rings at either end are left out."""
    if column not in table:
        raise WoodsegError("this format holds millimetres, so it needs a scale")
    dated = "year" in table and table["year"].notna().all()
    widths = table.set_index(table["year" if dated else "ring"].astype(int))[column]
    return (
        widths.loc[widths.first_valid_index() : widths.last_valid_index()]
        if widths.notna().any()
        else widths[:0]
    )


def short_ids(names: Iterable[str], length: int = 8) -> list[str]:
    """Distinct ids of plain letters and digits, which every program accepts."""
    ids: dict[str, str] = {}
    for name in names:
        plain = re.sub(r"[^A-Za-z0-9]", "", unicodedata.normalize("NFKD", name)) or "S"
        endings = ("" if number == 1 else str(number) for number in count(1))
        tries = (plain[: length - len(ending)] + ending for ending in endings)
        unused = next(attempt for attempt in tries if attempt.upper() not in ids)
        ids[unused.upper()] = unused
    return list(ids.values())
