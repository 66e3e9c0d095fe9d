"""Training chips held on the device, addressed by flat pixel index."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...core.chips import Bounds, Chips
from ...core.classes import NO_DATA
from ..device import Device
from ..imagery.blocks import sample_blocks
from ..imagery.gaps import fill_gaps
from ..imagery.radiometry import BandConversion, Radiometry

_CHIPS_AT_ONCE = 16
_POINTS = 80_000


def blocks_by_scene(chips: Chips) -> list[Tensor]:
    return [
        sample_blocks(torch.from_numpy(chips.pixels[chips.scene == index]), scene)
        for index, scene in enumerate(chips.scenes)
    ]


class Samples:
    """Standardised pixels with their bags and labels.

    Pixels outside every informative bag belong to one more, the last, which bounds nothing.
    """

    def __init__(
        self,
        chips: Chips,
        bounds: Bounds,
        radiometry: Radiometry,
        conversions: list[BandConversion],
        device: Device,
    ) -> None:
        self.device = device
        self.scene_count = len(chips.scenes)
        self.scene = self.tensor(chips.scene.astype(np.int64))  # of each chip
        count, bands, self.side, _ = chips.pixels.shape
        self.bags, self.classes = bounds.lower.shape

        shape = (count, self.side, self.side, bands)
        pixels = torch.empty(shape, dtype=device.training_dtype, device=device.where)
        for index, read in enumerate(conversions):
            for rows in torch.from_numpy(np.flatnonzero(chips.scene == index)).split(
                _CHIPS_AT_ONCE
            ):
                raw = torch.from_numpy(chips.pixels[rows.numpy()]).to(device.where)
                ready = fill_gaps(radiometry.standardise(read(raw)))
                pixels[rows] = ready.permute(0, 2, 3, 1).to(pixels.dtype)
        self.chips = pixels.permute(0, 3, 1, 2)
        self.pixels = pixels.view(-1, bands)

        unbounded = np.zeros((1, self.classes))
        self.bounds = Bounds(
            np.vstack([bounds.lower, unbounded]), np.vstack([bounds.upper, unbounded + 1])
        )
        renumbered = np.where(self.bounds.informative(), np.arange(self.bags + 1), self.bags)
        bag = renumbered.astype(np.int32)[chips.bag.ravel()]
        self.sizes = np.bincount(bag, minlength=self.bags + 1)
        self.sizes[-1] = 0
        # The ice edge lies in narrow polygons beside huge ones, which must not drown them.
        self.weights = np.sqrt(self.sizes)
        self._bag_on_host = bag
        self.bag = self.tensor(bag)
        self.label = self.tensor(chips.label.ravel())
        self.labelled = self.tensor(np.flatnonzero(chips.label.ravel() != NO_DATA))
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
        each = np.clip(_POINTS / np.count_nonzero(self.sizes), 100, 2000)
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


def gather(table: Tensor, index: Tensor) -> Tensor:
    """Rows of `table` (pixels, channels) at `index` (n, h, w), as (n, channels, h, w)."""
    return table.index_select(0, index.flatten()).unflatten(0, index.shape).permute(0, 3, 1, 2)
