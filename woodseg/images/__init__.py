"""Files to pixels and scale."""

from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Literal

import numpy as np

from woodseg.errors import WoodsegError, naming_file
from woodseg.images import pixels
from woodseg.images.pixels import MAX_PIXELS
from woodseg.images.scale import MM_PER_INCH, Scale

SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".dcm", ".dicom"}
FINEST_SCREEN_DPI = 145


@dataclass(frozen=True, eq=False)
class Image:
    pixels: np.ndarray  # (height, width, 3), 8-bit RGB, upright
    name: str = "image"
    scale: Scale | None = None  # only ever from a calibration or from the user
    dpi_tag: Scale | None = None  # what the file claims: right for a scanner, wrong for a camera
    path: Path | None = None  # of a file that holds this image and no other
    density: tuple[float, float] | None = None  # of black and of white, in g/cm³, from a CT file

    def scaled(
        self,
        mm_per_px: float | None = None,
        um_per_px: float | None = None,
        dpi: float | Literal["tag"] | None = None,
    ) -> "Image":
        """With the scale given in one of three ways; unchanged if none is."""
        given = {"mm": mm_per_px, "um": um_per_px, "dpi": dpi}
        match [(value, unit) for unit, value in given.items() if value is not None]:
            case []:
                return self
            case [("tag", _)] if self.dpi_tag is None:
                raise WoodsegError("the file has no dpi tag")
            case [("tag", _)]:
                return replace(self, scale=self.dpi_tag)
            case [(value, unit)]:
                return replace(self, scale=Scale.of(float(value), unit))
        raise WoodsegError("give the scale in one way only")

    @property
    def scanner_tag(self) -> Scale | None:
        """The dpi tag, unless it is a screen's, such as the 96 that microscopes write."""
        fine = self.dpi_tag and self.dpi_tag.x_mm < MM_PER_INCH / FINEST_SCREEN_DPI
        return self.dpi_tag if fine else None

    @property
    def scale_note(self) -> str:
        if self.scale:
            return f"Scale: {self.scale}."
        tag = self.scanner_tag
        unused = f" The file suggests {tag}, which is not used." if tag else ""
        return f"No scale: lengths are in pixels.{unused}"


ImageSource = str | Path | np.ndarray | Image


def read_image(source: ImageSource, page: int = 0, max_pixels: int = MAX_PIXELS) -> Image:
    """Read a file, or an array of shape (height, width) or (height, width, RGB or RGBA).

    Returns:
        Upright 8-bit RGB `pixels`, (height, width, 3), with the `scale` if the file is calibrated.

    Example:
        >>> read_image("slice.dcm").scale.x_mm
    """
    if isinstance(source, Image):
        return source
    if not isinstance(source, str | Path):
        return Image(pixels.from_array(np.asarray(source)))
    path = Path(source)
    with naming_file(path):
        decoded = _reader(path).read(path, page, max_pixels)
    alone = len(page_heights_mm(path)) == 1
    name = path.stem if alone else f"{path.stem}-{page + 1}"
    return Image(**decoded._asdict(), name=name, path=path if alone else None)


def page_heights_mm(path: Path) -> list[float | None]:
    """One entry per slice in the file: its position along the stem, where the file gives one."""
    with naming_file(path):
        return _reader(path).heights_mm(path)


def is_dicom(path: Path) -> bool:
    return _kind(path) == "dicom"


def _kind(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(132)
    return (
        "dicom" if start[128:] == b"DICM" else "tiff" if start[:2] in (b"II", b"MM") else "raster"
    )


def _reader(path: Path) -> ModuleType:
    """Each is imported only for a file that needs it, as pydicom is slow to load."""
    return import_module(f"woodseg.images.{_kind(path)}")
