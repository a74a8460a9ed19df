"""Simulated wood as dataset rows."""

from pathlib import Path

import numpy as np
from torch import Tensor

from woodseg.datasets.parquet import Row
from woodseg.files import write_image
from woodseg.formats.labelme import write_drawing
from woodseg.images import Image
from woodseg.maps import remap
from woodseg.results.ring_exports import as_drawing
from woodseg.results.ring_imports import rings_from_lines
from woodseg.rings.draw import boundary_mask
from woodseg.rings.rays import Fan, as_lines
from woodseg.simulate.cells import simulate_cells
from woodseg.simulate.ct_slices import simulate_ct_slice
from woodseg.simulate.rings import SimulatedRings, simulate_rings

DENSE_RING_PX = 8


def pixels_of(image: Tensor) -> np.ndarray:
    """The first image of a simulated batch."""
    return np.ascontiguousarray(image[0].permute(1, 2, 0).cpu().numpy())


def true_boundaries(truth: SimulatedRings, count: int = 360) -> tuple[Fan, np.ndarray]:
    """The rays from the first stem's pith, and its boundaries on them as (ring, ray)."""
    stem = truth.stem
    rays = Fan(np.array([float(stem.pith_x[0]), float(stem.pith_y[0])]), count)
    distances_px = np.arange(0, 1.5 * max(stem.age.shape), 0.5, dtype=np.float32)
    ages = remap(stem.age[0, 0].cpu().numpy(), rays.points(distances_px[None]), outside=1e4)
    years = np.arange(1, int(stem.ring_count[0]) + 1)
    return rays, np.array(
        [np.interp(years, age, distances_px) for age in np.maximum.accumulate(ages, 1)]
    ).T


def ring_row(
    seed: int, size_px: int, anatomy: str | None = None, imaging: str | None = None
) -> Row:
    """A whole disc whose rings average 5 px or more."""
    truth = simulate_rings(
        seed, 1, (size_px, size_px), anatomy=anatomy, imaging=imaging, narrowest_px=5
    )
    rays, distances_px = true_boundaries(truth, 180)
    lines = list(as_lines(rays, distances_px).round(1))
    tags = [truth.anatomy, truth.imaging, *truth.defects]
    tags += ["dense rings"] * bool(np.median(np.diff(distances_px.mean(1))) < DENSE_RING_PX)
    mask = boundary_mask(lines, True, (size_px, size_px))
    return Row(
        f"rings-{seed}", pixels_of(truth.image), mask, str(seed), tags, None, rays.pith_xy, lines
    )


def ct_row(seed: int) -> Row:
    """A slice for the `rings-ct` track, whose mask marks each ring's latewood."""
    scan = simulate_ct_slice(seed)
    radii_px = scan.radii_px[:, ::6]
    lines = list(as_lines(Fan(scan.pith_xy, radii_px.shape[1]), radii_px).round(1))
    image, mask = np.dstack([scan.grey] * 3), scan.latewood.astype(np.uint8)
    tags = [*scan.defects] or ["sound"]
    return Row(f"ct-{seed}", image, mask, str(seed), tags, None, scan.pith_xy, lines)


def cell_row(seed: int, size_px: int, anatomy: str | None = None) -> Row:
    truth = simulate_cells(seed, 1, (size_px, size_px), anatomy=anatomy)
    mask = ((truth.fibre > 0.5) + 2 * (truth.vessel > 0.5))[0, 0].byte().numpy()
    return Row(
        f"cells-{seed}", pixels_of(truth.image), mask, str(seed), [truth.anatomy, *truth.defects]
    )


def write_row(row: Row, folder: Path) -> Path:
    """As a lab would keep it: `images/` beside `annotations/`, with a mask or a Labelme file."""
    path = folder / "images" / f"{row.id}.png"
    write_image(path, row.image)
    write_image(folder / "annotations" / f"{row.id}.png", row.mask)
    if row.boundaries:
        rings = rings_from_lines(
            row.boundaries, row.pith_xy, Image(row.image, row.id), "the simulator"
        )
        drawn = folder / "annotations" / f"{row.id}.json"
        write_drawing(drawn, as_drawing(rings), f"../images/{path.name}")
    return path
