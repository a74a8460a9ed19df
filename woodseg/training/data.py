"""Batches as a pure function of the step, so that a resumed run sees what an unbroken one would."""

import random
from collections.abc import Callable, Sequence
from functools import lru_cache

import torch
from torch import Tensor

from woodseg.model import network_input, with_guide
from woodseg.simulate.dice import Dice
from woodseg.tasks import TASKS
from woodseg.training.augment import AUGMENTATIONS
from woodseg.training.examples import Example
from woodseg.training.recipes import Recipe

CROPS_PER_SEED = 2
# Seeds below these are never trained on: they are for tests, examples and benchmarks.
FIRST_VALIDATION_SEED = 10**9
FIRST_TRAINING_SEED = 2 * 10**9
GUIDED_SHARE = 0.8
MOST_BACKGROUND = 0.8

Batch = tuple[Tensor, Tensor]
# Takes a seed, a count, the crop's size and a device.
Source = Callable[[int, int, int, str], list[Example]]


class Batches:
    """A sliding pool of crops. Making one costs as much as learning from it, so each is reused.

    With several sources, they take turns.
    """

    def __init__(
        self,
        recipe: Recipe,
        sources: Sequence[Source],
        guided: bool,
        device: str,
        process: tuple[int, int] = (0, 1),
    ) -> None:
        """`process` is this process's index and the number of processes, which share no crop."""
        self.recipe, self.sources, self.guided = recipe, sources, guided
        self.device, self.process = device, process
        self._pool_seeds = max(recipe.pool_size // CROPS_PER_SEED, 1)
        self._pooled = lru_cache(2 * self._pool_seeds)(self._crops)

    def _seed(self, index: int) -> int:
        process, processes = self.process
        return FIRST_TRAINING_SEED * (1 + self.recipe.seed) + index * processes + process

    def _crops(self, seed: int) -> list[Example]:
        source = self.sources[seed // self.process[1] % len(self.sources)]
        for attempt in range(5):
            crops = source(
                seed + attempt * 10**15, CROPS_PER_SEED, self.recipe.crop_px, self.device
            )
            bare = max(float(crop.targets[0].nanmean()) for crop in crops) > MOST_BACKGROUND
            if not (bare and self.recipe.drops_background):
                break
        return crops

    def at(self, step: int) -> Batch:
        recipe, chance = self.recipe, random.Random(self._seed(step))
        uses = recipe.uses_per_crop
        oldest = step * recipe.batch_size // (uses * CROPS_PER_SEED) if uses else 0
        examples = [
            chance.choice(self._pooled(self._seed(oldest + chance.randrange(self._pool_seeds))))
            for _ in range(recipe.batch_size)
        ]
        dice = Dice(chance.getrandbits(63), len(examples), (1, 1), self.device)
        return self._stack([example.turned(recipe.task, chance) for example in examples], dice)

    def fixed(self, count: int) -> list[Batch]:
        """The same `count` crops every time, unaugmented, from seeds that are not trained on."""
        seeds = range(FIRST_VALIDATION_SEED, FIRST_VALIDATION_SEED + count // CROPS_PER_SEED)
        return [self._stack(self._crops(seed)) for seed in seeds]

    def class_weights(self) -> Tensor:
        """Focal loss's alpha: a half for every class, or the median frequency over the class's."""
        classes = len(TASKS[self.recipe.task].classes)
        if not self.recipe.median_frequency:
            return torch.full((classes,), 0.5, device=self.device)
        shares = torch.cat([targets[:, :classes].nanmean((2, 3)) for _, targets in self.fixed(200)])
        frequencies = shares.nansum(0).clamp(min=1e-6) / (shares > 0).sum(0).clamp(min=1)
        return (frequencies.median() / frequencies).clamp(max=100)

    def _stack(self, examples: list[Example], dice: Dice | None = None) -> Batch:
        pixels = torch.stack([example.image for example in examples]).float()
        pith_xy = torch.stack([example.pith_xy for example in examples]).to(self.device)
        brightness_error: Tensor | float = 1.0
        if dice:
            pixels = AUGMENTATIONS[self.recipe.augmentation](pixels, dice)
            brightness_error = dice.normal(0.15).exp()
            known = torch.where(dice.sometimes(GUIDED_SHARE, (1,)) > 0, 1, torch.nan)
            pith_xy = pith_xy * known + dice.normal(dice.log_uniform(1, 15, (1,)), (2,))
        inputs = network_input(pixels, pixels.mean((1, 2, 3), keepdim=True) * brightness_error)
        inputs = with_guide(inputs, pith_xy) if self.guided else inputs
        targets = torch.stack([example.targets for example in examples]).float()
        return inputs.contiguous(memory_format=torch.channels_last), targets
