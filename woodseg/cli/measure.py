"""`woodseg rings` and `woodseg cells`."""

import atexit
import gc
import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from woodseg.cli.options import MODEL_HELP, AddCommand

if TYPE_CHECKING:
    import pandas as pd

FINDING = ("count_unfinished", "pith", "reverse")


def add_commands(add: AddCommand) -> None:
    rings = _add_measuring(
        add("rings", help="measure the rings of discs, cores and CT stacks"), "rings"
    )
    year = rings.add_mutually_exclusive_group()
    year.add_argument("--last-year", type=int, metavar="YEAR", help="of the last whole ring")
    year.add_argument("--first-year", type=int, metavar="YEAR", help="of the innermost ring")
    rings.add_argument(
        "--count-unfinished",
        action=BooleanOptionalAction,
        help="take a ring that was still growing for the last ring",
    )
    rings.add_argument(
        "--pith", type=float, nargs=2, metavar=("X", "Y"), help="in the upright image's pixels"
    )
    rings.add_argument(
        "--radius",
        type=float,
        action="append",
        default=[],
        metavar="DEGREES",
        help="also measure a disc along this radius, clockwise from the top; may be repeated",
    )
    rings.add_argument(
        "--reverse", action=BooleanOptionalAction, help="take a core's other end for the bark"
    )
    cells = _add_measuring(add("cells", help="measure the vessels and fibres of sections"), "cells")
    cells.add_argument(
        "--last-year", type=int, metavar="YEAR", help="of the outermost ring in view, whole or not"
    )


def _add_measuring(parser: ArgumentParser, task: str) -> ArgumentParser:
    parser.set_defaults(run=_measure, task=task)
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="an image or a folder")
    parser.add_argument(
        "--out", type=Path, default=Path("results"), metavar="DIR", help="default: results"
    )
    scale = parser.add_mutually_exclusive_group()
    scale.add_argument(
        "--mm-per-px", dest="mm", metavar="MM", help="the scale; without one, lengths are in pixels"
    )
    scale.add_argument("--um-per-px", dest="um", metavar="UM", help="the scale in micrometres")
    scale.add_argument("--dpi", help="the scale of a scan; 'tag' accepts each file's own dpi tag")
    parser.add_argument(
        "--sheet", type=Path, metavar="FILE", help="a sample sheet: file, id, scale, last year"
    )
    parser.add_argument("--model", help=MODEL_HELP)
    parser.add_argument(
        "--report", action="store_true", help="also write a one-page PDF for each image"
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    return parser


def _measure(options: Namespace) -> int:
    # Searching the libraries' own objects for garbage would take a quarter of a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    from woodseg.images.scale import Scale
    from woodseg.project.log import write_log
    from woodseg.project.plan import plan_jobs
    from woodseg.project.project import Project
    from woodseg.project.settings import Settings
    from woodseg.project.sheet import read_sheet

    typed = [
        f"{value} {unit}"
        for unit in ("mm", "um", "dpi")
        if (value := getattr(options, unit)) not in (None, "tag")
    ]
    given = {name: value for name, value in vars(options).items() if value is not None}
    settings = Settings(
        task=options.task,
        model=options.model,
        scale=Scale.parse(typed[0]) if typed else None,
        use_dpi_tag=options.dpi == "tag",
        last_year=given.get("last_year"),
        first_year=given.get("first_year"),
        bearings_deg=tuple(given.get("radius", ())),
        finding={name: given[name] for name in FINDING if name in given},
        report=options.report,
    )
    if sheet := options.sheet and read_sheet(options.sheet):
        print(f"In {options.sheet.name}, {sheet.how_it_was_read}.")
    jobs, strays = plan_jobs(options.paths, sheet.rows if sheet else ())
    for row in strays:
        print(
            f"{options.sheet.name} names {row.file}, which is none of the inputs", file=sys.stderr
        )
    project, outcomes = Project(options.out), []
    for number, of_image in enumerate(project.run(jobs, settings, options.scheduler), 1):
        outcomes += of_image
        count = f"[{number}/{len(jobs)}] " if len(jobs) > 1 else ""
        for outcome in of_image:
            if outcome.status == "failed":
                print(f"{count}{outcome.message}", file=sys.stderr)
            else:
                print(f"{count}{outcome.id}: {outcome.message}", flush=True)
    write_log(outcomes, project.root)
    _tell_of_series(project.export(), {outcome.id for outcome in outcomes})
    return any(outcome.status == "failed" for outcome in outcomes)


def _tell_of_series(samples: "pd.DataFrame", just_run: set[str]) -> None:
    rings = samples[samples["task"] != "cells"].fillna({"rwl_id": ""}).to_dict("records")
    if any(sample.get("rwl_id") for sample in rings):
        for sample in rings:
            if cause := sample["not_in_rwl_because"]:
                print(f"{sample['id']} is not in all_rings.rwl: {cause}")
            elif sample["id"] in just_run and sample["rwl_id"].split()[0] != sample["id"]:
                print(f"{sample['id']} is {sample['rwl_id']} in the .rwl and .fh files")
