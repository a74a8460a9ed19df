"""An image to its rings."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from woodseg.errors import WoodsegError
from woodseg.images import ImageSource, read_image
from woodseg.images.stacks import Slice, read_stack
from woodseg.model import ModelSource, model_for
from woodseg.predict import predict_all
from woodseg.rings.core import trace_core
from woodseg.rings.disc import trace_disc
from woodseg.rings.result import Rings
from woodseg.rings.survey import survey

# Unless one boundary inside the edge is this clear, the rest are noise that happens to line up.
CLEAREST_AT_LEAST, CLEAREST_ON_A_CORE = 0.45, 0.62


def find_rings(
    image: ImageSource,
    *,
    mm_per_px: float | None = None,
    dpi: float | Literal["tag"] | None = None,
    last_year: int | None = None,
    model: ModelSource | None = None,
    path: ArrayLike | None = None,
    reverse: bool = False,
) -> Rings:
    """Find and measure the rings of a disc, a core, a wedge or a CT slice.

    Args:
        image: A file, or an array of grey or RGB pixels.
        mm_per_px, dpi: The scale, in place of the file's calibration. `dpi="tag"` accepts the
            file's dpi tag. With no scale, lengths are in pixels.
        last_year: The calendar year of the outermost ring.
        model: A bundled name, a folder, `owner/repo[@revision]`, or a loaded model.
        path: (x, y) points to measure along, from the pith end to the bark end.
        reverse: Take the other end of a core for the bark end.

    Returns:
        The rings, of which there are none if the image shows no wood.
    """
    picture = read_image(image).scaled(mm_per_px=mm_per_px, dpi=dpi)
    network = model_for("rings", model)
    nothing = Rings(image=picture, model=network.name, last_year=last_year)
    path_xy = None if path is None else _checked_path(path, picture.pixels.shape, reverse)
    look = partial(predict_all, network)
    found = survey(picture.pixels, look)
    # A core can fool the first look, so in a slender image the rings themselves decide.
    if not (found.saw_wood or found.is_slender or path_xy is not None):
        return nothing
    if found.is_disc and path_xy is None:
        traced = trace_disc(picture.pixels, found, look)
    else:
        traced = trace_core(picture.pixels, found, look, path_xy, reverse)
    # The grain of a board also gives lines, but unlike a disc's they do not close.
    least = CLEAREST_AT_LEAST if traced.rays.closed or reverse else CLEAREST_ON_A_CORE
    if path_xy is None and traced.confidence[:-1].max(initial=0) < least:
        return nothing
    return replace(nothing, **traced._asdict())


def find_rings_in_stack(
    stack: str | Path, *, last_year: int | None = None, model: ModelSource | None = None
) -> Iterator[tuple[Slice, Rings]]:
    """The rings of each slice of a DICOM folder or a multi-page file, in order of height."""
    for part in read_stack(stack):
        yield part, find_rings(part.read(), last_year=last_year, model=model)


def _checked_path(path: ArrayLike, shape: tuple[int, ...], reverse: bool) -> np.ndarray:
    points = np.asarray(path, float)
    if points.shape[1:] != (2,) or not ((points >= -1) & (points <= shape[1::-1])).all():
        raise WoodsegError("a path is a list of (x, y) points inside the image")
    points = points[np.r_[True, np.linalg.norm(np.diff(points, axis=0), axis=1) > 1]]
    if len(points) < 2:
        raise WoodsegError("a path needs at least two different points")
    return points[::-1] if reverse else points
