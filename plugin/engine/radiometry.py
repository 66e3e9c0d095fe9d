"""Reading scenes in a model's terms, whatever their units and band order.

A model remembers how small blocks of its training scenes looked. Comparing a new scene's blocks
with those settles its units and band order, and tells whether the model knows its like at all.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ..core.chips import SceneInfo
from ..core.text import Reporter, UserError, listed, tr
from ..core.units import AMPLITUDE, AS_STORED, POLARISATIONS, POWER, linear_unit, polarisation_in
from .blocks import REMEMBERED_BLOCKS, by_band, describe, thinned

_FLOOR_DB = -50.0
_DB_PER_DISTANCE = 3.0
_PIXEL_SIZE_RATIO = 1.5
_UNFAMILIAR_DISTANCE = 0.35
_UNFAMILIAR_SHARE = 0.3
_REFUSED_FOR_MAPPING, _REFUSED_FOR_TRAINING = 2.5, 6.0


@dataclass(frozen=True)
class Reading:
    """How to turn one scene's stored values into a model's."""

    order: list[int]
    units: list[int]

    def __call__(self, pixels: Tensor) -> Tensor:
        """Convert (n, bands, ...)."""
        if self.order != sorted(self.order):
            pixels = pixels[:, self.order]
        if not any(self.units):
            return pixels
        bands = [
            (unit * band.clamp(min=0).log10()).clamp(min=_FLOOR_DB) if unit else band
            for band, unit in zip(pixels.unbind(1), self.units)
        ]
        return torch.stack(bands, 1)


@dataclass(frozen=True)
class Radiometry:
    """The imagery that a model learnt from."""

    band_names: list[str]
    pixel_size: float | None
    units: list[int]  # of the first training scene
    decibels: list[bool]  # the bands that hold backscatter in dB once read
    centre: list[float]
    spread: list[float]
    blocks: Tensor  # (blocks, 2 * bands): see `blocks.describe`

    def standardise(self, pixels: Tensor) -> Tensor:
        centre, spread = (pixels.new_tensor(v)[:, None, None] for v in (self.centre, self.spread))
        return (pixels - centre).div_(spread).clamp_(-6, 6)

    def remembering(self, blocks: Tensor) -> Radiometry:
        """The same scaling, familiar with `blocks` too."""
        known = torch.cat([self.blocks, describe(blocks)])
        return replace(self, blocks=thinned(known, REMEMBERED_BLOCKS))

    def reading(
        self, scene: SceneInfo, blocks: Tensor, reporter: Reporter, *, training: bool = False
    ) -> Reading:
        """How to read a scene, judged by some of its blocks. Refuses one that cannot be read."""
        self._check_pixel_size(scene)
        plain, *others = self._possible_readings(scene, blocks)
        distances = self._distances(describe(plain(blocks)))
        best = plain
        for other in others:
            rival = self._distances(describe(other(blocks)))
            if distances.median() > 2 * max(float(rival.median()), _UNFAMILIAR_DISTANCE):
                best, distances = other, rival
        if distances.median() > (_REFUSED_FOR_TRAINING if training else _REFUSED_FOR_MAPPING):
            raise UserError(
                tr(
                    "The values in {scene} (typically {found}) are far from the other imagery's "
                    "({known}). Calibrate the scenes alike, or train a model on this one.",
                    scene=scene.name,
                    found=listed(f"{v:.3g}" for v in by_band(plain(blocks)).median(1).values),
                    known=listed(f"{v:.3g}" for v in self.centre),
                )
            )
        if best.order != sorted(best.order):
            order = listed(band + 1 for band in best.order)
            reporter.info(tr("{scene}: bands read as {order}.", scene=scene.name, order=order))
        if POWER in best.units:
            reporter.info(tr("{scene}: read as linear power.", scene=scene.name))
        if AMPLITUDE in best.units:
            reporter.info(tr("{scene}: read as amplitude.", scene=scene.name))
        unfamiliar = float((distances > self._familiar_distance()).float().mean())
        if unfamiliar > _UNFAMILIAR_SHARE and not training:
            reporter.warn(
                tr(
                    "{share:.0%} of {scene} is unlike what the model learnt from, so check the "
                    "map. Training on this scene's chart, starting from this model, adapts it.",
                    share=unfamiliar,
                    scene=scene.name,
                )
            )
        return best

    def _check_pixel_size(self, scene: SceneInfo) -> None:
        if not (scene.pixel_size and self.pixel_size):
            return
        ratio = scene.pixel_size / self.pixel_size
        if max(ratio, 1 / ratio) > _PIXEL_SIZE_RATIO:
            raise UserError(
                tr(
                    "{scene} has {found:.3g} m pixels but the model learns from {known:.3g} m "
                    "pixels. Resample the scene to that size, or train a model on it.",
                    scene=scene.name,
                    found=scene.pixel_size,
                    known=self.pixel_size,
                )
            )

    def _possible_readings(self, scene: SceneInfo, blocks: Tensor) -> list[Reading]:
        """The most natural one first."""
        linear = [AMPLITUDE, POWER] if AMPLITUDE in self.units else [POWER, AMPLITUDE]
        positive = (by_band(blocks).median(1).values > 0).tolist()
        return [
            Reading(order, [unit * (db and positive[b]) for b, db in zip(order, self.decibels)])
            for order in self._possible_orders(scene)
            for unit in linear
        ]

    def _possible_orders(self, scene: SceneInfo) -> list[list[int]]:
        count = len(self.band_names)
        if len(scene.band_names) != count:
            raise UserError(
                tr(
                    "{scene} has {found} band(s) but the model takes {known}. "
                    "Use scenes with the same bands throughout.",
                    scene=scene.name,
                    found=len(scene.band_names),
                    known=count,
                )
            )
        found, known = _band_keys(scene.band_names), _band_keys(self.band_names)
        if len(set(known)) == count and "" not in known and set(found) == set(known):
            return [[found.index(key) for key in known]]
        theirs, ours = set(POLARISATIONS) & set(found), set(POLARISATIONS) & set(known)
        if theirs and ours and theirs != ours:
            raise UserError(
                tr(
                    "{scene} has polarisations {found} but the model takes {known}. "
                    "Train a model on scenes like this one.",
                    scene=scene.name,
                    found=listed(sorted(theirs)),
                    known=listed(sorted(ours)),
                )
            )
        stored = list(range(count))
        return [stored, [1, 0, *stored[2:]]] if self.decibels[:2] == [True, True] else [stored]

    def _scaled(self, described: Tensor) -> Tensor:
        spread = torch.tensor(self.spread)
        level, grain = described.chunk(2, 1)
        level = level / torch.where(torch.tensor(self.decibels), _DB_PER_DISTANCE, spread)
        grain = (grain + 0.05 * spread).log()
        return torch.cat([level, grain], 1) / len(self.spread) ** 0.5

    def _distances(self, described: Tensor) -> Tensor:
        return torch.cdist(self._scaled(described), self._scaled(self.blocks)).amin(1)

    def _familiar_distance(self) -> float:
        known = self._scaled(self.blocks)
        apart = torch.cdist(known, known).fill_diagonal_(1e6).amin(1)
        return max(float(apart.quantile(0.98)), _UNFAMILIAR_DISTANCE)


def _band_keys(names: list[str]) -> list[str]:
    return [polarisation_in(name) or name.upper() for name in names]


def learn_radiometry(
    scenes: list[SceneInfo], blocks: list[Tensor], reporter: Reporter
) -> tuple[Radiometry, list[Reading]]:
    """The first scene sets the band order; the others are read to match it."""
    units = _guess_units(blocks[0])
    first = Reading(list(range(len(units))), units)(blocks[0])
    negative = (by_band(first).median(1).values < 0).tolist()
    decibels = [bool(unit) or below for unit, below in zip(units, negative)]

    def describing(read: Tensor) -> Radiometry:
        values = by_band(read).double()
        spread = torch.where(values.std(1) > 0, values.std(1), 1)
        return Radiometry(
            scenes[0].band_names,
            scenes[0].pixel_size,
            units,
            decibels,
            values.mean(1).tolist(),
            spread.tolist(),
            describe(thinned(read, REMEMBERED_BLOCKS)),
        )

    reference = describing(first)
    readings = [reference.reading(s, b, reporter, training=True) for s, b in zip(scenes, blocks)]
    return describing(torch.cat([read(b) for read, b in zip(readings, blocks)])), readings


def _guess_units(blocks: Tensor) -> list[int]:
    """Linear backscatter is positive, speckled and skewed toward bright values."""
    low, middle, high = by_band(blocks).quantile(torch.tensor([0.01, 0.5, 0.99]), dim=1)
    grain = describe(blocks).chunk(2, 1)[1].median(0).values
    stretched_to_bytes = (middle > 2) & (high <= 255)
    linear = (middle > 0) & (low > -high / 4) & (high - middle > middle - low)
    linear &= (grain > 0.08 * middle) & ~stretched_to_bytes
    if not linear.any():
        return [AS_STORED] * len(linear)
    return (linear * linear_unit(middle[linear].tolist())).tolist()
