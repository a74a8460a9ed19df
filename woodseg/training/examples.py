"""Images with named target maps. NaN marks what is unknown or not to be learnt."""

import random
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from woodseg.simulate.cells import simulate_cells
from woodseg.simulate.dice import bell
from woodseg.simulate.rings import simulate_rings

NARROWEST_VISIBLE_RING_PX = 2.5
PITH_SPOT_PX = 6
BOUNDARY_FILES = 1.0  # half the width of a ring boundary in a section, in spacings of the files
UNKNOWN_PITH = torch.full((2,), torch.nan)


@dataclass(frozen=True)
class Example:
    image: Tensor  # (3, y, x), 8-bit RGB
    targets: dict[str, Tensor]  # (y, x) each
    pith_xy: Tensor

    def turned(self, chance: random.Random) -> "Example":
        """One of the square's eight symmetries, applied to directions and positions too."""
        image, targets, pith_xy = self.image, self.targets, self.pith_xy.clone()
        for axis, component in ((2, "outward_x"), (1, "outward_y")):
            if chance.random() < 0.5:
                image, pith_xy[2 - axis] = (
                    image.flip(axis),
                    image.shape[axis] - 1 - pith_xy[2 - axis],
                )
                targets = {
                    name: (-plane if name in (component, "radial_sin2") else plane).flip(axis - 1)
                    for name, plane in targets.items()
                }
        if chance.random() < 0.5:
            swap = {"outward_x": "outward_y", "outward_y": "outward_x"}
            image, pith_xy = image.mT, pith_xy.flip(0)
            targets = {
                swap.get(name, name): (-plane if name == "radial_cos2" else plane).mT
                for name, plane in targets.items()
            }
        return Example(image, targets, pith_xy)


def _examples(images: Tensor, targets: dict[str, Tensor], piths: Tensor) -> list[Example]:
    """A simulated batch, taken apart."""
    return [
        Example(image, {name: plane[index, 0].half() for name, plane in targets.items()}, pith_xy)
        for index, (image, pith_xy) in enumerate(zip(images, piths, strict=True))
    ]


def ring_examples(seed: int, count: int, size_px: int, device: str) -> list[Example]:
    # Not the simulator's own stream, or these draws would follow its choice of view.
    chance, shape = random.Random(f"example {seed}"), (size_px, size_px)
    false_rings = chance.uniform(0.4, 1)
    truth = simulate_rings(seed, count, shape, view=None, false_rings=false_rings, device=device)
    stem, in_wood = truth.stem, torch.where(truth.wood > 0.5, 1, torch.nan)
    in_sound_wood = torch.where(truth.gap > 0.3, torch.nan, in_wood)
    too_narrow = (stem.local_width_px < NARROWEST_VISIBLE_RING_PX * truth.enlarged) & (
        truth.wood > 0
    )
    parted = (truth.gap > 0.5) & (truth.lie is not None)  # a core's gap holds no wood to label
    visible = torch.where(too_narrow | parted, torch.nan, 1)
    targets = {
        "background": (1 - truth.boundary) * visible,
        "boundary": truth.boundary * visible,
        "latewood": truth.latewood * visible * in_wood,
        "wood": truth.wood,
        "gap": truth.gap * in_wood,
        "pith": bell(stem.distance_px / PITH_SPOT_PX) * truth.wood,
        "pith_area": truth.pith,
        "bark": truth.bark,
        "phloem": truth.phloem,
        "unfinished": truth.unfinished,
        "outward_x": stem.outward[:, :1] * in_sound_wood,
        "outward_y": stem.outward[:, 1:] * in_sound_wood,
        "log_width_px": stem.local_width_px.clamp(1, 200).log() * in_sound_wood,
    }
    # The first look at a scene is what finds the pith, or a core's bark end, so it gets no help.
    blind = {"scene": 1, "far core": 1, "core": 0.25, "empty": 0.5}.get(truth.view, 0)
    piths = torch.cat([stem.pith_x, stem.pith_y], 1).flatten(1)
    if truth.lie is not None:  # all that is known of a core's pith is that it lies behind
        outward = torch.cat([truth.lie.cos(), truth.lie.sin()], 1).flatten(1)
        behind = ((piths - size_px / 2) * outward).sum(1, keepdim=True) < -size_px / 2
        piths = torch.where(behind, -1e5 * outward, piths)
    examples = _examples(
        truth.image, targets, piths.cpu() * (torch.nan if chance.random() < blind else 1)
    )
    if chance.random() < {"core": 0.6, "far core": 0.5, "empty": 0.2}.get(truth.view, 0):
        return [_mirrored(example, round(10 ** chance.uniform(1.2, 2))) for example in examples]
    return examples


def _mirrored(example: Example, height_px: int) -> Example:
    """The middle rows, mirrored to fill the crop, as prediction does with a narrow image."""
    size_px = example.image.shape[1]
    height_px = min(height_px, size_px)
    top = (size_px - height_px) // 2
    fold = (torch.arange(size_px, device=example.image.device) - top) % (2 * height_px)
    rows = top + fold.minimum(2 * height_px - 1 - fold)
    targets = {name: plane[rows] for name, plane in example.targets.items()}
    targets["outward_y"][fold >= height_px] *= -1
    return Example(example.image[:, rows], targets, example.pith_xy)


def cell_examples(seed: int, count: int, size_px: int, device: str) -> list[Example]:
    any_kind: dict[str, Any] = {"view": None, "lighting": None, "pitch_px": None}
    truth = simulate_cells(seed, count, (size_px, size_px), device=device, **any_kind)
    # So that wood which is taken for bark still has its lumina, and can be restored with them.
    judged = torch.where(truth.bark + truth.pith > 0.5, torch.nan, 1)
    files_past = truth.past_boundary_px / truth.pitch_px
    # Through a tear, a boundary can be guessed but not seen.
    seen = torch.where(truth.wood + truth.bark + truth.pith > 0.5, 1, torch.nan)
    in_wood = torch.where(truth.wood > 0.5, 1, torch.nan)
    targets = {
        "background": (1 - truth.fibre - truth.vessel) * judged,
        "fibre": truth.fibre * judged,
        "vessel": truth.vessel * judged,
        "wood": truth.wood,
        **{name: getattr(truth, name) for name in ("ray", "parenchyma", "duct", "bark", "pith")},
        "boundary": bell(files_past / BOUNDARY_FILES) * truth.wood * seen,
        "past_boundary": torch.where(files_past.abs() < 3, files_past.tanh(), torch.nan) * in_wood,
        "log_pitch_px": truth.pitch_px.log() * in_wood,
        "radial_cos2": (2 * truth.radial_angle).cos() * in_wood,
        "radial_sin2": (2 * truth.radial_angle).sin() * in_wood,
    }
    return _examples(truth.image, targets, UNKNOWN_PITH.expand(count, 2))


SIMULATORS = {"rings": ring_examples, "cells": cell_examples}
