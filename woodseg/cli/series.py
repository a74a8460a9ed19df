"""`woodseg crossdate` and `woodseg series`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from woodseg.cli.options import AddCommand, positive
from woodseg.errors import WoodsegError

MOST_SHOWN = 30


def add_commands(add: AddCommand) -> None:
    check = _reading(add("crossdate", help="check the dates of series, and build their chronology"))
    check.set_defaults(run=_crossdate)
    check.add_argument(
        "--out", type=Path, default=Path("crossdating"), metavar="DIR", help="default: crossdating"
    )
    check.add_argument(
        "--reference",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="dated series or a chronology; may be repeated",
    )
    check.add_argument(
        "--accept",
        action="append",
        default=[],
        metavar="ID[:YEAR]",
        help="apply these suggestions, or 'all'; may be repeated",
    )
    check.add_argument(
        "--detrend", default="spline", help="spline (the default), negative-exponential or mean"
    )
    check.add_argument("--segment", type=positive, default=50, metavar="YEARS", help="default: 50")
    check.add_argument("--lag", type=positive, metavar="YEARS", help="default: half a segment")

    export = _reading(add("series", help="write one measure of every ring as a file of series"))
    export.set_defaults(run=_export)
    export.add_argument("--out", type=Path, required=True, metavar="FILE", help=".rwl, .fh or .csv")


def _reading(parser: ArgumentParser) -> ArgumentParser:
    parser.add_argument(
        "paths",
        nargs="+",
        type=Path,
        metavar="PATH",
        help="a file of series, a result or a project",
    )
    parser.add_argument(
        "--measure",
        default="width",
        help="of results: width (the default), earlywood, latewood, basal-area, blue-intensity, "
        "min-density, mean-density, max-density, or for sections a column such as DHW",
    )
    parser.add_argument(
        "--site",
        action="append",
        default=[],
        metavar="FIELD=TEXT",
        help="for an ITRDB header, such as name=Ridge; may be repeated",
    )
    return parser


def _crossdate(options: Namespace) -> None:
    from woodseg.crossdating.report import REPORT_FILES, write_accepted, write_report, write_series
    from woodseg.crossdating.site import crossdate_sources
    from woodseg.crossdating.sources import read_sources
    from woodseg.formats.itrdb import Site

    header, out = Site.parse(options.site), options.out
    written = REPORT_FILES + ["corrected.csv", "corrected.rwl"] * bool(options.accept)
    _spare([*options.paths, *options.reference], [out / name for name in written])
    how = {
        "detrend": options.detrend,
        "segment_years": options.segment,
        "lag_years": options.lag or options.segment // 2,
    }
    references = read_sources(options.reference)
    site = crossdate_sources(read_sources(options.paths, options.measure), references, **how)
    if accepted := site.chosen(options.accept):
        sources = site.accept(accepted)
        for suffix in [".csv", *[".rwl"] * all(source.unit == "mm" for source in sources)]:
            write_series(sources, out / f"corrected{suffix}", header)
        write_accepted(site, accepted, out)
        print(f"Accepted {len(accepted)} suggestions. What follows is for the corrected series.")
        site = crossdate_sources(sources, references, **how)
    write_report(site, out, header)

    [summary], table = site.found.summary.to_dict("records"), site.suggestions
    if summary["series"]:
        years = "relative years " * summary["relative_years"] + "{first_year} to {last_year}"
        figures = "intercorrelation {intercorrelation:.3f}, EPS {eps:.2f}, "
        figures += "{flagged_segments} of {segments} segments flagged"
        print(f"{{series}} series, {years}: {figures}.".format(**summary).replace("nan", "unknown"))
    lines = site.found.notes + [
        f"{row.id}: {row.problem} "
        + {
            "undated": "with a safe match for its last ring in ",
            "shifted": f"by {row.shift:+d} from ",
        }.get(row.problem, "at ")
        + f"{row.year}, {min(row.chance, 0.99):.0%} sure"
        + f"; {row.evidence}" * bool(row.evidence)
        for row in table.itertuples()
    ]
    print(
        *lines[:MOST_SHOWN], f"{len(table)} suggestions are in {out / 'suggestions.csv'}", sep="\n"
    )


def _export(options: Namespace) -> None:
    from woodseg.crossdating.report import write_series
    from woodseg.crossdating.sources import read_sources
    from woodseg.formats.itrdb import Site

    _spare(options.paths, [options.out])
    header, sources = Site.parse(options.site), read_sources(options.paths, options.measure)
    write_series(sources, options.out, header)
    print(
        f"{options.out}: {len(sources)} series" + f" in {sources[0].unit}" * bool(sources[0].unit)
    )


def _spare(inputs: list[Path], outputs: list[Path]) -> None:
    if both := {path.resolve() for path in inputs} & {path.resolve() for path in outputs}:
        raise WoodsegError(f"{both.pop().name} is an input and would be overwritten: change --out")
