"""The egg code: what an ice chart says of one polygon, whichever dialect it came in."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...core.classes import STAGES
from ...core.i18n import tr

ANY_STAGE = frozenset(range(1, len(STAGES)))
_TRACE = 0.1


class Range(NamedTuple):
    """Bounds on a share of a polygon's area."""

    low: float
    high: float

    def __str__(self) -> str:
        low, high = (f"{10 * bound:.2g}" for bound in self)
        return f"{low}/10" if low == high else f"{low}-{high}/10"


@dataclass(frozen=True)
class IceType:
    stages: frozenset[int]  # the classes that it may belong to
    amount: Range | None = None


@dataclass(frozen=True)
class Egg:
    total: Range
    types: tuple[IceType, ...] = ()
    trace: frozenset[int] = frozenset()  # the stages of thicker ice, under one tenth

    def ice_and_water(self) -> list[Range]:
        return [Range(1 - self.total.high, 1 - self.total.low), self.total]

    def by_stage(self) -> list[Range]:
        """Bounds on water and on each stage, as tight as the code allows and no tighter."""
        least, most = self.total
        types = self.types or (IceType(ANY_STAGE),)
        amounts = self._amounts(types)
        bounds = [self.ice_and_water()[0]]
        for stage in sorted(ANY_STAGE):
            surely = [kind.stages == {stage} for kind in types]
            maybe = [stage in kind.stages for kind in types]
            low = max(
                sum(amount.low for amount, sure in zip(amounts, surely) if sure),
                least - sum(amount.high for amount, sure in zip(amounts, surely) if not sure),
            )
            high = min(
                sum(amount.high for amount, may in zip(amounts, maybe) if may),
                most - sum(amount.low for amount, may in zip(amounts, maybe) if not may),
            )
            high = min(high + _TRACE * (stage in self.trace), most)
            bounds.append(Range(max(low, 0), max(high, low, 0)))
        return bounds

    def excess_of_thickness(self, shares: np.ndarray) -> float:
        """The share of the area whose ice is thicker than the code allows, or thinner if negative.

        `shares` are of water and each stage. Only their stages count, and not their total.
        """
        ice = float(shares[1:].sum())
        if not ice:
            return 0.0
        lower, upper = np.array(self.by_stage()).T
        scaled = shares * np.clip(ice, *self.total) / ice
        excesses = []
        for stage in sorted(ANY_STAGE)[1:]:
            least = max(lower[stage:].sum(), self.total.low - upper[1:stage].sum())
            most = min(upper[stage:].sum(), self.total.high - lower[1:stage].sum())
            excesses.append(scaled[stage:].sum() - np.clip(scaled[stage:].sum(), least, most))
        return float(max(excesses, key=abs))

    def _amounts(self, types: tuple[IceType, ...]) -> list[Range]:
        """Partials are rounded, so they stretch to reach the total's range."""
        given = [kind.amount for kind in types if kind.amount is not None]
        lows, highs = sum(amount.low for amount in given), sum(amount.high for amount in given)
        complete = len(given) == len(types)
        shrink = min(1, self.total.low / lows) if lows else 1
        if not complete and lows <= self.total.high:
            shrink = 1
        stretch = max(1, self.total.high / highs) if complete and highs else 1
        unknown = Range(0, self.total.high)
        if complete and not highs:
            return [unknown] * len(types)
        return [
            Range(kind.amount.low * shrink, kind.amount.high * stretch) if kind.amount else unknown
            for kind in types
        ]

    def __str__(self) -> str:
        if not self.total.high:
            return tr("ice free")
        parts = [
            " ".join(filter(None, [str(kind.amount or ""), _named(kind.stages)]))
            for kind in self.types
        ]
        if self.trace:
            parts.append(tr("a trace of {stage}", stage=_named(self.trace)))
        total = tr("{amount} ice", amount=self.total)
        return f"{total}: {', '.join(parts)}" if parts else total


def _named(stages: frozenset[int]) -> str:
    if stages == ANY_STAGE:
        return tr("ice of unknown stage")
    return tr(" or ").join(STAGES[stage] for stage in sorted(stages))
