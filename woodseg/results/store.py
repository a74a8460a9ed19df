"""Writing the files from which a result is restored for more editing.

What was found in the image is written once. All that an edit can change is in one small file.
"""

import json
import uuid
from collections.abc import Collection
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from woodseg.cells.state import CellState
from woodseg.errors import WoodsegError, naming_file
from woodseg.files import replacing, sha256, write_image, write_json
from woodseg.results.migrations import facts_from_format_1
from woodseg.results.part import Part
from woodseg.rings.rays import Fan, Rays
from woodseg.rings.state import BY_BOUNDARY, OTHER_LINES, RingState
from woodseg.state import State

FORMAT_VERSION = 2
SUMMARY_FILE, STATE_FILE = "summary.json", "state.safetensors"
MAPS_FILE, LABELS_FILE, SHAPES_FILE = "maps.png", "all_labels.tif", "shapes.safetensors"
PRIVATE_FILES = (STATE_FILE, MAPS_FILE, LABELS_FILE, SHAPES_FILE)
RING_FACTS: tuple[str, ...] = ("last_year", "known_year", "bearings_deg", "last_id", "outer_end")
RING_FACTS += ("absent_last", "starts_at_pith", "other_shapes")
RING_FACTS += ("doubtful_below", "latewood_level", "count_weights")
RING_ARRAYS = ("distances_px", *BY_BOUNDARY, *OTHER_LINES, "near_miss_chances")
PART = "part"  # among the arrays: what the result adds to the combined files
Arrays = dict[str, np.ndarray]


def store(result: State, folder: Path, image_file: str) -> str:
    """Returns the revision. Call last: the summary lists the files, to notice later changes."""
    if isinstance(result, RingState) and result.maps:
        write_image(folder / MAPS_FILE, np.vstack(list(result.maps.planes.values())))
    elif isinstance(result, CellState):
        found = result if result.original is None else result.original
        write_image(folder / LABELS_FILE, found.all_labels.view(np.uint32))
        write_image(folder / MAPS_FILE, found.regions)
        arrays = found.shapes._asdict() | {"evidence": found.rings.evidence}
        _write_arrays(folder / SHAPES_FILE, arrays, {})
    revision = store_state(result, folder)
    summary = {"format_version": FORMAT_VERSION, **_overview(result), **_packed(result)[0]}
    files = {path.name: sha256(path) for path in sorted(folder.iterdir())}
    write_json(folder / SUMMARY_FILE, summary | {"image": image_file, "files": files})
    return revision


def store_state(result: State, folder: Path) -> str:
    """Returns the revision, which tells this save from any other."""
    facts, arrays = _packed(result)
    facts |= _overview(result) | {"revision": uuid.uuid4().hex}
    if result.original is not None:
        first_facts, first_arrays = _packed(result.original)
        facts["original"] = first_facts | result.original.provenance
        arrays |= {f"original/{name}": array for name, array in first_arrays.items()}
    arrays[PART] = np.frombuffer(Part.of(result).as_json(), np.uint8)
    _write_arrays(folder / STATE_FILE, arrays, {"facts": json.dumps(facts)})
    return facts["revision"]


def _overview(result: State) -> dict[str, Any]:
    counts = {"count": len(result), "corrections": result.corrections}
    return {"headline": result.headline, **counts, **result.provenance, "origin": result.origin}


def _packed(state: State) -> tuple[dict[str, Any], Arrays]:
    facts: dict[str, Any] = {"task": state.task, "lineage": state.lineage}
    if isinstance(state, CellState):
        rings = state.rings
        facts |= {"pitch_px": float(state.pitch_px), "wood_shape": state.wood.shape}
        facts |= {"last_year": rings.last_year, "knows_bark": rings.knows_bark}
        arrays = {"classes": state.classes, "likely_classes": state.likely_classes}
        arrays |= {"wood": np.packbits(state.wood), "edges_px": rings.edges_px.astype(np.float64)}
        for number, patch in enumerate(state.patches):
            arrays |= {f"patch {number} {name}": part for name, part in patch._asdict().items()}
        return _with_rays(facts, arrays, rings.rays)
    assert isinstance(state, RingState)
    maps = state.maps
    facts |= {name: getattr(state, name) for name in RING_FACTS}
    chance = state.count_chance
    facts["count_chance"] = round(chance, 3) if np.isfinite(chance) else None
    facts[f"unfinished_width_{state.unit}"] = state.unfinished_width
    facts["density"] = state.image.density
    facts["maps"] = maps and {"window": astuple(maps.window), "names": list(maps.planes)}
    arrays = {name: getattr(state, name) for name in RING_ARRAYS}
    return _with_rays(facts, arrays, state.rays)


def _with_rays(facts: dict[str, Any], arrays: Arrays, rays: Rays) -> tuple[dict[str, Any], Arrays]:
    facts["strip_px"] = None if isinstance(rays, Fan) else float(rays.width_px)
    return facts, arrays | {"rays_xy": rays.pith_xy if isinstance(rays, Fan) else rays.path_xy}


def _write_arrays(path: Path, arrays: Arrays, metadata: dict[str, str]) -> None:
    packed = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    with replacing(path) as draft:
        draft.write_bytes(save(packed, metadata))  # save_file would make it private


def read_arrays(path: Path, only: Collection[str] | None = None) -> tuple[dict[str, Any], Arrays]:
    """The facts in the file's header, and its arrays."""
    path.stat()  # safetensors would not name a file that is missing
    try:
        with safe_open(path, "np") as file:
            names = [name for name in list(file.keys()) if only is None or name in only]
            arrays = {name: file.get_tensor(name) for name in names}
            return json.loads((file.metadata() or {}).get("facts", "{}")), arrays
    except SafetensorError as error:
        raise WoodsegError(f"{path.name} is damaged ({error})") from None


def read_facts(folder: Path) -> dict[str, Any]:
    """What a saved result says of itself, as last edited, without opening its pictures."""
    with naming_file(folder):
        if facts := read_arrays(folder / STATE_FILE, only=())[0]:
            return facts
        return facts_from_format_1(read_summary(folder))


def read_summary(folder: Path) -> dict[str, Any]:
    with naming_file(folder / SUMMARY_FILE):
        summary: dict[str, Any] = json.loads((folder / SUMMARY_FILE).read_bytes())
        if summary["format_version"] not in (1, FORMAT_VERSION):
            raise WoodsegError("the result is in a newer format: upgrade woodseg")
    return summary


def changed_files(folder: Path, among: Collection[str] | None = None) -> set[str]:
    """Those that have been altered since the exports were written."""
    written = {Path(name).name: digest for name, digest in read_summary(folder)["files"].items()}
    return {
        name
        for name in written.keys() & (written if among is None else among)
        if (folder / name).is_file() and sha256(folder / name) != written[name]
    }
