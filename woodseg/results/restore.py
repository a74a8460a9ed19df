"""A result from the files that `store` wrote, in this release or an earlier one."""

from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import msgspec
import numpy as np

from woodseg.cells.annual_rings import AnnualRings
from woodseg.cells.outlines import Patch, patched
from woodseg.cells.shapes import Shapes, as_nearest_cells
from woodseg.errors import WoodsegError, naming_file
from woodseg.images import MAX_PIXELS, Image, read_image
from woodseg.images.raster import read_values
from woodseg.images.scale import Scale
from woodseg.maps import Maps, Window
from woodseg.results import store
from woodseg.results.edits import read_edit
from woodseg.results.migrations import facts_from_format_1
from woodseg.results.store import Arrays, read_arrays, read_summary
from woodseg.results.types import Cells, Result, Rings
from woodseg.rings.doubt import Reason
from woodseg.rings.rays import Fan, Rays, Transect
from woodseg.rings.state import BY_BOUNDARY, MOST_ABSENT_RINGS, OuterEnd
from woodseg.state import Sample
from woodseg.tissues import TISSUES, are_living


def restore(folder: Path, max_pixels: int = MAX_PIXELS) -> Result:
    summary = read_summary(folder)
    with naming_file(folder):
        image = read_image(folder / Path(summary["image"]).name, max_pixels=max_pixels)
        facts, arrays = read_arrays(folder / store.STATE_FILE)
        if summary["format_version"] == 1:
            facts = facts_from_format_1(summary)
        if facts["task"] == "rings":
            build, found = _rings, _maps(folder, facts["maps"])
        elif summary["format_version"] == 1:
            build, found = _cells_of_format_1, {"folder": folder}
        else:
            build, found = _cells, _labels(folder, image)
        found |= {"origin": dict(facts["origin"]), "revisions": {str(facts["revision"])}}
        arrays.pop(store.PART, None)
        if first := facts.get("original"):
            theirs = {name.partition("/")[2]: arrays[name] for name in arrays if "/" in name}
            found["original"] = build(first, theirs, found | _common(first, image))
        return build(facts, arrays, found | _common(facts, image))


def _common(facts: dict[str, Any], image: Image) -> dict[str, Any]:
    scale = Scale(**facts["scale"]) if facts["scale"] else None
    density = (
        (float(facts["density"][0]), float(facts["density"][1])) if facts.get("density") else None
    )
    texts = ("model", "woodseg_version", "lineage")
    return {
        "image": replace(image, name=str(facts["name"]), scale=scale, density=density),
        "sample": msgspec.convert(facts["sample"], Sample),
        "edits": tuple(map(read_edit, facts["edits"])),
        **{name: str(facts[name]) for name in texts if name in facts},
    }


def _maps(folder: Path, stored: dict[str, Any] | None) -> dict[str, Any]:
    if not stored:
        return {}
    window, names = Window(*map(int, stored["window"])), stored["names"]
    planes = read_values(folder / store.MAPS_FILE).reshape(len(names), window.height, window.width)
    _require(0 < window.zoom < 10)
    return {"maps": Maps(window, dict(zip(names, planes, strict=True)))}


def _rings(facts: dict[str, Any], arrays: Arrays, fields: dict[str, Any]) -> Result:
    distances_px, absent = arrays["distances_px"], arrays["absent_before"]
    stored: dict[str, Any] = {name: arrays[name] for name in store.RING_ARRAYS if name in arrays}
    rings, count = distances_px.shape
    _require(all(len(stored[name]) == rings for name in BY_BOUNDARY if name in stored))
    _require(len(stored.get("near_misses_px", ())) == len(stored.get("near_miss_chances", ())))
    _require(2 < count < 100_000 and np.isin(stored.get("reasons", ()), list(Reason)).all())
    _require(
        facts["outer_end"] in (None, *get_args(OuterEnd)) and len(facts["count_weights"]) in (0, 2)
    )
    _require(((distances_px >= 0) & (distances_px < 4 * max(fields["image"].pixels.shape))).all())
    _require(((absent >= 0) & (absent < MOST_ABSENT_RINGS)).all())
    last_year = facts["last_year"]
    return Rings(
        **fields,
        **stored,
        rays=_rays(facts, arrays, count),
        last_year=None if last_year is None else int(last_year),
        known_year=facts["known_year"]
        and (int(facts["known_year"][0]), int(facts["known_year"][1])),
        absent_last=int(np.clip(facts["absent_last"], 0, MOST_ABSENT_RINGS)),
        starts_at_pith=bool(facts["starts_at_pith"]),
        other_shapes=tuple(map(dict, facts["other_shapes"])),
        outer_end=facts["outer_end"],
        count_weights=tuple(map(float, facts["count_weights"])),
        bearings_deg=tuple(map(float, facts["bearings_deg"])),
        last_id=int(facts["last_id"]),
        doubtful_below=float(facts["doubtful_below"]),
        latewood_level=float(facts["latewood_level"]),
    )


