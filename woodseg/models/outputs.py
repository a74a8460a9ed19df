"""What a network's output channels mean."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Outputs:
    """The names of the channels, which come in the order of these fields."""

    classes: tuple[str, ...]  # one softmax
    masks: tuple[str, ...] = ()  # a sigmoid each
    # Plain numbers, each with the gain and the offset that fit it into a byte.
    values: dict[str, tuple[float, float]] = field(default_factory=dict)

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.classes, *self.masks, *self.values)


SIGNED, LOGARITHM = (127.0, 128.0), (40.0, 0.0)
# What a new model is given. A saved one has its own list.
USUAL_OUTPUTS = {
    "rings": Outputs(
        classes=("background", "boundary"),
        masks=("latewood", "wood", "gap", "pith", "pith_area", "bark", "phloem", "unfinished"),
        values={"outward_x": SIGNED, "outward_y": SIGNED, "log_width_px": LOGARITHM},
    ),
    "cells": Outputs(
        classes=("background", "fibre", "vessel"),
        masks=("wood", "ray", "parenchyma", "duct", "bark", "pith", "boundary"),
        # The files' direction has no sign, so it is given at twice its angle.
        # `past_boundary` rises from -1 to 1 across a ring boundary, towards the bark.
        values={"log_pitch_px": LOGARITHM}
        | dict.fromkeys(("radial_cos2", "radial_sin2", "past_boundary"), SIGNED),
    ),
}
# What the numbers in a dataset's masks stand for, by task.
MASK_CLASSES = {"rings": ("background", "boundary"), "cells": ("background", "fibre", "vessel")}
