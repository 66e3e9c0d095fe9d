"""Training chips held on the device, addressed by flat pixel index."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...core.chips import Bounds, Chips
from ...core.classes import NO_DATA
from ..device import Device
from ..imagery.gaps import fill_gaps
from ..imagery.radiometry import BandConversion, Radiometry

_CHIPS_AT_ONCE = 16
_POINTS = 80_000


class CountedBags:
    """The bags with their numbers of `pixels`, and one more, the last, which bounds nothing.

    Only informative bags have a size.
    """

    def __init__(self, bounds: Bounds, pixels: np.ndarray) -> None:
        self.bags, self.classes = bounds.lower.shape
        unbounded = np.zeros((1, self.classes))
        self.bounds = Bounds(
            np.vstack([bounds.lower, unbounded]), np.vstack([bounds.upper, unbounded + 1])
        )
        self.sizes = np.append(pixels * bounds.informative(), 0)
        # The ice edge lies in narrow polygons beside huge ones, which must not drown them.
        self.weights = np.sqrt(self.sizes)

    def proportion_error(self, shares: np.ndarray) -> float:
        """Equation 4 over the bags that have shares, measured to the bounds."""
        return self._misfit(shares, self.sizes)

    def chart_error(self, shares: np.ndarray) -> float:
        """The same with the bags' training `weights`, so that a huge pure one hides nothing.

        It holds the model's error as well as the chart's.
        """
        return self._misfit(shares, self.weights)

    def _misfit(self, shares: np.ndarray, weights: np.ndarray) -> float:
        among = np.isfinite(shares[:, 0])
        if not among.any():
            return 0.0
        squared = self.bounds.misfit(shares)[among] ** 2
        return float(np.sqrt(np.average(squared, weights=weights[among])))


class Samples(CountedBags):
    """Standardised pixels with their bags and labels. Each of the `parts` has its conversion.

    Pixels outside every informative bag belong to the last.
    """

    def __init__(
        self,
        parts: Sequence[Chips],
        bounds: Bounds,
        radiometry: Radiometry,
        conversions: Sequence[BandConversion],
        device: Device,
    ) -> None:
        self.device = device
        counts, (_, bands, self.side, _) = [len(p.pixels) for p in parts], parts[0].pixels.shape
        present, scenes = np.unique([part.scene_number for part in parts], return_inverse=True)
        self.scene_count = len(present)
        self.scene = self.tensor(scenes.astype(np.int64).repeat(counts))  # of each chip

        shape = (sum(counts), self.side, self.side, bands)
        pixels = torch.empty(shape, dtype=device.training_dtype, device=device.where)
        for part, read, own in zip(parts, conversions, pixels.split(counts)):
            stored = torch.from_numpy(part.pixels).split(_CHIPS_AT_ONCE)
            for raw, ready in zip(stored, own.split(_CHIPS_AT_ONCE)):
                standardised = radiometry.standardise(read(raw.to(device.where)))
                ready.copy_(fill_gaps(standardised).permute(0, 2, 3, 1))
        self.chips = pixels.permute(0, 3, 1, 2)
        self.pixels = pixels.view(-1, bands)

        last = len(bounds.lower)
        renumbered = np.append(np.where(bounds.informative(), np.arange(last), last), last)
        bags = [renumbered.astype(np.int32)[part.bag.ravel()] for part in parts]
        sizes = np.sum([np.bincount(own, minlength=last + 1) for own in bags], 0)
        super().__init__(bounds, sizes[:last])
        self._bag_on_host = np.concatenate(bags)
        self.bag = self.tensor(self._bag_on_host)
        label = np.concatenate([part.label.ravel() for part in parts])
        self.label = self.tensor(label)
        self.labelled = self.tensor(np.flatnonzero(label != NO_DATA))
        self.lower = self.tensor(self.bounds.lower)
        self.upper = self.tensor(self.bounds.upper)

    def tensor(self, array: np.ndarray) -> Tensor:
        dtype = torch.float32 if array.dtype == np.float64 else None
        return torch.as_tensor(array, dtype=dtype, device=self.device.where)

    def draw(self, wanted: np.ndarray, rng: np.random.Generator) -> Tensor:
        """Random pixels: about `wanted[b]` of bag b, and all of a bag that has fewer."""
        rate = (wanted / np.maximum(self.sizes, 1) * (self.sizes > 0)).astype(np.float32)
        draws = rng.random(len(self._bag_on_host), dtype=np.float32)
        return self.tensor(np.flatnonzero(draws < rate[self._bag_on_host]))

    def draw_evenly(self, rng: np.random.Generator) -> Tensor:
        """Enough pixels of every bag to tell its shares."""
        each = np.clip(_POINTS / max(int(np.count_nonzero(self.sizes)), 1), 100, 2000)
        return self.draw(np.full(len(self.sizes), each), rng)

    def square(self, side: int) -> Tensor:
        """Flat offsets (side, side) from a square's top left pixel."""
        steps = torch.arange(side, device=self.device.where)
        return steps[:, None] * self.side + steps

    def patches(self, points: Tensor, halo: int) -> Tensor:
        """(points, bands, side, side) around each point."""
        corners = points - halo * (self.side + 1)
        return gather(self.pixels, corners[:, None, None] + self.square(2 * halo + 1))

    def shares(self, points: Tensor, logits: Tensor) -> np.ndarray:
        """The shares (bags + 1, classes) of each bag's points by class; NaN where it has none."""
        return self._bag_means(points, functional.one_hot(logits.argmax(1), self.classes).float())

    def expected_shares(self, points: Tensor, logits: Tensor) -> np.ndarray:
        """The same, with each point divided among the classes by its probabilities."""
        return self._bag_means(points, logits.softmax(1))

    def _bag_means(self, points: Tensor, fractions: Tensor) -> np.ndarray:
        sums = torch.zeros_like(self.lower).index_add_(0, self.bag[points], fractions)
        return (sums / sums.sum(1, keepdim=True)).cpu().numpy()


def shares_of(amounts: np.ndarray) -> np.ndarray:
    """Divide each row of (bags, classes) by its sum, or give NaN where that is 0."""
    with np.errstate(invalid="ignore"):
        return amounts / amounts.sum(1, keepdims=True)


def gather(table: Tensor, index: Tensor) -> Tensor:
    """Rows of `table` (pixels, channels) at `index` (n, h, w), as (n, channels, h, w)."""
    return table.index_select(0, index.flatten()).unflatten(0, index.shape).permute(0, 3, 1, 2)
