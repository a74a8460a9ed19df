"""Maps to cells, with no network: the route for images and for benchmark masks alike."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from woodseg.cells.blocks import Mosaic, Plan
from woodseg.cells.files import file_directions
from woodseg.cells.split import find_lumina
from woodseg.cells.trace_rings import annual_rings
from woodseg.maps import Maps
from woodseg.models.outputs import MASK_CLASSES
from woodseg.models.thresholds import CellThresholds

# A mask has no faint walls to weigh, so each of its pieces is one lumen.
CERTAIN = CellThresholds(sure_lumen=255)


class FoundCells(NamedTuple):
    labels: np.ndarray  # (height, width), 32-bit
    classes: np.ndarray  # by label: its tissue's code, or 0 for none
    others: dict[str, Any]  # what else `CellState.from_labels` takes


def cells_from_maps(
    maps: Iterable[Maps], thresholds: CellThresholds, plan: Plan | None = None
) -> FoundCells:
    """Label and class the cells that a model's maps show.

    Args:
        maps: One for each of the plan's blocks, with the classes, and the other usual maps,
            and its `brightness`.
        plan: None for a single `Maps` of the classes alone, at the image's size. With nothing to
            judge them by, all its lumina then count as cells.
    """
    if plan is None:
        [whole] = maps
        lumina = find_lumina(whole, thresholds)
        return FoundCells(lumina.labels, lumina.classes, {})
    mosaic = Mosaic(*plan)
    for block, block_maps in zip(plan.blocks, maps, strict=True):
        mosaic.add(block, block_maps, thresholds)
    others = {name: getattr(mosaic, name) for name in ("likely_classes", "wood", "regions")}
    others["directions"] = files = file_directions(mosaic.overview)
    others["rings"] = annual_rings(mosaic.overview, files, plan.shape, thresholds.boundary)
    return FoundCells(mosaic.labels, mosaic.classes, others)


def label_mask(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The labels and classes of the cells in a mask of 0 (wall), 1 (fibre) and 2 (vessel)."""
    classes = MASK_CLASSES["cells"]
    return cells_from_maps([Maps.from_mask(mask * (mask < len(classes)), classes)], CERTAIN)[:2]
