"""A micrograph to its cells."""

from functools import partial
from typing import Literal

import numpy as np

from woodseg.cells.blocks import Mosaic, plan_blocks
from woodseg.cells.reading import measure_pitch, read_cells
from woodseg.cells.result import Cells
from woodseg.images import ImageSource, read_image
from woodseg.maps import mean_brightness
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
    look = partial(predict_all, network)
    if found := measure_pitch(picture.pixels, look):
        pitch_px, zoom = found
        mosaic, brightness = Mosaic(shape, zoom, pitch_px), mean_brightness(picture.pixels)
        for block in plan_blocks(shape, zoom):
            mosaic.add(block, read_cells(picture.pixels, look, block.window, brightness))
        if len(mosaic.classes) > FEWEST_CELLS:
            return Cells.from_labels(
                picture,
                network.name,
                mosaic.labels,
                mosaic.classes,
                pitch_px,
                mosaic.wood,
                mosaic.radial_angle,
            )
    return Cells.from_labels(
        picture, network.name, np.zeros(shape, np.int32), np.zeros(1, np.uint8), 1
    )
