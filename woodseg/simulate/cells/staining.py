"""How much light each kind of tissue absorbs, per colour channel."""

from dataclasses import dataclass

import torch
from torch import Tensor

from woodseg.simulate.camera import blur
from woodseg.simulate.cells.xylem import Xylem
from woodseg.simulate.dice import Dice, bell, step

STAINS = {
    (0.25, 1.25, 0.6): 5,  # safranin
    (1.7, 0.75, 0.4): 2,  # toluidine or astra blue
    (1.1, 1.15, 0.65): 1.5,  # both
    (0.5, 1.0, 1.3): 1,  # the wood's own brown
    (0.9, 0.9, 1.0): 1.5,  # unstained
}


@dataclass(frozen=True)
class Stains:
    """Absorbances of shape (batch, 3, 1, 1)."""

    lignin: Tensor
    cellulose: Tensor


def pick_stains(dice: Dice) -> Stains:
    strength = dice.log_uniform(0.25, 2.3)
    lignin, cellulose = (dice.tint(dice.pick(STAINS), 0.22) * strength for _ in range(2))
    return Stains(lignin, torch.lerp(cellulose, lignin, dice.uniform(-0.5, 0.8).relu()))


def stain_xylem(
    dice: Dice, xylem: Xylem, stains: Stains, pitch_px: Tensor
) -> tuple[Tensor, Tensor]:
    """The absorbance, and the axial parenchyma, whose contents tell it from fibres."""
    typical_px = float(pitch_px.mean())
    line_px = (pitch_px * dice.uniform(0.02, 0.05)).clamp(min=0.55)
    wall = step(-xylem.lumen_px)
    lamella = bell(xylem.depth_px.relu() / line_px) * dice.uniform(-0.4, 0.8)
    refraction = bell((xylem.lumen_px + 0.6 * line_px) / line_px) * dice.log_uniform(0.03, 0.9)
    shade = 1 + (xylem.luck - 0.5) * dice.uniform(0, 0.35) + lamella
    if dice.chance(0.45):  # bordered pits split a wall into two leaves
        pits = (3 * dice.blobs(typical_px * 0.5) - dice.uniform(1.5, 4)).clamp(0, 1)
        shade = shade * (1 - 0.85 * pits * step(-xylem.lumen_px - 1.5 * line_px))
    shade = shade + dice.blobs(max(typical_px / 5, 1)) * dice.log_uniform(0.03, 0.22)
    patchy = step(dice.blobs(typical_px * dice.size(1, 12)) - dice.uniform(0.3, 2.5))
    if dice.chance(0.25):  # an inner layer of the wall that takes the other stain
        patchy = patchy.maximum(step(xylem.depth_px - 2 * line_px) * dice.uniform(0.3, 1))
    absorbance = torch.lerp(stains.lignin, stains.cellulose, patchy) * wall * shade.relu()
    absorbance = absorbance + refraction * (0.4 + 0.4 * stains.lignin) * (0.6 + 0.4 * wall)

    if dice.chance(0.45):  # in a thick section, walls out of focus veil the narrow lumina
        sigma_px = (pitch_px * dice.uniform(0.15, 0.45)).clamp(max=7)
        slant = [round(typical_px * dice.size(0.02, 0.22)) for _ in range(2)]
        veil = blur(wall, sigma_px).roll(slant, (2, 3)) + ~xylem.vessel * dice.uniform(0, 0.35)
        veil = (veil * dice.uniform(0.2, 1.2)).clamp(max=0.78)
        absorbance = absorbance + stains.lignin * veil * (1 - wall)

    granules = (1 + dice.blobs(max(typical_px / 4, 1.3)) * dice.uniform(0.1, 0.5)).relu()
    parenchyma = (xylem.luck < dice.uniform(-0.08, 0.08)) & ~xylem.vessel & ~xylem.ray
    ray_contents = (dice.uniform(0, 0.9) + (xylem.luck - 0.5) * dice.uniform(0.2, 1)).relu()
    contents = granules * (parenchyma * dice.uniform(0.7, 1.5) + xylem.ray * ray_contents)
    contents = contents + _intrusions(dice, xylem, typical_px, line_px)
    return absorbance + stains.cellulose * contents * (1 - wall), parenchyma


def _intrusions(dice: Dice, xylem: Xylem, pitch_px: float, line_px: Tensor) -> Tensor:
    """What lies in a lumen without ending it: tyloses, gum, and inner walls that came loose."""
    found = torch.zeros_like(xylem.luck)
    if dice.chance(0.3):
        size_px = pitch_px * dice.size(1.5, 5)
        folds = dice.blobs(size_px)
        tyloses = bell(folds * size_px / (2 * line_px)) * dice.uniform(0.1, 0.55)
        tyloses = tyloses + step(folds * 6 - 3) * dice.uniform(0, 0.6)
        found = found + tyloses * xylem.vessel * (xylem.luck < dice.uniform(0.1, 0.7))
    if dice.chance(0.5):
        lift_px = dice.blobs(pitch_px * dice.size(0.4, 1)) * pitch_px * dice.uniform(0.05, 0.2)
        loose = bell((xylem.lumen_px - lift_px) / line_px) * dice.uniform(0.2, 0.9)
        loose = loose + step(lift_px - xylem.lumen_px) * dice.uniform(-0.2, 0.4).relu()
        found = found + loose * (xylem.luck > dice.uniform(0.1, 0.95))
    return found
