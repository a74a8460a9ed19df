"""What the page tells a first visitor. Nothing that a submitter typed comes in here."""

from collections.abc import Iterable

from leaderboard.benchmark import BENCHMARK, PLANS, SIMULATED_NOTE
from woodseg.datasets.parquet import Dataset
from woodseg.models.hub import hub_owner

COLUMNS = {
    "miou": "Overlap of the found and the true area, averaged over the classes. It sets the rank",
    "miou_95": "Where `miou` would lie, 95 times in 100, on other images of the same kind",
    "ring_f": "F-score of whole rings, traced from the mask with the true pith",
    "cell_f": "F-score of whole cells, split from the mask",
    "user_dated": "Share of discs in which nine rings in ten get their own year",
    "user_count_error": "Rings too many or too few in a disc. Lower is better",
    "user_cell_f": "F-score of whole cells",
    "user_dh_error": "Relative error in the hydraulic diameter, DHW. Lower is better",
    "user_kh_error": "Relative error in the conductivity, KH. Lower is better",
    "size_mb": "Size of the weights",
    "speed": "Times as fast as a slim U-Net, timed beside it on the same processor",
}
OTHER_COLUMNS = """\
`pa` is the share of all pixels that are right. `mpa` is the share of each class that was found,
averaged over the classes, and `recall` is that without the background. `bf_score` and `bf_2px` say
how well outlines agree. `mar` is the recall of whole rings as areas. `docs/metrics.md` defines all.
"""
COMPARABLE = """\
**Which rows can be compared.** All rows of a table were scored on the same images, in the same way.
Only rows whose `group` names the same budget were also trained alike, so only they say which
*network* is better. Where two rows' `miou_95` overlap widely, their order may be chance.
"""
NO_COMPARISON = (
    "The papers' networks have not been trained on this revision, so nothing is claimed."
)
VERDICTS = """\
Each network learnt from scratch, under one budget, until its validation score was flat or the
budget ran out. A claim *holds* if its gain is over twice the standard error from seeds and test
images. The papers' scores are on their own data: compare the order, not the numbers.
"""


def about(dataset: Dataset, track: str) -> str:
    if dataset.name != BENCHMARK:
        return "The pictures are test images of this dataset, each beside its true mask."
    plan = PLANS[track]
    return (
        f"Models are ranked by how well they mark {plan.counts[2]} test images. Each is "
        f"**{plan.image}**. Its mask, coloured below, is {plan.mask}. {SIMULATED_NOTE}"
    )


def glossary(columns: Iterable[str]) -> str:
    rows = "".join(f"| `{name}` | {COLUMNS[name]} |\n" for name in columns if name in COLUMNS)
    return (
        "Scores run from 0 to 1, and higher is better, unless marked. The `user_` columns are "
        "**what you would get** from the app or from `find_rings` and `find_cells`, at default "
        "settings and with no pith given. The other scores judge the network's mask alone.\n\n"
        f"| Column | Meaning |\n|---|---|\n{rows}"
    )


def how_to(dataset: Dataset, track: str) -> str:
    shipped = f"{hub_owner()}/woodseg-benchmark" if hub_owner() else "leaderboard/benchmark"
    source = shipped if dataset.name == BENCHMARK else dataset.name
    recipe = "cellnet-cells" if track == "cells" else "dafnet-rings"
    return f"""\
**1. Load the data.** There are `train`, `validation` and `test` splits. Keep the last for scoring.

```python
import datasets

rows = datasets.load_dataset("{source}", "{track}", split="train")
image, mask = rows[0]["image"], rows[0]["mask"]
```

**2. Train a model** and put it on the Hub, in a public repo.

```
woodseg train {recipe} --dataset {source} --track {track} --steps 2000 --push-to YOU/MODEL
```

**3. Submit its name** below, and it is scored here. For any other kind of model, submit a zip with
a mask `<id>.png` for each test image. Those are ranked apart, since the true masks are public.
"""
