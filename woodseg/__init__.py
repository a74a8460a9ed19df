"""Measure tree rings and wood cells in images."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from woodseg.crossdating.site import crossdate
    from woodseg.errors import WoodsegError
    from woodseg.find import find_all_rings, find_cells, find_rings, find_rings_in_stack
    from woodseg.images import read_image
    from woodseg.images.scale import Scale
    from woodseg.models.model import load_model
    from woodseg.project.project import Project
    from woodseg.results.edits import read_edit
    from woodseg.results.reopen import open_result
    from woodseg.results.types import Cells, Rings

# The Hub's client and its Xet transport report on their use unless this is set before they load.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

__version__ = "0.3.0"
__all__ = [
    "Cells",
    "Project",
    "Rings",
    "Scale",
    "WoodsegError",
    "crossdate",
    "find_all_rings",
    "find_cells",
    "find_rings",
    "find_rings_in_stack",
    "load_model",
    "open_result",
    "read_edit",
    "read_image",
]

# Imported on first use, so that `woodseg --help` and measuring do not wait for torch.
_HOMES = {
    "Cells": "results.types",
    "Project": "project.project",
    "Rings": "results.types",
    "Scale": "images.scale",
    "WoodsegError": "errors",
    "crossdate": "crossdating.site",
    "find_all_rings": "find",
    "find_cells": "find",
    "find_rings": "find",
    "find_rings_in_stack": "find",
    "load_model": "models.model",
    "open_result": "results.reopen",
    "read_edit": "results.edits",
    "read_image": "images",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'woodseg' has no attribute {name!r}")
    return getattr(import_module(f"woodseg.{_HOMES[name]}"), name)
