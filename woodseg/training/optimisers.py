"""Adam, and Muon for convolutions."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn


class ConvolutionMuon(torch.optim.Optimizer):
    """Momentum whose update is orthogonalised (Jordan et al. 2024).

    torch's own Muon takes only matrices; here a kernel is a matrix with a row per filter.
    """

    def __init__(self, kernels: Iterable[Tensor], dtype: torch.dtype) -> None:
        super().__init__(kernels, {"lr": 0.0})
        self.dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for kernel in group["params"]:
                if kernel.grad is None:
                    continue
                momentum = self.state[kernel].setdefault("momentum", torch.zeros_like(kernel))
                momentum.lerp_(kernel.grad, 0.07)
                update = _orthogonal(kernel.grad.lerp(momentum, 0.93).flatten(1).to(self.dtype))
                # Scaled to the size of an Adam update, so that the two share a learning rate.
                rate = group["lr"] * 0.2 * max(update.shape) ** 0.5
                kernel.mul_(1 - 0.05 * group["lr"]).sub_(update.reshape(kernel.shape), alpha=rate)


def _orthogonal(matrix: Tensor) -> Tensor:
    """Push every singular value towards 1, by Newton-Schulz steps."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=3.4445)
    return matrix


def make_optimisers(
    network: nn.Module, kind: str, dtype: torch.dtype
) -> list[torch.optim.Optimizer]:
    """Optimisers that between them cover every parameter. The loop sets their rates."""
    if kind == "adam":
        return [torch.optim.Adam(network.parameters(), fused=True)]
    kernels: list[Tensor] = []
    others: list[Tensor] = []
    for name, weight in network.named_parameters():
        hidden = weight.ndim == 4 and min(weight.shape[:2]) >= 8 and "gate" not in name
        (kernels if hidden and "head" not in name else others).append(weight)
    adam = torch.optim.Adam(others, betas=(0.9, 0.99), fused=True)
    return [ConvolutionMuon(kernels, dtype), adam]
