"""Heidelberg `.fh`: for each series, a header of keys and then ten widths to a line."""

from collections.abc import Sequence

from woodseg.formats.series import Series
from woodseg.formats.tucson import rwl_ids


def fh_text(series: Sequence[Series]) -> str:
    """Widths to 0.001 mm, under the ids that the Tucson file gives them."""
    lines = []
    for name, (_, widths) in zip(rwl_ids(series), series, strict=True):
        if widths.empty:
            continue
        # This format has no year 0.
        first, last = (year - (year <= 0) for year in widths.index[[0, -1]])
        lines += ["HEADER:", f"KeyCode={name}", f"Length={len(widths)}", f"DateBegin={first}"]
        lines += [f"DateEnd={last}", "Unit=1/1000 mm", "DATA:Single"]
        values = [*(widths * 1000).round().fillna(0).astype(int), *[0] * (-len(widths) % 10)]
        lines += [
            "".join(f"{v:6d}" for v in values[at : at + 10]) for at in range(0, len(values), 10)
        ]
    return "".join(line + "\r\n" for line in lines)
