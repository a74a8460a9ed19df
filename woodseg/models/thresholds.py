"""Where a model's maps are cut. The defaults are where `woodseg calibrate` starts its search."""

from dataclasses import dataclass, field

# Little more than a cut at `boundary`. `rings/sequence` says what each name stands for.
USUAL_WEIGHTS = {
    "boundary: clarity": 3.0,
    "boundary: in bark": -4.0,
    "boundary: in an unfinished ring": -4.0,
    "boundary: off the wood": -4.0,
    "boundary: round the pith": -3.0,
    "boundary: is the edge": 1.0,
    "hidden: near misses": 1.0,
    "count: no slip": 1.0,
}


@dataclass(frozen=True)
class RingThresholds:
    boundary: float = 0.36  # the mean chance along a line from which it counts as clear
    doubtful: float = 0.8  # the chance that a boundary is true and its ring hides no other
    latewood: float = 0.42  # the level that leaves its widths unbiased
    # What each piece of evidence adds to the log odds. One that is not named adds nothing.
    weights: dict[str, float] = field(default_factory=USUAL_WEIGHTS.copy)


@dataclass(frozen=True)
class CellThresholds:
    """Chances, out of 255 but for the last."""

    sure_lumen: float = 200  # a lumen grows from a core of such pixels
    mean_lumen: float = 185  # over a whole cell
    sure_vessel: float = 225
    boundary: float = 0.3  # the mean chance along a line from which it ends a year


THRESHOLDS = {"rings": RingThresholds, "cells": CellThresholds}
