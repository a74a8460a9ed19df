"""Labelled images of tree rings, from a seed."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from woodseg.simulate import camera
from woodseg.simulate.dice import Dice, step
from woodseg.simulate.rings import defects
from woodseg.simulate.rings.cores import Core
from woodseg.simulate.rings.imaging import IMAGING
from woodseg.simulate.rings.seasons import lay_down_seasons
from woodseg.simulate.rings.stem import Stem, grow_stem

# The training mix. "detail" is part of a large disc, and "scene" a disc from afar.
VIEWS = {"detail": 0.5, "scene": 0.17, "disc": 0.02, "core": 0.26, "empty": 0.05}
ANATOMIES = {"conifer": 0.7, "ring-porous": 0.15, "diffuse-porous": 0.15}
IMAGINGS = {"photo": 0.37, "scan": 0.37, "ct": 0.14, "section": 0.12}
CORE_IMAGINGS = {"photo": 0.2, "scan": 0.6, "ct": 0.15, "section": 0.05}


@dataclass(frozen=True)
class SimulatedRings:
    """A batch of images with their truth. Fields are (batch, 1, y, x) unless marked."""

    image: Tensor  # (batch, 3, y, x), 8-bit RGB
    boundary: Tensor  # 1 on a line 3 px wide, thinner between narrow rings
    latewood: Tensor
    wood: Tensor  # under the bark, cracks included
    gap: Tensor  # cracks and holes
    stem: Stem
    view: str
    anatomy: str
    imaging: str
    defects: tuple[str, ...]  # that show somewhere in the batch


def simulate_rings(
    seed: int,
    count: int = 1,
    shape: tuple[int, int] = (768, 768),
    *,
    view: str | None = "disc",
    anatomy: str | None = None,
    imaging: str | None = None,
    ring_count: int | None = None,
    narrowest_px: float = 1.0,
    device: str = "cpu",
) -> SimulatedRings:
    """Simulate `count` images of one kind. The same arguments give the same images.

    Args:
        shape: Height and width in pixels.
        view, anatomy, imaging: Keys of `VIEWS`, `ANATOMIES` and `IMAGINGS`; drawn if None.
        ring_count: Rings in each stem; drawn if None.
        narrowest_px: No ring's mean width is below about this.
    """
    dice = Dice(seed, count, shape, device)
    view = view or dice.pick(VIEWS)
    imaging = imaging or dice.pick(CORE_IMAGINGS if view == "core" else IMAGINGS)
    thin_section = {"conifer": 1.0, "ring-porous": 1.0, "diffuse-porous": 3.0}
    anatomy = anatomy or dice.pick(thin_section if imaging == "section" else ANATOMIES)

    radius_px, rings, look_at = _frame(dice, view, imaging)
    if ring_count is not None:
        rings = torch.full_like(rings, ring_count)
    rings = rings.minimum(radius_px / (1.5 * narrowest_px)).round().clamp(min=2)
    core = Core(dice) if view == "core" else None
    stem = grow_stem(dice, radius_px, rings, look_at, narrowest_px, core.bearing if core else None)
    seasons = lay_down_seasons(dice, stem, anatomy)
    in_daylight = imaging in ("photo", "scan")
    if core and in_daylight:  # cut or polished, it shows its latewood as few discs do
        seasons = replace(seasons, density=seasons.density * dice.log_uniform(1, 4))
    look = IMAGING[imaging](dice, stem, seasons, anatomy)

    kept = core.outline if core else torch.tensor(float(view != "empty"))
    flaws = {"cracks": defects.cracks(dice, stem), "wormholes": defects.wormholes(dice, stem)}
    if core:
        flaws["cracks"] = core.breaks()
        look = core.in_daylight(stem, look) if in_daylight else look
    gap = flaws["cracks"].maximum(flaws["wormholes"])
    sample = torch.lerp(look.sample, look.crack, gap)
    if imaging == "scan":
        sample = camera.uneven_light(dice, sample)
    image = torch.lerp(look.background, sample, look.outline * kept)
    if imaging == "photo":
        image = camera.uneven_light(dice, image)
    if in_daylight and dice.chance(0.25 if core else 0.06):
        image = camera.stretch_levels(dice, image, stem.wood * kept)
    if dice.chance(0.07):
        image = image.mean(1, keepdim=True)
    # Small images are enlarged before the network sees them, so wide rings can be very soft.
    most_blur_px = (radius_px / rings * (0.12 if imaging == "ct" else 0.065)).clamp(0.3, 1.7)

    wood = stem.wood * kept
    nearest_year = stem.age.round()
    from_boundary_px = (stem.age - nearest_year).abs() * stem.local_width_px
    line = step((0.3 * stem.local_width_px).clamp(max=1.5) - from_boundary_px)
    return SimulatedRings(
        image=camera.record(dice, image, most_blur_px),
        boundary=line * (nearest_year > 0) * (nearest_year <= rings) * (stem.depth_px > -3) * kept,
        latewood=seasons.latewood * wood,
        wood=wood,
        gap=gap * wood,
        stem=stem,
        view=view,
        anatomy=anatomy,
        imaging=imaging,
        defects=tuple(
            name
            for name, area in (flaws | {"knots": stem.knot}).items()
            if (area * wood).max() > 0.5
        ),
    )


def _frame(dice: Dice, view: str, imaging: str) -> tuple[Tensor, Tensor, Tensor | None]:
    """The stem's radius in pixels, its ring count, and where the image is centred."""
    side = min(dice.shape)
    if view == "disc":
        radius_px = side * dice.uniform(0.36, 0.46)
        return radius_px, radius_px / dice.log_uniform(8, 32), None
    if view == "scene":
        radius_px = side * dice.uniform(0.2, 0.5 if imaging == "section" else 0.6)
        rings = dice.log_uniform(3, 25) if imaging == "section" else dice.log_uniform(6, 90)
        return radius_px, rings, dice.uniform(0, 0.2) if dice.chance(0.5) else None
    radius_px = dice.log_uniform(0.7, 10 if view == "core" else 4.5) * max(dice.shape)
    # A core is also seen from close by, where a ring shows best which way it grew.
    widest_px = 70 if imaging == "section" or view == "core" else 32
    width_px = dice.log_uniform(12 if imaging == "section" else 6.5, widest_px)
    # Misses gather at the pith and at the bark, so both ends get more than their share.
    look_at = dice.uniform(-0.25, 1.25).clamp(min=0).minimum(dice.uniform(0.85, 1.08))
    return radius_px, (radius_px / width_px).clamp(min=4), look_at
