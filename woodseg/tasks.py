"""What a network's output channels mean."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Task:
    classes: tuple[str, ...]  # one softmax
    masks: tuple[str, ...]  # a sigmoid each
    values: tuple[str, ...]  # plain numbers

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.classes + self.masks + self.values


TASKS = {
    "rings": Task(
        classes=("background", "boundary"),
        masks=("latewood", "wood", "gap", "pith"),
        values=("outward_x", "outward_y", "log_width_px"),
    ),
    "cells": Task(
        classes=("background", "fibre", "vessel"),
        masks=("wood",),
        # The files' direction has no sign, so it is given at twice its angle.
        values=("log_pitch_px", "radial_cos2", "radial_sin2"),
    ),
}
# What tracing, measuring and editing read, and so what a result keeps.
KEPT_RING_MAPS = ("background", "boundary", "latewood", "wood", "gap")
