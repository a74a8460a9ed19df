"""Random crops of a dataset's rows, which teach the classes and nothing else."""

import random

import cv2
import numpy as np
import torch

from woodseg.datasets.parquet import Row
from woodseg.datasets.tracks import TRACKS
from woodseg.metrics.pixels import IGNORED
from woodseg.rings.draw import boundary_mask
from woodseg.training.examples import UNKNOWN_PITH, Example

# What the finders bring images to, so that a model learns at the size at which it will be used.
RING_SPACING_PX, FIBRE_LUMEN_PX = (8, 24), (6, 18)


class LabelledCrops:
    def __init__(self, rows: list[Row], track: str) -> None:
        self.classes = TRACKS[track].classes
        self.rows = [_at_working_scale(row, track) for row in rows]

    def __call__(self, seed: int, count: int, size_px: int, device: str) -> list[Example]:
        chance = random.Random(seed)
        return [self._crop(chance.choice(self.rows), chance, size_px, device) for _ in range(count)]

    def _crop(self, row: Row, chance: random.Random, size_px: int, device: str) -> Example:
        top, left = (chance.randint(0, max(side - size_px, 0)) for side in row.mask.shape)
        image, mask = (
            part[top : top + size_px, left : left + size_px] for part in (row.image, row.mask)
        )
        padding = [(0, size_px - side) for side in mask.shape]
        image, mask = (
            np.pad(image, [*padding, (0, 0)], "edge"),
            np.pad(mask, padding, constant_values=IGNORED),
        )
        targets = {
            name: torch.tensor(np.where(mask == IGNORED, np.nan, mask == value)).half().to(device)
            for value, name in enumerate(self.classes)
        }
        pith_xy = (
            UNKNOWN_PITH if row.pith_xy is None else torch.tensor(row.pith_xy - (left, top)).float()
        )
        return Example(torch.tensor(image, device=device).permute(2, 0, 1), targets, pith_xy)


def _at_working_scale(row: Row, track: str) -> Row:
    if track == "rings" and row.boundaries:
        radii_px = np.sqrt(
            [cv2.contourArea(line.astype(np.float32)) / np.pi for line in row.boundaries]
        )
        size_px, wanted_px = np.median(np.diff(radii_px, prepend=0)), RING_SPACING_PX
    elif track == "cells" and (row.mask == 1).any():
        areas = cv2.connectedComponentsWithStats((row.mask == 1).view(np.uint8), connectivity=4)[2][
            1:, 4
        ]
        size_px, wanted_px = np.sqrt(np.median(areas)), FIBRE_LUMEN_PX
    else:
        return row
    if size_px <= wanted_px[1]:
        return row
    zoom = float(np.mean(wanted_px) / size_px)
    image = cv2.resize(row.image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    if row.boundaries:
        mask = boundary_mask(
            [(line + 0.5) * zoom - 0.5 for line in row.boundaries], True, image.shape
        )
    else:
        mask = cv2.resize(row.mask, image.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    return Row(
        row.id, image, mask, row.group, pith_xy=None if row.pith_xy is None else row.pith_xy * zoom
    )
