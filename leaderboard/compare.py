"""Training the papers' rows under one budget, each until its validation score is flat."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from leaderboard.entries import Request
from leaderboard.papers import ROWS
from leaderboard.store import Store
from leaderboard.submit import submit_folder
from woodseg.datasets.parquet import Dataset
from woodseg.datasets.tracks import TRACKS
from woodseg.errors import WoodsegError
from woodseg.files import safe_name
from woodseg.training.loop import train
from woodseg.training.plateau import Plateau
from woodseg.training.recipes import Phase, Recipe
from woodseg.training.run import Run, config_for

BATCH_SIZE, CROP_PX = 4, 128
FOCAL_GAMMA = 2.0
RATES = {"slim": 2e-3, "paper": 1e-4}  # the paper's U-Nets have no batch norm
PLATEAU = Plateau()


@dataclass(frozen=True)
class Budget:
    preset: str
    most_steps: int
    validate_every: int

    def __str__(self) -> str:
        return f"{self.preset}/{self.most_steps}/{self.validate_every}"


def compare(
    store: Store, dataset: Dataset, track: str, budget: Budget, runs: Path, only: Collection[str]
) -> Iterator[Request]:
    """Train each row from scratch on the training split, or go on with it, and submit it.

    Every row gets its first seed before any gets a second, so a table that is cut short is whole.
    """
    if unknown := {*only} - {*ROWS[track]}:
        raise WoodsegError(
            f"there is no row {min(unknown)!r}: choose from {', '.join(ROWS[track])}"
        )
    rows = {name: row for name, row in ROWS[track].items() if name in only or not only}
    folder = runs / "-".join(map(str, (track, dataset.revision(track), *vars(budget).values())))
    for seed in range(1, 1 + max(row.seeds for row in rows.values())):
        for name in (name for name, row in rows.items() if seed <= row.seeds):
            run = _run(dataset, track, name, seed, budget, folder / f"{safe_name(name)}-{seed}")
            history = train(run)
            comparison = {
                "row": name,
                "seed": seed,
                "budget": str(budget),
                "flat": not PLATEAU.rate_factor(history),
                "curve": [[int(point["step"]), round(point["miou"], 4)] for point in history],
            }
            steps = f"{history[-1]['step']} steps of {BATCH_SIZE} crops of {CROP_PX} px"
            yield submit_folder(
                store,
                str(run.out),
                track,
                dataset,
                f"{name}, seed {seed}" if rows[name].seeds > 1 else name,
                training=f"{dataset.name}, {steps}",
                comparison=comparison,
            )


def _run(dataset: Dataset, track: str, name: str, seed: int, budget: Budget, out: Path) -> Run:
    row, task = ROWS[track][name], TRACKS[track].task
    recipe = Recipe(
        task,
        row.architecture,
        budget.preset,
        budget.most_steps,
        BATCH_SIZE,
        CROP_PX,
        phases=(Phase(1, RATES[budget.preset]),),
        rate_cuts=(1, 1),  # only the plateau cuts the rate
        optimiser="adam",
        focal_gamma=FOCAL_GAMMA * row.focal,
        classes_only=True,
        pool_size=64,
        uses_per_crop=1,
        median_frequency=track == "rings",  # boundaries are thin
        validation_crops=64,
        calibration_images=8,
        seed=seed,
    )
    command = (
        f"python -m leaderboard compare {track} --preset {budget.preset} "
        f"--steps {budget.most_steps} --validate-every {budget.validate_every}"
    )
    run = Run(recipe, config_for(recipe, row.changes, track), out, str(dataset.folder))
    return replace(
        run, validate_every=budget.validate_every, command=command, track=track, plateau=PLATEAU
    )
