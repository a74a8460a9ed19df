"""Accuracy of the default settings on simulated wood that no bundled model has seen."""

from argparse import ArgumentParser

import numpy as np
import pandas as pd

import woodseg
from benchmarks.sections import FIRST_SEED, branch_ablation, cell_accuracy, section_accuracy
from woodseg.datasets.known_years import known_sample
from woodseg.datasets.simulated import pixels_of, true_boundaries
from woodseg.images import Image
from woodseg.maps import Maps, Window
from woodseg.metrics.rings import match_rings
from woodseg.results.types import Rings
from woodseg.rings.rays import Fan, as_distances
from woodseg.simulate.rings import simulate_rings
from woodseg.training.ring_weights import NEAR_ENOUGH_YEARS

DISC_PX = 640
IMAGINGS = ("photo", "scan", "ct")


def true_disc(seed: int) -> Rings:
    """A simulated disc, with the simulator's own boundaries and latewood as its result."""
    imaging = IMAGINGS[seed % len(IMAGINGS)]
    truth = simulate_rings(seed, 1, (DISC_PX, DISC_PX), imaging=imaging, narrowest_px=5)
    rays, distances_px = true_boundaries(truth)
    latewood = (255 * truth.latewood[0, 0]).round().byte().numpy()
    return Rings(
        image=Image(pixels_of(truth.image), f"{truth.anatomy} {imaging}"),
        model="truth",
        rays=rays,
        distances_px=distances_px,
        maps=Maps(Window.over(latewood.shape, 1), {"latewood": latewood}),
    )


def disc_errors(true: Rings, found: Rings) -> dict[str, float]:
    """Widths are compared for the rings whose two boundaries were both matched."""
    if found.pith_xy is None or not isinstance(true.rays, Fan):
        return {"ring_f": 0, "count_error": len(true), "exact_count": 0, "no_disc": 1}
    match = match_rings(true.distances_px, as_distances(true.rays, found.boundaries))
    whole = [(t, f) for t, f in match.pairs if (t - 1, f - 1) in [(-1, -1), *match.pairs]]
    theirs, ours = np.array(whole, int).reshape(-1, 2).T
    errors: dict[str, float] = {}
    for name in ("width", "latewood"):
        ratios = (
            found.table[f"{name}_px"].to_numpy()[ours] / true.table[f"{name}_px"].to_numpy()[theirs]
        )
        off = pd.Series(ratios - 1).abs()
        errors |= {f"{name}_error": off.median(), f"{name}_mean_error": off.mean()}
    return {
        "ring_f": match.f_score,
        "count_error": abs(len(found) - len(true)),
        "exact_count": len(found) == len(true),
        "no_disc": 0,
        "rmse_px": match.rmse_px,
        **errors,
        "pith_error_px": float(np.linalg.norm(found.pith_xy - true.rays.pith_xy)),
        "crossings": int((np.diff(found.distances_px, axis=0) <= 0).sum()),
    }


def ring_accuracy(count: int, model: str | None) -> pd.DataFrame:
    discs = map(true_disc, range(FIRST_SEED, FIRST_SEED + count))
    table = pd.DataFrame(
        {"kind": true.image.name, **disc_errors(true, woodseg.find_rings(true.image, model=model))}
        for true in discs
    )
    by_anatomy = table.groupby(table.pop("kind").str.split().str[0]).mean()
    return pd.concat([table.agg(["median", "mean"]), by_anatomy.add_prefix("mean of ", axis=0)])


def year_accuracy(count: int, model: str | None) -> pd.DataFrame:
    """Discs and cores by turns. Also prints the stated chances beside the observed rates."""
    rows, lines = [], list[tuple[float, bool]]()
    for known in map(known_sample, range(FIRST_SEED, FIRST_SEED + count)):
        rings = woodseg.find_rings(known.pixels, model=model)
        ages, (form, anatomy, _, false_rings) = known.ages(rings.boundaries), known.kind.split()
        apart = np.abs(ages - np.arange(known.first, known.last + 1)[:, None])
        hits = apart.argmin(1)[apart.min(1) < NEAR_ENOUGH_YEARS] if len(ages) else []
        true = np.isin(np.arange(len(ages)), hits)
        lines += zip(rings.confidence, true, strict=True)
        rows.append(
            {
                "kind": f"{form} {anatomy}"
                + f", {false_rings} false rings" * (anatomy == "conifer"),
                "dated": known.is_dated(rings.boundaries),
                "counted": known.is_counted(rings.boundaries),
                "count_chance": np.nan_to_num(rings.count_chance),
                "ring_f": 2 * true.sum() / (len(ages) + len(apart)),
            }
        )
    table = pd.DataFrame(rows)
    for name, pairs in (
        ("boundaries", lines),
        ("counts", table[["count_chance", "counted"]].to_numpy(float)),
    ):
        chances = pd.DataFrame(pairs, columns=["stated", "observed"]).astype(float)
        bins = chances.groupby(
            pd.cut(chances["stated"], [-1, 0.2, 0.5, 0.8, 0.95, 1]), observed=True
        )
        print(bins.mean().assign(n=bins.size()).rename_axis(name).round(2).to_string())
    kinds = table.groupby(table.pop("kind"))
    return pd.concat(
        [
            table.astype(float).agg(["mean"]).assign(n=len(table)),
            kinds.mean().assign(n=kinds.size()),
        ]
    )


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    measures = {"rings": ring_accuracy, "years": year_accuracy, "cells": cell_accuracy}
    measures |= {"sections": section_accuracy, "branches": branch_ablation}
    parser.add_argument("task", choices=measures)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--model")
    options = parser.parse_args()
    print(measures[options.task](options.count, options.model).round(3).to_string())
