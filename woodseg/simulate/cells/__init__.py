"""Labelled micrographs of wood, from a seed."""

from dataclasses import dataclass

import torch
from torch import Tensor

from woodseg.simulate import camera
from woodseg.simulate.cells import damage, tissues
from woodseg.simulate.cells.growth import plan_growth
from woodseg.simulate.cells.staining import illuminate, pick_stains, stain_xylem
from woodseg.simulate.cells.xylem import grow_xylem
from woodseg.simulate.dice import Dice, slope, step

# The training mix.
VIEWS = {"wood": 0.66, "bark": 0.18, "pith": 0.11, "empty": 0.05}
ANATOMIES = {"diffuse-porous": 0.28, "semi-ring-porous": 0.12, "ring-porous": 0.28, "conifer": 0.32}
LIGHTINGS = {"bright field": 0.9, "inverted": 0.055, "dark field": 0.045}
RING_CELLS = dict.fromkeys(ANATOMIES, (18, 130)) | {"conifer": (5, 60), "ring-porous": (35, 160)}
# Spacing of the files: mostly near the working scale, but some far off it, for finding that scale.
PITCHES_PX = {(8, 15): 0.54, (15, 24): 0.14, (4, 8): 0.25, (24, 70): 0.07}


@dataclass(frozen=True)
class SimulatedCells:
    """A batch of images with their truth. Fields are (batch, 1, y, x) shares of each pixel."""

    image: Tensor  # (batch, 3, y, x), 8-bit RGB
    fibre: Tensor  # lumina of fibres and tracheids
    vessel: Tensor
    wood: Tensor  # the area to analyse: no tears, bark, pith or empty slide
    ray: Tensor
    parenchyma: Tensor
    duct: Tensor
    bark: Tensor
    pith: Tensor
    age: Tensor  # in years, whole on ring boundaries
    past_boundary_px: Tensor  # from the nearest of them; positive towards the bark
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
    lighting: str | None = "bright field",
    pitch_px: tuple[float, float] | None = (10, 18),
    ring_cells: tuple[float, float] | None = None,
    device: str = "cpu",
) -> SimulatedCells:
    """Simulate `count` micrographs of one kind. The same arguments give the same images.

    Args:
        shape: Height and width in pixels.
        view, anatomy, lighting: Keys of `VIEWS`, `ANATOMIES` and `LIGHTINGS`; drawn if None.
        pitch_px: Least and greatest spacing of the radial files; drawn if None.
        ring_cells: Least and greatest typical width of a ring, in such spacings.
    """
    dice = Dice(seed, count, shape, device)
    view, anatomy = view or dice.pick(VIEWS), anatomy or dice.pick(ANATOMIES)
    low, high = pitch_px or dice.pick(PITCHES_PX)
    if pitch_px is None and anatomy == "conifer":
        low, high = 1.5 * low, 1.5 * high
    typical_px = dice.size(low, high)
    pitch = (typical_px * dice.log_uniform(0.87, 1.15)).clamp(low, high)
    growth = plan_growth(dice, pitch, dice.log_uniform(*ring_cells or RING_CELLS[anatomy]))
    xylem = grow_xylem(dice, growth, anatomy)
    across_x, across_y, _ = slope(growth.axes(dice.x - shape[1] / 2, dice.y - shape[0] / 2)[0])

    stains = pick_stains(dice)
    absorbance, defects = stain_xylem(dice, xylem, stains, pitch), []
    wood = torch.ones_like(xylem.luck)
    duct = bark = pith = torch.zeros_like(wood)
    if anatomy == "conifer" and dice.chance(0.3):
        absorbance, duct = tissues.add_resin_duct(dice, absorbance, xylem, stains, pitch)
    if view == "bark":
        absorbance, bark, wood = tissues.add_bark(dice, absorbance, xylem, stains, pitch)
    elif view == "pith":
        absorbance, pith = tissues.add_pith(dice, absorbance, xylem, stains, pitch)
        wood = 1 - pith
    absorbance = absorbance * (dice.blobs(max(shape) / 2) * dice.uniform(0, 0.25)).exp()
    if dice.chance(0.27):
        defects.append("tears")
        torn = damage.tear(dice, pitch)
        opened = damage.opened_cells(xylem, torn)
        absorbance = absorbance * (1 - torn) + damage.shreds(dice, torn, pitch) * stains.cellulose
        wood = wood * (1 - torn * ~xylem.vessel) * (1 - opened * step(xylem.lumen_px))
        bark, pith = bark * (1 - torn), pith * (1 - torn)
    if view == "empty":
        absorbance, wood = 0 * absorbance, 0 * wood
    if dice.chance(0.35):
        absorbance = absorbance + damage.dirt(dice, pitch)

    image = illuminate(dice, absorbance, lighting or dice.pick(LIGHTINGS))
    if dice.chance(0.15):
        image = camera.stretch_levels(dice, image, wood + bark + pith)
    if view == "empty" and dice.chance(0.75):
        image = damage.no_section(dice)
    if dice.chance(0.3):
        defects.append("defocus")
        image = damage.defocus(dice, image, pitch)
    if dice.chance(0.08):
        image, hidden = damage.scale_bar(dice, image)
        wood = wood * (1 - hidden)
    if dice.chance(0.1):
        image = image.mean(1, keepdim=True)
    axial = wood * (1 - duct)
    lumen = axial * step(xylem.lumen_px) * ~(xylem.ray | xylem.parenchyma)
    since_px, until_px = growth.within_ring(xylem.radial_px)
    return SimulatedCells(
        image=camera.record(dice, image, (pitch * 0.055).clamp(max=3)),
        fibre=lumen * ~xylem.vessel,
        vessel=lumen * xylem.vessel,
        wood=wood,
        ray=axial * xylem.ray,
        parenchyma=axial * xylem.parenchyma,
        duct=wood * duct,
        bark=bark,
        pith=pith,
        age=growth.age(xylem.radial_px),
        past_boundary_px=torch.where(since_px < until_px, since_px, -until_px),
        radial_angle=torch.atan2(across_x, -across_y),
        pitch_px=pitch,
        anatomy=anatomy,
        defects=tuple(defects),
    )
