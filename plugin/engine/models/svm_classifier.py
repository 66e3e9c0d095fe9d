"""SVMs and their features as one module, so that they are saved and run like a network."""

from __future__ import annotations

from collections.abc import Callable

import torch
from torch import Tensor, nn

from .svm import Machines
from .svm_features import Features

ARRAYS = ("centre", "spread", "vectors", "weights", "bias")
SHARPNESS = 2.0  # a pixel on the margin gets a probability of about 0.98


class LabelMachine(nn.Module):
    cpu_tile = 256
    centre: Tensor
    spread: Tensor
    vectors: Tensor
    weights: Tensor
    bias: Tensor

    def __init__(self, features: Features, **arrays: Tensor) -> None:
        super().__init__()
        self.features, self.halo = features, features.halo
        for name in ARRAYS:
            self.register_buffer(name, arrays[name])

    def decide(self, ready: Tensor) -> Tensor:
        """(bands, h + 2 halo, w + 2 halo) to decision values (classes, h, w)."""
        described = self.features(ready)
        rows = (described.flatten(1).T - self.centre) / self.spread
        decisions = Machines(self.vectors, self.weights, self.bias).decide(rows)
        return decisions.T.reshape(-1, *described.shape[1:])

    def dense(self, _: torch.dtype) -> Callable[[Tensor], Tensor]:
        return lambda batch: SHARPNESS * torch.stack([self.decide(x.float()) for x in batch])
