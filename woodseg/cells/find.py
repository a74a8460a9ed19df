"""A micrograph to its cells."""

from functools import partial
from typing import Literal

import cv2
import numpy as np

from woodseg.cells.reading import measure_pitch, read_cells
from woodseg.cells.result import Cells
from woodseg.cells.split import split_cells
from woodseg.images import ImageSource, read_image
from woodseg.maps import Maps, decode
from woodseg.model import ModelSource, model_for
from woodseg.predict import predict_all

FEWEST_CELLS = 12  # fewer than this are specks that happen to look like cells


def find_cells(
    image: ImageSource,
    *,
    um_per_px: float | None = None,
    dpi: float | Literal["tag"] | None = None,
    model: ModelSource | None = None,
) -> Cells:
    """Find, class and measure every vessel and fibre in a transverse section.

    Args:
        image: A file, or an array of grey or RGB pixels.
        um_per_px, dpi: The scale, in place of the file's calibration. `dpi="tag"` accepts the
            file's dpi tag. With no scale, lengths are in pixels.
        model: A bundled name, a folder, `owner/repo[@revision]`, or a loaded model.

    Returns:
        The cells, of which there are none if the image shows no wood.
    """
    picture = read_image(image).scaled(um_per_px=um_per_px, dpi=dpi)
    network, shape = model_for("cells", model), picture.pixels.shape[:2]
    look = partial(predict_all, network, picture.pixels)
    if found := measure_pitch(shape, look):
        pitch_px, zoom = found
        maps = read_cells(shape, look, zoom)
        labels, classes, wood = split_cells(maps, shape, pitch_px * zoom)
        if len(classes) > FEWEST_CELLS:
            angle = _radial_angle(maps)
            return Cells.from_labels(picture, network.name, labels, classes, pitch_px, wood, angle)
    return Cells.from_labels(
        picture, network.name, np.zeros(shape, np.int32), np.zeros(1, np.uint8), 1
    )


def _radial_angle(maps: Maps) -> np.ndarray:
    """The files' direction, smoothed over several cells."""
    size = (maps.window.width // 32 + 1, maps.window.height // 32 + 1)
    cos2, sin2 = (
        cv2.blur(
            decode(name, cv2.resize(maps.planes[name], size, interpolation=cv2.INTER_AREA)), (5, 5)
        )
        for name in ("radial_cos2", "radial_sin2")
    )
    return np.arctan2(sin2, cos2) / 2
