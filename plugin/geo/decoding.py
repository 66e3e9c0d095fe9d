"""From a chart polygon's attributes to bounds on its classes' shares."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Protocol

from ..core.classes import ICE_AND_WATER, MAX_CLASSES, STAGES
from ..core.text import UserError, listed, tr
from .codes import Surface
from .dialects import Row, dialects_of, text_of
from .egg import ANY_STAGE, Egg, IceType, Range

_ROUNDING = 0.05


class Target(IntEnum):
    ICE_AND_WATER = 0
    STAGES = 1
    FIELDS = 2


class Unit(IntEnum):
    AUTOMATIC = 0
    FRACTION = 1
    TENTHS = 2
    PERCENT = 3


_WHOLE = {Unit.FRACTION: 1, Unit.TENTHS: 10, Unit.PERCENT: 100}


class Undecodable(Exception):
    """Why a polygon is left out."""


@dataclass(frozen=True)
class Shares:
    bounds: list[Range]
    description: str


class Decoder(Protocol):
    name: str
    classes: Sequence[str]

    def __call__(self, row: Row) -> Shares | Surface: ...


def decoder_for(
    fields: list[str], rows: list[Row], target: Target, share_fields: list[str], unit: Unit
) -> Decoder:
    eggs = EggDecoder(fields, by_stage=target == Target.STAGES)
    if target == Target.STAGES and share_fields:
        raise UserError(tr("Ice stages come from egg codes. Clear Share fields, or map those."))
    if share_fields:
        is_ice = target == Target.ICE_AND_WATER and len(share_fields) == 1
        return FieldDecoder(fields, rows, share_fields, unit, eggs, is_ice=is_ice)
    if target == Target.FIELDS:
        raise UserError(tr("Choose the Share fields, from {fields}.", fields=listed(fields, 20)))
    if not eggs.name:
        raise UserError(
            tr(
                "The chart has no ice codes that Floewise knows: its fields are {fields}. "
                "If one holds each polygon's share, choose it under Share fields.",
                fields=listed(fields, 20) or tr("none"),
            )
        )
    return eggs


class EggDecoder:
    def __init__(self, fields: list[str], *, by_stage: bool) -> None:
        self._dialects = dialects_of({field.upper() for field in fields})
        self._by_stage = by_stage
        self.name = ", ".join(dict.fromkeys(dialect.name for dialect in self._dialects))
        self.classes: Sequence[str] = STAGES if by_stage else ICE_AND_WATER

    def __call__(self, row: Row) -> Shares | Surface:
        kind = self._read("TYPE", row)
        if isinstance(kind, Surface):
            return kind
        total = self._read("CT", row) or kind
        if total is None:
            raise Undecodable(tr("no concentration given"))
        try:
            egg = self._egg(total, row)
        except Undecodable:
            if self._by_stage:
                raise
            egg = Egg(total)
        return Shares(egg.by_stage() if self._by_stage else egg.ice_and_water(), str(egg))

    def surface(self, row: Row) -> Surface | None:
        try:
            kind = self._read("TYPE", row)
        except Undecodable:
            return None
        return kind if isinstance(kind, Surface) else None

    def _egg(self, total: Range, row: Row) -> Egg:
        if not total.high:
            return Egg(total)
        pairs = [(self._read("S" + rank, row), self._read("C" + rank, row)) for rank in "ABC"]
        pairs.append((self._read("CD", row), None))
        types = [
            IceType(stages or ANY_STAGE, amount)
            for stages, amount in pairs
            if stages or (amount and amount.high)
        ]
        return Egg(total, tuple(types), self._read("CN", row) or frozenset())

    def _read(self, role: str, row: Row) -> Any:
        """The meaning of the first slot for `role` that is filled in."""
        for dialect in self._dialects:
            slot = dialect.slots.get(role)
            code = slot.extract(row.get(slot.field), row) if slot else ""
            if slot and code:
                if code not in slot.table:
                    value = str(row[slot.field]).strip()
                    raise Undecodable(
                        tr('unknown code {field} = "{value}"', field=slot.field, value=value)
                    )
                return slot.table[code]
        return None


class FieldDecoder:
    """Shares typed into fields. Land and no-data are still known by their ice codes."""

    def __init__(
        self,
        fields: list[str],
        rows: list[Row],
        chosen: list[str],
        unit: Unit,
        eggs: EggDecoder,
        *,
        is_ice: bool,
    ) -> None:
        self._fields, self._eggs = [field.upper() for field in chosen], eggs
        absent = [name for name in chosen if name.upper() not in map(str.upper, fields)]
        if absent:
            raise UserError(
                tr(
                    "The chart has no field {absent}. Choose from {fields}.",
                    absent=listed(absent),
                    fields=listed(fields, 20),
                )
            )
        if len(chosen) > MAX_CLASSES:
            raise UserError(tr("Choose at most {most} share fields.", most=MAX_CLASSES))
        self._whole = _WHOLE.get(unit) or self._guess_whole(rows)
        self.name = tr(
            "shares from 0 to {whole} in {names}", whole=self._whole, names=listed(chosen)
        )
        named = chosen if len(chosen) > 1 else [tr("not {name}", name=chosen[0]), chosen[0]]
        self.classes: Sequence[str] = ICE_AND_WATER if is_ice else named

    def __call__(self, row: Row) -> Shares | Surface:
        surface = self._eggs.surface(row)
        if surface:
            return surface
        shares = [self._share(field, row) for field in self._fields]
        known = [share for share in shares if share is not None]
        if not known:
            raise Undecodable(tr("no share given"))
        if len(shares) == 1:
            known = [1 - known[0], known[0]]
            shares = [*known]
        if sum(known) > 1 + _ROUNDING:
            raise Undecodable(tr("shares that add up to more than the whole"))
        # The remainder belongs to the blank fields or, with none, to any class.
        rest, blanks = 1 - sum(known), len(shares) - len(known)
        if rest < 0 or (rest <= _ROUNDING and not blanks):
            shares, rest = [share and share / sum(known) for share in shares], 0
        bounds = [
            Range(0, rest) if share is None else Range(share, share + (0 if blanks else rest))
            for share in shares
        ]
        parts = [
            f"{bound.low:.0%} {name}" for bound, name in zip(bounds, self.classes) if bound.low
        ]
        return Shares(bounds, ", ".join(parts))

    def _share(self, field: str, row: Row) -> float | None:
        text = text_of(row[field])
        if not text:
            return None
        share = _number(row[field]) / (100 if text.endswith("%") else self._whole)
        if not 0 <= share <= 1 + 1e-6:
            raise Undecodable(tr('no valid share in {field} = "{value}"', field=field, value=text))
        return min(share, 1)

    def _guess_whole(self, rows: list[Row]) -> int:
        table = [
            [_number(row[field]) for field in self._fields if not text_of(row[field]).endswith("%")]
            for row in rows
        ]
        table = [[value for value in values if 0 <= value <= 100] for values in table]
        largest = max((value for values in table for value in values), default=0)
        if largest <= 1 + 1e-6:
            return 1
        sums = [sum(values) for values in table if sum(values)]
        if max(sums) > 10 * (1 + _ROUNDING):
            return 100
        if len(self._fields) > 1 and all(abs(total - 10) <= 10 * _ROUNDING for total in sums):
            return 10
        raise UserError(
            tr(
                "The values in {fields} reach {largest:g}, so they could be tenths or percent. "
                "Choose which under Unit of the shares.",
                fields=listed(self._fields),
                largest=largest,
            )
        )


def _number(value: object) -> float:
    """NaN where it is none."""
    if isinstance(value, (int, float)):
        return float(value)
    try:
        return float(text_of(value).rstrip("%").replace(",", "."))
    except ValueError:
        return math.nan
