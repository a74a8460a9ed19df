"""How a stem grew: its outline, its pith, and the age of the wood at every pixel."""

import math
from dataclasses import dataclass
from functools import cached_property

import torch
import torch.nn.functional as F
from torch import Tensor

from woodseg.simulate.dice import Dice, bell, look_up, slope, step
from woodseg.simulate.rings.widths import width_near

OUTLINE_SAMPLES = 1024
RING_SAMPLES = 96
HARMONICS = 60


@dataclass(frozen=True)
class Stem:
    """Fields are (batch, 1, y, x), or (batch, 1, 1, 1) where they hold for a whole image."""

    pith_x: Tensor
    pith_y: Tensor
    radius_px: Tensor
    ring_count: Tensor  # of whole rings
    ring_widths_px: Tensor  # (batch, 1, rings, 1): means round the stem
    distance_px: Tensor  # from the pith
    angle: Tensor
    growth: Tensor  # 0 at the pith, 1 at the edge of the wood, in proportion to distance
    age: Tensor  # 0 at the pith, whole numbers on ring boundaries
    outward: Tensor  # (batch, 2, y, x): unit normal of the rings
    local_width_px: Tensor
    depth_px: Tensor  # under the edge of the wood; negative outside it
    knot: Tensor  # 1 at a knot's centre, 0 at its rim, negative beyond

    @property
    def wood(self) -> Tensor:
        return step(self.depth_px)

    @cached_property
    def width_in_view_px(self) -> float:
        """Of a typical ring in the batch's images."""
        widths_px = self.local_width_px[..., ::8, ::8][self.depth_px[..., ::8, ::8] > 0]
        return float((widths_px if len(widths_px) else self.ring_widths_px).median())

    @property
    def last_width_px(self) -> Tensor:
        return self.radius_px * width_near(
            self.ring_widths_px / self.radius_px, self.ring_count, torch.ones_like(self.radius_px)
        )

    def radial_streaks(self, dice: Dice, width_px: float, length_px: float) -> Tensor:
        """Noise drawn out along the rays, about `width_px` wide in the middle of the image."""
        reach_px = self.distance_px.mean((2, 3), keepdim=True).minimum(self.radius_px)
        return dice.texture(self.angle * (reach_px / width_px), self.distance_px / length_px)


def grow_stem(
    dice: Dice,
    radius_px: Tensor,
    ring_count: Tensor,
    widths: Tensor,
    unfinished: Tensor,
    look_at: Tensor | None,
    bearing: Tensor | None,
    moved_px: Tensor | None,
) -> Stem:
    """Grow one stem per image.

    Args:
        radius_px: From the pith to the edge through the middle of the image or, for a whole
            disc, half the longer side of the box round it.
        widths: Of the rings, as shares of the radius.
        unfinished: How much of one more ring has grown, from 0 to 1.
        look_at: Where the image is centred, from 0 (the pith) to 1 (the edge), or None to
            centre the whole disc.
        bearing: The angle from the pith to where the image is centred; drawn if None.
        moved_px: (batch, 2, y, x): how far the wood at each pixel is from where it grew.
    """
    shapes = _shapes(dice)
    turn = torch.linspace(-math.pi, math.pi, OUTLINE_SAMPLES + 1, device=dice.device)
    outline = shapes[:, :1].exp() * torch.stack([turn.cos(), turn.sin()]).view(1, 2, 1, -1)
    low, high = outline.amin(3, keepdim=True), outline.amax(3, keepdim=True)
    if look_at is None:
        radius_px = 2 * radius_px / (high - low).amax(1, keepdim=True)
        centre = radius_px * (low + high) / 2
    else:
        around = dice.uniform(0, 1) if bearing is None else (bearing / math.tau + 0.5) % 1
        sample = (around * OUTLINE_SAMPLES).long().expand(-1, 2, 1, 1)
        edge = outline.gather(3, sample)
        radius_px = radius_px / edge.norm(dim=1, keepdim=True)
        centre = radius_px * look_at * edge
        centre = centre + dice.uniform(-0.25, 0.25, (2, 1, 1)) * min(dice.shape)
    pith_x, pith_y = dice.shape[1] / 2 - centre[:, :1], dice.shape[0] / 2 - centre[:, 1:]

    x, y = torch.broadcast_tensors(dice.x - pith_x, dice.y - pith_y)
    if moved_px is not None:
        x, y = x - moved_px[:, :1], y - moved_px[:, 1:]
    distance_px, angle = (x.square() + y.square()).sqrt(), torch.atan2(y, x)
    around = angle / math.tau + 0.5
    outer_shape, inner_shape = look_up(shapes, around).split(1, 1)
    reach = distance_px / (radius_px * outer_shape.exp())
    # Young stems are rounder: the outline's shape fades towards the pith.
    youth = (1 - reach).clamp(min=1e-4)
    rounding = youth ** dice.uniform(1, 2.5) * dice.uniform(0.5, 1) * outer_shape
    growth = reach * (rounding + reach * youth * inner_shape).exp()
    wobble_px = dice.blobs(dice.size(14, 60)) * dice.log_uniform(0.05, 0.7)
    growth = growth + wobble_px / radius_px * (distance_px / 40).clamp(max=1)
    bulge, knot = _knots(dice, distance_px / radius_px, angle)
    growth = growth - bulge

    age = _age(dice, widths, ring_count + unfinished, growth, around)
    along_x, along_y, years_per_px = slope(age)
    return Stem(
        pith_x=pith_x,
        pith_y=pith_y,
        radius_px=radius_px,
        ring_count=ring_count,
        ring_widths_px=widths * radius_px,
        distance_px=distance_px,
        angle=angle,
        growth=growth,
        age=age,
        outward=torch.cat([along_x, along_y], 1) / years_per_px,
        local_width_px=1 / years_per_px,
        depth_px=(1 - growth) / slope(growth)[2],
        knot=knot,
    )


