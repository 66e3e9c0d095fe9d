"""Training data as it crosses to the engine: square chips of scenes, and the bags' bounds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from .classes import NO_DATA

MARGIN = 16  # pixels of context around each chip's core
CORE = 128
ALIGNMENT = 8  # Windows that start at its multiples see each pixel alike, as the U-Net pools.
NO_BAG = -1
REGION_REACH = 24  # pixels from a click, beyond which its region ends


@dataclass(frozen=True)
class SceneInfo:
    name: str
    band_names: list[str]  # empty strings where the raster names none
    pixel_sides: list[float] | None  # across and down, in metres on the ground
    unit: int | None = None  # of the backscatter, where the user or the file states it


@dataclass(frozen=True)
class Chips:
    """Chips of one scene. No two cores overlap; margins carry pixels but no bags."""

    pixels: np.ndarray  # (chips, bands, side, side) float32, NaN for no data
    bag: np.ndarray  # (chips, side, side) int32: a row of the bounds, or NO_BAG
    label: np.ndarray  # (chips, side, side) uint8: a class value, or NO_DATA
    scene: SceneInfo
    scene_number: int = 0  # among those that train together

    @classmethod
    def of_arrays(
        cls,
        image: np.ndarray,
        bag: np.ndarray,
        scene: SceneInfo,
        scene_number: int,
        label: np.ndarray | None = None,
    ) -> Chips:
        """Cut up a whole scene (bands, h, w), with its bags and labels (h, w)."""
        label = np.full(bag.shape, NO_DATA, np.uint8) if label is None else label
        bag = np.where(np.isnan(image[0]), NO_BAG, bag.astype(np.int32))
        cut = _cut(image, np.nan, MARGIN), _cut(bag, NO_BAG, 0), _cut(label, NO_DATA, 0)
        return cls(*cut, scene, scene_number).with_only(np.ones(bag.max() + 1, bool))

    def read(self) -> Chips:
        """Chips in memory serve as a shard."""
        return self

    def with_only(self, bags: np.ndarray) -> Chips:
        """The chips that hold any of the bags in the mask, and no other bags in them."""
        bag = np.where(np.append(bags, False)[self.bag], self.bag, NO_BAG)
        used = (bag != NO_BAG).any((1, 2))
        return replace(self, pixels=self.pixels[used], bag=bag[used], label=self.label[used])


@dataclass(frozen=True)
class Patch:
    """A window with a halo, and the pixels in it that are wanted."""

    pixels: np.ndarray  # (bands, h + 2 halo, w + 2 halo)
    rows: list[int]  # counted from inside the halo
    columns: list[int]
    ids: list[int]
    top: int = 0  # of the window, in the scene
    left: int = 0


@dataclass(frozen=True)
class Bounds:
    """What a chart says of each bag: the least and the most that each class can cover."""

    lower: np.ndarray  # (bags, classes), from 0 to 1
    upper: np.ndarray

    def central(self) -> np.ndarray:
        """Shares that sum to one, equally far along each class's range."""
        width = self.upper - self.lower
        slack = 1 - self.lower.sum(1, keepdims=True)
        along = np.clip(slack / np.maximum(width.sum(1, keepdims=True), 1e-9), 0, 1)
        shares = self.lower + along * width
        return shares / np.maximum(shares.sum(1, keepdims=True), 1e-9)

    def width(self) -> np.ndarray:
        """Per bag, its widest range: 0 where the chart is exact, 1 where it says nothing."""
        return (self.upper - self.lower).max(1)

    def informative(self) -> np.ndarray:
        return np.asarray(((self.lower > 0) | (self.upper < 1)).any(1))

    def emphasis(self, sizes: np.ndarray) -> np.ndarray:
        """Per bag, 1 or more: the sum over classes of the root of its share over the usual share.

        It is high for a bag that holds a rare class, and higher for a mixed bag than a pure one.
        """
        usual = sizes @ self.lower / max(sizes.sum(), 1e-9)
        return np.maximum(np.sqrt(self.lower / np.maximum(usual, 1e-9)).sum(1), 1)

    def ruled_out(self) -> np.ndarray:
        """Mark what each bag holds a tenth of at most, as open water does ice."""
        return self.upper <= 0.1

    def misfit(self, shares: np.ndarray) -> np.ndarray:
        """Per bag, the least share of its pixels that must change class to meet the bounds."""
        excess = np.maximum(shares - self.upper, 0).sum(1)
        return np.maximum(excess, np.maximum(self.lower - shares, 0).sum(1))

    def noisy(self, deviation: float, rng: np.random.Generator) -> Bounds:
        """Gaussian noise on the ice share or, with more classes, on each; clipped and rescaled."""
        if not deviation:
            return self
        central, noise = self.central(), rng.normal(0, deviation, self.lower.shape)
        if noise.shape[1] == 2:
            noise[:, 0] = -noise[:, 1]
        shares = np.clip(central + noise, 0, 1) + 1e-9 * central
        shift = (shares / shares.sum(1, keepdims=True) - central) * self.informative()[:, None]
        return Bounds(np.clip(self.lower + shift, 0, 1), np.clip(self.upper + shift, 0, 1))

    def restricted(self, learnt: np.ndarray) -> Bounds:
        """Leave no room for unlearnt classes. A bag that bounded nothing still bounds nothing."""
        return Bounds(self.lower, self.upper * (learnt | ~self.informative()[:, None]))

    def widened(self, coverage: np.ndarray) -> Bounds:
        """Bounds on the part of each bag that is seen, whatever lies in the rest."""
        seen = coverage[:, None]
        return Bounds(np.clip(1 - (1 - self.lower) / seen, 0, 1), np.clip(self.upper / seen, 0, 1))


def representatives(ids: np.ndarray) -> np.ndarray:
    """Choose the few of a region's pixels that an SVM learns from: more of a larger one."""
    count = min(len(ids), round(3 + len(ids) ** 0.5 / 8), 40)
    return ids[((np.arange(count) + 0.5) * len(ids) / max(count, 1)).astype(int)]


def map_probabilities(positions: np.ndarray, fractions: np.ndarray) -> np.ndarray:
    """Estimate (classes, h, w) from a map's classes and its fractions, so that its classes win."""
    won = positions == np.arange(len(fractions))[:, None, None]
    probabilities = np.where(won, np.maximum(fractions, fractions.max(0) + 0.1), fractions)
    return (probabilities / probabilities.sum(0)).astype(np.float32)


def padded(
    array: np.ndarray, margin: int, value: float, more: Sequence[int] = (0, 0)
) -> np.ndarray:
    """Pad the last two axes by `margin`, and by so many `more` rows and columns at their ends."""
    sides = [(margin, margin + extra) for extra in more]
    return np.pad(array, [(0, 0)] * (array.ndim - 2) + sides, constant_values=value)


def _cut(scene: np.ndarray, outside: float, context: int) -> np.ndarray:
    """Turn (..., h, w) into (chips, ..., side, side). A margin is `outside` past `context`."""
    (height, width), side = scene.shape[-2:], CORE + 2 * context
    scene = padded(scene, context, outside, (-height % CORE, -width % CORE))
    corners = product(range(0, height, CORE), range(0, width, CORE))
    chips = [scene[..., top : top + side, left : left + side] for top, left in corners]
    return padded(np.stack(chips), MARGIN - context, outside)
