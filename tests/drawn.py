"""Results that are drawn and not found, so that every figure is known."""

from dataclasses import replace

import numpy as np
from samples import circles

from woodseg import Cells, Rings, Scale
from woodseg.images import Image
from woodseg.rings.rays import Transect


def drawn_disc(name="disc", radii=range(30, 181, 30), **fields):
    rings = circles(radii, **fields)
    return replace(rings, image=replace(rings.image, name=name))


def drawn_core(name="core", widths_px=(40,) * 12, scale=(0.1, 0.1), **fields):
    """Its pith end is on the left."""
    ends_px = 30 + np.r_[0, np.cumsum(widths_px)]
    pixels = np.full((80, int(ends_px[-1]) + 30, 3), 190, np.uint8)
    pixels[:, ends_px.astype(int)] = 90
    path_xy = np.array([(0, 40), (pixels.shape[1] / 2, 40), (pixels.shape[1] - 1, 40)], float)
    return Rings(
        image=Image(pixels, name, scale and Scale(*scale)),
        model="drawn",
        rays=Transect(path_xy, 40, 33),
        distances_px=np.repeat(ends_px[:, None], 33, 1).astype(float),
        **fields,
    )


def drawn_section(name="section"):
    """Square lumina of 14 px, every 20 px. The one at (110, 110) was missed."""
    y, x = np.indices((300, 400))
    inside = (np.abs(y % 20 - 9.5) < 7) & (np.abs(x % 20 - 9.5) < 7)
    labels = ((y // 20 * 20 + x // 20 + 1) * inside).astype(np.int32)
    labels[100:120, 100:120] = 0
    pixels = np.where(inside[..., None], 245, (150, 60, 90)).astype(np.uint8)
    image = Image(pixels, name, dpi_tag=Scale.of_dpi_tag(300, 300))
    return Cells.from_labels(image, "drawn", labels, np.r_[0, [1] * 300].astype(np.uint8), 20)
