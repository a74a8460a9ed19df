"""The files in a result's folder from which it is restored for more editing."""

import json
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from woodseg.cells.result import Cells
from woodseg.cells.shapes import Shapes
from woodseg.errors import WoodsegError, reading
from woodseg.files import sha256, write_image, write_json
from woodseg.images import MAX_PIXELS, read_image
from woodseg.images.raster import read_values
from woodseg.maps import Maps, Window
from woodseg.result import Result
from woodseg.rings.rays import Fan, Transect
from woodseg.rings.result import MOST_ABSENT_RINGS, Rings
from woodseg.scale import Scale
from woodseg.tasks import KEPT_RING_MAPS

FORMAT_VERSION = 1
SUMMARY_FILE, ARRAYS_FILE, MAPS_FILE = "summary.json", "state.safetensors", "maps.png"
RING_ARRAYS = ("distances_px", "confidence", "absent_before", "deducted_px")


def store(result: Result, folder: Path, image_file: str) -> None:
    """Call last: the summary lists the folder's files, to notice changes by other programs."""
    state: dict[str, Any]
    if isinstance(result, Rings):
        arrays = {name: getattr(result, name) for name in RING_ARRAYS}
        rays, maps = result.rays, result.maps
        arrays["rays_xy"] = rays.pith_xy if isinstance(rays, Fan) else rays.path_xy
        state = {
            "task": "rings",
            "last_year": result.last_year,
            "bearings_deg": result.bearings_deg,
            "window": maps and astuple(maps.window),
        }
        state["strip_px"] = None if isinstance(rays, Fan) else float(rays.width_px)
        if maps:
            write_image(
                folder / MAPS_FILE, np.vstack([maps.planes[name] for name in KEPT_RING_MAPS])
            )
    else:
        assert isinstance(result, Cells)
        arrays = {"classes": result.classes, **result.shapes._asdict()}
        state = {"task": "cells", "pitch_px": result.pitch_px}
        write_image(folder / MAPS_FILE, result.wood * np.uint8(255))
    packed = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    (folder / ARRAYS_FILE).write_bytes(save(packed))  # save_file would make it private
    summary = {"format_version": FORMAT_VERSION, "headline": result.headline, **result.provenance}
    files = {path.name: sha256(path) for path in sorted(folder.iterdir())}
    write_json(
        folder / SUMMARY_FILE,
        summary | state | {"image": image_file, "origin": result.origin, "files": files},
    )


def read_summary(folder: Path) -> dict[str, Any]:
    with reading(folder / SUMMARY_FILE):
        summary: dict[str, Any] = json.loads((folder / SUMMARY_FILE).read_bytes())
        if summary["format_version"] != FORMAT_VERSION:
            raise WoodsegError("the result is in a newer format: upgrade woodseg")
    return summary


def changed_files(folder: Path) -> set[str]:
    """Those that someone has altered since woodseg wrote them."""
    written = {
        folder / Path(name).name: digest for name, digest in read_summary(folder)["files"].items()
    }
    return {
        path.name for path, digest in written.items() if path.is_file() and sha256(path) != digest
    }


def restore(folder: Path, max_pixels: int = MAX_PIXELS) -> Result:
    summary = read_summary(folder)
    with reading(folder):
        image = read_image(folder / Path(summary["image"]).name, max_pixels=max_pixels)
        scale = Scale(**summary["scale"]) if summary["scale"] else None
        common = {
            "image": replace(image, name=str(summary["name"]), scale=scale),
            "model": str(summary["model"]),
            "edits": tuple(map(str, summary["edits"])),
            "woodseg_version": str(summary["woodseg_version"]),
            "origin": dict(summary["origin"]),
        }
        try:
            arrays = load_file(folder / ARRAYS_FILE)
        except SafetensorError as error:
            raise WoodsegError(f"{ARRAYS_FILE} is damaged ({error})") from None
        build = _rings if summary["task"] == "rings" else _cells
        return build(folder, summary, arrays, common)


def _rings(
    folder: Path, summary: dict[str, Any], arrays: dict[str, np.ndarray], common: Any
) -> Rings:
    rings, count = arrays["distances_px"].shape
    longest_px = 4 * max(common["image"].pixels.shape)
    _require(all(len(arrays[name]) == rings for name in RING_ARRAYS) and 2 < count < 100_000)
    _require(((arrays["distances_px"] >= 0) & (arrays["distances_px"] < longest_px)).all())
    _require(((arrays["absent_before"] >= 0) & (arrays["absent_before"] < MOST_ABSENT_RINGS)).all())
    maps = None
    if summary["window"]:
        window = Window(*map(int, summary["window"]))
        planes = read_values(folder / MAPS_FILE).reshape(
            len(KEPT_RING_MAPS), window.height, window.width
        )
        _require(0 < window.zoom < 10)
        maps = Maps(window, dict(zip(KEPT_RING_MAPS, planes, strict=True)))
    strip_px, last_year = summary["strip_px"], summary["last_year"]
    return Rings(
        **(common | {name: arrays[name] for name in RING_ARRAYS}),
        rays=Transect(arrays["rays_xy"], strip_px, count)
        if strip_px
        else Fan(arrays["rays_xy"], count),
        last_year=None if last_year is None else int(last_year),
        bearings_deg=tuple(map(float, summary.get("bearings_deg", ()))),
        maps=maps,
    )


def _cells(
    folder: Path, summary: dict[str, Any], arrays: dict[str, np.ndarray], common: Any
) -> Cells:
    labels, classes = read_values(folder / "labels.tif"), arrays["classes"]
    shapes = Shapes(*(arrays[name] for name in Shapes._fields))
    # The compiled loops do not check their indices.
    _require(labels.dtype == np.uint32 and labels.max() < len(classes) and classes.max() <= 2)
    _require(labels.shape == common["image"].pixels.shape[:2] and len(shapes.area) == len(classes))
    _require(0 < summary["pitch_px"] < 1e5)
    return Cells(
        **common,
        outlines=labels.view(np.int32),
        classes=classes,
        shapes=shapes,
        wood=read_values(folder / MAPS_FILE) > 127,
        pitch_px=float(summary["pitch_px"]),
    )


def _require(sound: bool | np.bool_) -> None:
    if not sound:
        raise WoodsegError("the saved result is damaged: its files do not agree with each other")
