"""What goes wrong between the microtome and the camera."""

import cmath

import torch
from torch import Tensor

from woodseg.simulate import backgrounds
from woodseg.simulate.camera import blur
from woodseg.simulate.cells.lattice import mean_by_cell
from woodseg.simulate.cells.xylem import Xylem
from woodseg.simulate.dice import Dice, bell, step


def tear(dice: Dice, pitch_px: Tensor) -> Tensor:
    """Where the section is missing: a split, a hole, or the slide beyond its edge."""
    typical_px = float(pitch_px.mean())
    ragged_px = dice.clouds(typical_px * 2.5, 0.65) * pitch_px * dice.uniform(0.15, 0.9)
    along, across = dice.turned_axes()
    kind = dice.pick({"split": 4, "hole": 2, "edge": 2})
    if kind == "split":
        half_width_px = (
            pitch_px * dice.log_uniform(0.08, 1.3) * (1 + 0.6 * dice.blobs(typical_px * 6))
        )
        return step(half_width_px - (across + ragged_px).abs())
    if kind == "hole":
        distance_px = (along.square() * dice.uniform(0.2, 1) + across.square()).sqrt()
        ragged_px = 1.6 * ragged_px + dice.blobs(typical_px * 0.7) * pitch_px * 0.35
        return step(pitch_px * dice.log_uniform(1, 6) - distance_px + ragged_px)
    return step(across + along.square() * dice.uniform(0, 0.002) + ragged_px * dice.uniform(0, 1.5))


def shreds(dice: Dice, torn: Tensor, pitch_px: Tensor) -> Tensor:
    """Wisps of wall along a tear."""
    size_px = float(pitch_px.mean()) * dice.size(0.4, 1)
    nearby = blur(torn, (pitch_px * 0.6).clamp(max=8))
    wisps = bell(dice.blobs(size_px) * size_px / 1.5) * step(2 * dice.blobs(size_px) - 0.5)
    return wisps * 4 * nearby * (1 - nearby) * dice.uniform(-0.2, 0.9).relu()


def opened_cells(xylem: Xylem, torn: Tensor) -> Tensor:
    """Cells that a tear has ruined. A vessel survives losing a little of its wall."""
    rim = (xylem.lumen_px.abs() < 1).float()
    lost, whole = (mean_by_cell(xylem.cell_id, part) for part in (rim * torn, rim))
    return lost > whole * torch.where(xylem.vessel, 0.25, 0.12)


def dirt(dice: Dice, pitch_px: Tensor) -> Tensor:
    """The absorbance of dust, air bubbles, and folds in the section."""
    typical_px = float(pitch_px.mean())
    specks = dice.blobs(max(typical_px * dice.size(0.2, 0.8), 1.5)) - dice.uniform(2, 3.2)
    absorbance = (3 * specks).clamp(0, 1) * dice.uniform(0.2, 2)
    if dice.chance(0.3):
        along, across = dice.turned_axes()
        inside_px = pitch_px * dice.log_uniform(0.4, 8) - (along.square() + across.square()).sqrt()
        absorbance = absorbance + bell(inside_px / dice.uniform(0.7, 3)) * dice.uniform(0.3, 1.8)
    if dice.chance(0.25):  # a fold or a knife mark is a straight line, but ends no year
        across = dice.turned_axes()[1] + dice.blobs(typical_px * 8) * pitch_px * 0.3
        width_px = pitch_px * dice.log_uniform(0.1, 1.5)
        absorbance = absorbance + bell(across / width_px) * dice.log_uniform(0.15, 1.2)
    return absorbance * dice.tint((1, 1, 1), 0.25)


def defocus(dice: Dice, image: Tensor, pitch_px: Tensor) -> Tensor:
    """Part of a section that does not lie flat, or that a poor lens smears in one direction."""
    soft = blur(image, (pitch_px * dice.uniform(0.06, 0.16)).clamp(0.5, 4))
    if dice.chance(0.5):
        reach_px = dice.size(0.15, 0.5) * float(pitch_px.mean()) * cmath.exp(1j * dice.size(1, 100))
        shifts = (reach_px * share for share in (-1, -0.6, -0.2, 0.2, 0.6, 1))
        copies = [image.roll((round(px.imag), round(px.real)), (2, 3)) for px in shifts]
        soft = torch.stack(copies).mean(0)
    return torch.lerp(image, soft, step(dice.blobs(max(dice.shape) / 2)))


def no_section(dice: Dice) -> Tensor:
    """What may be given by mistake: noise, a calibration target, or a picture of anything."""
    kind = dice.pick({"noise": 1, "chequers": 2, "clutter": 2})
    if kind == "noise":
        return (0.5 + dice.blobs(dice.size(0.5, 3), 3) * dice.log_uniform(0.05, 0.35)).clamp(0, 1)
    if kind == "clutter":
        return backgrounds.clutter(dice)
    side_px = dice.log_uniform(5, 45)
    along, across = dice.turned_axes()
    light = ((along / side_px).floor() + (across / side_px).floor()) % 2
    return (dice.uniform(0, 0.15) + light * dice.uniform(0.6, 1)).expand(-1, 3, -1, -1)


def scale_bar(dice: Dice, image: Tensor) -> tuple[Tensor, Tensor]:
    """The image with a bar and its lettering, and the area that they hide."""
    x, y = dice.x - dice.uniform(0, dice.shape[1]), dice.y - dice.uniform(0, dice.shape[0])
    length_px, letter_px = dice.uniform(15, 60), dice.size(4, 9)
    bar = step(length_px - x.abs()) * step(dice.uniform(0.5, 2.5) - y.abs())
    text = step(0.6 * length_px - x.abs()) * step(letter_px - (y + 1.6 * letter_px).abs())
    marks = bar.maximum(text * step(1 - dice.blobs(letter_px).abs() * letter_px / 1.5))
    box = step(length_px + 4 - x.abs()) * step(2 * letter_px - (y + letter_px).abs())
    box, shade = box * dice.sometimes(0.5), dice.sometimes(0.4)
    return torch.lerp(torch.lerp(image, 1 - shade, box), shade, marks), box
