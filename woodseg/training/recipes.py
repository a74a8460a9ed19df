"""Named ways to train. Imports no torch."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Phase:
    share: float  # of all steps
    learning_rate: float
    frozen_encoder: bool = False


@dataclass(frozen=True)
class Recipe:
    task: str
    architecture: str
    preset: str
    steps: int
    batch_size: int
    crop_px: int
    phases: tuple[Phase, ...]
    optimiser: str = "muon"  # or "adam"
    # (share of all steps, factor) for a stepped decay; None warms up, holds, then falls to zero.
    rate_cuts: tuple[float, float] | None = None
    focal_gamma: float = 0.5
    imagenet_encoder: bool = False
    augmentation: str = "relight"  # or "degrade"; crops are always turned and mirrored too
    pool_size: int = 2048  # crops to draw from
    uses_per_crop: int | None = 3  # before a new one takes its place; None keeps the pool fixed
    median_frequency: bool = False  # weight the classes by it
    drops_background: bool = False  # leave out crops that are mostly background
    folds: int = 1  # more than one cross-validates
    validation_crops: int = 96
    start: str | None = None  # a model to fine-tune
    seed: int = 0

    def phase_at(self, step: int) -> tuple[Phase, float]:
        """The phase that holds `step`, and its learning rate there."""
        done = step / self.steps
        for phase in self.phases:
            if done < phase.share:
                break
            done -= phase.share
        if self.rate_cuts:
            every, factor = self.rate_cuts
            return phase, phase.learning_rate * factor ** int(done / every)
        progress = done / phase.share
        return phase, phase.learning_rate * min(0.1 + 50 * progress, 1, (1 - progress) / 0.7)


_BUNDLED = {
    "dafnet-rings": Recipe(
        task="rings",
        architecture="dafnet",
        preset="slim",
        steps=18_000,
        batch_size=8,
        crop_px=192,
        phases=(Phase(1, 4e-3),),
    ),
    "cellnet-cells": Recipe(
        task="cells",
        architecture="cellnet",
        preset="slim",
        steps=15_000,
        batch_size=4,
        crop_px=256,
        phases=(Phase(1, 4e-3),),
        focal_gamma=0.0,
        uses_per_crop=5,
    ),
}
RECIPES = {
    **_BUNDLED,
    **{
        f"fine-tune-{recipe.task}": replace(
            recipe, steps=1000, phases=(Phase(1, 1e-3),), start=name
        )
        for name, recipe in _BUNDLED.items()
    },
    # 100 images, turned and mirrored, for 50 + 170 epochs of 1,000. The paper gives no batch
    # size and no values for its StepLR: these cut the rate by 4 % an epoch.
    "dafnet-paper": Recipe(
        task="rings",
        architecture="dafnet",
        preset="paper",
        steps=55_000,
        batch_size=4,
        crop_px=192,
        phases=(Phase(50 / 220, 1e-4, frozen_encoder=True), Phase(170 / 220, 1e-5)),
        optimiser="adam",
        rate_cuts=(1 / 220, 0.96),
        focal_gamma=2.0,
        imagenet_encoder=True,
        pool_size=100,
        uses_per_crop=None,
    ),
    # 36,000 patches, doubled by augmentation, for 20 epochs. The paper gives both 2e-4 and 1e-3.
    "cellnet-paper": Recipe(
        task="cells",
        architecture="cellnet",
        preset="paper",
        steps=360_000,
        batch_size=4,
        crop_px=48,
        phases=(Phase(1, 1e-3),),
        optimiser="adam",
        rate_cuts=(5 / 20, 0.1),
        focal_gamma=0.0,
        augmentation="degrade",
        pool_size=36_000,
        uses_per_crop=None,
        median_frequency=True,
        drops_background=True,
        folds=5,
        validation_crops=4000,
    ),
}
