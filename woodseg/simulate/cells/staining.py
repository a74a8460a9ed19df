"""How much light each kind of tissue absorbs, per colour channel, and how it is lit."""

from dataclasses import dataclass

import torch
from torch import Tensor

from woodseg.simulate import backgrounds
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
GUM = (0.55, 1.0, 1.5)


@dataclass(frozen=True)
class Stains:
    """Absorbances of shape (batch, 3, 1, 1)."""

    lignin: Tensor
    cellulose: Tensor


def pick_stains(dice: Dice) -> Stains:
    strength = dice.log_uniform(0.25, 2.6)
    lignin, cellulose = (dice.tint(dice.pick(STAINS), 0.22) * strength for _ in range(2))
    return Stains(lignin, torch.lerp(cellulose, lignin, dice.uniform(-0.5, 0.8).relu()))


def stain_xylem(dice: Dice, xylem: Xylem, stains: Stains, pitch_px: Tensor) -> Tensor:
    typical_px = float(pitch_px.mean())
    line_px = (pitch_px * dice.uniform(0.02, 0.05)).clamp(min=0.55)
    wall = step(-xylem.lumen_px)
    absorbance = wall * _walls(dice, xylem, stains, typical_px, line_px)
    refraction = bell((xylem.lumen_px + 0.6 * line_px) / line_px) * dice.log_uniform(0.06, 0.9)
    absorbance = absorbance + refraction * (0.4 + 0.4 * stains.lignin) * (0.6 + 0.4 * wall)
    if dice.chance(0.3):  # between two vessels, the wall is little but pits
        absorbance = absorbance * (1 - xylem.shared * dice.uniform(0.3, 0.7))

    if dice.chance(0.45):  # in a thick section, walls out of focus veil the narrow lumina
        sigma_px = (pitch_px * dice.uniform(0.15, 0.45)).clamp(max=7)
        slant = [round(typical_px * dice.size(0.02, 0.22)) for _ in range(2)]
        veil = blur(wall, sigma_px).roll(slant, (2, 3)) + ~xylem.vessel * dice.uniform(0, 0.35)
        veil = (veil * dice.uniform(0.2, 1.2)).clamp(max=0.78)
        absorbance = absorbance + stains.lignin * veil * (1 - wall)

    granules = (1 + dice.blobs(max(typical_px / 4, 1.3)) * dice.uniform(0.1, 0.5)).relu()
    in_rays = (dice.uniform(-0.25, 0.9) + (xylem.luck - 0.5) * dice.uniform(0.1, 1)).relu()
    contents = granules * (xylem.parenchyma * dice.uniform(0.55, 1.5) + xylem.ray * in_rays)
    contents = stains.cellulose * (contents + _intrusions(dice, xylem, typical_px, line_px))
    if dice.chance(0.22):  # gum or resin fills whole lumina
        filled = (xylem.luck > dice.uniform(0.4, 0.97)) & (xylem.vessel | dice.chance(0.15))
        mottle = (dice.blobs(typical_px * dice.size(0.5, 3)) * dice.uniform(0, 0.3)).exp()
        contents = contents + filled * mottle * dice.tint(GUM, 0.2) * dice.log_uniform(0.3, 2.2)
    return absorbance + contents * (1 - wall)


def _walls(dice: Dice, xylem: Xylem, stains: Stains, pitch_px: float, line_px: Tensor) -> Tensor:
    lamella = bell(xylem.depth_px.relu() / line_px)
    shade = 1 + (xylem.luck - 0.5) * dice.uniform(0, 0.35) + lamella * dice.uniform(-0.6, 0.8)
    shade = shade + xylem.lateness * dice.uniform(-0.3, 0.7).relu()
    if dice.chance(0.45):  # pits split a wall into two leaves
        pits = (3 * dice.blobs(pitch_px * 0.5) - dice.uniform(1.5, 4)).clamp(0, 1)
        shade = shade * (1 - 0.85 * pits * step(-xylem.lumen_px - 1.5 * line_px))
    shade = shade * (1 - step(xylem.pit_px) * dice.uniform(0.4, 1))
    secondary = step(xylem.depth_px - dice.uniform(1.3, 2.5) * line_px)
    if dice.chance(0.2):  # the thick inner wall hardly takes the stain
        shade = shade * (1 - secondary * dice.uniform(0.4, 0.9) * ~xylem.vessel)
    shade = shade + dice.blobs(max(pitch_px / 5, 1)) * dice.log_uniform(0.03, 0.22)
    patchy = step(dice.blobs(pitch_px * dice.size(1, 12)) - dice.uniform(0.3, 2.5))
    if dice.chance(0.25):  # or it takes the other one
        patchy = patchy.maximum(secondary * dice.uniform(0.3, 1))
    if dice.chance(0.4):  # as living cells do
        patchy = patchy.maximum((xylem.ray | xylem.parenchyma) * dice.uniform(0.4, 1))
    return torch.lerp(stains.lignin, stains.cellulose, patchy) * shade.relu()


def _intrusions(dice: Dice, xylem: Xylem, pitch_px: float, line_px: Tensor) -> Tensor:
    """What lies in a lumen without ending it: tyloses, and bits of wall that came loose."""
    found = torch.zeros_like(xylem.luck)
    if dice.chance(0.35):
        size_px = pitch_px * dice.size(1.5, 5)
        folds = dice.blobs(size_px) + dice.blobs(size_px / 3) * dice.uniform(0, 0.3)
        tyloses = bell(folds * size_px / (2.5 * line_px)) * dice.uniform(0.1, 0.9)
        flaps = step(6 * dice.blobs(size_px) - dice.uniform(0, 5)) * (1 + 0.4 * folds).relu()
        tyloses = tyloses + flaps * dice.uniform(0, 0.7)
        found = found + tyloses * xylem.vessel * (xylem.luck < dice.uniform(0.1, 0.7))
    if dice.chance(0.5):
        lift_px = dice.blobs(pitch_px * dice.size(0.4, 1)) * pitch_px * dice.uniform(0.05, 0.2)
        loose = bell((xylem.lumen_px - lift_px) / line_px) * dice.uniform(0.2, 0.9)
        loose = loose + step(lift_px - xylem.lumen_px) * dice.uniform(-0.2, 0.4).relu()
        found = found + loose * (xylem.luck > dice.uniform(0.1, 0.95))
    if dice.chance(0.3):  # the knife drags flaps of wall across the lumina
        size_px = pitch_px * dice.size(0.5, 1.1)
        strands = bell(dice.blobs(size_px) * size_px / (line_px * dice.uniform(1.5, 3.5)))
        some = (2 * dice.blobs(size_px) - dice.uniform(0, 2)).clamp(0, 1)
        found = found + strands * some * dice.uniform(0.3, 1.1)
    return found


def illuminate(dice: Dice, absorbance: Tensor, lighting: str) -> Tensor:
    """In a dark field, as in fluorescence, what would have absorbed the light shines."""
    lamp = dice.tint((0.92, 0.92, 0.92), 0.04) * dice.uniform(0.75, 1.2)
    if dice.chance(0.12):
        lamp = lamp * backgrounds.wood_colour(dice)
    passed = (-absorbance).exp()
    if lighting == "dark field":
        glow = dice.tint((0.75, 0.75, 0.75), 0.35) * (1 - passed.mean(1, keepdim=True))
        return glow + dice.uniform(0.01, 0.1)
    image = lamp * (passed + dice.uniform(0, 0.06))
    return (1 - image).relu() if lighting == "inverted" else image
