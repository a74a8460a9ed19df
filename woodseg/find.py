"""An image to its rings or its cells: the calls that every interface makes."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from woodseg.cells.blocks import Plan
from woodseg.cells.from_maps import FoundCells, cells_from_maps
from woodseg.images import Image, ImageSource, read_image
from woodseg.images.scale import parse_year
from woodseg.images.stacks import Slice, read_stack
from woodseg.inference.cell_scales import cell_maps, measure_pitch
from woodseg.inference.loading import predictor_for
from woodseg.inference.predictor import Predictor
from woodseg.maps import Maps, mean_brightness
from woodseg.models.model import ModelSource
from woodseg.results.types import Cells, Rings
from woodseg.rings.core import core_maps
from woodseg.rings.disc import disc_maps
from woodseg.rings.from_maps import Search, rings_from_maps
from woodseg.rings.locate.scene import Scene
from woodseg.rings.options import Options

FEWEST_CELLS = 12  # fewer than this are specks that happen to look like cells


def find_rings(
    image: ImageSource,
    *,
    mm_per_px: float | None = None,
    dpi: float | Literal["tag"] | None = None,
    last_year: int | None = None,
    first_year: int | None = None,
    count_unfinished: bool = False,
    model: ModelSource | None = None,
    pith: ArrayLike | None = None,
    path: ArrayLike | None = None,
    reverse: bool = False,
) -> Rings:
    """Find and measure the rings of a disc, a core, a wedge or a CT slice.

    Args:
        image: A file, or an array of grey or RGB pixels.
        mm_per_px, dpi: The scale, in place of the file's calibration. `dpi="tag"` accepts the
            file's dpi tag. With no scale, lengths are in pixels.
        last_year, first_year: The calendar year of the last whole ring, or else of the first.
        count_unfinished: Take a ring that was still growing for the last ring.
        model: A bundled name, a folder, `owner/repo[@revision]`, or a loaded model.
        pith: Its (x, y). For a core, this says which end is the pith end.
        path: (x, y) points to measure along, from the pith end to the bark end.
        reverse: Take the other end of a core for the bark end.

    Returns:
        The rings, of which there are none if the image shows no wood. Of several cores, the
        longest: `find_all_rings` gives them all.

    Example:
        >>> find_rings("disc.jpg", mm_per_px=0.163, last_year=2024).table["width_mm"]
    """
    options = Options(last_year, first_year, count_unfinished, pith, path, reverse)
    picture = read_image(image).scaled(mm_per_px=mm_per_px, dpi=dpi)
    predict = predictor_for("rings", model)
    pieces = options.pieces(picture.pixels, predict)
    longest = max(pieces, key=lambda piece: np.ptp(piece.box(0), axis=0).max())
    return _rings_of(longest, picture, predict, options)


def find_all_rings(
    image: ImageSource,
    *,
    mm_per_px: float | None = None,
    dpi: float | Literal["tag"] | None = None,
    model: ModelSource | None = None,
    **options: Any,
) -> list[Rings]:
    """The rings of every core on a scan, from the top or the left, with `find_rings`' options.

    The cores of `scan.tif` are named `scan-core1`, `scan-core2` and so on. Any other image gives
    a list of what `find_rings` gives.

    Example:
        >>> [core.headline for core in find_all_rings("scan.tif", dpi=1200, last_year=2024)]
    """
    picture = read_image(image).scaled(mm_per_px=mm_per_px, dpi=dpi)
    predict, chosen = predictor_for("rings", model), Options(**options)
    pieces = chosen.pieces(picture.pixels, predict)
    found = [_rings_of(piece, picture, predict, chosen) for piece in pieces]
    if len(cores := [rings for rings in found if len(rings)]) < 2:
        return cores or found[:1]
    return [
        replace(rings, image=replace(picture, name=core_name(picture.name, number)))
        for number, rings in enumerate(cores, 1)
    ]


def core_name(scan: str, number: int) -> str:
    return f"{scan}-core{number}"


def _rings_of(piece: Scene, picture: Image, predict: Predictor, options: Options) -> Rings:
    cuts, pixels = predict.config.thresholds, picture.pixels
    rings = Rings(
        image=picture,
        model=predict.name,
        doubtful_below=cuts.doubtful,
        latewood_level=cuts.latewood,
    )
    if found := piece_maps(pixels, piece, predict, options):
        rings = replace(rings, **rings_from_maps(*found, cuts))
    return options.dated(rings)


def piece_maps(
    pixels: np.ndarray, piece: Scene, predict: Predictor, options: Options
) -> tuple[Maps, Search] | None:
    """The maps of one piece of wood, and where in them to look for rings."""
    path_xy = options.path_in(pixels.shape)
    if piece.is_disc and path_xy is None:
        return disc_maps(pixels, piece, predict)
    # A core can fool the first look, so in a slender image the rings themselves decide.
    if piece.saw_wood or piece.is_slender or path_xy is not None:
        return core_maps(pixels, piece, predict, path_xy, options.reverse)
    return None


def find_rings_in_stack(
    stack: str | Path, *, last_year: int | None = None, model: ModelSource | None = None
) -> Iterator[tuple[Slice, Rings]]:
    """The rings of each slice of a DICOM folder or a multi-page file, in order of height."""
    for part in read_stack(stack):
        yield part, find_rings(part.read(), last_year=last_year, model=model)


def find_cells(
    image: ImageSource,
    *,
    um_per_px: float | None = None,
    dpi: float | Literal["tag"] | None = None,
    last_year: int | None = None,
    model: ModelSource | None = None,
) -> Cells:
    """Find, class and measure every vessel and fibre in a transverse section, ring by ring.

    Args:
        image: A file, or an array of grey or RGB pixels.
        um_per_px, dpi: The scale, in place of the file's calibration. `dpi="tag"` accepts the
            file's dpi tag. With no scale, lengths are in pixels.
        last_year: The calendar year of the outermost ring in view, whole or not.
        model: A bundled name, a folder, `owner/repo[@revision]`, or a loaded model.

    Returns:
        The cells, of which there are none if the image shows no wood.

    Example:
        >>> find_cells("section.jpg", um_per_px=0.85, last_year=2024).ring_table["DHW"]
    """
    picture = read_image(image).scaled(um_per_px=um_per_px, dpi=dpi)
    predict, pixels = predictor_for("cells", model), picture.pixels
    pitch_px, found = 1.0, None
    if scale := measure_pitch(pixels, predict):
        (pitch_px, zoom), brightness = scale, mean_brightness(pixels)
        plan = Plan(pixels.shape[:2], zoom, pitch_px)
        maps = (cell_maps(pixels, predict, block.window, brightness) for block in plan.blocks)
        found = cells_from_maps(maps, predict.config.thresholds, plan)
    if not found or np.count_nonzero(found.classes) < FEWEST_CELLS:
        pitch_px = float(max(pixels.shape))
        found = FoundCells(np.zeros(pixels.shape[:2], np.int32), np.zeros(1, np.uint8), {})
    cells = Cells.from_labels(picture, predict.name, *found[:2], pitch_px, **found.others)
    year = None if last_year is None else parse_year(str(last_year))
    return replace(cells, rings=replace(cells.rings, last_year=year))
