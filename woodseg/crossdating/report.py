"""A crossdated site, and series of any measure, as files."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from woodseg.crossdating.site import Site
from woodseg.crossdating.sources import Source
from woodseg.dendro.series import SeriesTable
from woodseg.dendro.suggestions import Suggestion
from woodseg.errors import WoodsegError
from woodseg.files import replacing, write_bytes
from woodseg.formats import itrdb
from woodseg.formats.crn import crn_text
from woodseg.formats.heidelberg import fh_text
from woodseg.formats.ids import id_table
from woodseg.formats.tables import write_csv
from woodseg.formats.tucson import rwl_text, years_in_file

CHRONOLOGY_FILES = ("chronology.csv", "chronology.crn", "chronology.png")
REPORT_FILES = [*CHRONOLOGY_FILES, "summary.csv", "suggestions.csv", "series.csv"]
REPORT_FILES += ["segments.csv", "matches.csv"]
GOOD_EPS = 0.85


def write_report(site: Site, out: Path, header: itrdb.Site | None = None) -> None:
    found = site.found
    tables = {"summary": found.summary, "suggestions": site.suggestions, "series": found.series}
    for name, table in (tables | {"segments": found.segments, "matches": found.matches}).items():
        write_csv(out / f"{name}.csv", table)
    if not len(found.chronology):
        for name in CHRONOLOGY_FILES:
            (out / name).unlink(missing_ok=True)
        return
    write_csv(out / "chronology.csv", found.chronology)
    write_bytes(out / "chronology.crn", crn_text(found.chronology, header).encode())
    _plot(found.chronology, found.relative, out / "chronology.png")


def write_accepted(site: Site, accepted: Sequence[Suggestion], out: Path) -> None:
    write_csv(
        out / "accepted.csv", site.suggestions[[s in accepted for s in site.found.suggestions]]
    )


def write_series(sources: Sequence[Source], path: Path, header: itrdb.Site | None = None) -> None:
    """As the suffix says: `.rwl`, `.fh`, or `.csv` with years as rows."""
    units = {source.unit for source in sources}
    table = SeriesTable(tuple(source.series for source in sources), min(units, default=""))
    if path.suffix.lower() == ".csv":
        columns = (pd.Series(one.values, years_in_file(one), name=one.id) for one in table)
        write_csv(path, pd.concat(columns, axis=1, sort=True).rename_axis("year").reset_index())
    elif len(units) > 1:
        named = " and ".join(sorted(unit or "no unit" for unit in units))
        raise WoodsegError(f"the series are in {named}, but such a file has one unit")
    elif path.suffix.lower() == ".rwl":
        write_bytes(path, rwl_text(table, header).encode())
        write_csv(path.with_name(f"{path.stem}_ids.csv"), id_table(table))
    elif path.suffix.lower() == ".fh" and table.unit in ("mm", "px", ""):
        write_bytes(path, fh_text(table).encode())
    else:
        raise WoodsegError("series go into a .rwl or a .csv file, and lengths into a .fh file too")


def _plot(chronology: pd.DataFrame, relative: bool, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((11, 3.6))
    figure.subplots_adjust(0.06, 0.14, 0.94, 0.9)
    depth = figure.add_subplot()
    axes, years = depth.twinx(), chronology["year"]
    depth.fill_between(years, chronology["series"], color="0.9", step="mid")
    depth.set(xlabel="relative year" if relative else "year", ylabel="series", ylim=(0, None))
    axes.axhline(1, color="0.6", lw=0.7)
    axes.plot(years, chronology["index"], color="tan", lw=1, label=f"EPS under {GOOD_EPS}")
    good = chronology["index"].where(chronology["eps"] >= GOOD_EPS)
    axes.plot(years, good, color="saddlebrown", lw=1.2, label=f"EPS of {GOOD_EPS} or more")
    axes.set(ylabel="index", xmargin=0)
    axes.legend(frameon=False, ncols=2, loc="lower right", bbox_to_anchor=(1, 1))
    for one, side in ((axes, "left"), (depth, "right")):
        one.yaxis.set(ticks_position=side, label_position=side)
    with replacing(path) as draft:
        figure.savefig(draft, dpi=130)
