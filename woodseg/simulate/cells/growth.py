"""Where a micrograph lies in the stem: its axes, and the year and season at each radius."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from woodseg.simulate.dice import Dice


@dataclass(frozen=True)
class Growth:
    """Tangential and radial positions are in pixels from the middle of the image."""

    pitch_px: Tensor  # typical spacing of the radial files
    angle: Tensor
    curvature: Tensor
    boundaries_px: Tensor  # (batch, boundary): radial positions, from beyond one end to the other
    reach_px: float  # no pixel is further from the middle

    def axes(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        """Tangential and radial position. Files fan out, as they do in a twig."""
        tangential = x * self.angle.cos() + y * self.angle.sin()
        radial = y * self.angle.cos() - x * self.angle.sin()
        fan = 1 + radial * self.curvature
        return tangential / fan, radial + tangential.square() * self.curvature / 2

    def age(self, radial: Tensor) -> Tensor:
        """In years, and whole on the boundaries."""
        return count_along(self.boundaries_px, radial)

    def within_ring(self, radial: Tensor) -> tuple[Tensor, Tensor]:
        """Pixels since the ring began, and until it ends."""
        ring = self.age(radial).floor()
        return radial - at(self.boundaries_px, ring), at(self.boundaries_px, ring + 1) - radial


def plan_growth(dice: Dice, pitch_px: Tensor, ring_cells: Tensor) -> Growth:
    reach_px = 0.9 * max(dice.shape)
    upright = dice.uniform(0, 4).floor() * math.pi / 2 + dice.normal(0.05)
    angle = upright + dice.sometimes(0.8) * dice.uniform(0, math.pi)
    curvature = dice.sometimes(0.3) * dice.uniform(0, 0.55) / reach_px
    ring_px = (pitch_px * ring_cells).flatten(1)
    each_way = int(reach_px / (0.5 * ring_px.min())) + 2
    widths_px = ring_px * dice.normal(0.3, (2 * each_way + 1,)).exp().clamp(0.5, 1.8)
    ends_px = widths_px.cumsum(1)
    # Boundaries are few, so one is often put in view.
    in_view_px = ring_px.clamp(max=0.9 * max(dice.shape))
    span_px = torch.lerp(ring_px, in_view_px, dice.sometimes(0.5, (1,)))
    middle_px = ends_px[:, each_way, None] + span_px * dice.uniform(-0.5, 0.5, (1,))
    return Growth(pitch_px, angle, curvature, ends_px - middle_px, reach_px)


def count_along(edges_px: Tensor, position_px: Tensor) -> Tensor:
    """Turn positions into fractional indices among sorted edges, (batch, edges)."""
    flat = position_px.flatten(1).contiguous()
    index = (torch.searchsorted(edges_px, flat) - 1).clamp(0, edges_px.shape[1] - 2)
    start, end = edges_px.gather(1, index), edges_px.gather(1, index + 1)
    return (index + (flat - start) / (end - start)).view(position_px.shape)


def at(table: Tensor, index: Tensor) -> Tensor:
    """Read a (batch, entries) table at an index of any shape."""
    return table.gather(1, index.flatten(1).long().clamp(0, table.shape[1] - 1)).view(index.shape)
