"""Which datasets are ranked on, and how the committed one is made."""

import os
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from woodseg.datasets.parquet import SPLITS, Dataset, open_dataset, write_card, write_split
from woodseg.models.hub import hub_owner


class Plan(NamedTuple):
    counts: tuple[int, int, int]  # of images, by split
    image: str
    mask: str


BENCHMARK = "benchmark"
FOLDER = Path(__file__).parent / BENCHMARK
# Far below the seeds that models train on, and above those of the tests and examples.
FIRST_SEEDS = (500_000, 600_000, 700_000)
PLANS = {
    "rings": Plan(
        (64, 8, 40),
        "a whole disc of 384 px, as a photo, a scan, a CT slice or a thin section",
        "1 on the boundaries between rings, drawn 3 px wide",
    ),
    "cells": Plan(
        (64, 8, 40),
        "a micrograph of 320 px, of a conifer or a hardwood",
        "1 in the lumina of fibres and tracheids, and 2 in those of vessels",
    ),
    "rings-ct": Plan(
        (100, 20, 200),
        "a CT slice of a conifer, 200 x 170 px, often with cracks, knots or wormholes",
        "1 on each ring's bright band of latewood, and not on boundaries as in `rings`",
    ),
}
JPEG_QUALITY = 92
SIMULATED_NOTE = (
    "The benchmark is simulated wood, so a rank here says little about real wood. On rings and "
    "cells the bundled models have a home advantage: they learnt from the same simulator."
)
CARD = f"""\
# woodseg benchmark (simulated)

{SIMULATED_NOTE}

| Configuration | `image` | `mask` | Train, validation, test | Revision |
|---|---|---|---|---|
{{rows}}

Rows also carry `id`, `group`, `tags` and `mm_per_px` (empty, since simulated wood has no scale);
ring rows carry `pith_xy` and `boundaries`. The test masks are public. A revision is a hash of the
test split, and scores can be compared only within one.

`rings-ct` is in the setting of the DAF-Net++ paper (Ge et al. 2023, doi:10.3390/electronics12143009),
which marks "rings" against background without saying how. We take each ring's latewood: the part
in which its density is over halfway from its lowest to its highest. Cracks, knots, wormholes and
false rings are background. The slices come from a simulator of their own, which no bundled model
has seen. Turn and mirror the training slices as you use them.
"""  # noqa: E501


@cache
def datasets() -> dict[str, Dataset]:
    """The benchmark, and any folders or Hub datasets that WOODSEG_DATASETS lists."""
    source = f"{hub_owner()}/woodseg-benchmark" if hub_owner() else FOLDER
    others = map(open_dataset, filter(None, os.environ.get("WOODSEG_DATASETS", "").split(",")))
    return {BENCHMARK: Dataset(BENCHMARK, open_dataset(source).folder)} | {
        d.name: d for d in others
    }


def dataset_named(name: str) -> Dataset:
    return datasets().get(name) or open_dataset(name)


def simulate(folder: Path, tracks: Iterable[str]) -> None:
    """Write the tracks anew. If their simulator has changed, that makes a new revision."""
    from woodseg.datasets.simulated import cell_row, ct_row, ring_row

    makers = {
        "rings": partial(ring_row, size_px=384),
        "cells": partial(cell_row, size_px=320),
        "rings-ct": partial(ct_row),
    }
    for track in tracks:
        for split, first, count in zip(SPLITS, FIRST_SEEDS, PLANS[track].counts, strict=True):
            rows = map(makers[track], range(first, first + count))
            write_split(folder, track, split, rows, JPEG_QUALITY)
    dataset = Dataset(BENCHMARK, folder)
    lines = (
        f"| `{track}` | {plan.image} | {plan.mask} | {', '.join(map(str, plan.counts))} "
        f"| `{dataset.revision(track)}` |"
        for track, plan in PLANS.items()
        if track in dataset.tracks
    )
    write_card(folder, CARD.format(rows="\n".join(lines)), licence="mit")
