"""What has no fibres or vessels, however many cells it has: bark, pith and resin ducts.

Each function returns the absorbance with the tissue added, and the area that it takes.
"""

import torch
from torch import Tensor

from woodseg.simulate.camera import blur
from woodseg.simulate.cells.lattice import random_per_site, tessellate
from woodseg.simulate.cells.staining import Stains
from woodseg.simulate.cells.xylem import Xylem
from woodseg.simulate.dice import Dice, bell, step


def add_resin_duct(
    dice: Dice, absorbance: Tensor, xylem: Xylem, stains: Stains, pitch_px: Tensor
) -> tuple[Tensor, Tensor]:
    """A canal in a sheath of thin-walled cells."""
    along, across = dice.turned_axes()
    radius_px = pitch_px * dice.uniform(1.2, 3)
    ragged_px = dice.blobs(float(pitch_px.mean())) * pitch_px * 0.2
    distance_px = (along.square() + across.square()).sqrt() + ragged_px
    canal_px = radius_px * dice.uniform(0.2, 0.8) - distance_px
    sheath = _loose_cells(dice, xylem, stains, pitch_px * 0.8, "pith") * step(-canal_px)
    lining = (bell(canal_px / 1.3) + bell(radius_px - distance_px)) * dice.uniform(0.6, 2)
    duct = step(radius_px - distance_px)
    darkness = dice.log_uniform(0.8, 2.5)
    return torch.lerp(absorbance, darkness * sheath + lining * stains.cellulose, duct), duct


def add_pith(
    dice: Dice, absorbance: Tensor, xylem: Xylem, stains: Stains, pitch_px: Tensor
) -> tuple[Tensor, Tensor]:
    within_px = _past_border(dice, -xylem.radial_px, pitch_px)
    pith = _loose_cells(dice, xylem, stains, pitch_px * dice.log_uniform(1.7, 6), "pith")
    sheath = _loose_cells(dice, xylem, stains, pitch_px * dice.uniform(0.8, 1.8), "phloem")
    pith = torch.lerp(pith, sheath, step(pitch_px * dice.uniform(-3, 7) - within_px))
    return torch.lerp(absorbance, pith, step(within_px)), step(within_px)


