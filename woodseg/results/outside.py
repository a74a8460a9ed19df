"""Corrections that other programs made to a result's files: Labelme, a spreadsheet, a painter."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from woodseg.cells.from_maps import label_mask
from woodseg.cells.shapes import as_nearest_cells
from woodseg.errors import WoodsegError, naming_file
from woodseg.formats.tables import BLANKS, read_rows
from woodseg.images.masks import read_mask
from woodseg.images.scale import parse_year
from woodseg.results.ring_exports import absent_marks
from woodseg.results.ring_imports import rings_from_labelme
from woodseg.results.store import STATE_FILE, changed_files, read_summary
from woodseg.results.types import Cells, Result, Rings
from woodseg.rings.edit import SetLastYear, TypeWidth

# The exports whose changes are taken up, by task.
READ_BACK = {"rings": ("rings.json", "rings.csv"), "cells": ("mask.png",)}


def with_outside_changes(result: Result, folder: Path) -> Result:
    changed = changed_files(folder, (*READ_BACK[result.task], STATE_FILE))
    behind = (
        changed
        if STATE_FILE in changed
        else changed & {*read_summary(folder).get("out_of_date", ())}
    )
    if stale := sorted(behind - {STATE_FILE}):
        raise WoodsegError(
            f"{stale[0]} was changed in another program, but it lacks the edits that woodseg "
            f"saved later: move it out of {folder.name} to open those"
        )
    if isinstance(result, Cells) and "mask.png" in changed:
        return _painted(result, folder / "mask.png")
    if isinstance(result, Rings) and "rings.csv" in changed:
        result = _typed(result, folder / "rings.csv")
    if isinstance(result, Rings) and "rings.json" in changed:
        result = _redrawn(result, folder / "rings.json")
    return result


def _painted(cells: Cells, path: Path) -> Cells:
    with naming_file(path):
        labels, classes = label_mask(read_mask(path, cells.all_labels.shape, 3))
    shapes = cells.shapes
    painted = Cells.from_labels(
        cells.image,
        cells.model,
        labels,
        classes,
        cells.pitch_px,
        directions=as_nearest_cells(shapes.area, shapes.centre, shapes.radial),
        **{name: getattr(cells, name) for name in ("wood", "regions", "rings")},
    )
    return cells.replaced(painted, path.name)


def _redrawn(rings: Rings, path: Path) -> Rings:
    drawn = rings_from_labelme(path, rings.image, absent_marks(rings))
    kept = ("model", "bearings_deg", "maps", "latewood_level", "outer_end")
    drawn = replace(drawn, **{name: getattr(rings, name) for name in kept})
    lines = rings.other_lines_on(drawn.rays)
    drawn = replace(drawn, broken_px=lines["broken_px"], typed_px=_typed_widths(rings, drawn))
    if drawn.last_year == read_summary(path.parent)["last_year"]:
        drawn = replace(drawn, last_year=rings.last_year)
    others = sorted({str(shape.get("label")) for shape in drawn.other_shapes})
    return rings.replaced(
        drawn, path.name + f", where {', '.join(others)} is no ring" * bool(others)
    )


def _typed_widths(before: Rings, after: Rings) -> np.ndarray:
    """They hold for the rings that still lie where they did."""
    typed_px = np.full(len(after.ids), np.nan)
    for index in np.flatnonzero(~np.isnan(before.typed_px)):
        ends = before.boundaries[max(index - 1, 0) : index + 1]
        apart = [
            np.abs(after.distances_px.mean(1) - after.rays.locate(line)[1].mean()) for line in ends
        ]
        if max(map(np.min, apart)) < 1 and apart[-1].argmin() - apart[0].argmin() == len(ends) - 1:
            typed_px[apart[-1].argmin()] = before.typed_px[index]
    return typed_px


def _typed(rings: Rings, path: Path) -> Rings:
    """Widths and years. A spreadsheet that only rounded a number has not changed it."""
    with naming_file(path):
        width, table = f"width_{rings.unit}", rings.table
        rows: list[list[str]] = next(
            (rows for rows in read_rows(path) if rows and {"ring", width} <= {*rows[0]}), [[]]
        )
        typed = [dict(zip(rows[0], row, strict=False)) for row in rows[1:] if "".join(row).strip()]
        by_ring = {row.get("ring", "").strip(): row for row in typed}
        if len(typed) != len(table) or by_ring.keys() != {*table["ring"].astype(str)}:
            raise WoodsegError(
                f"only its widths and years can be typed over, with the columns ring and {width}. "
                "Add or remove rings in the app or in rings.json"
            )
        ids, years = iter(rings.ids.tolist()), set()
        for ring, old, absent in zip(table["ring"], table[width], table["absent"], strict=True):
            row, boundary = by_ring[str(ring)], None if absent else next(ids)
            if row.get("year", "").strip():
                years.add(parse_year(row["year"]) + len(table) - ring)
            text = row.get(width, "").strip().replace(",", ".")
            new = np.nan if text.lower() in BLANKS else float(text)
            rounding = 0.501 * 10.0 ** -max(len(text.partition(".")[2]), 2) + 1e-5 * abs(new)
            if not (abs(new - old) <= rounding or (np.isnan(new) and np.isnan(old))):
                if boundary is None or new < 0 or new > 1e6:
                    raise WoodsegError(
                        f"ring {ring} cannot have a width of {text}"
                        + ": it is marked as absent" * absent
                    )
                rings = rings.apply(TypeWidth(boundary, None if np.isnan(new) else new))
        if len(years := years - {rings.last_year}) > 1:
            raise WoodsegError("the years that were typed do not run on from ring to ring")
        return rings.apply(SetLastYear(int(years.pop()))) if years else rings
