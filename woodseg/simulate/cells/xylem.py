"""Wood as a transverse section cuts it: files of fibres or tracheids, rays and vessels."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from woodseg.simulate.camera import blur
from woodseg.simulate.cells.growth import Growth, at, count_along
from woodseg.simulate.cells.lattice import (
    Cells,
    mean_by_cell,
    random_per_site,
    rounded_minimum,
    tessellate,
)
from woodseg.simulate.cells.vessels import Vessels, place_vessels
from woodseg.simulate.dice import Dice, bell, slope

THINNEST_WALL_PX = 0.55


@dataclass(frozen=True)
class Xylem:
    """Fields of shape (batch, 1, y, x) that describe the cell at each pixel."""

    depth_px: Tensor  # from the middle of the nearest wall
    lumen_px: Tensor  # depth within the lumen; negative in the wall
    pit_px: Tensor  # depth within a pit's chamber
    vessel: Tensor  # boolean, as are the next three
    shared: Tensor  # the part of a vessel that is nearest to another
    ray: Tensor
    parenchyma: Tensor
    cell_id: Tensor
    luck: Tensor  # uniform from 0 to 1, the same all over a cell
    lateness: Tensor  # 0 in earlywood, 1 where the year ends
    tangential_px: Tensor
    radial_px: Tensor


def grow_xylem(dice: Dice, growth: Growth, anatomy: str) -> Xylem:
    conifer = anatomy == "conifer"
    pitch_px, typical_px = growth.pitch_px, float(growth.pitch_px.mean())
    warp = dice.blobs(typical_px * dice.size(4, 12), 2) * dice.log_uniform(0.05, 0.35) * pitch_px
    x = dice.x - dice.shape[1] / 2 + warp[:, :1]
    y = dice.y - dice.shape[0] / 2 + warp[:, 1:]
    vessels = None if conifer else place_vessels(dice, growth, *growth.axes(x, y), anatomy)
    if vessels:
        x, y = _push_aside(dice, vessels, x, y, typical_px)
    ripple_px = dice.log_uniform(0.015, 0.09) * pitch_px
    ripple = dice.blobs(typical_px * dice.size(1, 2.5), 2) * ripple_px
    tangential, radial = growth.axes(x + ripple[:, :1], y + ripple[:, 1:])

    file_edges, ray_files = _files(dice, growth, conifer)
    row_edges, lateness = _rows(dice, growth, anatomy)
    across, along = count_along(file_edges, tangential), count_along(row_edges, radial)
    disorder = dice.uniform(0.02, 0.45) if conifer else dice.uniform(0.15, 1)
    rounding_px = pitch_px * dice.uniform(0.02, 0.12)
    cells = tessellate(dice, across, along, disorder, rounding_px)
    luck, late = random_per_site(dice, cells.site), at(lateness, cells.row)
    cell_id = (cells.row.clamp(min=0) * file_edges.shape[1] + cells.column.clamp(min=0)).long()
    parenchyma = _parenchyma(dice, cells, cell_id, luck, late, vessels, pitch_px)

    early_wall = dice.uniform(0.035, 0.11) if conifer else dice.log_uniform(0.05, 0.36)
    wall = early_wall + late * dice.uniform(0.02, 0.22 if conifer else 0.14)
    if not conifer and dice.chance(0.5):  # thick fibres between tracts of thin-walled cells
        tracts = dice.texture(cells.column / dice.size(6, 25), cells.row / dice.size(6, 25))
        wall = wall + (3 * tracts + dice.uniform(0, 2)).clamp(0, 1) * dice.uniform(0.05, 0.3)
    wall = torch.where(parenchyma, early_wall.clamp(max=0.1), wall)
    # Rounding the corners thickens the walls too, and only the flattest cells should close up.
    thickest_px = pitch_px * (0.36 if conifer else dice.uniform(0.33, 0.42)) - 0.6 * rounding_px
    if conifer:  # the last tracheids keep a slit
        row_px = at(row_edges, cells.row + 1) - at(row_edges, cells.row)
        thickest_px = thickest_px.minimum(row_px * dice.uniform(0.27, 0.4) - 0.3 * rounding_px)
    wall_px = (pitch_px * wall).minimum(thickest_px) * (0.8 + 0.4 * luck)

    # A ray is a file of long cells with straight sides, and ends that may taper or slant.
    file, file_px = across.floor(), 1 / slope(across)[2]
    in_ray = at(ray_files, file) > 0
    beside = torch.where(across - file < 0.5, file - 1, file + 1)
    side_px = (across - across.round()).abs() * file_px
    depth_px = torch.where(
        at(ray_files, beside) > 0, cells.depth_px.minimum(side_px), cells.depth_px
    )
    length_px, slant = pitch_px * dice.uniform(2.5, 9), dice.normal(3) * dice.sometimes(0.5)
    ray_cell = (radial + (across - file) * file_px * slant) / length_px + file * 0.37
    bluntness = dice.log_uniform(0.1, 1.5).clamp(max=1) / (1 + slant.square()).sqrt()
    end_px = (ray_cell - ray_cell.round()).abs() * length_px * bluntness
    depth_px = torch.where(in_ray, side_px.minimum(end_px), depth_px)
    ray = in_ray | (at(ray_files, cells.column) > 0)
    wall_px = torch.where(in_ray, pitch_px * early_wall.clamp(max=0.15) * 0.8, wall_px)
    luck = torch.where(in_ray, (ray_cell.floor() * 0.618 + file * 0.31).remainder(1), luck)

    vessel = shared = torch.zeros_like(ray)
    chamber_px = torch.zeros_like(luck)
    if vessels:
        vessel = vessels.inside_px > 0
        shared = vessel & (vessels.depth_px < vessels.inside_px - 0.3 * pitch_px)
        depth_px = rounded_minimum(torch.cat([depth_px, -vessels.inside_px], 1), rounding_px)
        depth_px = torch.where(vessel, vessels.depth_px, depth_px)
        vessel_wall_px = pitch_px * dice.log_uniform(0.04, 0.28) * (1 + 0.4 * vessels.large)
        wall_px = torch.where(vessel, vessel_wall_px, wall_px)
        luck = torch.where(vessel, random_per_site(dice, vessels.site), luck)
        cell_id = torch.where(vessel, 2 * vessels.site + vessels.large + cell_id.max() + 1, cell_id)
    elif dice.chance(0.6):  # bordered pits swell the radial walls of earlywood into lenses
        swelling = dice.texture(across.round() * 3.1, along * 1.7) - dice.uniform(0, 1.2)
        lens = swelling.clamp(0, 1).sqrt() * bell((across - across.round()) / 0.35) * (1 - late)
        chamber_px = lens * pitch_px * dice.uniform(0.04, 0.12) * ~ray
    wall_px = wall_px * (1 + dice.blobs(typical_px * 0.6) * dice.uniform(0.03, 0.2))
    return Xylem(
        depth_px=depth_px,
        lumen_px=depth_px - wall_px.clamp(min=THINNEST_WALL_PX) - 0.7 * chamber_px,
        pit_px=torch.where(chamber_px > 0.3, chamber_px - depth_px.abs(), -1),
        vessel=vessel,
        shared=shared,
        ray=ray & ~vessel,
        parenchyma=parenchyma & ~ray & ~vessel,
        cell_id=cell_id,
        luck=luck,
        lateness=late,
        tangential_px=tangential,
        radial_px=radial,
    )


def _parenchyma(
    dice: Dice,
    cells: Cells,
    cell_id: Tensor,
    luck: Tensor,
    lateness: Tensor,
    vessels: Vessels | None,
    pitch_px: Tensor,
) -> Tensor:
    """Axial parenchyma: scattered, in tangential bands, round the vessels, or ending the year."""
    chosen = luck < dice.uniform(-0.08, 0.1 if vessels else 0.03)
    if not vessels:
        return chosen
    if dice.chance(0.2):
        bands = dice.texture(cells.column / dice.size(6, 40), cells.row / dice.size(1, 4))
        chosen |= bands > dice.uniform(0.7, 1.5)
    if dice.chance(0.2):
        away_px = -mean_by_cell(cell_id, vessels.inside_px.clamp(-5 * float(pitch_px.max()), 0))
        chosen |= away_px < pitch_px * dice.uniform(0.5, 2)
    if dice.chance(0.15):
        chosen |= lateness > 0.95
    return chosen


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
        pooling = dice.pick({(3, 1, 1): 3, (7, 1, 3): 2, (17, 1, 8): 1})
        rays = rays.maximum(F.max_pool1d(seeds, *pooling)[:, 0])
    ray_width = dice.uniform(0.25, 0.75 if conifer else 1, (1,))
    edges = (widths * torch.where(rays > 0, ray_width, 1)).cumsum(1) * growth.pitch_px.flatten(1)
    return edges - edges[:, -1:] / 2, rays


def _rows(dice: Dice, growth: Growth, anatomy: str) -> tuple[Tensor, Tensor]:
    """The radial edges of the rows of cells, and how far into latewood each row is."""
    pitch_px, reach_px, conifer = growth.pitch_px, growth.reach_px, anatomy == "conifer"
    radial = torch.linspace(-reach_px, reach_px, 4096, device=dice.device)
    radial = radial.expand(dice.count, 1, 1, -1)
    age, until_px = growth.age(radial), growth.within_ring(radial)[1]
    phase, by_ring = age % 1, (growth.boundaries_px.shape[1],)
    last_rows = (1 - until_px / (pitch_px * dice.log_uniform(1.8, 6))).relu()
    if conifer:
        onset = (dice.uniform(0.4, 0.9) + at(dice.normal(0.06, by_ring), age)).clamp(0.2, 0.95)
        late = ((phase - onset) / ((1 - onset) * dice.uniform(0.2, 1))).clamp(0, 1)
        late = late * dice.uniform(0.5, 1.3).clamp(max=1)
        # A dry spell narrows the cells too, but they widen again by degrees.
        spell = bell((phase - dice.uniform(0.3, 0.6)) / dice.uniform(0.05, 0.15))
        late = late.maximum(spell * at(dice.sometimes(0.12, by_ring), age) * dice.uniform(0.3, 0.8))
    else:
        ripening = dice.uniform(0, 0.9 if anatomy == "ring-porous" else 0.4)
        late = ripening * (phase / dice.uniform(0.3, 1)).clamp(max=1)
    tall = dice.uniform(0.85, 1.75) if conifer else dice.uniform(0.85, 1.4)
    flat = dice.uniform(0.5, 0.95) if conifer else tall * dice.uniform(0.65, 0.95)
    height_px = pitch_px * torch.lerp(tall, flat, late) * (1 - dice.uniform(0.38, 0.68) * last_rows)
    step_px = 2 * reach_px / 4095
    rows = (step_px / height_px).flatten(1).cumsum(1)
    # Each year ends with a whole row.
    slack = -(at(rows, (growth.boundaries_px + reach_px) / step_px) + 0.5).remainder(1) + 0.5
    rows = rows + torch.lerp(at(slack, age), at(slack, age + 1), phase).flatten(1)
    whole = torch.arange(int(rows.max()) + 2, device=dice.device).expand(dice.count, -1)
    edges = count_along(rows, whole.float())
    late = late.maximum((1.5 * last_rows).clamp(max=1))
    return edges * step_px - reach_px, at(late.flatten(1), (edges + edges.roll(-1, 1)) / 2)
