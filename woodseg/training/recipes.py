"""Named ways to train. Imports no torch."""

from dataclasses import dataclass, field, replace
from typing import Any

from woodseg.models.config import Normalisation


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
    augmentation: str = "relight"  # or "degrade" or "none"; crops are always turned and mirrored
    brightness_jitter: float = 0.15  # the error in the mean that inputs are taken relative to
    most_gradient: float | None = 2.0  # the norm that it is clipped to
    loss_weights: dict[str, float] = field(default_factory=dict)  # by output, or "classes"; else 1
    classes_only: bool = False  # give the network no other outputs
    normalisation: Normalisation = field(default_factory=Normalisation)
    pool_size: int = 2048  # crops to draw from
    uses_per_crop: int | None = 3  # before a new one takes its place; None keeps the pool fixed
    median_frequency: bool = False  # weight the classes by it
    drops_background: bool = False  # leave out crops that are mostly background
    folds: int = 1  # more than one cross-validates
    validation_crops: int = 96
    calibration_images: int = 48  # on which the thresholds are chosen at the end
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
        steps=64_000,
        batch_size=8,
        crop_px=192,
        phases=(Phase(1, 4e-3),),
        uses_per_crop=5,
        calibration_images=240,
        # Boundaries are thin and the pith is small, so their losses need more weight to count.
        loss_weights={"classes": 12, "latewood": 2, "wood": 4, "pith": 25, "log_width_px": 1.2}
        | {"pith_area": 2, "bark": 2.5, "phloem": 5, "unfinished": 12}
        | dict.fromkeys(("outward_x", "outward_y"), 0.6),
    ),
    "cellnet-cells": Recipe(
        task="cells",
        architecture="cellnet",
        preset="slim",
        steps=30_000,
        batch_size=8,
        crop_px=192,
        phases=(Phase(1, 3e-3),),
        focal_gamma=0.0,
        uses_per_crop=7,
        # What takes in many cells is learnt slowly unless it outweighs the outlines.
        loss_weights={"classes": 2.5, "wood": 3, "log_pitch_px": 0.6, "ray": 1.2, "duct": 3}
        | {"boundary": 8, "past_boundary": 2.5, "bark": 2, "pith": 2}
        | dict.fromkeys(("radial_cos2", "radial_sin2"), 0.4),
    ),
}
# None of our own additions.
_AS_PUBLISHED: dict[str, Any] = {
    "preset": "paper",
    "optimiser": "adam",
    "classes_only": True,
    "brightness_jitter": 0.0,
    "most_gradient": None,
    "uses_per_crop": None,
}
RECIPES = {
    **_BUNDLED,
    **{
        f"fine-tune-{recipe.task}": replace(
            recipe, steps=1000, phases=(Phase(1, 1e-3),), start=name, calibration_images=48
        )
        for name, recipe in _BUNDLED.items()
    },
    # 100 images, turned and mirrored, for 50 + 170 epochs of 1,000. The paper gives no batch
    # size and no values for its StepLR: these cut the rate by 4 % an epoch.
    "dafnet-paper": Recipe(
        task="rings",
        architecture="dafnet",
        steps=55_000,
        batch_size=4,
        crop_px=192,
        phases=(Phase(50 / 220, 1e-4, frozen_encoder=True), Phase(170 / 220, 1e-5)),
        rate_cuts=(1 / 220, 0.96),
        focal_gamma=2.0,
        imagenet_encoder=True,
        normalisation=Normalisation(False, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
        augmentation="none",
        pool_size=100,
        **_AS_PUBLISHED,
    ),
    # 36,000 patches in five folds, doubled by augmentation, for 20 epochs.
    # The paper gives both 2e-4 and 1e-3.
    "cellnet-paper": Recipe(
        task="cells",
        architecture="cellnet",
        steps=360_000,
        batch_size=4,
        crop_px=48,
        phases=(Phase(1, 1e-3),),
        rate_cuts=(5 / 20, 0.1),
        focal_gamma=0.0,
        augmentation="degrade",
        pool_size=36_000,
        median_frequency=True,
        drops_background=True,
        folds=5,
        validation_crops=7200,
        normalisation=Normalisation(False, (0.5, 0.5, 0.5), (1.0, 1.0, 1.0)),
        **_AS_PUBLISHED,
    ),
}
