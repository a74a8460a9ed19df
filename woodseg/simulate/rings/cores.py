"""An increment core: a strip cut from the stem, and what handling and mounting do to its look."""

import math
from dataclasses import replace

import torch
from torch import Tensor

from woodseg.simulate import backgrounds
from woodseg.simulate.dice import Dice, bell, step
from woodseg.simulate.rings import defects
from woodseg.simulate.rings.imaging import Look
from woodseg.simulate.rings.stem import Stem


class Core:
    """A strip through the middle of the image. Most lie nearly level, as people scan them."""

    def __init__(self, dice: Dice) -> None:
        self.dice = dice
        lie = dice.uniform(-math.pi, math.pi) if dice.chance(0.2) else dice.normal(0.03)
        # A borer seldom points straight at the pith, so the rings cross the core at a slant.
        self.bearing = lie + dice.normal(dice.log_uniform(0.05, 0.5))
        x, y = dice.x - dice.shape[1] / 2, dice.y - dice.shape[0] / 2
        self.along_px = x * lie.cos() + y * lie.sin()
        self.across_px = y * lie.cos() - x * lie.sin()
        self.half_width_px = min(dice.shape) * dice.log_uniform(0.02, 0.45)
        fringe_px = 0.4 * dice.blobs(math.sqrt(min(dice.shape)))
        self.inside_px = self.half_width_px + fringe_px - self.across_px.abs()
        if dice.chance(0.15):  # it ends short of the pith
            start_px = dice.uniform(-0.45, 0) * dice.shape[1] + self.across_px * dice.normal(0.3)
            self.inside_px = self.inside_px.minimum(self.along_px - start_px)

    @property
    def outline(self) -> Tensor:
        return step(self.inside_px)

    def breaks(self) -> Tensor:
        """Where it snapped and was glued down with a gap."""
        dice = self.dice
        ragged_px = dice.blobs(dice.size(4, 20)) * dice.uniform(0.3, 2)
        from_break_px = self._from_somewhere_px() + self.across_px * dice.normal(0.3) + ragged_px
        return dice.sometimes(0.15) * step(dice.log_uniform(0.5, 5) - from_break_px.abs())

    def in_daylight(self, stem: Stem, look: Look) -> Look:
        dice, wood = self.dice, look.sample
        if dice.chance(0.18):  # resin fills the earlywood, and the rings all but vanish
            soaked = defects.heartwood(dice, stem, 0.5, 1) * dice.uniform(0.3, 0.8) * stem.wood
            wood = torch.lerp(wood, dice.tint((0.35, 0.17, 0.08), 0.25), soaked)
        if dice.chance(0.25):  # unsanded, it is round and scored by the borer
            roundness = (self.across_px / self.half_width_px - dice.normal(0.2)).square()
            scores = dice.texture(self.across_px / dice.uniform(1, 4), self.along_px / 90)
            shade = roundness.clamp(max=2) * dice.uniform(0, 0.6) + scores * dice.uniform(0, 0.12)
            wood = wood * (-shade - dice.uniform(0, 0.7)).exp()
        if dice.chance(0.3):  # pencil dots mark the decades
            dot_px = torch.hypot(self._from_somewhere_px(), self.across_px - dice.normal(3))
            wood = wood * (1 - dice.uniform(0.4, 0.85) * step(dice.uniform(1, 4) - dot_px))
        ground = self._mounted(look.background) if dice.chance(0.4) else look.background
        shadow = bell(self.inside_px / dice.log_uniform(1, 6)) * dice.uniform(-0.3, 0.8).relu()
        ground = ground * (1 - shadow)
        if dice.chance(0.12):
            tape = step(dice.uniform(8, 60) - self._from_somewhere_px().abs())
            haze = tape * dice.uniform(0.05, 0.3)
            wood, ground = (layer + (0.7 - layer) * haze for layer in (wood, ground))
        return replace(look, sample=wood, background=ground)

    def _mounted(self, ground: Tensor) -> Tensor:
        """In the groove of a wooden lath, whose grain runs along the core."""
        dice = self.dice
        grain = dice.texture(self.across_px / dice.log_uniform(1, 8), self.along_px / 150)
        lath = backgrounds.wood_colour(dice) * (grain * dice.log_uniform(0.03, 0.25)).exp()
        on_lath = step(self.half_width_px * dice.uniform(1.3, 4) - self.across_px.abs())
        return torch.lerp(ground, lath, on_lath)

    def _from_somewhere_px(self) -> Tensor:
        return self.along_px - self.dice.uniform(-0.5, 0.5) * self.dice.shape[1]
