"""Labelled micrographs of wood, from a seed."""

from dataclasses import dataclass

import torch
from torch import Tensor

from woodseg.simulate import backgrounds, camera
from woodseg.simulate.cells import damage, tissues
from woodseg.simulate.cells.growth import plan_growth
from woodseg.simulate.cells.staining import pick_stains, stain_xylem
from woodseg.simulate.cells.xylem import grow_xylem
from woodseg.simulate.dice import Dice, slope, step

# The training mix.
VIEWS = {"wood": 0.75, "bark": 0.13, "pith": 0.08, "empty": 0.04}
ANATOMIES = {"diffuse-porous": 0.28, "semi-ring-porous": 0.12, "ring-porous": 0.28, "conifer": 0.32}
# Spacing of the files: mostly near the working scale, but some far off it, for finding that scale.
PITCHES_PX = {(8, 15): 0.56, (15, 24): 0.15, (4, 8): 0.24, (24, 80): 0.05}


@dataclass(frozen=True)
class SimulatedCells:
    """A batch of images with their truth. Fields are (batch, 1, y, x) shares of each pixel."""

    image: Tensor  # (batch, 3, y, x), 8-bit RGB
    fibre: Tensor  # lumina of fibres and tracheids
    vessel: Tensor
    wood: Tensor  # the area to analyse: no tears, bark, pith or empty slide
    radial_angle: Tensor  # of the files, in radians from the x axis
    pitch_px: Tensor  # (batch, 1, 1, 1)
    anatomy: str
    defects: tuple[str, ...]


def simulate_cells(
    seed: int,
    count: int = 1,
    shape: tuple[int, int] = (512, 512),
    *,
    view: str | None = "wood",
    anatomy: str | None = None,
    pitch_px: tuple[float, float] | None = (10, 18),
    device: str = "cpu",
) -> SimulatedCells:
    """Simulate `count` micrographs of one kind. The same arguments give the same images.

    Args:
        shape: Height and width in pixels.
        view, anatomy: Keys of `VIEWS` and `ANATOMIES`; drawn if None.
        pitch_px: Least and greatest spacing of the radial files; drawn if None.
    """
    dice = Dice(seed, count, shape, device)
    view, anatomy = view or dice.pick(VIEWS), anatomy or dice.pick(ANATOMIES)
    low, high = pitch_px or dice.pick(PITCHES_PX)
    if pitch_px is None and anatomy == "conifer":
        low, high = 1.5 * low, 1.5 * high
    typical_px = dice.size(low, high)
    pitch = (typical_px * dice.log_uniform(0.87, 1.15)).clamp(low, high)
    ring_cells = dice.log_uniform(7, 50) if anatomy == "conifer" else dice.log_uniform(30, 110)
    growth = plan_growth(dice, pitch, ring_cells)
    xylem = grow_xylem(dice, growth, anatomy)
    across_x, across_y, _ = slope(growth.axes(dice.x - shape[1] / 2, dice.y - shape[0] / 2)[0])

    stains = pick_stains(dice)
    absorbance, parenchyma = stain_xylem(dice, xylem, stains, pitch)
    lumen, wood = step(xylem.lumen_px) * ~(xylem.ray | parenchyma), torch.ones_like(xylem.luck)
    defects = []
    if anatomy == "conifer" and dice.chance(0.3):
        absorbance, duct = tissues.add_resin_duct(dice, absorbance, stains, pitch)
        lumen = lumen * (1 - duct)
    if view in ("bark", "pith"):
        add = tissues.add_bark if view == "bark" else tissues.add_pith
        absorbance, wood = add(dice, absorbance, xylem, stains, pitch)
    absorbance = absorbance * (dice.blobs(max(shape) / 2) * dice.uniform(0, 0.25)).exp()
    if dice.chance(0.27):
        defects.append("tears")
        torn = damage.tear(dice, pitch)
        opened = damage.opened_cells(xylem, torn)
        absorbance = absorbance * (1 - torn) + damage.shreds(dice, torn, pitch) * stains.cellulose
        wood = wood * (1 - torn * ~xylem.vessel) * (1 - opened * step(xylem.lumen_px))
    if view == "empty":
        absorbance, wood = 0 * absorbance, 0 * wood
    if dice.chance(0.35):
        absorbance = absorbance + damage.dirt(dice, pitch)

    lamp = dice.tint((0.92, 0.92, 0.92), 0.04) * dice.uniform(0.75, 1.15)
    if dice.chance(0.12):
        lamp = lamp * backgrounds.wood_colour(dice)
    image = lamp * ((-absorbance).exp() + dice.uniform(0, 0.06))
    if view == "empty" and dice.chance(0.75):
        image = backgrounds.clutter(dice)
    if dice.chance(0.25):
        defects.append("defocus")
        image = damage.defocus(dice, image, pitch)
    if dice.chance(0.08):
        image, hidden = damage.scale_bar(dice, image)
        wood = wood * (1 - hidden)
    if dice.chance(0.1):
        image = image.mean(1, keepdim=True)
    return SimulatedCells(
        image=camera.record(dice, image, (pitch * 0.055).clamp(max=3)),
        fibre=lumen * wood * ~xylem.vessel,
        vessel=lumen * wood * xylem.vessel,
        wood=wood,
        radial_angle=torch.atan2(across_x, -across_y),
        pitch_px=pitch,
        anatomy=anatomy,
        defects=tuple(defects),
    )
