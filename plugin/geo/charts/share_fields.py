"""Shares given as plain numbers, in whichever unit."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from ...core.classes import ICE_AND_WATER, MAX_CLASSES
from ...core.enums import ShareUnit
from ...core.errors import UserError
from ...core.i18n import listed, tr
from ...core.meanings import WATER, meaning_of
from ..vector.tables import number_in
from .codes import Surface
from .dialects import Row, text_of
from .egg import Range
from .shares import Shares, Undecodable

_ROUNDING = 0.05


WHOLE = {ShareUnit.FRACTION: 1, ShareUnit.TENTHS: 10, ShareUnit.PERCENT: 100}


def _subject(field: str) -> str:
    """Say what a field such as `OW_pct` or `WaterFrac` is the share of."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", field)
    return re.sub(r"(?i)(pct|perc|frac|conc|share|prop|tenth)[a-z]*|%", "", words)


class FieldDecoder:
    """Shares typed into fields. Land and no-data are still known by their ice codes."""

    def __init__(
        self,
        fields: list[str],
        rows: list[Row],
        chosen: list[str],
        unit: ShareUnit,
        surface_of: Callable[[Row], Surface | None],
        *,
        is_ice: bool,
    ) -> None:
        self._fields, self._surface_of = [field.upper() for field in chosen], surface_of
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
        self._whole = WHOLE.get(unit) or self._guess_whole(rows)
        self.name = tr(
            "shares from 0 to {whole} in {names}", whole=self._whole, names=listed(chosen)
        )
        named = chosen if len(chosen) > 1 else [f"not {chosen[0]}", chosen[0]]
        self._is_of_water = is_ice and meaning_of(_subject(chosen[0])) == WATER
        self.classes: Sequence[str] = ICE_AND_WATER if is_ice else named

    def __call__(self, row: Row) -> Shares | Surface:
        surface = self._surface_of(row)
        if surface:
            return surface
        shares = [self._share(field, row) for field in self._fields]
        known = [share for share in shares if share is not None]
        if not known:
            raise Undecodable(tr("no share given"))
        if len(shares) == 1:
            known = [1 - known[0], known[0]][:: -1 if self._is_of_water else 1]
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
        share = number_in(row[field]) / (100 if text.endswith("%") else self._whole)
        if not 0 <= share <= 1 + 1e-6:
            raise Undecodable(tr('no valid share in {field} = "{value}"', field=field, value=text))
        return min(share, 1)

    def _guess_whole(self, rows: list[Row]) -> int:
        table = [
            [
                number_in(row[field])
                for field in self._fields
                if not text_of(row[field]).endswith("%")
            ]
            for row in rows
        ]
        table = [[value for value in values if 0 <= value <= 100] for values in table]
        largest = max((value for values in table for value in values), default=0)
        if largest <= 1 + 1e-6:
            return 1
        sums = [sum(values) for values in table if sum(values)]
        # Charts write codes such as 99 for unknown, so one large value among small ones is doubted.
        distinct = {value for values in table for value in values if value}
        large = {value for value in distinct if value > 10 * (1 + _ROUNDING)}
        doubted = large if len(large) == 1 and (distinct > large or 99 in large) else set()
        if any(
            sum(v for v in values if v not in doubted) > 10 * (1 + _ROUNDING) for values in table
        ):
            return 100
        if (
            not doubted
            and len(self._fields) > 1
            and all(abs(total - 10) <= 10 * _ROUNDING for total in sums)
        ):
            return 10
        raise UserError(
            tr(
                "The values in {fields} reach {largest:g}, so they could be tenths or percent, or "
                "fractions with a code for unknown. Choose which under Unit of the shares.",
                fields=listed(self._fields),
                largest=largest,
            )
        )
