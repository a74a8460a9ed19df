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

    def __init__(self, dice: Dice, whole: bool, far: bool) -> None:
        """A `whole` one runs from the left of the image to the right. From `far`, it is thin."""
        self.dice, side = dice, min(dice.shape)
        self.lie = dice.normal(0.003 if whole else 0.03)
        if not whole and dice.chance(0.12):
            self.lie = dice.uniform(-math.pi, math.pi)
        # A borer seldom points straight at the pith, so the rings cross the core at a slant.
        self.bearing = self.lie + dice.normal(dice.log_uniform(0.05, 0.2 if whole else 0.6)).clamp(
            -1, 1
        )
        x, y = dice.x - dice.shape[1] / 2, dice.y - dice.shape[0] / 2
        self.along_px = x * self.lie.cos() + y * self.lie.sin()
        self.across_px = y * self.lie.cos() - x * self.lie.sin()
        shares = (0.2, 0.4) if whole else (0.02, 0.16) if far else (0.13, 0.8)
        self.half_width_px = side * dice.log_uniform(*shares)
        if far and dice.chance(0.5):  # one of several on a scanner
            pitch_px = self.half_width_px * dice.uniform(3, 8)
            self.across_px = (self.across_px + pitch_px / 2) % pitch_px - pitch_px / 2
        fringe_px = dice.blobs(dice.size(3, 14)) * self.half_width_px * dice.uniform(0.005, 0.05)
        self.inside_px = self.half_width_px + fringe_px - self.across_px.abs()
        if dice.chance(0.3 if whole else 0.1):  # it ends short of the pith
            start_px = dice.uniform(-0.48, -0.3 if whole else 0) * dice.shape[1]
            self.inside_px = self.inside_px.minimum(self._beyond_px(start_px))
        self.snapped = torch.zeros_like(self.inside_px)  # beyond where the outer end broke off
        if not whole and dice.chance(0.07):
            self.snapped = step(self._beyond_px(dice.uniform(-0.1, 0.45) * dice.shape[1]))
        # Where it snapped, the pieces were glued down apart: the gap hides no wood.
        from_break_px = self._beyond_px(dice.uniform(-0.5, 0.5) * dice.shape[1])
        opening_px = dice.sometimes(0.35) * dice.log_uniform(0.5, 12)
        opening_px = opening_px * (1 + dice.uniform(0.1, 0.6) * dice.blobs(30)).relu()
        self.gap = step(opening_px - from_break_px.abs()) * (opening_px > 0)
        parted_px = dice.uniform(0.6, 0.95) * from_break_px.clamp(-opening_px, opening_px)
        self.moved_px = parted_px * torch.cat([self.lie.cos(), self.lie.sin()], 1)

    @property
    def outline(self) -> Tensor:
        return step(self.inside_px) * (1 - self.snapped)

    def in_daylight(self, stem: Stem, look: Look, sanded: bool) -> Look:
        dice, wood = self.dice, look.sample
        # Resin fills the earlywood, and the rings all but vanish.
        if dice.chance(0.06 if sanded else 0.25):
            soaked = defects.heartwood(dice, stem, 0.5, 1) * dice.uniform(0.3, 0.8) * stem.wood
            wood = torch.lerp(wood, dice.tint((0.35, 0.17, 0.08), 0.25), soaked)
        if not sanded and dice.chance(0.4):  # unsanded, it is round and scored by the borer
            roundness = (self.across_px / self.half_width_px - dice.normal(0.2)).square()
            scores = dice.texture(self.across_px / dice.uniform(1, 4), self.along_px / 90)
            shade = roundness.clamp(max=2) * dice.uniform(0, 0.6) + scores * dice.uniform(0, 0.12)
            wood = wood * (-shade - dice.uniform(0, 0.7)).exp()
        if dice.chance(0.45):
            wood = torch.lerp(wood, dice.tint((0.25, 0.25, 0.27), 0.05), self._pencil(stem))
        ground = look.background
        if dice.chance(0.75 if sanded else 0.3):
            ground = self._mounted(
                ground,
                (wood * stem.wood).mean((2, 3), keepdim=True)
                / (stem.wood.mean((2, 3), keepdim=True) + 1e-3),
            )
            # Towards its rims, the face gives way to frayed fibres and glue.
            rim = bell(self.inside_px.relu() / (self.half_width_px * dice.uniform(0.03, 0.3)))
            wood = torch.lerp(
                wood, ground * (0.1 * dice.blobs(2)).exp(), rim * dice.uniform(0.2, 0.9)
            )
        shadow = bell(self.inside_px / dice.log_uniform(1, 6)) * dice.uniform(-0.3, 0.8).relu()
        ground = ground * (1 - shadow * (0.7 + 0.4 * dice.blobs(60)).clamp(0, 1.2))
        if dice.chance(0.12):
            tape = step(dice.uniform(8, 60) - self._from_somewhere_px().abs())
            haze = tape * dice.uniform(0.05, 0.3)
            wood, ground = (layer + (0.7 - layer) * haze for layer in (wood, ground))
        return replace(look, sample=wood, background=ground)

    def _pencil(self, stem: Stem) -> Tensor:
        """A dot for a decade, more in a row for a century, and at times a stroke."""
        dice, marks = self.dice, torch.zeros_like(self.inside_px)
        for _ in range(dice.pick({1: 2, 2: 1, 3: 1}) * max(dice.shape[1] // 300, 1)):
            radius_px = (stem.width_in_view_px * dice.log_uniform(0.08, 0.7)).clamp(1, 12)
            if dice.chance(0.5):  # a dot is no smaller where the rings are narrow
                radius_px = radius_px.maximum(self.half_width_px * dice.uniform(0.08, 0.3))
            radius_px = radius_px.minimum(self.half_width_px / 3)
            across = (self.across_px / radius_px - dice.normal(1)) / dice.uniform(1, 1.8)
            along = self._from_somewhere_px() / radius_px + across * dice.normal(0.3)
            if dice.chance(0.2):
                across = torch.where(across.abs() < 4, (across + 4) % 2.6 - 1.3, 9)
            elif dice.chance(0.1):
                along, across = along * 4, across / 4
            dot_px = (1 - torch.hypot(along, across)) * radius_px + 0.4 * dice.blobs(2)
            marks = marks.maximum(step(dot_px / 1.5) * dice.uniform(0.3, 1))
        return marks

    def _mounted(self, ground: Tensor, core_colour: Tensor) -> Tensor:
        """In the groove of a wooden lath, whose grain runs along the core."""
        dice = self.dice
        grain = dice.texture(self.across_px / dice.log_uniform(1, 8), self.along_px / 150)
        colour = torch.lerp(backgrounds.wood_colour(dice), core_colour, dice.uniform(0, 0.9))
        lath = colour * (grain * dice.log_uniform(0.02, 0.2) + 0.03 * dice.blobs(2)).exp()
        on_lath = step(self.half_width_px * dice.uniform(1.3, 4) - self.across_px.abs())
        return torch.lerp(ground, lath, on_lath)

    def _beyond_px(self, place_px: Tensor) -> Tensor:
        """How far past a ragged break each pixel lies."""
        ragged_px = self.dice.blobs(self.dice.size(4, 25)) * self.dice.log_uniform(0.3, 4)
        return self.along_px - place_px + self.across_px * self.dice.normal(0.3) + ragged_px

    def _from_somewhere_px(self) -> Tensor:
        return self.along_px - self.dice.uniform(-0.5, 0.5) * self.dice.shape[1]