def add_bark(
    dice: Dice, absorbance: Tensor, xylem: Xylem, stains: Stains, pitch_px: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Also returns the area of the wood, since beyond the bark may lie empty slide."""
    typical_px = float(pitch_px.mean())
    beyond_px = _past_border(dice, xylem.radial_px, pitch_px)
    phloem = _loose_cells(dice, xylem, stains, pitch_px * dice.log_uniform(0.6, 1.4), "phloem")
    cortex = _loose_cells(dice, xylem, stains, pitch_px * dice.log_uniform(1, 2.4), "cortex")
    patches = dice.blobs(typical_px * dice.size(2, 12)) * dice.uniform(1, 8)
    bark = torch.lerp(phloem, cortex, step(patches + beyond_px / pitch_px - dice.uniform(0, 25)))
    if dice.chance(0.6):  # bundles of fibres, whose walls leave hardly a lumen
        size_px = pitch_px * dice.log_uniform(1.5, 9)
        bundles = dice.texture(xylem.tangential_px / size_px / 2.5, xylem.radial_px / size_px)
        bundles = bundles + dice.blobs(typical_px) * dice.uniform(0.05, 0.5)
        lumina = step(2 * dice.blobs(max(typical_px / 3, 1.2)) - dice.uniform(2, 4))
        fibres = stains.lignin * dice.uniform(0.4, 1.5) * (1 - 0.8 * lumina)
        bark = torch.lerp(bark, fibres, step(8 * (bundles - dice.uniform(0.2, 1.3))))
    if dice.chance(0.3):  # tannins and crystals, in tangential bands
        bands = dice.texture(xylem.radial_px / (pitch_px * dice.uniform(0.7, 3)), xylem.luck * 3)
        grains = dice.blobs(max(typical_px * dice.size(0.25, 0.7), 1.5))
        bark = bark * (0.3 * bands + grains * dice.uniform(0.1, 0.4)).exp() * dice.uniform(0.8, 1.5)

    # The cambium and young phloem go on in the wood's files, with the thinnest of walls.
    young = bell(xylem.depth_px.relu() / 0.7) * dice.uniform(0.15, 0.8) + dice.uniform(0, 0.6)
    young = young * (dice.clouds(typical_px * 3) * 0.2).exp() * stains.cellulose
    bark = torch.lerp(bark, young, step(pitch_px * dice.uniform(-12, 22) - beyond_px))
    area = step(beyond_px)
    if dice.chance(0.55):  # cork, and the empty slide beyond it
        outside_px = beyond_px - dice.uniform(0.3, 1.5) * max(dice.shape)
        cork = bell(outside_px / (pitch_px * dice.uniform(0.2, 1.5))) * dice.uniform(0, 1.5)
        bark, area = (bark + cork * stains.lignin) * step(-outside_px), area * step(-outside_px)
    return torch.lerp(absorbance, bark, step(beyond_px)), area, step(-beyond_px)


def _past_border(dice: Dice, position_px: Tensor, pitch_px: Tensor) -> Tensor:
    wander_px = dice.blobs(float(pitch_px.mean()) * 7) * pitch_px * dice.uniform(0.1, 0.8)
    return position_px + wander_px + dice.uniform(-0.2, 0.9) * max(dice.shape)


def _loose_cells(dice: Dice, xylem: Xylem, stains: Stains, size_px: Tensor, kind: str) -> Tensor:
    """Round cells in no files. Those of the bark are fuller, and a cortex's are stretched."""
    typical_px, in_bark = float(size_px.mean()), kind != "pith"
    across, along = dice.turned_axes()
    if kind == "cortex":
        across, along = xylem.tangential_px, xylem.radial_px
    warp = dice.blobs(typical_px * 3, 2) * dice.uniform(0.05, 0.4 if in_bark else 0.2)
    along = along / size_px * dice.uniform(1, 1.9 if kind == "cortex" else 1.2) + warp[:, 1:]
    rounding_px = size_px * dice.uniform(0.04, 0.16 if in_bark else 0.1)
    cells = tessellate(
        dice, across / size_px + warp[:, :1], along, dice.uniform(0.75, 1), rounding_px
    )
    wall_px = size_px * (dice.log_uniform(0.02, 0.15) if in_bark else dice.log_uniform(0.01, 0.07))
    wall_px = wall_px * (0.4 + 1.2 * random_per_site(dice, cells.site))
    walls = step(wall_px.clamp(min=0.4) - cells.depth_px) * dice.uniform(0.5, 1.8)
    if dice.chance(0.6):  # these cells are short, so the next layer of them shows through
        shift = [round(typical_px * dice.size(0.2, 3)) for _ in range(2)]
        behind = blur(walls, (size_px * dice.uniform(0.03, 0.12)).clamp(0.5, 4)).roll(shift, (2, 3))
        walls = walls + behind * dice.uniform(0.15, 0.6)
    filled = random_per_site(dice, cells.site) < dice.uniform(0, 1) ** 2 * (0.8 if in_bark else 0.3)
    contents = filled * random_per_site(dice, cells.site) * dice.uniform(0.6, 2)
    haze = dice.uniform(-0.5, 0.5 if in_bark else 0.2).relu()
    mottle = (dice.clouds(typical_px * 4, 0.8) * dice.uniform(0.05, 0.35)).exp()
    patches = 3 * dice.blobs(typical_px * dice.size(1, 8))
    lignified = step(patches + dice.uniform(-6, 1 if in_bark else 5))
    stain = torch.lerp(stains.cellulose, stains.lignin, lignified)
    return stain * (walls + contents + haze) * mottle
