"""What a click or a key in the browser does to a result."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any

import msgspec
import numpy as np

import woodseg
from woodseg.cells import edit as cell_edit
from woodseg.cells import edit_rings
from woodseg.errors import WoodsegError
from woodseg.images.scale import Scale, parse_year
from woodseg.results.edits import read_edit
from woodseg.rings import edit as ring_edit
from woodseg.rings.aim import nearest
from woodseg.state import Describe, Point, Replaced
from woodseg.ui.server.desk import Sample
from woodseg.ui.server.history import take_step
from woodseg.ui.server.site import Site
from woodseg.ui.service import Service

# By name, with how many points each takes. None is for the corners of a polygon.
CELL_EDITS: dict[str, tuple[Callable[..., Any], int | None]] = {
    function.__name__: (function, points)
    for points, functions in {
        1: (
            cell_edit.add_cell,
            cell_edit.remove_cell,
            cell_edit.change_class,
            edit_rings.add_boundary,
            edit_rings.remove_boundary,
        ),
        2: (
            cell_edit.split_cell,
            cell_edit.merge_cells,
            edit_rings.move_boundary,
            edit_rings.set_bark_direction,
        ),
        None: (cell_edit.exclude_region, cell_edit.restore_region),
    }.items()
    for function in functions
}


class Action(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    id: Annotated[str, msgspec.Meta(max_length=64)]
    kind: str
    edit: dict[str, Any] = {}  # a record, for the kind "edit"
    points: Annotated[list[Point], msgspec.Meta(max_length=1000)] = []
    text: str = ""
    boundary: int | None = None  # 0 for the one at the first of the points, whose id is not known
    version: str = ""  # of the sample, if the action holds for no other


def perform(action: Action, sample: Sample, site: Site, service: Service) -> None:
    def step(result: Any) -> Any:
        if action.version not in ("", sample.version):
            raise WoodsegError("the sample has changed since that was suggested")
        if not (np.abs(action.points) < 1e7).all():
            raise WoodsegError("a point lies far outside the image")
        new = _changed(result, action, service)
        if new.image.name != result.image.name:
            others = (e for e in site.entries(new.task).values() if e.folder != sample.folder)
            if new.image.name.casefold() in {entry.id.casefold() for entry in others}:
                raise WoodsegError(f"the id {new.image.name} belongs to another sample")
        return new

    take_step(sample, action.id, action.kind if action.kind in ("undo", "redo") else step)


def rehearse(result: Any) -> None:
    """Loading the tracer's compiled loops takes a while, which the first click should not."""
    if result.task == "rings" and len(result.ids) > 1:
        with suppress(WoodsegError):
            ring_edit.add_ring(result, result.boundaries[:2, result.rays.count // 2].mean(0))


def hand_edits(result: Any) -> int:
    """How many corrections would go if the rings were found afresh."""
    replaced = [index for index, edit in enumerate(result.edits) if isinstance(edit, Replaced)]
    edits = result.edits[max(replaced, default=-1) + 1 :]
    guides = ring_edit.SetPath, ring_edit.MovePith
    return sum(edit.corrects and not isinstance(edit, guides) for edit in edits)


def _changed(result: Any, action: Action, service: Service) -> Any:
    points, text = np.array(action.points), action.text.strip()
    boundary = action.boundary
    if boundary == 0 and result.task == "rings" and len(points):
        boundary = nearest(result, points[0])
    match result.task, action.kind:
        case _, "edit":
            own = {} if boundary is None else {"boundary": boundary}
            edit = read_edit(action.edit | own)
            if isinstance(edit, Describe) and edit.id is not None and not edit.id.strip():
                raise WoodsegError("an id cannot be blank")
            return result.apply(edit)
        case _, "scale":
            return _scaled(result, Scale.parse(text) if text else None)
        case _, "ruler" if len(points) == 2:
            return _scaled(result, Scale.from_ruler(points[0], points[1], text))
        case "rings", "dpi_tag":
            if not result.image.scanner_tag:
                raise WoodsegError("the file has no scanner's dpi tag")
            return _scaled(result, result.image.scanner_tag)
        case "rings", "year" if boundary is not None:
            return result.apply(ring_edit.SetYear(parse_year(text), boundary))
        case "rings", "year":
            year = parse_year(text) if text else None
            same = year == result.last_year and not result.known_year
            return result if same else result.apply(ring_edit.SetLastYear(year))
        case "rings", "trace":
            return _traced(result, points, service.model_name("rings", text), service)
        case "rings", "reverse" if not result.is_disc:
            model = service.model_name("rings", text)
            return _traced(result, result.rays.path_xy[::-1], model, service)
        case "cells", "year":
            year = parse_year(text) if text else None
            return result if year == result.last_year else edit_rings.set_last_year(result, year)
        case "cells", kind if kind in CELL_EDITS and len(points):
            function, count = CELL_EDITS[kind]
            if count in (None, len(points)):
                return function(result, *(points if count else [points]))
    raise WoodsegError(f"{action.kind!r} cannot be done to this sample")


def _scaled(result: Any, scale: Scale | None) -> Any:
    return result if scale == result.image.scale else result.with_scale(scale)


def _traced(old: Any, points: np.ndarray, model: str, service: Service) -> Any:
    """Along a path or, given one point, round a pith."""
    xy = np.clip(points.reshape(-1, 2), -1, old.image.pixels.shape[1::-1])
    guide: dict[str, Any] = {"pith": xy[0]} if len(xy) == 1 else {"path": xy}
    rings = service.in_turn(lambda: woodseg.find_rings(old.image, model=model, **guide))
    if not len(rings):
        raise WoodsegError("no rings were found there, so nothing has changed")
    rings = replace(rings, last_year=old.last_year, bearings_deg=old.bearings_deg)
    return old.replaced(rings, f"tracing with a new {next(iter(guide))}")
