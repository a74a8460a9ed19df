"""A sample as the browser draws it."""

from typing import Any

import numpy as np

from woodseg.results.part import columns_of
from woodseg.ui.server import history
from woodseg.ui.server.actions import hand_edits
from woodseg.ui.server.cell_view import cell_view
from woodseg.ui.server.desk import Sample
from woodseg.ui.server.ring_view import ring_view


def view_of(sample: Sample, key: str) -> dict[str, Any]:
    result = sample.result
    image, is_rings = result.image, result.task == "rings"
    own, table = (ring_view if is_rings else cell_view)(result)
    return own | {
        "key": key,
        "version": sample.version,
        "steps": len(result.edits),
        "can_undo": history.can_undo(sample),
        "can_redo": history.can_redo(sample),
        "hand_edits": hand_edits(result),
        "corrections": result.corrections,
        "id": image.name,
        "headline": result.headline,
        "model": result.model,
        "record": result.sample,
        "size": image.pixels.shape[1::-1],
        "scale": image.scale and {"mm": image.scale.x_mm, "text": str(image.scale)},
        "dpi_tag": is_rings and image.scanner_tag and image.scanner_tag.source,
        "unit": result.unit,
        "last_year": result.last_year,
        "table": columns_of(table),
    }


def plain(value: object) -> object:
    """For the JSON encoder."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise NotImplementedError(type(value))
