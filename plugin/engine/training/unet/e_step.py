"""The U-Net's E-step: soft labels from the network, the Gaussians and the chart."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import torch

from ...models.unet import UNet
from ...proportions.estep import bag_offsets, loosened, trust
from ...proportions.mixture import Mixture
from ...proportions.samples import Samples

_SHARPENING = 1.7
_MIXTURE_WEIGHT = 0.5
_LARGEST_OFFSET = 8.0
_LEAST_AREA = 0.5  # of what the chart gives a class


class SoftLabels:
    """A pixel's label is softmax(`logits` + its bag's `offsets`). Both change in place only.

    The logits start at zero even for a trained network, which may be wrong about these scenes.
    """

    def __init__(self, samples: Samples, rng: np.random.Generator) -> None:
        self.samples, self._rng = samples, rng
        self.points = samples.draw_evenly(rng)
        shape = len(samples.bag), samples.classes
        self.logits = torch.zeros(shape, dtype=torch.half, device=samples.device.where)
        self.offsets = torch.zeros_like(samples.lower)
        self._predicted = self.logits[self.points].float()

    @torch.no_grad()
    def predict(self, network: UNet, turn: int) -> float:
        """Take the network's logits, and return the share of the points that change class.

        Each turn mirrors the chips differently, so that no lean to one side lasts.
        """
        samples, device = self.samples, self.samples.device
        folded = network.folded(device.training_dtype)
        mirror = [(), (2, 3), (2,), (3,)][turn % 4]
        at_once = 4 if device.is_cpu else 256
        table = self.logits.zero_().view(-1, samples.side, samples.side, samples.classes)
        batches = zip(samples.chips.split(at_once), table.permute(0, 3, 1, 2).split(at_once))
        for chips, logits in device.processes.own(list(batches)):
            logits.copy_(folded(chips.flip(mirror)).flip(mirror))
        before = self._predicted.argmax(1)
        self._predicted = device.processes.sum_(self.logits)[self.points].float()
        return float((self._predicted.argmax(1) != before).float().mean())

    def shares(self) -> np.ndarray:
        """Give each bag's shares as the network last predicted them, or NaN."""
        return self.samples.expected_shares(self.points, self._predicted)

    def relabel(self, error: float) -> None:
        """Turn the network's logits into labels, given its last share `error`."""
        samples = self.samples
        self._mixture.add_to(self.logits.mul_(_SHARPENING), trust(error) * _MIXTURE_WEIGHT)
        logits, bag = self.logits[self.points].float(), samples.bag[self.points].long()
        # Sharpening would wipe out a class that is nowhere the likeliest, so all bags hold it up.
        least = _LEAST_AREA * samples.lower[bag].mean(0, keepdim=True)
        common = bag_offsets(logits, 0 * bag, least, torch.ones_like(least), cap=_LARGEST_OFFSET)
        lower, upper = loosened(samples.lower, -1), loosened(samples.upper, 1)
        own = bag_offsets(logits + common, bag, lower, upper, cap=trust(error) * _LARGEST_OFFSET)
        self.offsets[:] = common + own

    @cached_property
    def _mixture(self) -> Mixture:
        return Mixture(self.samples, self.points, self._rng)
