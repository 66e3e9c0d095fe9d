"""The U-Net's M-step: gradient steps on random crops, toward soft labels that the E-step sets."""

from __future__ import annotations

import copy
from typing import cast

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..core.classes import NO_DATA
from .gaps import fill
from .muon import Muon
from .samples import Samples, gather
from .trust import TEMPERATURE
from .unet import UNet

CROP = 64
BATCH = 10
_MUON_RATE, _ADAM_RATE = 0.02, 0.01
_AVERAGING = 0.03
_GAIN_JITTER = 0.1
_CENTRES = 200_000
_MIX_CELLS = (6, 3, 1)
_GAP_CROPS = 2
_LABELLED_CROPS = 3
_LABELLED_SHARE = 0.25
_HEAVIEST_LABEL = 200.0


class CropLearner:
    """Its tensors are changed in place only, so that a step can be replayed as a CUDA graph.

    A pixel's soft label is softmax((`logits` + its bag's `offsets`) / TEMPERATURE).
    """

    def __init__(self, network: UNet, samples: Samples, rng: np.random.Generator) -> None:
        where = samples.device.where
        self.network, self.average = network.train(), copy.deepcopy(network)
        self.logits = torch.zeros(len(samples.bag), samples.classes, dtype=torch.half, device=where)
        self.offsets = torch.zeros_like(samples.lower)
        self.weights = torch.zeros_like(samples.lower[:, 0])
        self.mix_above = torch.zeros((), device=where)  # the higher, the less is swapped
        self.pace = torch.zeros((), device=where)  # of the learning rates
        self.loss = torch.zeros((), device=where)

        self._samples = samples
        self._centres = samples.draw(_CENTRES * samples.sizes / samples.sizes.sum(), rng)
        square = samples.square(CROP)
        self._turns = torch.stack([s.rot90(n) for s in (square, square.T) for n in range(4)])
        named = dict(network.named_parameters())
        inner = [n for n, p in named.items() if p.ndim == 4 and n.startswith(("down", "up"))]
        self._muon = Muon([named.pop(name) for name in inner], samples.device.training_dtype)
        self._outer: list[Tensor] = list(named.values())
        self._moments = [[torch.zeros_like(p) for p in self._outer] for _ in range(2)]
        self._live, self._averaged = (
            [array for array in each.state_dict().values() if array.is_floating_point()]
            for each in (network, self.average)
        )
        # All that one round hands to the next.
        self.state = [*self._live, *self._averaged, *self._muon.velocities, self.loss]
        self.state += [array for moment in self._moments for array in moment]

    def step(self) -> None:
        self.network.zero_grad()
        loss = self._loss(self._crop_indices())
        loss.backward()
        with torch.no_grad():
            self._muon.step(self.pace * _MUON_RATE)
            self._adam_step()
            torch._foreach_lerp_(self._averaged, self._live, _AVERAGING)
            self.loss += loss

    def _adam_step(self) -> None:
        """For the stem, head and norms. PyTorch's own would add a second of imports."""
        gradients = [cast(Tensor, p.grad) for p in self._outer]
        mean, square = self._moments
        torch._foreach_lerp_(mean, gradients, 0.1)
        torch._foreach_lerp_(square, torch._foreach_mul(gradients, gradients), 0.02)
        size = torch._foreach_add(torch._foreach_sqrt(square), 1e-8)
        update = torch._foreach_div(mean, size)
        torch._foreach_mul_(update, self.pace * _ADAM_RATE)
        torch._foreach_sub_(self._outer, update)

    def _loss(self, index: Tensor) -> Tensor:
        samples = self._samples
        bag = samples.bag[index].long()
        logits = gather(self.logits, index) + gather(self.offsets, bag)
        labels = (logits.contiguous() / TEMPERATURE).softmax(1) * self.weights[bag][:, None]
        if len(samples.labelled):
            labels = self._with_labelled_pixels(labels, samples.label[index][:, None])

        pixels = gather(samples.pixels, index)
        # Ragged pieces of other crops make edges whose place is known, though no bag tells of one.
        fields = [self._ragged(BATCH, cells) for cells in _MIX_CELLS]
        swapped = torch.cat([f[n :: len(fields)] for n, f in enumerate(fields)]) > self.mix_above
        pixels = torch.where(swapped, pixels.roll(1, 0), pixels)
        labels = torch.where(swapped, labels.roll(1, 0), labels)
        # Filled gaps are as smooth as water, so the network must learn to look past them.
        gap = self._ragged(_GAP_CROPS, 2) > 0.3
        pixels[-_GAP_CROPS:] = fill(pixels[-_GAP_CROPS:].float(), gap)
        labels[-_GAP_CROPS:] *= ~gap
        return -(labels * self._log_chances(pixels)).sum() / labels.sum().clamp(min=1)

    def _log_chances(self, pixels: Tensor) -> Tensor:
        """Of each class, with each crop's brightness jittered."""
        gain = self._noise(BATCH, 1, 1, 1) + self._noise(BATCH, pixels.shape[1], 1, 1) / 2
        pixels = (pixels + _GAIN_JITTER * gain).contiguous(memory_format=torch.channels_last)
        with self._samples.device.autocast():
            logits = self.network(pixels)
        return logits.float().log_softmax(1)

    def _crop_indices(self) -> Tensor:
        side, centres = self._samples.side, self._pick(self._centres, BATCH)
        if len(self._samples.labelled):
            centres[:_LABELLED_CROPS] = self._pick(self._samples.labelled, _LABELLED_CROPS)
        jitter = torch.randint(-8, 9, (2, BATCH), device=centres.device)
        top = (centres // side % side - CROP // 2 + jitter[0]).clamp(0, side - CROP)
        left = (centres % side - CROP // 2 + jitter[1]).clamp(0, side - CROP)
        corner = centres // side**2 * side**2 + top * side + left
        return corner[:, None, None] + self._pick(self._turns, BATCH)

    def _with_labelled_pixels(self, soft: Tensor, label: Tensor) -> Tensor:
        known = label != NO_DATA
        weight = (_LABELLED_SHARE * known.numel() / known.sum().clamp(min=1)).clamp(
            1, _HEAVIEST_LABEL
        )
        classes = torch.arange(self._samples.classes, device=label.device)[:, None, None]
        return torch.where(known, weight * (label == classes), soft)

    def _ragged(self, count: int, cells: int) -> Tensor:
        """Smooth noise (count, 1, CROP, CROP) with `cells` independent values across."""
        return functional.interpolate(self._noise(count, 1, cells, cells), CROP, mode="bilinear")

    def _noise(self, *shape: int) -> Tensor:
        return torch.randn(shape, device=self.loss.device)

    @staticmethod
    def _pick(rows: Tensor, count: int) -> Tensor:
        return rows[torch.randint(len(rows), (count,), device=rows.device)]
