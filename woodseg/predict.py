"""Pixels to maps: the one path by which any network runs."""

import copy
from functools import lru_cache
from itertools import pairwise, product

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from woodseg.errors import WoodsegError
from woodseg.hardware import best_device, has_fast_bfloat16
from woodseg.maps import CODING, PROBABILITY, Maps, Window
from woodseg.model import Model, model_for, network_input, with_guide
from woodseg.tasks import TASKS, Task

TILE_PX = 640
OVERLAP_PX = 64
NARROWEST_TILE_PX, MIRRORED_PX = 100, 64


def predict_all(
    model: Model,
    pixels: np.ndarray,
    window: Window,
    pith_xy: np.ndarray | None = None,
    brightness: float | None = None,
) -> Maps:
    """As `predict`, but a model that knows only the classes borrows the default's other maps."""
    maps = predict(model, pixels, window, pith_xy, brightness)
    if model.config.complete:
        return maps
    others = predict(model_for(model.config.task, None), pixels, window, pith_xy, brightness)
    return Maps(
        window,
        others.planes | {name: maps.planes[name] for name in TASKS[model.config.task].classes},
    )


def predict(
    model: Model,
    pixels: np.ndarray,
    window: Window,
    pith_xy: np.ndarray | None = None,
    brightness: float | None = None,
) -> Maps:
    """Run the model over a window of 8-bit RGB pixels, in overlapping tiles.

    Args:
        pith_xy: In image pixels, for networks that are guided by it.
        brightness: The subject's mean pixel value; the window's if None.
    """
    working = window.cut(pixels)
    if brightness is None:
        brightness = float(np.mean(cv2.mean(working)[:3]))
    pith = np.full(2, np.nan) if pith_xy is None else window.from_image(pith_xy)
    names = TASKS[model.config.task].outputs
    planes = np.zeros((len(names), window.height, window.width), np.uint8)
    for (rows, top_seam), (columns, left_seam) in product(*map(_spans, planes.shape[1:])):
        origin = (columns.start, rows.start)
        tile = _run_tile(model, working[rows, columns], brightness, pith - origin)
        _fade_in(planes[:, rows, columns], tile, top_seam, left_seam)
    return Maps(window, dict(zip(names, planes, strict=True)))


def _spans(length: int) -> list[tuple[slice, int]]:
    """Equal tiles along one axis, each with its overlap of the one before."""
    count = max(-(-(length - OVERLAP_PX) // (TILE_PX - OVERLAP_PX)), 1)
    # Tiles start on the network's coarsest grid, so that they agree where they overlap.
    starts = [round(index * (length - OVERLAP_PX) / count / 32) * 32 for index in range(count)]
    stops = [start + OVERLAP_PX for start in starts[1:]] + [length]
    return [(slice(a, b), OVERLAP_PX if a else 0) for a, b in zip(starts, stops, strict=True)]


def _fade_in(canvas: np.ndarray, tile: np.ndarray, top_seam: int, left_seam: int) -> None:
    """Paste a tile, blending the middle of each overlap and trusting neither tile at its rim."""
    ramp = np.clip(np.linspace(-0.5, 1.5, OVERLAP_PX, dtype=np.float32), 0, 1)
    for seam, weight in (
        (np.s_[:, :top_seam], ramp[:top_seam, None]),
        (np.s_[:, :, :left_seam], ramp[:left_seam]),
    ):
        tile[seam] = tile[seam] * weight + canvas[seam] * (1 - weight) + 0.5
    canvas[:] = tile


@torch.inference_mode()
def _run_tile(model: Model, pixels: np.ndarray, brightness: float, pith: np.ndarray) -> np.ndarray:
    device = best_device()
    network, dtype = _ready(model, device)
    height, width = pixels.shape[:2]
    # A narrow strip is mirrored into a wide one, in which the rings run on.
    top, left = (MIRRORED_PX * (side < NARROWEST_TILE_PX) for side in (height, width))
    padded = cv2.copyMakeBorder(pixels, top, top, left, left, cv2.BORDER_REFLECT)
    extra = [-side % model.size_multiple for side in padded.shape[:2]]
    padded = cv2.copyMakeBorder(padded, 0, extra[0], 0, extra[1], cv2.BORDER_REPLICATE)
    pith = pith + np.array([left, top])
    inputs = network_input(torch.from_numpy(padded).to(device).permute(2, 0, 1)[None], brightness)
    if model.config.guided:
        inputs = with_guide(inputs, torch.tensor(pith[None], dtype=torch.float32, device=device))
    outputs = network(inputs.to(dtype, memory_format=torch.channels_last))[
        0, :, top : top + height, left : left + width
    ]
    if not outputs.sum(dtype=torch.float32).isfinite():
        raise WoodsegError(f"{model.name} gives outputs that are not numbers (NaN)")
    return _to_bytes(outputs.float().contiguous(), TASKS[model.config.task]).cpu().numpy()


def _to_bytes(outputs: Tensor, task: Task) -> Tensor:
    classes, masks, _ = outputs.split([len(task.classes), len(task.masks), len(task.values)])
    classes.copy_(classes.softmax(0))
    masks.sigmoid_()
    coding = outputs.new_tensor([CODING.get(name, PROBABILITY) for name in task.outputs])
    gain, offset = coding.T[..., None, None]
    return outputs.mul_(gain).add_(offset + 0.5).clamp_(0, 255).to(torch.uint8)


@lru_cache(8)
def _ready(model: Model, device: torch.device) -> tuple[nn.Module, torch.dtype]:
    """A copy of the network, set up for speed on this machine."""
    network = copy.deepcopy(model.network).eval()
    for layers in network.modules():
        if isinstance(layers, nn.Sequential):
            for index, (first, second) in enumerate(pairwise(layers)):
                if type(first) is nn.Conv2d and type(second) is nn.BatchNorm2d:
                    layers[index], layers[index + 1] = (
                        fuse_conv_bn_eval(first, second),
                        nn.Identity(),
                    )
    dtype = torch.bfloat16 if has_fast_bfloat16(device) else torch.float32
    return network.to(device, dtype).to(memory_format=torch.channels_last), dtype
