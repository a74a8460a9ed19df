"""Choosing a model's thresholds on validation data."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from woodseg.cells.blocks import Plan
from woodseg.cells.from_maps import cells_from_maps, label_mask
from woodseg.datasets.known_years import known_row, known_sample
from woodseg.datasets.parquet import Row
from woodseg.datasets.simulated import cell_row
from woodseg.inference.cell_scales import cell_maps, measure_pitch
from woodseg.inference.loading import predictor_for
from woodseg.inference.predictor import Predictor
from woodseg.maps import mean_brightness
from woodseg.metrics.instances import cell_counts
from woodseg.metrics.pixels import IGNORED
from woodseg.models.model import Model
from woodseg.models.thresholds import CellThresholds, RingThresholds
from woodseg.training.data import FIRST_VALIDATION_SEED
from woodseg.training.ring_weights import fit_ring_weights

LEAST_GAIN = 0.002  # in F, for which a threshold is moved: less is noise


def calibrated(model: Model, count: int, rows: Sequence[Row] | None = None) -> Model:
    """The model with the thresholds that do best on `count` of the rows, or of simulated images."""
    task = model.config.task
    predict, seeds = (
        predictor_for(task, model),
        range(FIRST_VALIDATION_SEED, FIRST_VALIDATION_SEED + count),
    )
    thresholds: RingThresholds | CellThresholds
    if task == "rings":
        traced = [
            known_row(row) for row in rows or () if row.boundaries and row.pith_xy is not None
        ]
        thresholds = fit_ring_weights(predict, traced[:count] if rows else map(known_sample, seeds))
    else:
        thresholds = _for_cells(
            predict, rows[:count] if rows else [cell_row(n, 512) for n in seeds]
        )
    return replace(model, config=replace(model.config, thresholds=thresholds))


def _for_cells(predict: Predictor, rows: Sequence[Row]) -> CellThresholds:
    usual = predict.config.thresholds
    levels = product((170, 200, 230), (170, 185, 200, 215))
    tried = [usual, *(replace(usual, sure_lumen=sure, mean_lumen=mean) for sure, mean in levels)]
    counts = np.zeros((len(tried), 2))
    for row in rows:
        if scale := measure_pitch(row.image, predict):
            plan, brightness = Plan(row.mask.shape, scale[1], scale[0]), mean_brightness(row.image)
            maps = [
                cell_maps(row.image, predict, block.window, brightness) for block in plan.blocks
            ]
            true = label_mask(row.mask)[0]
            for index, thresholds in enumerate(tried):
                found = cells_from_maps(maps, thresholds, plan).labels
                counts[index] += cell_counts(true, found * (row.mask != IGNORED))
    return tried[_best(counts[:, 0] / counts[:, 1].clip(1))]


def _best(scores: np.ndarray) -> int:
    """The first, which is the model's own, unless another is clearly better."""
    return int(np.argmax(scores)) if scores.max() > scores[0] + LEAST_GAIN else 0
