"""Random batches of crops with their soft labels, augmented."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ....core.chips import MARGIN
from ....core.classes import NO_DATA
from ...imagery.gaps import fill
from ...proportions.samples import gather
from .e_step import SoftLabels

CROP = 40
BATCH = 32
_GAIN_JITTER = 0.1
_CENTRES = 200_000
_MIX_CELLS = (8, 2, 1)
_MASK_THRESHOLD = 0.5
_GAP_CROPS = 6
_LABELLED_SHARE = 0.25  # of the crops, and of the loss
_HEAVIEST_LABEL = 200.0


class Crops:
    """It reads nothing back from the device, so that a step can be replayed as a CUDA graph."""

    def __init__(self, labels: SoftLabels, rng: np.random.Generator) -> None:
        self._labels, self._samples = labels, labels.samples
        samples = self._samples
        # The wider a bag's ranges, the more its labels only repeat the network.
        certainty = np.maximum(1 - samples.bounds.width(), 0.3) ** 2
        self._weights = samples.tensor(certainty * (samples.sizes > 0))
        self._centres = samples.draw(_CENTRES * samples.weights / samples.weights.sum(), rng)
        square = samples.square(CROP)
        self._turns = torch.stack([s.rot90(n) for s in (square, square.T) for n in range(4)])

    def batch(self) -> tuple[Tensor, Tensor]:
        """Draw pixels (n, bands, h, w), and their labels (n, classes, h, w) times their weights."""
        samples, index = self._samples, self.indices()
        bag = samples.bag[index].long()
        logits = gather(self._labels.logits, index) + gather(self._labels.offsets, bag)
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
        pixels[-len(gap) :] = fill(pixels[-len(gap) :].float(), gap)
        labels[-len(gap) :] *= ~gap
        return self.jittered(pixels), labels

    def indices(self) -> Tensor:
        """Draw the flat indices (n, h, w) of some crops, turned and mirrored at random."""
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

    def jittered(self, pixels: Tensor) -> Tensor:
        """Change each crop's brightness, in all bands and in each."""
        gain = self._noise(len(pixels), 1, 1, 1) + self._noise(*pixels.shape[:2], 1, 1) / 2
        return (pixels + _GAIN_JITTER * gain).contiguous(memory_format=torch.channels_last)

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
        return torch.randn(shape, device=self._samples.device.where)

    @staticmethod
    def _pick(rows: Tensor, count: int) -> Tensor:
        return rows[torch.randint(len(rows), (count,), device=rows.device)]
