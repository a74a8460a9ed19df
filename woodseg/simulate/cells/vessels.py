"""Vessels: solitary, in radial multiples or in clusters, with flattened shared walls."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from woodseg.simulate.cells.growth import Growth, at, count_along
from woodseg.simulate.cells.lattice import neighbourhood, per_site
from woodseg.simulate.dice import Dice

NOWHERE_PX = -1e3


@dataclass(frozen=True)
class Vessels:
    """Fields of shape (batch, 1, y, x)."""

    inside_px: Tensor  # depth within the nearest vessel's outline; negative outside
    depth_px: Tensor  # the same, but also from walls shared with its neighbours
    site: Tensor
    large: Tensor  # 1 in the earlywood vessels of ring-porous wood


@dataclass(frozen=True)
class _Grid:
    """Possible vessels, one per site. Tables are (batch, 1, rows, columns).

    The rows start afresh with each ring, so that its first vessels lie along the boundary.
    """

    growth: Growth
    step_across_px: Tensor
    step_along_px: Tensor
    first_rows: Tensor  # (batch, ring)
    tangential: Tensor  # of the centre
    radial: Tensor
    radius_px: Tensor  # 0 where there is none
    stretch: Tensor
    lean: Tensor

    def depths(self, tangential: Tensor, radial: Tensor) -> tuple[Tensor, Tensor]:
        """Depth within each of the nine nearest vessels, and their sites."""
        height, width = self.radius_px.shape[2:]
        ring = self.growth.age(radial).floor()
        since_px = radial - at(self.growth.boundaries_px, ring)
        columns, rows = neighbourhood(
            tangential / self.step_across_px + width / 2,
            at(self.first_rows, ring) + since_px / self.step_along_px,
        )
        sites = rows.long().clamp(0, height - 1) * width + columns.long().clamp(0, width - 1)
        u, v = per_site(self.tangential, sites) - tangential, per_site(self.radial, sites) - radial
        u, v = u + v * per_site(self.lean, sites), v / per_site(self.stretch, sites)
        radius_px = per_site(self.radius_px, sites)
        return torch.where(radius_px > 0, radius_px - (u * u + v * v).sqrt(), NOWHERE_PX), sites


def place_vessels(
    dice: Dice, growth: Growth, tangential: Tensor, radial: Tensor, anatomy: str
) -> Vessels:
    ring_porous = anatomy == "ring-porous"
    diameter_px = growth.pitch_px * dice.log_uniform(*((2.3, 4.5) if ring_porous else (2.4, 7)))
    patterns = {
        "solitary": 2,
        "multiples": 3 if ring_porous else 5,
        "clusters": 1 + 5 * ring_porous,
    }
    shrinkage = {"diffuse-porous": (0, 0.3), "semi-ring-porous": (0.4, 0.6)}.get(anatomy, (0, 0.4))
    small = _grid(dice, growth, diameter_px, dice.pick(patterns), dice.uniform(*shrinkage))
    # A vessel no wider than a fibre could not be told from one.
    small.radius_px.mul_(small.radius_px > 0.92 * growth.pitch_px)
    grids = [small]
    if ring_porous:
        large_px = diameter_px * dice.log_uniform(2, 6.5)
        large = _grid(dice, growth, large_px, "earlywood", dice.uniform(0, 0.8))
        since_px, until_px = growth.within_ring(large.radial)
        band_px = (dice.uniform(0.8, 3.2) * large_px).minimum(0.5 * (since_px + until_px))
        large.radius_px.mul_(since_px < band_px.maximum(0.9 * large.step_along_px))
        crowding_px = large.depths(small.tangential, small.radial)[0].amax(1, keepdim=True)
        small.radius_px.mul_(crowding_px < -small.radius_px * dice.uniform(0.6, 3))
        among_large = growth.within_ring(small.radial)[0] < 2 * large_px
        small.radius_px.mul_(1 - among_large * dice.sometimes(0.5))
        grids.append(large)

    found = [grid.depths(tangential, radial) for grid in grids]
    depths, sites = (torch.cat(part, 1) for part in zip(*found, strict=True))
    inside_px, nearest = depths.max(1, keepdim=True)
    rival_px = depths.scatter(1, nearest, NOWHERE_PX).amax(1, keepdim=True)
    shared_px = (inside_px - rival_px) / 2
    rounding_px = diameter_px * dice.uniform(0.015, 0.07)
    depth_px = -rounding_px * torch.logaddexp(-inside_px / rounding_px, -shared_px / rounding_px)
    return Vessels(inside_px, depth_px, sites.gather(1, nearest), nearest // 9)


def _grid(
    dice: Dice, growth: Growth, diameter_px: Tensor, pattern: str, shrinkage: Tensor
) -> _Grid:
    """Over a year, vessels narrow by the share `shrinkage`."""
    stretch = dice.uniform(1, 1.25 if pattern == "clusters" else 1.6)
    steps = {
        "multiples": (dice.uniform(1.1, 1.2), dice.uniform(0.36, 0.8)),
        "clusters": (dice.uniform(0.8, 1.15), dice.uniform(0.8, 1.1)),
    }.get(pattern, (dice.uniform(1.1, 1.4), dice.uniform(1.1, 1.3)))
    across_px, along_px = diameter_px * steps[0], diameter_px * stretch * steps[1]
    ring_rows = (growth.boundaries_px.diff() / along_px.flatten(1)).ceil()
    first_rows = F.pad(ring_rows.cumsum(1), (1, 0))
    # Only the rows that can be in view are kept.
    nearest = torch.full_like(along_px, -growth.reach_px)
    skipped = growth.within_ring(nearest)[0] / along_px + at(first_rows, growth.age(nearest))
    first_rows = first_rows - skipped.floor().flatten(1)
    height = int(2 * growth.reach_px / along_px.min()) + first_rows.shape[1] + 2
    width = int(2.6 * growth.reach_px / across_px.min()) + 4
    table = (1, height, width)

    present, (shift_across, shift_along) = _arranged(dice, pattern, table)
    rows = (torch.arange(height, device=dice.device) + 0.5).expand(dice.count, 1, -1)[..., None]
    ring = count_along(first_rows, rows).floor()
    start_px, end_px = (at(growth.boundaries_px, ring + side) for side in (0, 1))
    since_px = (rows - at(first_rows, ring) + shift_along) * along_px
    sizes = dice.normal(dice.uniform(0.08, 0.24), table).exp().clamp(0.5, 1.3)
    radius_px = diameter_px / 2 * sizes * (1 - shrinkage * since_px / (end_px - start_px))
    stretch = stretch * dice.normal(0.09, table).exp()
    # No vessel crosses a boundary.
    radial = start_px + since_px.maximum(radius_px * stretch + 0.3 * growth.pitch_px)
    present = present * (radial + 0.9 * radius_px * stretch < end_px)
    columns = torch.arange(width, device=dice.device) + 0.5 - width / 2
    tangential = (columns + shift_across) * across_px
    lean = dice.normal(0.12, table)
    return _Grid(
        growth,
        across_px,
        along_px,
        first_rows,
        tangential,
        radial,
        radius_px * present,
        stretch,
        lean,
    )


def _arranged(
    dice: Dice, pattern: str, table: tuple[int, int, int]
) -> tuple[Tensor, tuple[Tensor, Tensor]]:
    """Which sites hold a vessel, and how far each lies off its site, across and along."""
    across, along = dice.uniform(-1, 1, table), dice.uniform(-1, 1, table)
    luck, by_column = dice.uniform(0, 1, table), dice.uniform(-1, 1, (2, 1, table[2]))
    along_columns = 0.25 * by_column[:, 1:]
    if pattern == "multiples":
        present = (luck < dice.uniform(0.03, 0.22)).float()
        for _ in range(3):
            present = present.maximum(present.roll(1, 2) * dice.sometimes(0.3, table))
        return present, (0.08 * across + 0.28 * by_column[:, :1], 0.15 * along + along_columns)
    if pattern == "clusters":
        window = dice.pick({(3, 3): 2, (7, 1): 1, (1, 7): 1, (7, 3): 1, (3, 7): 1})
        patches = F.avg_pool2d(luck - 0.5, window, 1, (window[0] // 2, window[1] // 2))
        present = (patches / patches.std() > dice.uniform(0, 1.5)).float()
        return present, (0.28 * across, 0.25 * along + along_columns)
    share = dice.uniform(0.55, 1) if pattern == "earlywood" else dice.log_uniform(0.04, 0.65)
    return (luck < share).float(), (0.25 * across, 0.22 * along + along_columns)
