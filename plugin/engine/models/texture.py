"""The paper's two feature sets (section 5.6), under a linear classifier."""

from __future__ import annotations

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...core.enums import FeatureSet
from .glcm import glcm_statistics, grey_levels
from .windows import window_mean

PER_BAND = {FeatureSet.ONE_WINDOW: 4, FeatureSet.MANY_WINDOWS: 14}


class TextureMachine(nn.Module):
    cpu_tile = 128

    def __init__(self, bands: int, classes: int, features: FeatureSet) -> None:
        super().__init__()
        self.features = features
        self.halo = 10 if features == FeatureSet.ONE_WINDOW else 16
        self.linear = nn.Linear(bands * PER_BAND[features], classes).requires_grad_(False)

    def texture_of(self, ready: Tensor) -> Tensor:
        """(n, bands, h + 2 halo, w + 2 halo) to (n, h, w, features)."""
        x = ready.float().cpu().flatten(0, 1)[:, None]

        def around(window: int) -> Tensor:
            return functional.pad(x, [window // 2 - self.halo] * 4)

        def deviation(window: int) -> Tensor:
            values = around(window)
            return (
                (window_mean(values**2, window) - window_mean(values, window) ** 2)
                .clamp(min=0)
                .sqrt()
            )

        def texture(window: int, step: int) -> Tensor:
            return glcm_statistics(grey_levels(around(window)[:, 0]), window, step)

        if self.features == FeatureSet.ONE_WINDOW:
            layers = [window_mean(x, 21), texture(21, 1)]
        else:
            layers = [window_mean(around(window), window) for window in (1, 5, 11, 21, 33)]
            layers += [functional.max_pool2d(around(5), 5, 1), deviation(11), deviation(33)]
            layers += [texture(11, 1), texture(33, 4)]
        return torch.cat(layers, 1).unflatten(0, (len(ready), -1)).flatten(1, 2).permute(0, 2, 3, 1)

    def forward(self, patches: Tensor) -> Tensor:
        """Decision values (n, classes) for the middle pixels of patches."""
        return self.linear(self.texture_of(patches)[:, 0, 0])

    def dense(self, _: torch.dtype) -> Callable[[Tensor], Tensor]:
        return lambda ready: self.linear(self.texture_of(ready)).permute(0, 3, 1, 2)
