"""Each kind of entry as a function from a test image to its mask."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from leaderboard.objects import END_TO_END_SCORES, Scores
from leaderboard.submit import MOST_MASK_BYTES
from leaderboard.threshold import threshold_mask
from woodseg.archives import members
from woodseg.datasets.parquet import Row
from woodseg.datasets.tracks import TRACKS
from woodseg.errors import WoodsegError
from woodseg.images.masks import read_mask
from woodseg.maps import Window
from woodseg.models.hub import WEIGHTS_FILE
from woodseg.models.outputs import MASK_CLASSES, Outputs

if TYPE_CHECKING:
    from woodseg.models.model import Model

Segment = Callable[[Row], np.ndarray]


@dataclass(frozen=True)
class Segmenter:
    segment: Segment
    facts: dict[str, Any]
    end_to_end: Callable[[Row], Scores] = lambda _: {}


def segmenter_for(kind: str, source: Path, track: str) -> Segmenter:
    if kind == "threshold":
        facts = {"architecture": "threshold", "parameters": 0, "size_mb": 0}
        return Segmenter(partial(threshold_mask, track=track), facts)
    if kind == "masks":
        files, classes = dict(members(source, MOST_MASK_BYTES)), len(TRACKS[track].classes)
        return Segmenter(partial(_submitted_mask, files, classes), {"architecture": "masks"})
    from woodseg.inference.loading import predictor_for
    from woodseg.models.model import model_for

    task, classes_named = TRACKS[track]
    model = model_for(task, source)
    if untrained := {*classes_named[1:]} - {*model.config.trained}:
        raise WoodsegError(f"{track} needs a model that has learnt {', '.join(sorted(untrained))}")
    facts = {
        "architecture": model.config.architecture,
        "parameters": sum(weight.numel() for weight in model.network.parameters()),
        "size_mb": (source / WEIGHTS_FILE).stat().st_size / 1e6,
    }
    # Without boundaries of its own, what a user gets would be the default model's rings.
    if not {*MASK_CLASSES[task]} <= {*model.config.trained}:
        return Segmenter(_network(model, track), facts)
    lender = predictor_for(task, model).lender
    facts["borrows_from"] = lender.name if lender else ""
    return Segmenter(_network(model, track), facts, partial(END_TO_END_SCORES[task], model=model))


def yardstick() -> Segment:
    """The slim U-Net, against which speed is told. Untrained, it takes as long as trained."""
    from woodseg.models.config import make_config
    from woodseg.models.model import Model

    config = make_config("rings", "unet", "slim", {"guided": False})
    config = replace(config, outputs=Outputs(MASK_CLASSES["rings"]))
    return _network(Model("yardstick", config, config.build()), "rings")


def _network(model: "Model", track: str) -> Segment:
    from woodseg.inference.loading import predictor_for

    predict = predictor_for(model.config.task, model, borrow=False)

    def segment(row: Row) -> np.ndarray:
        planes = predict(row.image, [Window.over(row.image.shape, 1)], row.pith_xy)[0].planes
        if track == "rings-ct":  # a model that knows the wood has learnt latewood only within it
            known = [name for name in ("latewood", "wood") if name in model.config.trained]
            return np.all([planes[name] > 127 for name in known], axis=0).astype(np.uint8)
        return np.argmax([planes[name] for name in TRACKS[track].classes], axis=0).astype(np.uint8)

    return segment


def _submitted_mask(files: dict[str, bytes], classes: int, row: Row) -> np.ndarray:
    if (name := f"{row.id}.png") not in files:
        raise WoodsegError(f"the zip has no {name}")
    try:
        mask = read_mask(files[name], row.mask.shape, classes)
    except WoodsegError as error:
        raise WoodsegError(f"{name}: {error}") from None
    if (mask[row.mask < classes] >= classes).any():
        raise WoodsegError(
            f"{name}: a predicted mask must hold only the class numbers 0 to {classes - 1}"
        )
    return np.where(mask < classes, mask, 0).astype(np.uint8)
