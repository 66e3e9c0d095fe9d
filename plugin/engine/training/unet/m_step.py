"""The U-Net's M-step: gradient steps on random crops, toward soft labels that the E-step sets."""

from __future__ import annotations

import copy
from typing import cast

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ....core.chips import MARGIN
from ....core.classes import NO_DATA
from ...imagery.gaps import fill
from ...models.unet import UNet
from ...proportions.samples import Samples, gather
from .muon import Muon

CROP = 40
BATCH = 32
_MUON_RATE = 0.02
_ADAM_RATE = 0.01
_EMA_RATE = 0.06
_GAIN_JITTER = 0.1
_CENTRES = 200_000
_MIX_CELLS = (4, 2, 1)
_MASK_THRESHOLD = 0.5
_GAP_CROPS = 6
_LABELLED_SHARE = 0.25  # of the crops, and of the loss
_HEAVIEST_LABEL = 200.0


class CropLearner:
    """Its tensors are changed in place only, so that a step can be replayed as a CUDA graph.

    A pixel's soft label is softmax(`logits` + its bag's `offsets`).
    """

    def __init__(self, network: UNet, samples: Samples, rng: np.random.Generator) -> None:
        where = samples.device.where
        self.network, self.average = network.train(), copy.deepcopy(network)
        self.logits = torch.zeros(len(samples.bag), samples.classes, dtype=torch.half, device=where)
        self.offsets = torch.zeros_like(samples.lower)
        self.rate_scale = torch.zeros((), device=where)
        self.loss = torch.zeros((), device=where)

        self._samples = samples
        # The wider a bag's ranges, the more its labels only repeat the network.
        certainty = np.maximum(1 - samples.bounds.width(), 0.3) ** 2
        self._weights = samples.tensor(certainty * (samples.sizes > 0))
        self._centres = samples.draw(_CENTRES * samples.weights / samples.weights.sum(), rng)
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

    def _loss(self, index: Tensor) -> Tensor:
        samples = self._samples
        bag = samples.bag[index].long()
        logits = gather(self.logits, index) + gather(self.offsets, bag)
        labels = logits.contiguous().softmax(1) * self._weights[bag][:, None]
        if len(samples.labelled):
            labels = self._with_labelled_pixels(labels, samples.label[index][:, None])

        pixels = gather(samples.pixels, index)
        # CutMix-style masks make edges whose place is known, though no bag tells of one.
        fields = [self._smooth_noise(BATCH, cells) for cells in _MIX_CELLS]
        swapped = torch.cat([f[n :: len(fields)] for n, f in enumerate(fields)]) > _MASK_THRESHOLD
        pixels = torch.where(swapped, pixels.roll(1, 0), pixels)
        labels = torch.where(swapped, labels.roll(1, 0), labels)
        # Filled gaps are as smooth as water, so the network must learn to look past them.
        gap = self._smooth_noise(_GAP_CROPS, 2) > 0.3
        pixels[-_GAP_CROPS:] = fill(pixels[-_GAP_CROPS:].float(), gap)
        labels[-_GAP_CROPS:] *= ~gap
        return -(labels * self._log_probabilities(pixels)).sum() / labels.sum().clamp(min=1)

    def _log_probabilities(self, pixels: Tensor) -> Tensor:
        """Of each class, with each crop's brightness jittered."""
        gain = self._noise(BATCH, 1, 1, 1) + self._noise(BATCH, pixels.shape[1], 1, 1) / 2
        pixels = (pixels + _GAIN_JITTER * gain).contiguous(memory_format=torch.channels_last)
        with self._samples.device.autocast():
            logits = self.network(pixels)
        return logits.float().log_softmax(1)

    def _crop_indices(self) -> Tensor:
        side, centres = self._samples.side, self._pick(self._centres, BATCH)
        if len(self._samples.labelled):
            count = round(_LABELLED_SHARE * BATCH)
            centres[:count] = self._pick(self._samples.labelled, count)
        place = torch.stack([centres // side % side, centres % side]) - CROP // 2
        place += torch.randint(-CROP // 4, CROP // 4 + 1, place.shape, device=place.device)
        # Margins have no labels, so a crop takes in little of them.
        top, left = place.clamp(MARGIN - 4, side - CROP - MARGIN + 4)
        corner = centres // side**2 * side**2 + top * side + left
        return corner[:, None, None] + self._pick(self._turns, BATCH)

    def _with_labelled_pixels(self, soft: Tensor, label: Tensor) -> Tensor:
        known = label != NO_DATA
        weight = (_LABELLED_SHARE * known.numel() / known.sum().clamp(min=1)).clamp(
            1, _HEAVIEST_LABEL
        )
        classes = torch.arange(self._samples.classes, device=label.device)[:, None, None]
        return torch.where(known, weight * (label == classes), soft)

    def _smooth_noise(self, count: int, cells: int) -> Tensor:
        """Noise (count, 1, CROP, CROP) with `cells` independent values across."""
        return functional.interpolate(self._noise(count, 1, cells, cells), CROP, mode="bilinear")

    def _noise(self, *shape: int) -> Tensor:
        return torch.randn(shape, device=self.loss.device)

    @staticmethod
    def _pick(rows: Tensor, count: int) -> Tensor:
        return rows[torch.randint(len(rows), (count,), device=rows.device)]