def _rays(facts: dict[str, Any], arrays: Arrays, count: int) -> Rays:
    xy, strip_px = arrays["rays_xy"], facts["strip_px"]
    return Transect(xy, strip_px, count) if strip_px else Fan(xy, count)


def _read_labels(path: Path, image: Image, count: int) -> np.ndarray:
    labels = read_values(path)
    # The compiled loops do not check their indices.
    _require(labels.dtype == np.uint32 and labels.max() < count)
    _require(labels.shape == image.pixels.shape[:2])
    return labels.view(np.int32)


def _labels(folder: Path, image: Image) -> dict[str, Any]:
    arrays, regions = (
        read_arrays(folder / store.SHAPES_FILE)[1],
        read_values(folder / store.MAPS_FILE),
    )
    shapes = Shapes(*(arrays[name] for name in Shapes._fields))
    _require(len({len(column) for column in shapes}) == 1 and shapes.centre.shape[1:] == (2,))
    labels = _read_labels(folder / store.LABELS_FILE, image, len(shapes.area))
    return {
        "all_labels": labels,
        "shapes": shapes,
        "regions": regions,
        "evidence": arrays["evidence"],
    }


def _cells(facts: dict[str, Any], arrays: Arrays, fields: dict[str, Any]) -> Result:
    (height, width), pitch_px, edges_px = facts["wood_shape"], facts["pitch_px"], arrays["edges_px"]
    classes = {name: arrays[name] for name in ("classes", "likely_classes")}
    _require(0 < pitch_px < 1e6 and fields["regions"].shape == (height, width))
    patches: list[Patch] = []
    while (name := f"patch {len(patches)}") + " labels" in arrays:
        patches.append(patch := Patch(arrays[f"{name} corner"], arrays[f"{name} labels"]))
        _require(patch.labels.min() >= 0 and patch.labels.max() < len(arrays["classes"]))
    if patches:
        fields["all_labels"], fields["shapes"] = patched(
            fields["all_labels"], fields["shapes"], patches, pitch_px, are_living(fields["regions"])
        )
    for codes in classes.values():
        _require_classes(codes, len(fields["shapes"].area))
    rings = AnnualRings(
        _rays(facts, arrays, edges_px.shape[1]),
        edges_px[1:-1],
        edges_px[[0, -1]],
        bool(facts["knows_bark"]),
        None if facts["last_year"] is None else int(facts["last_year"]),
        fields.pop("evidence"),
    )
    wood = np.unpackbits(arrays["wood"])[: height * width].reshape(height, width).view(bool)
    fields |= classes | {"wood": wood, "rings": rings, "patches": tuple(patches)}
    return Cells(**fields, pitch_px=float(pitch_px))


def _cells_of_format_1(facts: dict[str, Any], arrays: Arrays, fields: dict[str, Any]) -> Result:
    """It had no rings, and measured each cell on one line: its outlines are measured again."""
    folder, image, classes = fields.pop("folder"), fields["image"], arrays["classes"]
    _require(0 < facts["pitch_px"] < 1e6)
    _require_classes(classes, len(arrays["area"]))
    cells = Cells.from_labels(
        image,
        fields["model"],
        _read_labels(folder / "labels.tif", image, len(classes)),
        classes,
        float(facts["pitch_px"]),
        wood=read_values(folder / store.MAPS_FILE) > 127,
        directions=as_nearest_cells(arrays["area"], arrays["centre"], arrays["radial"]),
    )
    return replace(cells, **fields)


def _require_classes(codes: np.ndarray, count: int) -> None:
    _require(len(codes) == count and np.isin(codes, [0, *(kind.code for kind in TISSUES)]).all())


def _require(sound: bool | np.bool_) -> None:
    if not sound:
        raise WoodsegError("the saved result is damaged: its files do not agree with each other")
