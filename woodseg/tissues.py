"""The kinds of cell, and of region. A model finds those for which it has an output so named."""

from dataclasses import dataclass

import cv2
import numpy as np


@dataclass(frozen=True)
class Tissue:
    name: str
    code: int  # what saved results hold, so never changed; 0 means no cell
    colour: tuple[int, int, int]
    opacity: float  # in overlays
    mask_value: int  # in mask.png


FIBRE = Tissue("fibre", 1, (0, 200, 120), 0.4, mask_value=1)  # or a conifer's tracheid
VESSEL = Tissue("vessel", 2, (255, 150, 0), 0.55, mask_value=2)
TISSUES = [FIBRE, VESSEL]


@dataclass(frozen=True)
class Region:
    """A tissue that is outlined as a whole, and not cell by cell."""

    name: str
    code: int  # in tissues.png and in saved results, so never changed; 0 means nothing
    colour: tuple[int, int, int]
    opacity: float = 0.5
    is_wood: bool = True
    living: bool = True  # what it covers between lumina is cells, and not wall

    @property
    def column(self) -> str:
        return f"{self.name.upper()}_FRACTION"


REGIONS = [
    Region("wood", 1, (0, 0, 0), 0, living=False),  # fibres and vessels, with their walls
    Region("ray", 2, (60, 110, 255)),
    Region("parenchyma", 3, (230, 0, 230)),
    Region("duct", 4, (255, 235, 60)),
    Region("bark", 5, (110, 60, 10), 0.6, is_wood=False, living=False),
    Region("pith", 6, (200, 190, 130), 0.6, is_wood=False, living=False),
]


def are_living(regions: np.ndarray) -> np.ndarray:
    table = np.zeros(256, np.uint8)
    table[[region.code for region in REGIONS if region.living]] = 1
    return cv2.LUT(regions, table).view(bool)


def as_analysed(regions: np.ndarray, wood: np.ndarray) -> np.ndarray:
    """The regions' codes, made to agree with a mask of the analysed area."""
    inside, outside = np.full(256, REGIONS[0].code, np.uint8), np.zeros(256, np.uint8)
    for region in REGIONS:
        (inside if region.is_wood else outside)[region.code] = region.code
    return np.where(wood, cv2.LUT(regions, inside), cv2.LUT(regions, outside))


def mask_values() -> np.ndarray:
    """The value in mask.png, by code."""
    values = np.zeros(256, np.uint8)
    values[[tissue.code for tissue in TISSUES]] = [tissue.mask_value for tissue in TISSUES]
    return values
