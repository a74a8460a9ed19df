"""Opening a saved result, or another program's rings."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

import woodseg
from woodseg.archives import members
from woodseg.cells.result import Cells
from woodseg.cells.split import label_mask
from woodseg.errors import WoodsegError, reading
from woodseg.formats.coorecorder import rings_from_pos
from woodseg.formats.labelme import read_labelme
from woodseg.images import MAX_PIXELS, Image, ImageSource, read_image
from woodseg.images.masks import read_mask
from woodseg.result import Result
from woodseg.results.store import SUMMARY_FILE, changed_files, restore
from woodseg.rings.result import Rings


def open_result(
    path: str | Path, image: ImageSource | None = None, max_pixels: int = MAX_PIXELS
) -> Result:
    """Open a result's folder or its zip; or a Labelme or `.pos` file, with the image it is for."""
    path = Path(path)
    match path.suffix.lower():
        case _ if path.is_dir():
            return _open_folder(path, max_pixels)
        case ".zip":
            with unpacked(path, max_pixels) as root:
                first, *others = result_folders(root)
                if others:
                    raise WoodsegError("it holds several results: unpack it and open one folder")
                return _open_folder(first, max_pixels)
        case ".json" if image is None and (path.parent / SUMMARY_FILE).exists():
            return _open_folder(path.parent, max_pixels)
        case ".json" | ".pos" if image is None:
            raise WoodsegError(f"{path.name}: give the image that it was drawn on too")
        case ".json" | ".pos" as suffix if image is not None:
            read = read_labelme if suffix == ".json" else _open_pos
            return read(path, read_image(image, max_pixels=max_pixels))
    raise WoodsegError(f"{path.name}: not a result's folder or zip, a Labelme file or a .pos file")


@contextmanager
def unpacked(path: Path, max_pixels: int) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch, reading(path):
        for name, content in members(path, 4 * max_pixels, folders=True):
            Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
            Path(scratch, name).write_bytes(content)
        yield Path(scratch)


def result_folders(root: Path) -> list[Path]:
    if not (folders := sorted(path.parent for path in root.rglob(SUMMARY_FILE))):
        raise WoodsegError(f"not a woodseg result: it has no {SUMMARY_FILE}")
    return folders


def _open_pos(path: Path, image: Image) -> Rings:
    """Files run from the bark inwards, unless they or the disc in the image show otherwise."""
    rings = rings_from_pos(path, image)
    if (pith_xy := woodseg.find_rings(image).pith_xy) is None:
        return rings
    to_inner, to_outer = np.linalg.norm(rings.boundaries[[0, -1]].mean(1) - pith_xy, axis=1)
    return rings_from_pos(path, image, pith_first=True) if to_outer < to_inner else rings


def _open_folder(folder: Path, max_pixels: int) -> Result:
    """Corrections that were made to rings.json or mask.png in another program are taken up."""
    if not (folder / SUMMARY_FILE).exists():
        raise WoodsegError(f"not a woodseg result: it has no {SUMMARY_FILE}")
    result, changed = restore(folder, max_pixels), changed_files(folder)
    if isinstance(result, Rings) and "rings.json" in changed:
        drawn = read_labelme(folder / "rings.json", result.image)
        drawn = replace(
            drawn, model=result.model, edits=result.edits, absent_before=_absent(result, drawn)
        )
        return drawn.edited(
            "edit rings.json",
            **{
                name: getattr(result, name)
                for name in ("last_year", "bearings_deg", "maps", "origin")
            },
        )
    if isinstance(result, Cells) and "mask.png" in changed:
        with reading(folder / "mask.png"):
            labels, classes = label_mask(read_mask(folder / "mask.png", result.outlines.shape, 3))
        x, y = np.median(np.abs(result.shapes.radial), axis=0)
        angle = np.full((1, 1), np.arctan2(y, x))
        painted = Cells.from_labels(
            result.image, result.model, labels, classes, result.pitch_px, result.wood, angle
        )
        return replace(painted, edits=result.edits, origin=result.origin).edited("edit mask.png")
    return result


def _absent(before: Rings, after: Rings) -> np.ndarray:
    """Each goes to the boundary nearest its old one, which may have been drawn anew."""
    absent = np.zeros(len(after.distances_px), int)
    for index in np.flatnonzero(before.absent_before):
        _, distance_px = after.rays.locate(before.boundaries[index])
        absent[np.abs(after.distances_px.mean(1) - distance_px.mean()).argmin()] += (
            before.absent_before[index]
        )
    return absent
