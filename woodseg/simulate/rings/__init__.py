"""Labelled images of tree rings, from a seed."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from woodseg.simulate import camera
from woodseg.simulate.dice import Dice, step
from woodseg.simulate.rings import defects
from woodseg.simulate.rings.imaging import IMAGING
from woodseg.simulate.rings.seasons import lay_down_seasons
from woodseg.simulate.rings.stem import Stem, grow_stem

# The training mix. "detail" is part of a large disc, and "scene" a disc from afar.
VIEWS = {"detail": 0.61, "scene": 0.19, "disc": 0.02, "core": 0.12, "empty": 0.06}
ANATOMIES = {"conifer": 0.7, "ring-porous": 0.15, "diffuse-porous": 0.15}
IMAGINGS = {"photo": 0.37, "scan": 0.37, "ct": 0.14, "section": 0.12}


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
    view, imaging = view or dice.pick(VIEWS), imaging or dice.pick(IMAGINGS)
    thin_section = {"conifer": 1.0, "ring-porous": 1.0, "diffuse-porous": 3.0}
    anatomy = anatomy or dice.pick(thin_section if imaging == "section" else ANATOMIES)

    radius_px, rings, look_at = _frame(dice, view, imaging)
    if ring_count is not None:
        rings = torch.full_like(rings, ring_count)
    rings = rings.minimum(radius_px / (1.5 * narrowest_px)).round().clamp(min=2)
    stem = grow_stem(dice, radius_px, rings, look_at, narrowest_px)
    seasons = lay_down_seasons(dice, stem, anatomy)
    look = IMAGING[imaging](dice, stem, seasons, anatomy)

    kept = _core(dice, stem) if view == "core" else torch.tensor(float(view != "empty"))
    flaws = {"cracks": defects.cracks(dice, stem), "wormholes": defects.wormholes(dice, stem)}
    gap = flaws["cracks"].maximum(flaws["wormholes"])
    sample = torch.lerp(look.sample, look.crack, gap)
    if imaging == "scan":
        sample = camera.uneven_light(dice, sample)
    image = torch.lerp(look.background, sample, look.outline * kept)
    if imaging == "photo":
        image = camera.uneven_light(dice, image)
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
    width_px = dice.log_uniform(12, 70) if imaging == "section" else dice.log_uniform(6.5, 32)
    # Misses gather at the pith and at the bark, so both ends get more than their share.
    look_at = dice.uniform(-0.25, 1.25).clamp(min=0).minimum(dice.uniform(0.85, 1.08))
    return radius_px, (radius_px / width_px).clamp(min=4), look_at


def _core(dice: Dice, stem: Stem) -> Tensor:
    """A strip through the middle of the image that points roughly at the pith."""
    centre_x, centre_y = dice.shape[1] / 2, dice.shape[0] / 2
    bearing = torch.atan2(stem.pith_y - centre_y, stem.pith_x - centre_x) + dice.normal(0.3)
    across = (dice.y - centre_y) * bearing.cos() - (dice.x - centre_x) * bearing.sin()
    half_width_px = min(dice.shape) * dice.log_uniform(0.03, 0.3)
    return step(half_width_px + 0.4 * dice.blobs(math.sqrt(min(dice.shape))) - across.abs())
