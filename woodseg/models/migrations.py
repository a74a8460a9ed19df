"""Bringing the configs of released versions up to today's format."""

from typing import Any

from woodseg.models.thresholds import USUAL_WEIGHTS

# Format 1 left these to the code, so they are what every such model was trained and used with.
_FORMAT_1: dict[str, dict[str, Any]] = {
    "rings": {
        "outputs": {
            "classes": ["background", "boundary"],
            "masks": ["latewood", "wood", "gap", "pith"],
            "values": {"outward_x": [127, 128], "outward_y": [127, 128], "log_width_px": [40, 0]},
        },
        "working_scale_px": {"narrow_ring": 11},
        "thresholds": {
            "boundary": 0.36,
            "doubtful": 0.8,
            "latewood": 0.42,
            "weights": USUAL_WEIGHTS,
        },
    },
    "cells": {
        "outputs": {
            "classes": ["background", "fibre", "vessel"],
            "masks": ["wood"],
            "values": {
                "log_pitch_px": [40, 0],
                "radial_cos2": [127, 128],
                "radial_sin2": [127, 128],
            },
        },
        "working_scale_px": {"hardwood_pitch": 13, "conifer_pitch": 20},
        "thresholds": {"sure_lumen": 200, "mean_lumen": 185, "sure_vessel": 225, "boundary": 0.3},
    },
}


def from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    implied = _FORMAT_1[stored["task"]]
    outputs = implied["outputs"]
    others = [*outputs["masks"], *outputs["values"]] if stored.get("complete", True) else []
    normalisation = {"relative": True, "mean": [0, 0, 0], "spread": [0.5, 0.5, 0.5]}
    trained = outputs["classes"] + others
    return stored | implied | {"trained": trained, "normalisation": normalisation}
