"""What is not wood, however many cells it has: bark, pith and resin ducts."""

import torch
from torch import Tensor

from woodseg.simulate.cells.lattice import random_per_site, tessellate
from woodseg.simulate.cells.staining import Stains
from woodseg.simulate.cells.xylem import Xylem
from woodseg.simulate.dice import Dice, bell, step


def add_resin_duct(
    dice: Dice, absorbance: Tensor, stains: Stains, pitch_px: Tensor
) -> tuple[Tensor, Tensor]:
    """A canal in a sheath of thin-walled cells. Returns the absorbance and the duct's area."""
    along, across = dice.turned_axes()
    radius_px = pitch_px * dice.uniform(1.3, 3)
    ragged_px = dice.blobs(float(pitch_px.mean())) * pitch_px * 0.2
    distance_px = (along.square() + across.square()).sqrt() + ragged_px
    canal_px = radius_px * dice.uniform(0.2, 0.8) - distance_px
    sheath = _parenchyma(dice, stains, pitch_px * 0.8, crowded=False) * step(-canal_px)
    lining = bell(canal_px / 1.3) + bell(radius_px - distance_px)
    duct = step(radius_px - distance_px)
    return torch.lerp(absorbance, sheath + lining * stains.cellulose, duct), duct


def add_pith(
    dice: Dice, absorbance: Tensor, xylem: Xylem, stains: Stains, pitch_px: Tensor
) -> tuple[Tensor, Tensor]:
    """Returns the absorbance and what is left of the wood."""
    within_px = _past_border(dice, -xylem.radial_px, pitch_px)
    pith = _parenchyma(dice, stains, pitch_px * dice.log_uniform(1.7, 5), crowded=False)
    sheath = _parenchyma(dice, stains, pitch_px * dice.uniform(0.8, 1.6), crowded=True)
    pith = torch.lerp(pith, sheath, step(pitch_px * dice.uniform(-3, 5) - within_px))
    return torch.lerp(absorbance, pith, step(within_px)), step(-within_px)


def add_bark(
    dice: Dice, absorbance: Tensor, xylem: Xylem, stains: Stains, pitch_px: Tensor
) -> tuple[Tensor, Tensor]:
    """Returns the absorbance and what is left of the wood."""
    typical_px = float(pitch_px.mean())
    beyond_px = _past_border(dice, xylem.radial_px, pitch_px)
    phloem = _parenchyma(dice, stains, pitch_px * dice.log_uniform(0.45, 1.1), crowded=True)
    cortex = _parenchyma(dice, stains, pitch_px * dice.log_uniform(0.9, 2.2), crowded=True)
    bark = torch.lerp(phloem, cortex, step(4 * dice.blobs(typical_px * dice.size(1.5, 12))))
    if dice.chance(0.5):  # tannins and crystals, in tangential bands
        bands = dice.texture(xylem.radial_px / (pitch_px * dice.uniform(0.7, 3)), xylem.luck * 3)
        grains = dice.blobs(max(typical_px * dice.size(0.25, 0.7), 1.5))
        bark = bark * (0.4 * bands + grains * dice.uniform(0.1, 0.5)).exp() * dice.uniform(0.8, 1.5)

    # The cambium and young phloem go on in the wood's files, with the thinnest of walls.
    young = bell(xylem.depth_px.relu() / 0.7) * dice.uniform(0.15, 0.8) + dice.uniform(0, 0.6)
    young = young * (dice.clouds(typical_px * 3) * 0.2).exp() * stains.cellulose
    bark = torch.lerp(bark, young, step(pitch_px * dice.uniform(-10, 14) - beyond_px))
    if dice.chance(0.55):  # cork, and the empty slide beyond it
        outside_px = beyond_px - dice.uniform(0.15, 0.8) * max(dice.shape)
        cork = bell(outside_px / (pitch_px * dice.uniform(0.2, 1.5))) * dice.uniform(0, 1.5)
        bark = (bark + cork * stains.lignin) * step(-outside_px)
    return torch.lerp(absorbance, bark, step(beyond_px)), step(-beyond_px)


def _past_border(dice: Dice, position_px: Tensor, pitch_px: Tensor) -> Tensor:
    wander_px = dice.blobs(float(pitch_px.mean()) * 7) * pitch_px * dice.uniform(0.1, 0.8)
    return position_px + wander_px + dice.uniform(-0.3, 0.7) * max(dice.shape)


def _parenchyma(dice: Dice, stains: Stains, size_px: Tensor, crowded: bool) -> Tensor:
    """Round cells in no files. When `crowded`, with more contents and with bundles of fibres."""
    typical_px = float(size_px.mean())
    across, along = dice.turned_axes()
    warp = dice.blobs(typical_px * 3, 2) * dice.uniform(0.1, 0.45)
    along = along / size_px * dice.uniform(1, 1.9 if crowded else 1.25) + warp[:, 1:]
    across = across / size_px + warp[:, :1] + along / 2
    rounding_px = size_px * dice.uniform(0.04, 0.16)
    cells = tessellate(dice, across, along, dice.uniform(0.7, 1), rounding_px)
    wall_px = (size_px * dice.log_uniform(0.015, 0.16 if crowded else 0.08)).clamp(min=0.4)
    filled = random_per_site(dice, cells.site) < dice.uniform(0, 0.7 if crowded else 0.2)
    contents = filled * random_per_site(dice, cells.site) * dice.uniform(0.6, 2)
    haze = dice.uniform(-0.2, 0.7 if crowded else 0.25).relu()
    mottle = (dice.clouds(typical_px * 4, 0.8) * dice.uniform(0.1, 0.45)).exp()
    walls = step(wall_px - cells.depth_px) * dice.uniform(0.4, 1.1)
    lignified = step(
        3 * dice.blobs(typical_px * dice.size(1, 8)) + dice.uniform(-6, 2 if crowded else 5)
    )
    bundles = lignified * crowded * dice.uniform(0, 0.8)
    stain = torch.lerp(stains.cellulose, stains.lignin, lignified)
    return stain * ((walls + contents + haze) * mottle + bundles)