def _shapes(dice: Dice) -> Tensor:
    """Log radius by angle: channel 0 for the outline, 1 for what only the inner rings share."""
    order = torch.arange(1, HARMONICS + 1, device=dice.device).view(1, 1, 1, -1)
    lobes = dice.log_uniform(0.04, 0.3, (2, 1, 1)) / order ** dice.uniform(1.7, 2.6, (2, 1, 1))
    ripples = dice.log_uniform(1e-4, 2e-3, (2, 1, 1)) * bell(order / dice.uniform(12, 45))
    shapes = dice.waves(lobes + ripples, OUTLINE_SAMPLES)
    around = torch.linspace(0, 1, OUTLINE_SAMPLES + 1, device=dice.device)
    offsets = (around - dice.uniform(0.05, 0.95, (1, 4, 1))) / dice.log_uniform(
        0.003, 0.02, (1, 4, 1)
    )
    dents = bell(offsets) * dice.normal(0.012, (1, 4, 1)) * dice.sometimes(0.4, (1, 4, 1))
    return 0.6 * torch.tanh((shapes + dents.sum(2, keepdim=True)) / 0.6)


def _knots(dice: Dice, reach: Tensor, angle: Tensor) -> tuple[Tensor, Tensor]:
    """How far branches push the rings outwards, and where the branches themselves lie."""
    bulge, knot = torch.zeros_like(reach), torch.full_like(reach, -9)
    while dice.chance(0.35):
        centre, half_width = dice.uniform(0.12, 0.85), dice.log_uniform(0.012, 0.06)
        half_length = half_width * dice.uniform(1.2, 4)
        along = (reach - centre) / half_length
        across = turn_from(angle, dice.uniform(-math.pi, math.pi)) * centre / half_width
        knot = knot.maximum(1 - (along.square() + across.square()).sqrt())
        push = half_width * dice.uniform(0.2, 1) * (reach / centre).clamp(max=1)
        bulge = bulge + push * bell(across / 2) * bell((along - 1) / 3)
    return bulge, knot


def turn_from(angle: Tensor, origin: Tensor) -> Tensor:
    """The signed angle from `origin`, between -pi and pi."""
    return (angle - origin + math.pi).remainder(math.tau) - math.pi


def _age(dice: Dice, widths: Tensor, final_age: Tensor, growth: Tensor, around: Tensor) -> Tensor:
    """Cut the growth coordinate into rings whose widths vary round the stem."""
    rings = widths.shape[2]
    order = torch.arange(1, 13, device=dice.device).view(1, 1, 1, -1)
    wedging = dice.sometimes(0.04 * dice.sometimes(0.4), (1, rings, 1))
    unevenness = dice.log_uniform(0.03, 0.17) + 0.45 * wedging / order
    local = widths * (1 + dice.waves(unevenness / order**1.15, RING_SAMPLES)).clamp(min=0.04)
    ends = F.pad(local.cumsum(2), (0, 0, 1, 0))
    last = final_age.long().expand(-1, -1, -1, RING_SAMPLES + 1)
    ends = ends / (ends.gather(2, last) + final_age % 1 * local.gather(2, last))
    ends = ends.transpose(2, 3).contiguous()

    # A table of age by angle and growth, over just the part of the stem that is in view.
    low = growth.amin((2, 3), keepdim=True)
    span = (growth.amax((2, 3), keepdim=True).clamp(max=1.1) - low).clamp(min=0.01)
    levels = low + span * torch.linspace(0, 1, 2 * max(dice.shape), device=dice.device)
    levels = levels.expand(-1, -1, RING_SAMPLES + 1, -1).contiguous()
    ring = (torch.searchsorted(ends, levels) - 1).clamp(0, rings - 1)
    start, end = ends.gather(3, ring), ends.gather(3, ring + 1)
    return look_up(ring + (levels - start) / (end - start), (growth - low) / span, around)
