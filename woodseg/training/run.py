"""What one training run is: a recipe, a network, and the data for it."""

import zlib
from dataclasses import dataclass, replace
from pathlib import Path

from woodseg.errors import WoodsegError
from woodseg.networks.config import ModelConfig
from woodseg.training.data import Source
from woodseg.training.examples import SIMULATORS
from woodseg.training.recipes import Recipe


@dataclass(frozen=True)
class Run:
    recipe: Recipe
    config: ModelConfig
    out: Path
    dataset: str | None = None  # None trains on the simulator
    fold: int | None = None  # of `recipe.folds`, held out for validation
    validate_every: int = 500
    push_to: str | None = None
    push_every_s: float = 600  # the Hub allows about 128 commits an hour
    command: str = ""  # for the card

    @property
    def identity(self) -> str:
        """What must be the same for a checkpoint to be resumed."""
        return repr((self.recipe, self.config, self.dataset, self.fold))

    @property
    def trained_config(self) -> ModelConfig:
        return replace(
            self.config,
            complete=self.config.complete and bool(self.recipe.start or not self.dataset),
        )

    def folds(self) -> list["Run"]:
        """One run for each fold. The simulator has no end of data, so its folds differ by seed."""
        if self.recipe.folds == 1:
            return [self]
        return [
            replace(
                self,
                recipe=replace(self.recipe, seed=self.recipe.seed + fold),
                fold=fold,
                out=self.out / f"fold-{fold + 1}",
            )
            for fold in range(self.recipe.folds)
        ]

    def sources(self) -> tuple[list[Source], Source]:
        """Where training crops come from, and where validation crops do."""
        task = self.recipe.task
        if not self.dataset:
            return [SIMULATORS[task]], SIMULATORS[task]
        from woodseg.datasets.parquet import open_dataset
        from woodseg.training.labelled import LabelledCrops

        dataset = open_dataset(self.dataset)
        training, validation = dataset.rows(task, "train"), dataset.rows(task, "validation")
        if self.fold is not None:
            rows, folds = training + validation, self.recipe.folds
            groups = sorted(
                {row.group for row in rows}, key=lambda group: zlib.crc32(group.encode())
            )
            if len(groups) < folds:
                raise WoodsegError(f"{folds} folds need as many trees or slides, not {len(groups)}")
            held = groups[self.fold :: folds]
            training = [row for row in rows if row.group not in held]
            validation = [row for row in rows if row.group in held]
        # Masks teach only the classes, so simulated crops keep the other outputs from drifting.
        rehearsal = [SIMULATORS[task]] if self.recipe.start and self.config.complete else []
        return [LabelledCrops(training, task), *rehearsal], LabelledCrops(validation, task)
