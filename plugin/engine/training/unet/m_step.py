"""The U-Net's M-step: gradient steps on random crops, toward soft labels that the E-step sets."""

from __future__ import annotations

import copy
from typing import cast

import torch
from torch import Tensor

from ...device import Device
from ...models.unet import UNet
from .crops import Crops
from .muon import Muon

_MUON_RATE = 0.007
_ADAM_RATE = 0.01
_EMA_RATE = 0.06


class CropLearner:
    """Its tensors are changed in place only, so that a step can be replayed as a CUDA graph."""

    def __init__(self, network: UNet, device: Device) -> None:
        self.network, self.average = network.train(), copy.deepcopy(network)
        self.rate_scale = torch.zeros((), device=device.where)
        self.loss = torch.zeros((), device=device.where)

        self._device, self._parallel = device, device.processes.parallel(network)
        inner, self._outer = network.inner_and_outer()
        self._muon = Muon(inner, device.training_dtype)
        self._moments = [[torch.zeros_like(p) for p in self._outer] for _ in range(2)]
        self._live, self._averaged = (
            [array for array in each.state_dict().values() if array.is_floating_point()]
            for each in (network, self.average)
        )
        # All that one round hands to the next.
        self.state = [*self._live, *self._averaged, *self._muon.velocities, self.loss]
        self.state += [array for moment in self._moments for array in moment]

    def step(self, crops: Crops) -> None:
        self.network.zero_grad()
        loss = self._loss(crops)
        loss.backward()
        with torch.no_grad():
            self._muon.step(self.rate_scale * _MUON_RATE)
            self._adam_step()
            torch._foreach_lerp_(self._averaged, self._live, _EMA_RATE)
            self.loss += loss

    def _adam_step(self) -> None:
        """For the stem, head and norms. PyTorch's own would add a second of imports."""
        gradients = [cast(Tensor, p.grad) for p in self._outer]
        mean, square = self._moments
        torch._foreach_lerp_(mean, gradients, 0.1)
        torch._foreach_lerp_(square, torch._foreach_mul(gradients, gradients), 0.02)
        size = torch._foreach_add(torch._foreach_sqrt(square), 1e-8)
        update = torch._foreach_div(mean, size)
        torch._foreach_mul_(update, self.rate_scale * _ADAM_RATE)
        torch._foreach_sub_(self._outer, update)

    def _loss(self, crops: Crops) -> Tensor:
        pixels, labels = crops.batch()
        return -(labels * self._log_probabilities(pixels)).sum() / labels.sum().clamp(min=1)

    def _log_probabilities(self, pixels: Tensor) -> Tensor:
        with self._device.autocast():
            logits = self._parallel(pixels)
        return logits.float().log_softmax(1)
