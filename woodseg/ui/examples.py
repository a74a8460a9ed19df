"""Simulated images to try the app on."""

import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from woodseg.datasets.simulated import pixels_of
from woodseg.errors import WoodsegError
from woodseg.files import write_image
from woodseg.simulate.cells import SimulatedCells, simulate_cells
from woodseg.simulate.rings import SimulatedRings, simulate_rings

_disc = partial(simulate_rings, narrowest_px=8, false_rings=0.35)
EXAMPLES: dict[str, dict[str, Callable[[], SimulatedRings | SimulatedCells]]] = {
    "rings": {
        "Pine disc": lambda: _disc(25, anatomy="conifer", imaging="scan", ring_count=18),
        "On a bench": lambda: _disc(24, anatomy="conifer", imaging="photo", ring_count=16),
        "CT slice": lambda: _disc(
            27, 1, (512, 512), anatomy="conifer", imaging="ct", ring_count=15
        ),
        "Oak disc": lambda: _disc(28, anatomy="ring-porous", imaging="scan", ring_count=16),
    },
    "cells": {
        "Diffuse-porous": lambda: simulate_cells(
            4, 1, (560, 720), anatomy="diffuse-porous", pitch_px=(12, 16)
        ),
        "Ring-porous": lambda: simulate_cells(
            10, 1, (560, 720), anatomy="ring-porous", pitch_px=(9, 12)
        ),
        "Conifer": lambda: simulate_cells(0, 1, (560, 720), anatomy="conifer", pitch_px=(20, 26)),
    },
}
_FOLDER = tempfile.TemporaryDirectory(prefix="woodseg-examples-")


@cache
def example_file(task: str, number: int) -> Path:
    """They are numbered from 1, as in links."""
    if not 0 < number <= len(EXAMPLES[task]):
        raise WoodsegError(f"there is no example {number}")
    caption, simulate = list(EXAMPLES[task].items())[number - 1]
    path = Path(_FOLDER.name, f"simulated-{caption.lower().replace(' ', '-')}.png")
    write_image(path, pixels_of(simulate().image))
    return path


def draw_examples() -> None:
    """Before the first visitor, whose own image would otherwise wait for them."""
    for task, examples in EXAMPLES.items():
        for number in range(1, len(examples) + 1):
            example_file(task, number)
