"""Class masks, through Pillow: it keeps a palette's indices, where libvips gives colours."""

import io
from pathlib import Path

import numpy as np
import PIL.Image

from woodseg.errors import WoodsegError
from woodseg.metrics.pixels import IGNORED


def read_mask(source: Path | bytes, shape: tuple[int, ...], classes: int) -> np.ndarray:
    """A PNG or TIFF of class numbers, which must be as large as an image of `shape`."""
    file = io.BytesIO(source) if isinstance(source, bytes) else source
    try:
        with PIL.Image.open(file, formats=["PNG", "TIFF"]) as image:
            if image.size != (shape[1], shape[0]):
                found = f"{image.width} x {image.height}"
                raise WoodsegError(f"the mask is {found}, but its image is {shape[1]} x {shape[0]}")
            mask = np.array(image)
    except (OSError, SyntaxError, PIL.Image.DecompressionBombError):
        raise WoodsegError("the mask is not a sound PNG or TIFF of its image's size") from None
    if mask.ndim == 3 and (mask[..., :3] == mask[..., :1]).all():
        mask = mask[..., 0]
    if mask.ndim == 3 or not np.isin(mask, [*range(classes), IGNORED]).all():
        raise WoodsegError(
            f"a mask must hold only the class numbers 0 to {classes - 1}, or {IGNORED}"
        )
    return mask.astype(np.uint8)


def encode(pixels: np.ndarray, jpeg_quality: int | None = None) -> bytes:
    """The pixels as a PNG file, or as a JPEG one if a quality is given."""
    file = io.BytesIO()
    PIL.Image.fromarray(pixels).save(file, "JPEG" if jpeg_quality else "PNG", quality=jpeg_quality)
    return file.getvalue()
