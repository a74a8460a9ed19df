"""A network run by torch: on this machine's best device, in batches that fit its memory."""

import copy
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from woodseg.errors import WoodsegError
from woodseg.inference.backend import Tile, in_groups
from woodseg.inference.hardware import best_device, has_fast_bfloat16
from woodseg.maps import PROBABILITY
from woodseg.models.model import Model, network_input, with_guide
from woodseg.models.outputs import Outputs

# A processor gains only from batching small patches; a GPU needs many tiles to be kept busy.
CPU_BATCH_PIXELS, GPU_BATCH_PIXELS = 400_000, 4_000_000
NARROWEST_TILE_PX, MIRRORED_PX = 100, 64


class TorchBackend:
    def __init__(self, model: Model, device: torch.device, compiled: bool) -> None:
        self.model, self.device = model, device
        self.dtype = torch.bfloat16 if has_fast_bfloat16(device) else torch.float32
        self.batch_pixels = CPU_BATCH_PIXELS if device.type == "cpu" else GPU_BATCH_PIXELS
        self.network = _fused(model.network)
        self.network.to(memory_format=torch.channels_last).to(device, self.dtype)
        if compiled:
            self.network.compile(dynamic=True)

    def run(self, tiles: Iterable[Tile]) -> Iterator[np.ndarray]:
        for group in in_groups(tiles, lambda: self.batch_pixels):
            yield from self._run_by_shape(group)

    def _run_by_shape(self, tiles: list[Tile]) -> list[np.ndarray]:
        alike = defaultdict(list)
        for tile in tiles:
            alike[tile.pixels.shape].append(tile)
        outputs = {shape: iter(self._run_what_fits(batch)) for shape, batch in alike.items()}
        return [next(outputs[tile.pixels.shape]) for tile in tiles]

    def _run_what_fits(self, batch: list[Tile]) -> list[np.ndarray]:
        try:
            return list(self._run_batch(batch))
        except RuntimeError as error:  # MPS has no error class of its own for this
            if "out of memory" not in str(error):
                raise
        if len(batch) == 1:
            raise WoodsegError(
                f"{self.device} has too little free memory for {self.model.name}: "
                "set WOODSEG_DEVICE=cpu"
            )
        half = len(batch) // 2
        self.batch_pixels = min(self.batch_pixels, half * batch[0].pixel_count)
        return self._run_what_fits(batch[:half]) + self._run_what_fits(batch[half:])

    @torch.inference_mode()
    def _run_batch(self, batch: list[Tile]) -> np.ndarray:
        height, width = batch[0].pixels.shape[:2]
        # A narrow strip is mirrored into a wide one, in which the rings run on.
        top, left = (MIRRORED_PX * (side < NARROWEST_TILE_PX) for side in (height, width))
        pixels = np.stack([self._padded(tile.pixels, top, left) for tile in batch])
        brightness = self._tensor([tile.brightness for tile in batch]).view(-1, 1, 1, 1)
        images = torch.from_numpy(pixels).to(self.device).permute(0, 3, 1, 2)
        inputs = network_input(images, brightness, self.model.config.normalisation)
        if self.model.config.guided:
            shift = np.array([left, top])
            inputs = with_guide(inputs, self._tensor([tile.pith_xy + shift for tile in batch]))
        outputs = self.network(inputs.to(self.dtype, memory_format=torch.channels_last))
        if not outputs.sum(dtype=torch.float32).isfinite():
            raise WoodsegError(f"{self.model.name} gives outputs that are not numbers (NaN)")
        outputs = outputs[..., top : top + height, left : left + width].float().contiguous()
        return _to_bytes(outputs, self.model.config.outputs).cpu().numpy()

    def _padded(self, pixels: np.ndarray, top: int, left: int) -> np.ndarray:
        mirrored = cv2.copyMakeBorder(pixels, top, top, left, left, cv2.BORDER_REFLECT)
        below, beside = (-side % self.model.size_multiple for side in mirrored.shape[:2])
        return cv2.copyMakeBorder(mirrored, 0, below, 0, beside, cv2.BORDER_REPLICATE)

    def _tensor(self, values: list) -> Tensor:
        return torch.from_numpy(np.array(values, np.float32)).to(self.device)


def backend_for(model: Model, device: torch.device | None = None) -> TorchBackend:
    return _backend(model, device or best_device(), os.environ.get("WOODSEG_COMPILE") == "1")


_backend = lru_cache(8)(TorchBackend)


def _fused(network: nn.Module) -> nn.Module:
    """A copy in which a batch norm that follows a convolution is folded into it."""
    network = copy.deepcopy(network).eval()
    for layers in network.modules():
        if isinstance(layers, nn.Sequential):
            for index, (first, second) in enumerate(pairwise(layers)):
                if type(first) is nn.Conv2d and type(second) is nn.BatchNorm2d:
                    layers[index] = fuse_conv_bn_eval(first, second)
                    layers[index + 1] = nn.Identity()
    return network


def _to_bytes(outputs: Tensor, meaning: Outputs) -> Tensor:
    classes, masks, _ = outputs.split([len(names) for names in vars(meaning).values()], 1)
    classes.copy_(classes.softmax(1))
    masks.sigmoid_()
    coding = outputs.new_tensor([meaning.values.get(name, PROBABILITY) for name in meaning.names])
    gain, offset = coding.T[..., None, None]
    return outputs.mul_(gain).add_(offset + 0.5).clamp_(0, 255).to(torch.uint8)
