"""From a chart polygon's attributes to bounds on its classes' shares."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol

from ...core.classes import ICE_AND_WATER, STAGES
from ...core.enums import ShareUnit, Target
from ...core.errors import UserError
from ...core.i18n import listed, tr
from .codes import CONCENTRATION, Surface
from .concentrations import plain_concentration, whole_of_ct
from .dialects import Dialect, Row, Slot, dialects_of
from .egg import ANY_STAGE, Egg, IceType, Range
from .share_fields import FieldDecoder
from .shares import Shares, Undecodable


class Decoder(Protocol):
    name: str
    classes: Sequence[str]

    def __call__(self, row: Row) -> Shares | Surface: ...


def decoder_for(
    fields: list[str], rows: list[Row], target: Target, share_fields: list[str], unit: ShareUnit
) -> Decoder:
    if target == Target.STAGES and share_fields:
        raise UserError(tr("Ice stages come from egg codes. Clear Share fields, or map those."))
    dialects, chosen = (
        dialects_of({field.upper() for field in fields}),
        list(map(str.upper, share_fields)),
    )
    if unit == ShareUnit.CODES and len(chosen) == 1:
        dialects = [Dialect("SIGRID-3", {"CT": Slot(chosen[0], CONCENTRATION)}, ()), *dialects]
    # A field of codes stays one when it is chosen as the share: 98 means ice free, not 98%.
    is_coded = unit == ShareUnit.CODES or (
        unit == ShareUnit.AUTOMATIC and chosen in (["CT"], ["SGD_CT"])
    )
    if is_coded and len(chosen) == 1 and chosen[0] in rows[0]:
        share_fields, target = [], Target.ICE_AND_WATER
    whole = None if share_fields else whole_of_ct(rows, unit)
    eggs = EggDecoder(dialects, whole, by_stage=target == Target.STAGES)
    if share_fields:
        is_ice = target == Target.ICE_AND_WATER and len(share_fields) == 1
        return FieldDecoder(fields, rows, share_fields, unit, eggs.surface, is_ice=is_ice)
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
    def __init__(self, dialects: list[Dialect], whole: int | None, *, by_stage: bool) -> None:
        """`whole` is what CT and its partials count up to, where they are not codes."""
        self._dialects, self._whole, self._by_stage = dialects, whole, by_stage
        self.name = ", ".join(dict.fromkeys(dialect.name for dialect in self._dialects))
        if whole:
            self.name = tr("shares from 0 to {whole} in {names}", whole=whole, names="CT")
        self.classes: Sequence[str] = STAGES if by_stage else ICE_AND_WATER

    def __call__(self, row: Row) -> Shares | Surface:
        egg = self.egg(row)
        if isinstance(egg, Surface):
            return egg
        return Shares(egg.by_stage() if self._by_stage else egg.ice_and_water(), str(egg))

    def egg(self, row: Row) -> Egg | Surface:
        kind = self._read("TYPE", row)
        if isinstance(kind, Surface):
            return kind
        total = self._read("CT", row) or kind
        if total is None:
            raise Undecodable(tr("no concentration given"))
        try:
            return self._egg(total, row)
        except Undecodable:
            if self._by_stage:
                raise
            return Egg(total)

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
        return self.lookup(role, row)[2]

    def lookup(self, role: str, row: Row) -> tuple[Slot | None, str, Any]:
        """Find the first slot for `role` that is filled in, its code, and what that means."""
        for dialect in self._dialects:
            slot = dialect.slots.get(role)
            code = slot.extract(row.get(slot.field), row) if slot else ""
            if slot and code:
                table = slot.table
                if self._whole and slot.field in ("CT", "CA", "CB", "CC"):
                    amount = plain_concentration(code, self._whole)
                    table = {code: amount} if amount else {"99": None}
                if code not in table:
                    value = str(row[slot.field]).strip()
                    raise Undecodable(
                        tr('unknown code {field} = "{value}"', field=slot.field, value=value)
                    )
                return slot, code, table[code]
        return None, "", None
