"""One loss for every task and network."""

import torch.nn.functional as F
from torch import Tensor

from woodseg.tasks import TASKS

# Ring boundaries are thin, so their loss needs more weight to count.
WEIGHTS = {
    "rings": {
        "classes": 12.0,
        "latewood": 3.0,
        "wood": 2.0,
        "gap": 1.0,
        "pith": 25.0,
        "outward_x": 0.45,
        "outward_y": 0.45,
        "log_width_px": 0.4,
    },
    "cells": {
        "classes": 6.0,
        "wood": 1.5,
        "log_pitch_px": 0.4,
        "radial_cos2": 0.15,
        "radial_sin2": 0.15,
    },
}


def focal_loss(logits: Tensor, targets: Tensor, gamma: float, alpha: Tensor) -> Tensor:
    """Per pixel. With targets of 0 and 1 this is Lin et al.'s; edges may lie in between."""
    log_chances = logits.log_softmax(1)
    cross_entropy = -(alpha.view(-1, 1, 1) * targets * log_chances).sum(1)
    if not gamma:
        return cross_entropy
    miss = (log_chances.exp() - targets).abs().sum(1) / 2
    return (miss + 1e-6) ** gamma * cross_entropy


def task_loss(outputs: Tensor, targets: Tensor, name: str, gamma: float, alpha: Tensor) -> Tensor:
    """The weighted sum of each output's mean loss, leaving out targets that are NaN.

    Channels beyond the task's outputs are the class logits of a network's branches.
    """
    task, weights = TASKS[name], WEIGHTS[name]
    known, targets = ~targets.isnan(), targets.nan_to_num()
    classes, others = len(task.classes), len(task.masks + task.values)
    branches = (outputs.shape[1] - len(task.outputs)) // classes
    parts = outputs.contiguous().split([classes] + [1] * others + [classes] * branches, 1)
    softmaxes = [parts[0], *parts[1 + others :]]
    pixel_loss = sum(focal_loss(part, targets[:, :classes], gamma, alpha) for part in softmaxes)
    total = weights["classes"] / len(softmaxes) * (pixel_loss * known[:, 0]).mean()
    for channel, output_name in enumerate(task.outputs[classes:], classes):
        output, target = parts[1 + channel - classes][:, 0], targets[:, channel]
        if output_name in task.masks:
            pixel_loss = F.binary_cross_entropy_with_logits(output, target, reduction="none")
        else:
            pixel_loss = F.smooth_l1_loss(output, target, reduction="none", beta=0.1)
        total = total + weights[output_name] * (pixel_loss * known[:, channel]).mean()
    return total
