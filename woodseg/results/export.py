"""A result as a folder of files."""

import shutil
from collections.abc import Collection, Iterable
from pathlib import Path

import cv2
import numpy as np

from woodseg.cells.by_year import profiles, tracheidograms
from woodseg.cells.state import CellState
from woodseg.files import drafting, write_image
from woodseg.formats.coorecorder import pos_text
from woodseg.formats.labelme import write_drawing
from woodseg.formats.tables import write_csv
from woodseg.results.folders import commit, locked, refuse_if_overtaken
from woodseg.results.overlay import fitting, overlay
from woodseg.results.ring_exports import as_drawing, as_track, series_files
from woodseg.results.store import SUMMARY_FILE, read_facts, store, store_state
from woodseg.rings.draw import boundary_mask, ring_labels
from woodseg.rings.state import RingState
from woodseg.state import State

# Files that Labelme and CooRecorder open as they are. Others are saved as PNG.
COPIED_SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff"}


def write_folder(
    result: State, folder: Path, report: bool = False, keep: Collection[str] = ()
) -> None:
    """All the files or none. Replaces an earlier result, but keeps files that it did not write.

    Args:
        keep: Names of the earlier result's files that stay as they are too.
    """
    with drafting(folder.resolve()) as draft:
        revision = write_files(
            result,
            draft,
            report or (folder / "report.pdf").exists(),
            [folder / name for name in keep],
        )
        commit(draft, folder, result, revision)


def write_edits(result: State, folder: Path) -> None:
    with locked(folder):
        if (folder / SUMMARY_FILE).exists() and read_facts(folder).get("lineage") == result.lineage:
            refuse_if_overtaken(result, folder)
            result.revisions.add(store_state(result, folder))
        else:
            write_folder(result, folder)


def write_files(result: State, draft: Path, report: bool, copies: Iterable[Path] = ()) -> str:
    """Into a new folder. Returns the revision."""
    draft.mkdir()
    image_file = _write_image(result, draft)
    write_image(
        draft / "overlay.jpg", overlay(result, fitting(result.image.pixels.shape, 1100, 4000))
    )
    if isinstance(result, RingState):
        _write_rings(result, draft, image_file)
    elif isinstance(result, CellState):
        _write_cells(result, draft)
    if report:
        from woodseg.results.report import write_report

        write_report(draft / "report.pdf", result)
    for path in copies:
        shutil.copyfile(path, draft / path.name)
    return store(result, draft, image_file)


def _write_image(result: State, folder: Path) -> str:
    source = result.image.path
    if source and source.suffix.lower() in COPIED_SUFFIXES and source.is_file():
        return shutil.copyfile(source, folder / f"image{source.suffix.lower()}").name
    write_image(folder / "image.png", result.image.pixels)
    return "image.png"


def _write_rings(rings: RingState, folder: Path, image_file: str) -> None:
    write_drawing(folder / "rings.json", as_drawing(rings), image_file)
    write_csv(folder / "rings.csv", rings.table)
    write_image(
        folder / "mask.png",
        boundary_mask(rings.boundaries, rings.is_disc, rings.image.pixels.shape),
    )
    write_image(folder / "labels.png", ring_labels(rings))
    if rings.image.scale and len(rings):
        for name, content in series_files("rings", rings.series).items():
            (folder / name).write_bytes(content)
        track = as_track(rings, next(iter(rings.bearings_deg), 0))
        (folder / "rings.pos").write_bytes(pos_text(track, image_file).encode())


def _write_cells(cells: CellState, folder: Path) -> None:
    write_csv(folder / "cells.csv", cells.table)
    write_csv(folder / "summary.csv", cells.summary)
    write_csv(folder / "by_ring.csv", cells.ring_table)
    if not cells.ring_table["PARTIAL"].all():
        write_csv(folder / "profiles.csv", profiles(cells))
        write_csv(folder / "tracheidograms.csv", tracheidograms(cells))
    write_image(folder / "mask.png", cells.mask)
    size = cells.all_labels.shape[::-1]
    tissues = cv2.resize(cells.tissues, size, interpolation=cv2.INTER_NEAREST_EXACT)
    write_image(folder / "tissues.png", tissues)
    write_image(folder / "labels.tif", cells.labels.view(np.uint32))
