"""A result as a folder of files."""

import shutil
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from woodseg.cells.result import Cells
from woodseg.errors import WoodsegError
from woodseg.files import replacing, write_image, write_json
from woodseg.formats.coorecorder import pos_text
from woodseg.formats.heidelberg import fh_text
from woodseg.formats.labelme import labelme_document
from woodseg.formats.series import Series, series_of
from woodseg.formats.tables import write_csv
from woodseg.formats.tucson import rwl_ids, rwl_text
from woodseg.result import Result
from woodseg.results.overlay import fitting, overlay
from woodseg.results.store import SUMMARY_FILE, read_summary, store
from woodseg.rings.draw import boundary_mask, ring_labels
from woodseg.rings.result import Rings

# Files that Labelme and CooRecorder open as they are. Others are saved as PNG.
COPIED_SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff"}


def write_folder(
    result: Result, folder: Path, report: bool = False, keep: Collection[str] = ()
) -> None:
    """All the files or none. Replaces an earlier result, but keeps files that it did not write.

    Args:
        keep: Names of the earlier result's files that stay as they are too.
    """
    if folder.is_dir() and any(folder.iterdir()) and not (folder / SUMMARY_FILE).exists():
        raise WoodsegError(f"{folder} already holds other files: choose a new or empty folder")
    with replacing(folder.resolve()) as draft:
        draft.mkdir()
        image_file = _write_image(result, draft)
        write_image(
            draft / "overlay.jpg", overlay(result, fitting(result.image.pixels.shape, 1100, 4000))
        )
        if isinstance(result, Rings):
            _write_rings(result, draft, image_file)
        elif isinstance(result, Cells):
            _write_cells(result, draft)
        if report or (folder / "report.pdf").exists():
            from woodseg.results.report import write_report

            write_report(draft / "report.pdf", result)
        for name in keep:
            shutil.copyfile(folder / name, draft / name)
        store(result, draft, image_file)
        if folder.is_dir():
            _keep_foreign_files(folder, draft)


def _keep_foreign_files(old: Path, new: Path) -> None:
    ours = [*read_summary(old)["files"], SUMMARY_FILE] if (old / SUMMARY_FILE).exists() else []
    shutil.copytree(
        old, new, dirs_exist_ok=True, ignore=lambda at, _: ours if Path(at) == old else []
    )


def _write_image(result: Result, folder: Path) -> str:
    source = result.image.path
    if source and source.suffix.lower() in COPIED_SUFFIXES and source.is_file():
        return shutil.copyfile(source, folder / f"image{source.suffix.lower()}").name
    write_image(folder / "image.png", result.image.pixels)
    return "image.png"


def _write_rings(rings: Rings, folder: Path, image_file: str) -> None:
    write_json(folder / "rings.json", labelme_document(rings, image_file), indent=None)
    write_csv(folder / "rings.csv", rings.table)
    write_image(
        folder / "mask.png",
        boundary_mask(rings.boundaries, rings.is_disc, rings.image.pixels.shape),
    )
    write_image(folder / "labels.png", ring_labels(rings))
    if rings.image.scale and len(rings):
        write_series(folder, "rings", table_series(rings.image.name, rings.table))
        bearing_deg = next(iter(rings.bearings_deg), 0)
        (folder / "rings.pos").write_bytes(pos_text(rings, image_file, bearing_deg).encode())


def table_series(name: str, table: pd.DataFrame) -> list[Series]:
    """The ring means, and then each radius under a letter, as cores from one tree are named."""
    radii = table.filter(like="width_mm_at").columns
    named = {name: "width_mm"} | {f"{name}{chr(65 + i)}": column for i, column in enumerate(radii)}
    return [(label, series_of(table, column)) for label, column in named.items()]


def write_series(folder: Path, stem: str, series: Sequence[Series]) -> None:
    for suffix, text in ((".rwl", rwl_text(series)), (".fh", fh_text(series))):
        with replacing(folder / f"{stem}{suffix}") as draft:
            draft.write_bytes(text.encode())
    names = pd.DataFrame({"id": rwl_ids(series), "series": [name for name, _ in series]})
    write_csv(folder / f"{stem}_ids.csv", names)


def _write_cells(cells: Cells, folder: Path) -> None:
    write_csv(folder / "cells.csv", cells.table)
    write_csv(folder / "summary.csv", cells.summary)
    write_image(folder / "mask.png", cells.mask)
    write_image(folder / "labels.tif", cells.labels.view(np.uint32))
