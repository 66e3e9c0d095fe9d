"""Reading scenes in a model's terms, whatever their units and band order.

A model remembers how small blocks of its training scenes looked. Comparing a new scene's blocks
with those settles its units and band order, and tells whether the model knows its like at all.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from itertools import permutations, product

import numpy as np
import torch
from torch import Tensor

from ...core import bands as band_roles
from ...core.bands import ANGLE, POLARISATIONS
from ...core.chips import SceneInfo
from ...core.errors import UserError
from ...core.i18n import listed, tr
from ...core.reporting import Reporter
from ...core.units import (
    AMPLITUDE,
    AS_STORED,
    DECISIVE,
    POWER,
    likeliest_units,
    surprise,
    unit_names,
    unit_question,
)
from .blocks import REMEMBERED_BLOCKS, block_statistics, by_band, thinned

_FLOOR_DB = -50.0
_DB_PER_DISTANCE = 3.0
# Conversions compete by cost, in log odds. One that halves the distance from the model's imagery
# gains just enough to pay for doubting the bands' order, or the unit that the model assumed.
_HALVING, _NEAR = 4 * math.log(2), 0.15
_UNFAMILIAR_DISTANCE, _UNFAMILIAR_SHARE = 0.25, 0.3
_FOREIGN_DISTANCE = 6.0


@dataclass(frozen=True)
class BandConversion:
    """How to turn one scene's stored values into a model's. Each list has an item for its bands."""

    order: list[int]
    units: list[int]
    gains: list[float]

    def __call__(self, pixels: Tensor) -> Tensor:
        """Convert (n, bands, ...)."""
        if self.order != list(range(pixels.shape[1])):
            pixels = pixels[:, self.order]
        if not any(self.units) and set(self.gains) == {1}:
            return pixels
        bands = [
            (unit * gain * band.clamp(min=0).log10()).clamp(min=_FLOOR_DB) if unit else gain * band
            for band, unit, gain in zip(pixels.unbind(1), self.units, self.gains)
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
    blocks: Tensor  # (blocks, 2 * bands): see `blocks.block_statistics`
    pixel_sides: list[float] | None = None  # as in SceneInfo; version 1 models have none

    def __post_init__(self) -> None:
        sides = self.pixel_sides
        if sides is not None and not (len(sides) == 2 and all(0 < s < math.inf for s in sides)):
            raise ValueError("impossible pixel sides")

    @property
    def is_radar(self) -> bool:
        return any(self.decibels) and len(self.decibels) <= band_roles.MOST_RADAR_BANDS

    def standardise(self, pixels: Tensor) -> Tensor:
        centre, spread = (pixels.new_tensor(v)[:, None, None] for v in (self.centre, self.spread))
        return (pixels - centre).div_(spread).clamp_(-6, 6)

    def remembering(self, blocks: Tensor) -> Radiometry:
        """The same scaling, familiar with `blocks` too."""
        known = torch.cat([self.blocks, block_statistics(blocks)])
        return replace(self, blocks=thinned(known, REMEMBERED_BLOCKS))

    def conversion(
        self, scene: SceneInfo, blocks: Tensor, reporter: Reporter, *, training: bool = False
    ) -> BandConversion:
        """How to read a scene, judged by some of its blocks. Refuses one that cannot be read.

        A scene that is merely unfamiliar is refused too, unless the model is `training` on it.
        """
        rivals = sorted(
            (
                (
                    cost + _HALVING * math.log2(self._distance(conversion(blocks)) + _NEAR),
                    conversion,
                )
                for order in self._possible_orders(scene, blocks)
                for cost, conversion in self._possible_conversions(scene, blocks, order)
            ),
            key=lambda rival: rival[0],
        )
        (least, best), read = rivals[0], rivals[0][1](blocks)
        self._check_familiar(scene, best, read, training=training)
        for cost, other in rivals:
            is_close = cost < least + DECISIVE and other.order == best.order
            if is_close and other.units != best.units and not torch.allclose(other(blocks), read):
                raise unit_question(scene.name)
        if best.order != list(range(blocks.shape[1])):
            order = listed(band + 1 for band in best.order)
            reporter.info(tr("{scene}: bands read as {order}.", scene=scene.name, order=order))
        if any(best.units):
            unit = unit_names()[max(best.units)]
            reporter.info(tr("{scene}: read as {unit}.", scene=scene.name, unit=unit))
        return best

    def _possible_orders(self, scene: SceneInfo, blocks: Tensor) -> list[list[int]]:
        """For each of the model's bands, the scene's. Names decide, and else the values will."""
        found, known = _band_keys(scene.band_names), _band_keys(self.band_names)
        if len(set(known)) == len(known) and all(key and found.count(key) == 1 for key in known):
            return [[found.index(key) for key in known]]
        theirs, ours = set(POLARISATIONS) & set(found), set(POLARISATIONS) & set(known)
        if theirs - ours and ours - theirs:
            raise UserError(
                tr(
                    "{scene} has polarisations {found} but the model takes {known}. "
                    "Train a model on scenes like this one.",
                    scene=scene.name,
                    found=listed(sorted(theirs)),
                    known=listed(sorted(ours)),
                )
            )
        stored = list(range(len(found)))
        if all(self.decibels) and len(found) > len(known):
            roles = map(band_roles.role_of, scene.band_names, _arrays(blocks))
            stored = [band for band, role in enumerate(roles) if role != ANGLE]
        if len(stored) != len(known):
            raise UserError(
                tr(
                    "{scene} has {found} band(s) but the model takes {known}. "
                    "Use scenes with the same bands throughout.",
                    scene=scene.name,
                    found=len(found),
                    known=len(known),
                )
            )
        if len(known) > band_roles.MOST_RADAR_BANDS or not any(self.decibels):
            return [stored]
        shared = set(found) & set(known) - {""}
        return [
            list(order)
            for order in permutations(stored)
            if all(found[band] == key for band, key in zip(order, known) if key in shared)
        ] or [stored]

    def _possible_conversions(
        self, scene: SceneInfo, blocks: Tensor, order: list[int]
    ) -> list[tuple[float, BandConversion]]:
        """Each with its cost before it is compared with the model's imagery."""
        values = _arrays(blocks[:, order])
        names = [scene.band_names[band] or own for band, own in zip(order, self.band_names)]
        linear = [k for k, band in enumerate(values) if self.decibels[k] and np.median(band) > 0]
        costs = {scene.unit or AS_STORED: 0.0}
        if linear and scene.unit is None:
            costs = surprise(list(values[linear]), [names[k] for k in linear])
        # A model that took its first scene for the wrong linear unit learnt half or twice the dB.
        slips = {1.0: 0.0} | {
            unit / (POWER + AMPLITUDE - unit): _HALVING for unit in self.units if unit
        }
        others = [self._gain(k, band) for k, band in enumerate(values)]
        return [
            (
                costs[unit] + slips[slip] + _HALVING * (order != sorted(order)),
                BandConversion(
                    order,
                    [unit * (k in linear) for k in range(len(order))],
                    [slip if db else gain for db, gain in zip(self.decibels, others)],
                ),
            )
            for unit, slip in product(costs, slips)
        ]

    def _gain(self, band: int, values: np.ndarray) -> float:
        """Turns radians into degrees or back, and blanks a band that was blank in training."""
        if not self.blocks[:, band].any():
            return 0
        low, high = self.blocks[:, band].aminmax()
        is_smooth = self.blocks[:, len(self.centre) + band].mean() < 0.05 * self.centre[band]
        theirs = band_roles.degrees_in_unit(values)
        ours = band_roles.degrees_in_unit(np.linspace(float(low), float(high) + 1e-6, 8))
        return theirs / ours if theirs and ours and is_smooth else 1

    def _check_familiar(
        self, scene: SceneInfo, conversion: BandConversion, read: Tensor, *, training: bool
    ) -> None:
        levels, known = self._levels(block_statistics(read)), self._levels(self.blocks)
        beyond = (levels - levels.clamp(known.amin(0), known.amax(0))).abs()
        distances = torch.cdist(levels, known).amin(1) / len(self.centre) ** 0.5
        is_mask = torch.tensor([len(band.unique()) <= 2 for band in by_band(read)])
        wrong = is_mask & (beyond.median(0).values > 0.5)
        band = int((wrong * 1e6 + beyond.mean(0)).argmax())
        number = conversion.order[band]
        facts = {
            "scene": scene.name,
            "band": f"{number + 1} {scene.band_names[number]}".strip(),
            "found": float(read[:, band].median()),
            "known": self.centre[band],
        }
        if wrong.any() or distances.median() > _FOREIGN_DISTANCE:
            raise UserError(
                tr(
                    "Band {band} of {scene} is empty, or far from the other imagery's: it is "
                    "typically {found:.3g}, against {known:.3g}. Give the scenes the same bands, "
                    "calibrated alike, or train a model on this one.",
                    **facts,
                )
            )
        apart = torch.cdist(known, known).fill_diagonal_(1e6).amin(1) / len(self.centre) ** 0.5
        familiar = max(float(apart.quantile(0.98)), _UNFAMILIAR_DISTANCE)
        share = float((distances > familiar).float().mean())
        if share > _UNFAMILIAR_SHARE and not training:
            raise UserError(
                tr(
                    "{share:.0%} of {scene} is unlike what the model learnt from, so its map "
                    "could not be trusted. Band {band} differs most: it is typically {found:.3g}, "
                    "against {known:.3g}. If that is land, leave it out with a mask. Otherwise, "
                    "adapt the model to this scene's chart or labels.",
                    share=share,
                    **facts,
                )
            )

    def _levels(self, statistics: Tensor) -> Tensor:
        scale = torch.where(
            torch.tensor(self.decibels), _DB_PER_DISTANCE, torch.tensor(self.spread)
        )
        return statistics.chunk(2, 1)[0] / scale

    def _distance(self, read: Tensor) -> float:
        """Measure how far blocks lie from the nearest that the model remembers."""

        def scaled(statistics: Tensor) -> Tensor:
            gradient = (statistics.chunk(2, 1)[1] + 0.05 * torch.tensor(self.spread)).log()
            return torch.cat([self._levels(statistics), gradient], 1) / len(self.spread) ** 0.5

        return float(
            torch.cdist(scaled(block_statistics(read)), scaled(self.blocks)).amin(1).mean()
        )


