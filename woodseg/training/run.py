"""What one training run is: a recipe, a network, and the data for it."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from woodseg.datasets.tracks import TRACKS
from woodseg.errors import WoodsegError
from woodseg.models.config import ModelConfig, make_config
from woodseg.models.model import model_for
from woodseg.models.outputs import MASK_CLASSES, USUAL_OUTPUTS, Outputs
from woodseg.training.data import Source
from woodseg.training.examples import SIMULATORS
from woodseg.training.plateau import Plateau
from woodseg.training.recipes import Recipe

if TYPE_CHECKING:
    from woodseg.datasets.parquet import Row


def config_for(recipe: Recipe, changes: dict[str, Any], track: str | None = None) -> ModelConfig:
    """The model that a recipe trains. One that is fine-tuned gains the usual outputs it lacks."""
    if track and track != recipe.task:
        if recipe.start or TRACKS[track].task != recipe.task:
            raise WoodsegError(f"{track} needs a new model for {TRACKS[track].task}")
        classes = dict.fromkeys(MASK_CLASSES[recipe.task] + TRACKS[track].classes)
        return replace(config_for(recipe, changes), outputs=Outputs(tuple(classes)))
    if recipe.start:
        config, usual = model_for(recipe.task, recipe.start).config, USUAL_OUTPUTS[recipe.task]
        masks = tuple(dict.fromkeys(config.outputs.masks + usual.masks))
        grown = Outputs(config.outputs.classes, masks, usual.values | config.outputs.values)
        return config if recipe.classes_only else replace(config, outputs=grown)
    config = make_config(recipe.task, recipe.architecture, recipe.preset, changes)
    outputs = Outputs(config.outputs.classes) if recipe.classes_only else config.outputs
    return replace(config, outputs=outputs, normalisation=recipe.normalisation)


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
    track: str | None = None  # of the dataset, if not the one named after the task
    plateau: Plateau | None = None  # makes the recipe's steps a ceiling; for one process only

    def __post_init__(self) -> None:
        if self.track and not self.dataset:
            raise WoodsegError(f"{self.track} is a track of a dataset: give --dataset")

    @property
    def identity(self) -> str:
        """What must be the same for a checkpoint to be resumed."""
        given = filter(None, (self.track, self.plateau))
        return repr((self.recipe, self.config, self.dataset, self.fold, *given))

    def trained_config(self, sources: Sequence[Source]) -> ModelConfig:
        """The outputs that the sources have targets for count as trained."""
        taught = {name for source in sources for name in source(0, 1, 64, "cpu")[0].targets}
        if not taught >= {*MASK_CLASSES[self.recipe.task]}:
            taught.remove("background")  # it is the background of some other class
        names = self.config.outputs.names
        return replace(
            self.config, trained=tuple(n for n in names if n in taught or n in self.config.trained)
        )

    def folds(self) -> list["Run"]:
        """One run for each fold."""
        if self.recipe.folds == 1:
            return [self]
        if self.recipe.uses_per_crop and not self.dataset:
            raise WoodsegError("folds need fixed data: give --dataset, or use a paper's recipe")
        folds = range(self.recipe.folds)
        return [replace(self, fold=fold, out=self.out / f"fold-{fold + 1}") for fold in folds]

    def rows(self) -> "tuple[list[Row], list[Row]]":
        """The dataset's rows for training and for validation."""
        from woodseg.datasets.parquet import open_dataset

        dataset, track = open_dataset(str(self.dataset)), self.track or self.recipe.task
        training, validation = dataset.rows(track, "train"), dataset.rows(track, "validation")
        if self.fold is None:
            return training, validation
        rows, folds = training + validation, self.recipe.folds
        groups = sorted({row.group for row in rows}, key=lambda group: zlib.crc32(group.encode()))
        if len(groups) < folds:
            raise WoodsegError(f"{folds} folds need as many trees or slides, not {len(groups)}")
        held = groups[self.fold :: folds]
        return [r for r in rows if r.group not in held], [r for r in rows if r.group in held]

    def sources(self) -> tuple[list[Source], Source]:
        """Where training crops come from, and where validation crops do."""
        task = self.recipe.task
        if not self.dataset:
            return [SIMULATORS[task]], SIMULATORS[task]
        from woodseg.training.labelled import LabelledCrops

        training, validation = self.rows()
        # Masks teach only the classes, so simulated crops keep the other outputs from drifting.
        knows_more = {*self.config.trained} - {*self.config.outputs.classes}
        rehearsal = [SIMULATORS[task]] if knows_more else []
        track = self.track or task
        return [LabelledCrops(training, track), *rehearsal], LabelledCrops(validation, track)
