"""Vessels: solitary, in radial multiples or in clusters, with flattened shared walls."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from woodseg.simulate.cells.growth import Growth
from woodseg.simulate.cells.lattice import PERIOD, neighbourhood, per_site, site_index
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
    """Possible vessels, one per site. Tables are (batch, 1, PERIOD, PERIOD)."""

    step_across_px: Tensor
    step_along_px: Tensor
    shift_across: Tensor
    shift_along: Tensor
    radius_px: Tensor  # 0 where there is none
    stretch: Tensor
    lean: Tensor

    def depths(self, tangential: Tensor, radial: Tensor) -> tuple[Tensor, Tensor]:
        """Depth within each of the nine nearest vessels, and their sites."""
        across = tangential / self.step_across_px + PERIOD / 2
        along = radial / self.step_along_px + PERIOD / 2
        columns, rows = neighbourhood(across, along)
        sites = site_index(columns, rows)
        u = (columns + 0.5 + per_site(self.shift_across, sites) - across) * self.step_across_px
        v = (rows + 0.5 + per_site(self.shift_along, sites) - along) * self.step_along_px
        u, v = u + v * per_site(self.lean, sites), v / per_site(self.stretch, sites)
        radius_px = per_site(self.radius_px, sites)
        return torch.where(radius_px > 0, radius_px - (u * u + v * v).sqrt(), NOWHERE_PX), sites

    def centres(self) -> tuple[Tensor, Tensor]:
        index = torch.arange(PERIOD, device=self.lean.device) + 0.5 - PERIOD / 2
        return (
            (index + self.shift_across) * self.step_across_px,
            (index[:, None] + self.shift_along) * self.step_along_px,
        )


def place_vessels(
    dice: Dice, growth: Growth, tangential: Tensor, radial: Tensor, anatomy: str
) -> Vessels:
    ring_porous = anatomy == "ring-porous"
    diameter_px = growth.pitch_px * dice.log_uniform(*((2.3, 4.5) if ring_porous else (2.4, 7)))
    patterns = {
        "solitary": 2,
        "multiples": 2 if ring_porous else 5,
        "clusters": 1 + 5 * ring_porous,
    }
    small = _grid(dice, diameter_px, dice.pick(patterns))
    shrinkage = {"diffuse-porous": (0, 0.25), "semi-ring-porous": (0.35, 0.6)}.get(
        anatomy, (0, 0.4)
    )
    small.radius_px.mul_(1 - dice.uniform(*shrinkage) * growth.phase(small.centres()[1]))
    # A vessel no wider than a fibre could not be told from one.
    small.radius_px.mul_(small.radius_px > 0.92 * growth.pitch_px)
    grids = [small]
    if ring_porous:
        large_px = diameter_px * dice.log_uniform(2, 7)
        large = _grid(dice, large_px, "earlywood")
        band = (dice.uniform(1, 2.5) * large_px / growth.ring_px).clamp(max=0.55)
        large.radius_px.mul_(growth.phase(large.centres()[1]) < band)
        crowding_px = large.depths(*small.centres())[0].amax(1, keepdim=True)
        small.radius_px.mul_(crowding_px < -small.radius_px * dice.uniform(0.6, 3))
        grids.append(large)

    found = [grid.depths(tangential, radial) for grid in grids]
    depths, sites = (torch.cat(part, 1) for part in zip(*found, strict=True))
    inside_px, nearest = depths.max(1, keepdim=True)
    rival_px = depths.scatter(1, nearest, NOWHERE_PX).amax(1, keepdim=True)
    shared_px = (inside_px - rival_px) / 2
    rounding_px = diameter_px * dice.uniform(0.02, 0.07)
    depth_px = -rounding_px * torch.logaddexp(-inside_px / rounding_px, -shared_px / rounding_px)
    return Vessels(inside_px, depth_px, sites.gather(1, nearest), nearest // 9)


def _grid(dice: Dice, diameter_px: Tensor, pattern: str) -> _Grid:
    table = (1, PERIOD, PERIOD)
    stretch = dice.uniform(1, 1.25 if pattern == "clusters" else 1.55)
    shift_across, shift_along = dice.uniform(-1, 1, table), dice.uniform(-1, 1, table)
    luck, column_shift = dice.uniform(0, 1, table), dice.uniform(-1, 1, (1, 1, PERIOD))
    steps: tuple[float | Tensor, float | Tensor]
    if pattern == "multiples":
        steps, jitter = (1.15, dice.uniform(0.45, 0.8)), (0.08, 0.15)
        starts = (luck < dice.uniform(0.03, 0.22)).float()
        present = starts
        for _ in range(3):
            present = present.maximum(present.roll(1, 2) * dice.sometimes(0.25, table))
        shift_across = shift_across + 3.5 * column_shift
    elif pattern == "clusters":
        steps, jitter = (dice.uniform(0.8, 1.15), dice.uniform(0.8, 1.1)), (0.28, 0.25)
        window = dice.pick({(3, 3): 2, (7, 1): 1, (1, 7): 1, (7, 3): 1})
        patches = F.avg_pool2d(luck - 0.5, window, 1, (window[0] // 2, window[1] // 2))
        present = (patches / patches.std() > dice.uniform(0, 1.5)).float()
    else:
        steps, jitter = (1.3, 1.2), (0.25, 0.22)
        share = dice.uniform(0.55, 1) if pattern == "earlywood" else dice.log_uniform(0.04, 0.65)
        present = (luck < share).float()
    sizes = dice.normal(dice.uniform(0.08, 0.24), table).exp().clamp(0.5, 1.3)
    return _Grid(
        step_across_px=diameter_px * steps[0],
        step_along_px=diameter_px * stretch * steps[1],
        shift_across=shift_across * jitter[0],
        shift_along=shift_along * jitter[1] + 0.25 * dice.uniform(-1, 1, (1, 1, PERIOD)),
        radius_px=diameter_px / 2 * sizes * present,
        stretch=stretch * dice.normal(0.09, table).exp(),
        lean=dice.normal(0.12, table),
    )
