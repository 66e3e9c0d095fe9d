"""Muon (Jordan et al. 2024): momentum, orthogonalised. The U-Net needs a third of Adam's steps.

PyTorch's own takes no convolutions, and no learning rate that a CUDA graph can change.
"""

from __future__ import annotations

from typing import cast

import torch
from torch import Tensor

_MOMENTUM = 0.9
_WEIGHT_DECAY = 0.05


class Muon:
    def __init__(self, kernels: list[Tensor], dtype: torch.dtype) -> None:
        self._kernels, self._dtype = kernels, dtype
        self.velocities = [torch.zeros_like(kernel) for kernel in kernels]

    @torch.no_grad()
    def step(self, rate: Tensor) -> None:
        for kernel, velocity in zip(self._kernels, self.velocities):
            gradient = cast(Tensor, kernel.grad)
            ahead = gradient.lerp(velocity.lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM)
            rows = ahead.permute(0, 2, 3, 1)  # as the kernel lies in memory
            update = orthogonalised(rows.flatten(1).to(self._dtype)).view(rows.shape)
            kernel.sub_(rate * (update.permute(0, 3, 1, 2) + _WEIGHT_DECAY * kernel))


def orthogonalised(wide: Tensor) -> Tensor:
    """The same singular vectors with singular values near 1, by Newton-Schulz iteration."""
    x = wide / (wide.norm() + 1e-7)
    for _ in range(4):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x
