"""Hugging Face's ZeroGPU, which lends a GPU for one call, out of the visitor's daily quota."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from woodseg.errors import WoodsegError
from woodseg.inference import loading, torch_backend
from woodseg.inference.backend import Backend, Tile, in_groups
from woodseg.inference.torch_backend import TorchBackend
from woodseg.models.hub import DEFAULT_MODELS
from woodseg.models.model import Model, model_for

# Below the first, the processor is done before a slot is given. The second bounds the memory.
FEWEST_SLOT_PIXELS, MOST_SLOT_PIXELS = 4_000_000, 60_000_000
SLOT_START_S, SLOT_PIXELS_PER_S = 10, 3_000_000


@dataclass(frozen=True)
class SlotBackend:
    """Only the network's passes go to the slot: not downloads, tiling or tracing."""

    on_processor: Backend
    in_slot: Callable[[list[Tile]], list[np.ndarray] | str]
    tell: Callable[[str], Any]

    def run(self, tiles: Iterable[Tile]) -> Iterator[np.ndarray]:
        refused = False
        for group in in_groups(tiles, lambda: MOST_SLOT_PIXELS):
            outputs = None
            if not refused and _pixel_count(group) >= FEWEST_SLOT_PIXELS:
                try:
                    outputs = self.in_slot(group)
                except Exception as error:  # ZeroGPU's own, since the network's come back as text
                    refused = True
                    logging.getLogger(__name__).warning("ZeroGPU gave no slot: %s", error)
                    self.tell("No GPU time is to be had, so this runs on the slower processor.")
            if isinstance(outputs, str):
                raise WoodsegError(f"the network failed on the GPU: {outputs}")
            yield from self.on_processor.run(group) if outputs is None else outputs


def use_zero_gpu(lend: Callable[..., Any], tell: Callable[[str], Any], gpu: str = "cuda") -> None:
    """Run the default models' large passes in slots from now on. Call this before the launch.

    ZeroGPU wants models on the GPU by then, so any other model runs on the processor.

    Args:
        lend: `spaces.GPU`.
        tell: Shows the visitor a notice.
    """
    defaults = [model_for(task, None) for task in DEFAULT_MODELS]
    on_gpu = {model.name: TorchBackend(model, torch.device(gpu), False) for model in defaults}

    @lend(duration=lambda _, tiles: SLOT_START_S + _pixel_count(tiles) // SLOT_PIXELS_PER_S)
    def run_network(name: str, tiles: list[Tile]) -> list[np.ndarray] | str:
        try:
            return list(on_gpu[name].run(tiles))
        except Exception as error:  # raised, it would reach the caller as a bare class name
            return str(error).partition("\n")[0] or type(error).__name__

    def backend_for(model: Model) -> Backend:
        on_processor = torch_backend.backend_for(model, torch.device("cpu"))
        if model.name not in on_gpu:
            return on_processor
        return SlotBackend(on_processor, lambda tiles: run_network(model.name, tiles), tell)

    loading.choose_backends(backend_for)


def _pixel_count(tiles: list[Tile]) -> int:
    return sum(tile.pixel_count for tile in tiles)
