"""Labelled images of tree rings, from a seed."""

from collections.abc import Sequence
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
from woodseg.simulate.rings.widths import ring_widths, width_near

# The training mix. "detail" is part of a large disc and "scene" a disc from afar, as "core" and
# "far core" are for cores. A "whole core" needs a long image.
VIEWS = {"detail": 0.42, "scene": 0.1, "core": 0.35, "far core": 0.07, "empty": 0.06}
ANATOMIES = {"conifer": 0.66, "ring-porous": 0.24, "diffuse-porous": 0.1}
IMAGINGS = {"photo": 0.38, "scan": 0.42, "ct": 0.11, "section": 0.09}
CORE_IMAGINGS = {"sanded": 0.66, "photo": 0.06, "scan": 0.12, "ct": 0.14, "section": 0.02}


@dataclass(frozen=True)
class SimulatedRings:
    """A batch of images with their truth. Fields are (batch, 1, y, x) unless marked."""

    image: Tensor  # (batch, 3, y, x), 8-bit RGB
    boundary: Tensor  # 1 on a line 3 px wide, thinner between narrow rings
    latewood: Tensor
    wood: Tensor  # under the bark, cracks included
    gap: Tensor  # cracks and holes
    bark: Tensor  # outside the phloem
    phloem: Tensor
    pith: Tensor
    unfinished: Tensor  # wood beyond the last whole ring
    enlarged: float  # how many pixels one of the camera's covers
    lie: Tensor | None  # (batch, 1, 1, 1): the angle at which a core runs outwards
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
    false_rings: float = 1.0,
    climate: Sequence[float] = (),
    device: str = "cpu",
) -> SimulatedRings:
    """Simulate `count` images of one kind. The same arguments give the same images.

    Args:
        shape: Height and width in pixels.
        view: "disc", "whole core" or a key of `VIEWS`; drawn from those if None.
        anatomy, imaging: Keys of `ANATOMIES` and `IMAGINGS`; drawn if None.
        ring_count: Rings in each stem; drawn if None.
        narrowest_px: No ring's mean width is below about this.
        false_rings: Their strength. At 1, many cannot be told from true ones.
        climate: Added to the log width of each ring from the last inwards, for a whole sample.
    """
    dice = Dice(seed, count, shape, device)
    view = view or dice.pick(VIEWS)
    kinds = {"photo": 6, "ct": 1, "section": 1} if view == "empty" else IMAGINGS
    imaging = imaging or dice.pick(CORE_IMAGINGS if "core" in view else kinds)
    thin_section = {"conifer": 1.0, "ring-porous": 1.0, "diffuse-porous": 3.0}
    anatomy = anatomy or dice.pick(thin_section if imaging == "section" else ANATOMIES)

    core = Core(dice, view == "whole core", view == "far core") if "core" in view else None
    radius_px, rings, widths, look_at = _frame(
        dice, view, imaging, ring_count, narrowest_px, climate
    )
    # Cores are taken in the growing season more often than trees are felled in it.
    unfinished = dice.sometimes(0.4 if core else 0.06) * dice.log_uniform(0.08, 0.5)
    bearing, moved_px = (core.bearing, core.moved_px) if core else (None, None)
    stem = grow_stem(dice, radius_px, rings, widths, unfinished, look_at, bearing, moved_px)
    seasons = lay_down_seasons(dice, stem, anatomy, false_rings)
    in_daylight = imaging in ("photo", "scan", "sanded")
    if core and in_daylight:  # cut or polished, it shows its latewood as few discs do
        gain = dice.log_uniform(1, 1.8 if imaging == "sanded" else 4)
        seasons = replace(seasons, density=seasons.density * gain)
    look = IMAGING[imaging](dice, stem, seasons, anatomy)

    kept = core.outline if core else torch.full_like(stem.age, float(view != "empty"))
    flaws = {"cracks": defects.cracks(dice, stem), "wormholes": defects.wormholes(dice, stem)}
    if core:
        flaws["cracks"] = core.gap
        look = core.in_daylight(stem, look, imaging == "sanded") if in_daylight else look
    elif view != "disc" and dice.chance(0.06):
        kept = kept * (1 - defects.broken_off(dice, stem))
    gap = flaws["cracks"].maximum(flaws["wormholes"])
    in_gaps = look.crack
    if core and dice.chance(0.6):  # the mount shows through, in some shade
        in_gaps = torch.lerp(look.background, look.crack, dice.uniform(0, 0.7))
    sample = torch.lerp(look.sample, in_gaps, gap)
    if imaging == "scan":
        sample = camera.uneven_light(dice, sample)
    image = torch.lerp(look.background, sample, look.bark.outline * kept)
    if imaging == "photo":
        image = camera.uneven_light(dice, image)
    if in_daylight and dice.chance(0.12 if core else 0.06):
        image = camera.stretch_levels(dice, image, stem.wood * kept)
    # A grey photo of a core, read backwards, is much like an X-ray, and X-rays are the commoner.
    if dice.chance(0.01 if core else 0.04):
        image = image.mean(1, keepdim=True)
    # Narrow rings are enlarged before the network sees them, and with them the camera's pixels.
    width_px, enlarged = stem.width_in_view_px, 1.0
    if view in ("detail", "core") and width_px > 6 and dice.chance(0.4):
        enlarged = dice.size(1.3, min(width_px / 3, 4))
    most_blur_px = min(max(width_px / enlarged * 0.05, 0.3), 1.7)
    if imaging == "ct":  # a ray passes through millimetres of wood, whose rings lean
        most_blur_px = min(max(width_px / enlarged * (0.18 if core else 0.12), 0.3), 3.5)

    wood, outside = stem.wood * kept, (look.bark.outline - stem.wood).relu() * kept
    nearest_year = stem.age.round()
    from_boundary_px = (stem.age - nearest_year).abs() * stem.local_width_px
    line = step((0.3 * stem.local_width_px).clamp(max=1.5) - from_boundary_px)
    return SimulatedRings(
        image=camera.record(dice, image, most_blur_px, enlarged),
        boundary=line * (nearest_year > 0) * (nearest_year <= rings) * (stem.depth_px > -3) * kept,
        latewood=seasons.latewood * wood,
        wood=wood,
        gap=gap * wood,
        bark=outside * (1 - look.bark.inner),
        phloem=outside * look.bark.inner,
        pith=look.pith * wood,
        unfinished=wood * step((stem.age - rings) * stem.local_width_px) * (unfinished > 0),
        enlarged=enlarged,
        lie=core.lie if core else None,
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


def _frame(
    dice: Dice,
    view: str,
    imaging: str,
    ring_count: int | None,
    narrowest_px: float,
    climate: Sequence[float],
) -> tuple[Tensor, Tensor, Tensor, Tensor | None]:
    """The stem's radius in pixels, its ring count and widths, and where the image is centred."""
    side, look_at = min(dice.shape), None
    if view == "disc":
        radius_px = side * dice.uniform(0.36, 0.46)
        rings = radius_px / dice.log_uniform(8, 32)
    elif view == "whole core":
        radius_px = dice.shape[1] * dice.uniform(0.8, 0.9)
        rings, look_at = radius_px / dice.log_uniform(12, 45), dice.uniform(0.5, 0.53)
    elif view == "scene":
        radius_px = side * dice.uniform(0.2, 0.5 if imaging == "section" else 0.6)
        rings = dice.log_uniform(3, 25) if imaging == "section" else dice.log_uniform(6, 90)
        look_at = dice.uniform(0, 0.2) if dice.chance(0.5) else None
    else:
        return _close_frame(dice, view, imaging)
    rings = rings if ring_count is None else torch.full_like(rings, ring_count)
    rings = rings.minimum(radius_px / (1.5 * narrowest_px)).round().clamp(min=2)
    return radius_px, rings, ring_widths(dice, rings, narrowest_px / radius_px, climate), look_at


def _close_frame(dice: Dice, view: str, imaging: str) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Part of a stem, at a size that gives the rings in view a chosen width."""
    rings = dice.log_uniform(*(20, 160) if "core" in view else (12, 70)).round()
    widths = ring_widths(dice, rings, 0.1 / rings)
    # Misses gather at the pith and at the bark, so both ends get more than their share.
    look_at = dice.uniform(-0.08 if "core" in view else -0.2, 1.65).clamp(0, 1)
    # A core is also seen from close by, where a ring shows best which way it grew.
    sizes_px = {"far core": (2, 9), "core": (6, 36)}.get(
        view, (12, 70) if imaging == "section" else (6, 30)
    )
    if view != "far core" and dice.chance(0.08):  # a search for narrow rings sees wide ones so
        sizes_px = (36, 130)
    width_px = dice.size(*sizes_px) * dice.log_uniform(0.8, 1.25)
    # The size may suit other rings than those in view, which can then be too narrow to make out.
    suits = look_at if dice.chance(0.65) else look_at * dice.uniform(0.55, 1)
    radius_px = (width_px / width_near(widths, rings, suits)).clamp(min=0.6 * max(dice.shape))
    return radius_px, rings, widths, look_at - (look_at == 1) * 0.12 * min(dice.shape) / radius_px
