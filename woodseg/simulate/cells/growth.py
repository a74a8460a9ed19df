"""Where a micrograph lies in the stem: its axes, and the season at each radius."""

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
    ring_px: Tensor
    first_phase: Tensor
    reach_px: float  # no pixel is further from the middle

    def axes(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        """Tangential and radial position. Files fan out, as they do in a twig."""
        tangential = x * self.angle.cos() + y * self.angle.sin()
        radial = y * self.angle.cos() - x * self.angle.sin()
        fan = 1 + radial * self.curvature
        return tangential / fan, radial + tangential.square() * self.curvature / 2

    def phase(self, radial: Tensor) -> Tensor:
        """0 where a year's growth starts, 1 where it ends."""
        return (radial / self.ring_px + self.first_phase).remainder(1)


def plan_growth(dice: Dice, pitch_px: Tensor, ring_cells: Tensor) -> Growth:
    reach_px = 0.9 * max(dice.shape)
    upright = dice.uniform(0, 4).floor() * math.pi / 2 + dice.normal(0.05)
    angle = upright + dice.sometimes(0.4) * dice.uniform(0, math.pi)
    curvature = dice.sometimes(0.3) * dice.uniform(0, 0.4) / reach_px
    return Growth(pitch_px, angle, curvature, pitch_px * ring_cells, dice.uniform(0, 1), reach_px)


def count_along(edges_px: Tensor, position_px: Tensor) -> Tensor:
    """Turn positions into fractional indices among sorted edges, (batch, edges)."""
    flat = position_px.flatten(1)
    index = (torch.searchsorted(edges_px, flat) - 1).clamp(0, edges_px.shape[1] - 2)
    start, end = edges_px.gather(1, index), edges_px.gather(1, index + 1)
    return (index + (flat - start) / (end - start)).view(position_px.shape)