def _band_keys(names: list[str]) -> list[str]:
    return [band_roles.role_named(name) or name.upper() for name in names]


def _arrays(blocks: Tensor) -> np.ndarray:
    return blocks.transpose(0, 1).numpy()


def learn_radiometry(
    scenes: list[SceneInfo], blocks: list[Tensor], reporter: Reporter
) -> tuple[Radiometry, list[BandConversion]]:
    """The first scene sets the band order and the pixel size; the others are read to match it."""
    # The likelier unit will do, since the other would only scale what the model learns from.
    units = likeliest_units(list(_arrays(blocks[0])), scenes[0].band_names, scenes[0].unit)
    sides = scenes[0].pixel_sides
    as_first = BandConversion(list(range(len(units))), units, [1] * len(units))
    negative = (by_band(as_first(blocks[0])).median(1).values < 0).tolist()
    decibels = [bool(unit) or below for unit, below in zip(units, negative)]

    def learnt_from(read: Tensor) -> Radiometry:
        values = by_band(read).double()
        spread = torch.where(values.std(1) > 0, values.std(1), 1)
        return Radiometry(
            scenes[0].band_names,
            math.sqrt(math.prod(sides)) if sides else None,
            units,
            decibels,
            values.mean(1).tolist(),
            spread.tolist(),
            block_statistics(thinned(read, REMEMBERED_BLOCKS)),
            sides,
        )

    reference = learnt_from(as_first(blocks[0]))
    conversions = [
        reference.conversion(s, b, reporter, training=True) for s, b in zip(scenes, blocks)
    ]
    return learnt_from(torch.cat([read(b) for read, b in zip(conversions, blocks)])), conversions
