"""All of a training's shards, of which memory holds one working set at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from ...core.chips import NO_BAG, Bounds, SceneInfo
from ...core.classes import NO_DATA
from ...core.shards import WORKING_BYTES, Shard, chip_bytes
from ..device import Device
from ..imagery.blocks import sample_blocks, thinned
from ..imagery.radiometry import BandConversion, Radiometry
from ..proportions.samples import CountedBags, Samples

_BLOCKS = 2**16  # of all scenes together
_FEWEST_BLOCKS = 32  # of one scene


class Survey:
    """What one pass over the shards finds. Those with no chips are dropped."""

    def __init__(self, shards: Sequence[Shard], classes: int) -> None:
        self.shards: list[Shard] = []
        self.scenes: dict[int, SceneInfo] = {}  # by number
        self.blocks: list[Tensor] = []  # of each scene
        # These have an item for each shard.
        self.bytes: list[int] = []
        self.bags: list[tuple[np.ndarray, np.ndarray]] = []  # their numbers, and their pixels
        self.labelled: list[np.ndarray] = []  # the pixels of each class
        for shard in shards:
            chips = shard.read()
            count, bands, side, _ = chips.pixels.shape
            if not count:
                continue
            if chips.scene_number not in self.scenes:
                self.scenes[chips.scene_number] = chips.scene
                blocks = sample_blocks(torch.from_numpy(chips.pixels), chips.scene)
                self.blocks.append(thinned(blocks, max(_BLOCKS // len(shards), _FEWEST_BLOCKS)))
            sizes = np.bincount(chips.bag[chips.bag != NO_BAG])
            self.shards.append(shard)
            self.bytes.append(count * chip_bytes(side, bands, classes))
            self.bags.append((np.flatnonzero(sizes), sizes[sizes > 0]))
            self.labelled.append(
                np.bincount(chips.label[chips.label != NO_DATA], minlength=classes)
            )


class Dataset(CountedBags):
    """`conversions` are those of the survey's scenes."""

    def __init__(
        self,
        survey: Survey,
        bounds: Bounds,
        radiometry: Radiometry,
        conversions: list[BandConversion],
        device: Device,
    ) -> None:
        pixels = np.zeros(len(bounds.lower), np.int64)
        for numbers, sizes in survey.bags:
            pixels[numbers] += sizes
        super().__init__(bounds, pixels)
        self.device = device
        self._survey, self._charted, self._radiometry = survey, bounds, radiometry
        self._conversions = dict(zip(survey.scenes, conversions))
        self._bytes = np.array(survey.bytes)
        self.is_streamed = len(self._bytes) > 1 and self._bytes.sum() > WORKING_BYTES

    def working_set(self, turn: int, seed: int) -> Samples:
        """Give the shards that are due. Each comes round as often as `_frequencies` says."""
        if not self.is_streamed:
            return self._samples(np.arange(len(self._bytes)))
        periods = 1 / self._frequencies()
        has_bags = np.array([self.sizes[numbers].any() for numbers, _ in self._survey.bags])
        due = np.random.default_rng(seed).random(len(periods)) * periods
        for _ in range(turn + 1):
            order = due.argsort()
            chosen = np.union1d(self._fitting(order), order[has_bags[order]][:1])
            due[chosen] += periods[chosen]
        return self._samples(chosen)

    def in_parts(self) -> Iterator[Samples]:
        """Go through every shard once."""
        rest = np.arange(len(self._bytes))
        while len(rest):
            part = self._fitting(rest)
            yield self._samples(part)
            rest = rest[len(part) :]

    def _frequencies(self) -> np.ndarray:
        """A shard's is the mean emphasis of its bags. Labels count as one more rare class."""
        emphasis = self.bounds.emphasis(self.sizes)
        means = [
            np.average(emphasis[numbers], weights=sizes) if len(sizes) else 1
            for numbers, sizes in self._survey.bags
        ]
        is_labelled = np.any(self._survey.labelled, 1)
        return (
            np.where(is_labelled, np.sqrt(len(means) / max(int(is_labelled.sum()), 1)), 1) * means
        )

    def _fitting(self, order: np.ndarray) -> np.ndarray:
        """Take as many of the first shards as memory may hold, and one at least."""
        return order[: max(int(np.sum(self._bytes[order].cumsum() <= WORKING_BYTES)), 1)]

    def _samples(self, shards: np.ndarray) -> Samples:
        parts = [self._survey.shards[index].read() for index in shards]
        conversions = [self._conversions[chips.scene_number] for chips in parts]
        return Samples(parts, self._charted, self._radiometry, conversions, self.device)
