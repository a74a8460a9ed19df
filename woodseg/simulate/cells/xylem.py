"""Wood as a transverse section cuts it: files of fibres or tracheids, rays and vessels."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from woodseg.simulate.camera import blur
from woodseg.simulate.cells.growth import Growth, count_along
from woodseg.simulate.cells.lattice import PERIOD, random_per_site, rounded_minimum, tessellate
from woodseg.simulate.cells.vessels import Vessels, place_vessels
from woodseg.simulate.dice import Dice, slope

THINNEST_WALL_PX = 0.55


@dataclass(frozen=True)
class Xylem:
    """Fields of shape (batch, 1, y, x) that describe the cell at each pixel."""

    depth_px: Tensor  # from the middle of the nearest wall
    lumen_px: Tensor  # depth within the lumen; negative in the wall
    vessel: Tensor  # boolean, as is `ray`
    ray: Tensor
    cell_id: Tensor
    luck: Tensor  # uniform from 0 to 1, the same all over a cell
    radial_px: Tensor


def grow_xylem(dice: Dice, growth: Growth, anatomy: str) -> Xylem:
    conifer = anatomy == "conifer"
    pitch_px, typical_px = growth.pitch_px, float(growth.pitch_px.mean())
    warp = dice.blobs(typical_px * dice.size(4, 12), 2) * dice.log_uniform(0.05, 0.3) * pitch_px
    x = dice.x - dice.shape[1] / 2 + warp[:, :1]
    y = dice.y - dice.shape[0] / 2 + warp[:, 1:]
    vessels = None if conifer else place_vessels(dice, growth, *growth.axes(x, y), anatomy)
    if vessels:
        x, y = _push_aside(dice, vessels, x, y, typical_px)
    ripple = (
        dice.blobs(typical_px * dice.size(1, 2.5), 2) * dice.log_uniform(0.015, 0.09) * pitch_px
    )
    tangential, radial = growth.axes(x + ripple[:, :1], y + ripple[:, 1:])

    file_edges, ray_files = _files(dice, growth, conifer)
    row_edges, lateness = _rows(dice, growth, conifer)
    across, along = count_along(file_edges, tangential), count_along(row_edges, radial)
    disorder = dice.uniform(0.02, 0.4) if conifer else dice.uniform(0.15, 1)
    rounding_px = pitch_px * dice.uniform(0.02, 0.12)
    cells = tessellate(dice, across, along, disorder, rounding_px)
    luck = random_per_site(dice, cells.site)

    late = _at(lateness, cells.row)
    early_wall = dice.uniform(0.035, 0.11) if conifer else dice.log_uniform(0.05, 0.3)
    wall = early_wall + late * dice.uniform(0.02, 0.17 if conifer else 0.1)
    if not conifer and dice.chance(0.45):  # thick fibres between tracts of thin-walled cells
        thick = (dice.texture(cells.column / 9, cells.row / 9) * 3).clamp(0, 1)
        wall = wall + thick * dice.uniform(0.05, 0.22)
    # Rounding the corners thickens the walls too, and only the flattest cells should close up.
    wall_px = (pitch_px * wall).minimum(0.36 * pitch_px - 0.6 * rounding_px) * (0.8 + 0.4 * luck)

    # A ray is a file of long cells with straight sides.
    file, file_px = across.floor(), 1 / slope(across)[2]
    in_ray = _at(ray_files, file) > 0
    beside = torch.where(across - file < 0.5, file - 1, file + 1)
    side_px = (across - across.round()).abs() * file_px
    depth_px = torch.where(
        _at(ray_files, beside) > 0, cells.depth_px.minimum(side_px), cells.depth_px
    )
    ray_cell = radial / (pitch_px * dice.uniform(2.5, 9)) + file * 0.37
    end_px = (ray_cell - ray_cell.round()).abs() * 4 * pitch_px
    depth_px = torch.where(in_ray, side_px.minimum(end_px), depth_px)
    ray = in_ray | (_at(ray_files, cells.column) > 0)
    wall_px = torch.where(in_ray, pitch_px * early_wall.clamp(max=0.15) * 0.8, wall_px)
    luck = torch.where(in_ray, (ray_cell.floor() * 0.618 + file * 0.31).remainder(1), luck)
    cell_id, vessel = cells.site, torch.zeros_like(ray)

    if vessels:
        vessel = vessels.inside_px > 0
        depth_px = rounded_minimum(torch.cat([depth_px, -vessels.inside_px], 1), rounding_px)
        depth_px = torch.where(vessel, vessels.depth_px, depth_px)
        vessel_wall_px = pitch_px * dice.log_uniform(0.05, 0.18) * (1 + 0.5 * vessels.large)
        wall_px = torch.where(vessel, vessel_wall_px, wall_px)
        luck = torch.where(vessel, random_per_site(dice, vessels.site), luck)
        cell_id = torch.where(vessel, vessels.site + (1 + vessels.large) * PERIOD**2, cell_id)
    wall_px = wall_px * (1 + dice.blobs(typical_px * 0.6) * dice.uniform(0.03, 0.2))
    lumen_px = depth_px - wall_px.clamp(min=THINNEST_WALL_PX)
    return Xylem(depth_px, lumen_px, vessel, ray & ~vessel, cell_id, luck, radial)


def _at(table: Tensor, index: Tensor) -> Tensor:
    return table.gather(1, index.flatten(1).long().clamp(0, table.shape[1] - 1)).view(index.shape)


def _push_aside(
    dice: Dice, vessels: Vessels, x: Tensor, y: Tensor, pitch_px: float
) -> tuple[Tensor, Tensor]:
    """A swelling vessel flattens the cells round it and bends the rays."""
    swelling = F.avg_pool2d(vessels.inside_px.relu().clamp(max=4 * pitch_px), 4)
    sigma = torch.full_like(dice.uniform(0, 1), min(pitch_px * 0.55, 10))
    towards = torch.cat(slope(blur(swelling, sigma))[:2], 1) * pitch_px * dice.uniform(0.25, 1)
    push_x, push_y = F.interpolate(towards, dice.shape, mode="bilinear").split(1, 1)
    return x + push_x, y + push_y


def _files(dice: Dice, growth: Growth, conifer: bool) -> tuple[Tensor, Tensor]:
    """The tangential edges of the radial files, and which files are rays."""
    shape = (int(4 * growth.reach_px / growth.pitch_px.min()) + 8,)
    spread = dice.uniform(0.08, 0.42 if conifer else 0.33, (1,))
    widths = dice.normal(spread, shape).exp().clamp(0.3, 1.6)
    rays = dice.sometimes(dice.uniform(0.03, 0.14 if conifer else 0.22, (1,)), shape)
    if not conifer and dice.chance(0.4):  # multiseriate rays
        seeds = dice.sometimes(0.025, shape)[:, None]
        rays = rays.maximum(
            F.max_pool1d(seeds, *dice.pick({(3, 1, 1): 3, (7, 1, 3): 2, (17, 1, 8): 1}))[:, 0]
        )
    ray_width = dice.uniform(0.25, 0.6 if conifer else 1, (1,))
    edges = (widths * torch.where(rays > 0, ray_width, 1)).cumsum(1) * growth.pitch_px.flatten(1)
    return edges - edges[:, -1:] / 2, rays


def _rows(dice: Dice, growth: Growth, conifer: bool) -> tuple[Tensor, Tensor]:
    """The radial edges of the rows of cells, and how far into latewood each row is."""
    pitch_px = growth.pitch_px
    radial = torch.linspace(-growth.reach_px, growth.reach_px, 4096, device=dice.device)
    phase = growth.phase(radial)
    onset = dice.uniform(0.4, 0.85) if conifer else dice.uniform(0.8, 0.96)
    late = ((phase - onset) / ((1 - onset) * dice.uniform(0.2, 1))).clamp(0, 1)
    tall = dice.uniform(0.85, 1.75) if conifer else dice.uniform(0.8, 1.35)
    flat = dice.uniform(0.45, 0.9) * (1 - 0.45 * ((phase - 0.88) / 0.12).relu())
    height_px = pitch_px * torch.lerp(tall, flat, late)
    rows = ((radial[1] - radial[0]) / height_px).flatten(1).cumsum(1)
    whole = torch.arange(int(rows.max()) + 2, device=dice.device).expand(dice.count, -1)
    edges = count_along(rows, whole.float().contiguous())
    return radial[0] + edges * (radial[1] - radial[0]), _at(late.flatten(1), edges.roll(-1, 1) - 4)
