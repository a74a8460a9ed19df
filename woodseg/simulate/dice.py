"""Seeded random numbers and noise for a batch of images."""

import math
import random
from collections.abc import Mapping, Sequence
from typing import TypeVar

import torch
import torch.nn.functional as F
from torch import Tensor

Option = TypeVar("Option")
PER_IMAGE = (1, 1, 1)
TEXTURE_FEATURES = 64


class Dice:
    """The only source of chance in a simulation.

    Tensors have the batch as their first axis and broadcast against (batch, channel, y, x).
    Plain Python values hold for the whole batch, which lets it skip what it does not show.
    """

    def __init__(self, seed: int, count: int, shape: tuple[int, int], device: str) -> None:
        self.count, self.shape, self.device = count, shape, device
        self._python = random.Random(seed)
        self._torch = torch.Generator(device).manual_seed(self._python.getrandbits(63))
        self.y = torch.arange(shape[0], device=device).float().view(1, 1, -1, 1)
        self.x = torch.arange(shape[1], device=device).float().view(1, 1, 1, -1)
        coarse = self.normal(1.15, (1, TEXTURE_FEATURES, TEXTURE_FEATURES))[:1]
        self._texture = F.interpolate(coarse, scale_factor=3, mode="bicubic")

    def chance(self, probability: float) -> bool:
        return self._python.random() < probability

    def size(self, low: float, high: float) -> float:
        """A log-uniform number."""
        return math.exp(self._python.uniform(math.log(low), math.log(high)))

    def pick(self, weights: Mapping[Option, float]) -> Option:
        return self._python.choices(list(weights), list(weights.values()))[0]

    def uniform(self, low: float, high: float, shape: Sequence[int] = PER_IMAGE) -> Tensor:
        draws = torch.rand(self.count, *shape, generator=self._torch, device=self.device)
        return low + (high - low) * draws

    def log_uniform(self, low: float, high: float, shape: Sequence[int] = PER_IMAGE) -> Tensor:
        return self.uniform(math.log(low), math.log(high), shape).exp()

    def normal(self, spread: float | Tensor, shape: Sequence[int] = PER_IMAGE) -> Tensor:
        return spread * torch.randn(self.count, *shape, generator=self._torch, device=self.device)

    def sometimes(self, probability: float | Tensor, shape: Sequence[int] = PER_IMAGE) -> Tensor:
        """1 with the given probability, otherwise 0."""
        return (self.uniform(0, 1, shape) < probability).float()

    def tint(self, rgb: Sequence[float], spread: float) -> Tensor:
        """A colour near `rgb`."""
        centre = torch.tensor(rgb, device=self.device).view(1, 3, 1, 1)
        return centre * self.normal(spread, (3, 1, 1)).exp()

    def blobs(self, size_px: float, channels: int = 1) -> Tensor:
        """Smooth noise of about unit variance, with features `size_px` across."""
        if size_px <= 1:
            return self.normal(1, (channels, *self.shape))
        noise = self.normal(1.3, (channels, *(int(side / size_px) + 3 for side in self.shape)))
        if size_px > 3:
            noise = F.interpolate(noise, scale_factor=3, mode="bicubic") * 0.9
        return F.interpolate(noise, self.shape, mode="bilinear")

    def clouds(self, size_px: float, roughness: float = 0.6, channels: int = 1) -> Tensor:
        """Noise of about unit variance, with detail at every size from `size_px` down."""
        noise = self.normal(1, (channels, *(int(side / size_px) + 2 for side in self.shape)))
        weight = 1.0
        while noise.shape[2] * 3 < self.shape[0]:
            weight *= roughness
            noise = F.interpolate(noise, scale_factor=2, mode="bilinear")
            noise = noise + self.normal(weight, noise.shape[1:])
        return F.interpolate(noise, self.shape, mode="bilinear") * 1.5 * (1 - roughness / 2)

    def texture(self, u: Tensor, v: Tensor) -> Tensor:
        """Smooth noise at any coordinates, with features one unit across."""
        scale = 2 / TEXTURE_FEATURES
        u, v = u * scale + self.uniform(-1, 1), v * scale + self.uniform(-1, 1)
        grid = torch.stack(torch.broadcast_tensors(u[:, 0], v[:, 0]), -1)
        table = self._texture.expand(self.count, -1, -1, -1)
        return F.grid_sample(table, grid, padding_mode="reflection", align_corners=True)

    def waves(self, amplitudes: Tensor, samples: int) -> Tensor:
        """Closed curves, from the expected amplitude of harmonics 1, 2, ... on the last axis."""
        shape = amplitudes.shape[1:]
        harmonics = torch.complex(self.normal(amplitudes, shape), self.normal(amplitudes, shape))
        curves = torch.fft.irfft(F.pad(harmonics, (1, 0)), samples, norm="forward") / 2
        return torch.cat([curves, curves[..., :1]], -1)

    def turned_axes(self) -> tuple[Tensor, Tensor]:
        """Pixel coordinates along and across a random direction, from a random point."""
        x, y = self.x - self.uniform(0, self.shape[1]), self.y - self.uniform(0, self.shape[0])
        angle = self.uniform(0, math.tau) * self.sometimes(0.7)
        return x * angle.cos() + y * angle.sin(), y * angle.cos() - x * angle.sin()


def step(signed_px: Tensor) -> Tensor:
    """The share of a pixel on the positive side of an edge."""
    return (signed_px + 0.5).clamp(0, 1)


def bell(offset: Tensor) -> Tensor:
    # The clamp avoids denormal numbers, which are very slow.
    return (-offset.square().clamp(max=30)).exp()


def look_up(table: Tensor, across: Tensor, down: Tensor | None = None) -> Tensor:
    """Interpolate a (batch, channel, rows, columns) table at positions from 0 to 1."""
    down = torch.zeros_like(across) if down is None else down
    grid = torch.stack([across[:, 0], down[:, 0]], -1) * 2 - 1
    return F.grid_sample(table, grid, padding_mode="border", align_corners=True)


def slope(field: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The change of a field per pixel: along x, along y, and its magnitude."""
    along_y, along_x = torch.gradient(field, dim=(2, 3))
    return along_x, along_y, (along_x.square() + along_y.square()).sqrt().clamp(min=1e-4)
