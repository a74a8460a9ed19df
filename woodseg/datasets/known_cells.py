"""A simulated section as the result that a faultless model would give."""

import numpy as np

from woodseg.cells.annual_rings import AnnualRings, rays_across
from woodseg.cells.from_maps import label_mask
from woodseg.datasets.simulated import pixels_of
from woodseg.images import Image
from woodseg.images.scale import Scale
from woodseg.maps import remap
from woodseg.results.types import Cells
from woodseg.simulate.cells import SimulatedCells
from woodseg.tissues import REGIONS


def true_cells(truth: SimulatedCells) -> Cells:
    """Of the batch's first image, which shows only wood, at 1 µm a pixel."""

    def plane(name: str) -> np.ndarray:
        return getattr(truth, name)[0, 0].numpy()

    def directions(xy: np.ndarray) -> np.ndarray:
        angle = plane("radial_angle")[*np.rint(xy[:, ::-1]).astype(int).T]
        return np.c_[np.cos(angle), np.sin(angle)]

    mask = ((plane("fibre") > 0.5) + 2 * (plane("vessel") > 0.5)).astype(np.uint8)
    regions = sum((plane(kind.name) > 0.5) * np.uint8(kind.code) for kind in REGIONS[1:])
    return Cells.from_labels(
        Image(pixels_of(truth.image), truth.anatomy, Scale(0.001, 0.001)),
        "truth",
        *label_mask(mask),
        float(truth.pitch_px[0]),
        wood=plane("wood") > 0.5,
        regions=np.asarray(regions, np.uint8),
        directions=directions,
        rings=_true_rings(plane("age")),
    )


def _true_rings(age: np.ndarray) -> AnnualRings:
    rays = rays_across(age.shape, np.array([np.diff(age, axis=axis).mean() for axis in (1, 0)]), 4)
    along_px = np.arange(rays.length_px, dtype=np.float32)
    ages = remap(age, rays.points(along_px[None]).astype(np.float32), np.nan)
    years = np.arange(np.ceil(age.min()), age.max())
    lines = np.full((len(years), rays.count), np.nan)
    for index, ray in enumerate(ages):
        if (seen := np.isfinite(ray)).any():
            rising = np.maximum.accumulate(ray[seen])
            lines[:, index] = np.interp(years, rising, along_px[seen], np.nan, np.nan)
    on_rays = np.arange(rays.count)
    filled = [
        np.interp(on_rays, on_rays[seen], line[seen])
        for line in lines
        if (seen := np.isfinite(line)).any()
    ]
    distances_px = np.sort(np.reshape(filled, (-1, rays.count)), 0)
    return AnnualRings(rays, distances_px, np.full((2, rays.count), np.nan), knows_bark=True)
