"""Measure tree rings and wood cells in images."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from woodseg.cells.find import find_cells
    from woodseg.cells.result import Cells
    from woodseg.errors import WoodsegError
    from woodseg.images import read_image
    from woodseg.model import load_model
    from woodseg.results.reopen import open_result
    from woodseg.rings.find import find_rings, find_rings_in_stack
    from woodseg.rings.result import Rings
    from woodseg.scale import Scale

__version__ = "0.2.0"
__all__ = [
    "Cells",
    "Rings",
    "Scale",
    "WoodsegError",
    "find_cells",
    "find_rings",
    "find_rings_in_stack",
    "load_model",
    "open_result",
    "read_image",
]

# Imported on first use, so that `woodseg --help` and measuring do not wait for torch.
_HOMES = {
    "Cells": "cells.result",
    "Rings": "rings.result",
    "Scale": "scale",
    "WoodsegError": "errors",
    "find_cells": "cells.find",
    "find_rings": "rings.find",
    "find_rings_in_stack": "rings.find",
    "load_model": "model",
    "open_result": "results.reopen",
    "read_image": "images",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'woodseg' has no attribute {name!r}")
    return getattr(import_module(f"woodseg.{_HOMES[name]}"), name)
