"""Images with one target map per output channel. NaN marks what is unknown or not to be learnt."""

import random
from dataclasses import dataclass

import torch
from torch import Tensor

from woodseg.simulate.cells import simulate_cells
from woodseg.simulate.dice import bell
from woodseg.simulate.rings import simulate_rings
from woodseg.tasks import TASKS

NARROWEST_VISIBLE_RING_PX = 2.5
PITH_SPOT_PX = 6
UNKNOWN_PITH = torch.full((2,), torch.nan)


@dataclass(frozen=True)
class Example:
    image: Tensor  # (3, y, x), 8-bit RGB
    targets: Tensor  # (outputs, y, x)
    pith_xy: Tensor

    def turned(self, task: str, chance: random.Random) -> "Example":
        """One of the square's eight symmetries, applied to directions and positions too."""
        names = list(TASKS[task].outputs)
        image, targets, pith_xy = self.image, self.targets, self.pith_xy.clone()
        negated = []
        for axis, component in ((2, "outward_x"), (1, "outward_y")):
            if chance.random() < 0.5:
                image, targets = image.flip(axis), targets.flip(axis)
                pith_xy[2 - axis] = image.shape[axis] - 1 - pith_xy[2 - axis]
                negated += [component, "radial_sin2"]
        signs = targets.new_tensor([(-1) ** negated.count(name) for name in names])
        if chance.random() < 0.5:
            swap = {"outward_x": "outward_y", "outward_y": "outward_x"}
            order = [names.index(swap.get(name, name)) for name in names]
            signs = signs[order] * signs.new_tensor(
                [1 - 2 * (name == "radial_cos2") for name in names]
            )
            image, targets, pith_xy = image.mT, targets[order].mT, pith_xy.flip(0)
        return Example(image, targets * signs[:, None, None], pith_xy)


def ring_examples(seed: int, count: int, size_px: int, device: str) -> list[Example]:
    truth = simulate_rings(seed, count, (size_px, size_px), view=None, device=device)
    stem, in_wood = truth.stem, torch.where(truth.wood > 0.5, 1, torch.nan)
    too_narrow = (stem.local_width_px < NARROWEST_VISIBLE_RING_PX) & (truth.wood > 0)
    visible = torch.where(too_narrow, torch.nan, 1)
    targets = [
        (1 - truth.boundary) * visible,
        truth.boundary * visible,
        truth.latewood * visible * in_wood,
        truth.wood,
        truth.gap * in_wood,
        bell(stem.distance_px / PITH_SPOT_PX) * truth.wood,
        stem.outward * in_wood,
        stem.local_width_px.clamp(1, 200).log() * in_wood,
    ]
    # The first look at a scene is what finds the pith, or a core's bark end, so it gets no help.
    first_look = truth.view == "scene" or (truth.view in ("core", "empty") and seed % 2 == 0)
    piths = torch.cat([stem.pith_x, stem.pith_y], 1).flatten(1).cpu()
    piths = piths * (torch.nan if first_look else 1)
    examples = list(map(Example, truth.image, torch.cat(targets, 1).half(), piths))
    chance = random.Random(seed)
    if truth.view == "core" and chance.random() < 0.75:
        return [_mirrored(example, round(10 ** chance.uniform(0.9, 2))) for example in examples]
    return examples


def _mirrored(example: Example, height_px: int) -> Example:
    """The middle rows, mirrored to fill the crop, as prediction does with a narrow image."""
    size_px = example.image.shape[1]
    height_px = min(height_px, size_px)
    top = (size_px - height_px) // 2
    fold = (torch.arange(size_px, device=example.image.device) - top) % (2 * height_px)
    rows = top + fold.minimum(2 * height_px - 1 - fold)
    targets = example.targets[:, rows]
    targets[TASKS["rings"].outputs.index("outward_y"), fold >= height_px] *= -1
    return Example(example.image[:, rows], targets, example.pith_xy)


def cell_examples(seed: int, count: int, size_px: int, device: str) -> list[Example]:
    truth = simulate_cells(seed, count, (size_px, size_px), view=None, pitch_px=None, device=device)
    in_wood = torch.where(truth.wood > 0.5, 1, torch.nan)
    targets = [
        1 - truth.fibre - truth.vessel,
        truth.fibre,
        truth.vessel,
        truth.wood,
        truth.pitch_px.log() * in_wood,
        (2 * truth.radial_angle).cos() * in_wood,
        (2 * truth.radial_angle).sin() * in_wood,
    ]
    return list(map(Example, truth.image, torch.cat(targets, 1).half(), [UNKNOWN_PITH] * count))


SIMULATORS = {"rings": ring_examples, "cells": cell_examples}
