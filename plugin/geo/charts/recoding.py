"""From any dialect's attributes to SIGRID-3's own codes, losing no more than it must."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...core.enums import ShareUnit
from ...core.errors import UserError
from ...core.i18n import listed, tr
from . import codes
from .codes import Surface
from .concentrations import whole_of_ct
from .decoding import EggDecoder
from .dialects import Row, code_of, dialects_of, text_of
from .egg import ANY_STAGE, Range
from .shares import Undecodable
from .sigrid import EGG_FIELDS, Codes

_UNKNOWN = "99"
_FAST_ICE = "08"
# These are the codes that the standard lists, each with what it means.
_CONCENTRATIONS = {
    code.zfill(2): meaning
    for code, meaning in codes.CONCENTRATION.items()
    if isinstance(meaning, Range) and code not in ("0", "55", "2", "18")
}
_STAGES_OF_EGGS = dict(
    zip(
        [*"123456789", "1.", "4.", "7.", "8.", "9.", "L", "L.", "B"],
        [*map(str, range(81, 90)), "91", "93", "95", "96", "97", "98", "98", "79"],
    )
)
_BERGY_WATER = {"CT": "2", "SGD_CT": "2", "E_CT": "2", "ICEACT": "3", "N_CT": "0.2"}
_BERGY_NAMES, _FAST_NAMES = {"BERGY WATER", "101", "127"}, {"FAST ICE", "106", "124"}
_LEGENDS = ("A_LEGEND", "PNT_TYPE", "NIS_CLASS", "ICE_TYPE")


class Recoder:
    def __init__(self, fields: Sequence[str], rows: list[Row], unit: ShareUnit) -> None:
        names = {field.upper() for field in fields}
        self._dialects = dialects_of(names)
        if not self._dialects:
            raise UserError(
                tr(
                    "The chart has no ice codes that Floewise knows: its fields are {fields}. "
                    "Choose a chart with a total concentration, such as CT.",
                    fields=listed(fields, 20) or tr("none"),
                )
            )
        self._whole = whole_of_ct(rows, unit) if rows else None
        self._decoder = EggDecoder(self._dialects, self._whole, by_stage=False)
        read = {slot.field for dialect in self._dialects for slot in dialect.slots.values()}
        self.fields = [field for field in fields if field.upper() in read | {"CF", "FP", "FS"}]
        self.is_sigrid = {*EGG_FIELDS, "POLY_TYPE"} <= names and len(self._dialects) == 1
        self.is_sigrid &= not self._whole

    def __call__(self, row: Row) -> Codes:
        """Raises Undecodable if the total cannot be read. Any other such part is unknown."""
        egg, said = self._decoder.egg(row), {text_of(row.get(field)) for field in _LEGENDS}
        if egg is Surface.NO_DATA:
            return {"POLY_TYPE": "N"}
        if egg is Surface.LAND:
            return {"POLY_TYPE": "S" if text_of(row.get("POLY_TYPE")) == "S" else "L"}
        if not egg.total.high:
            return {"POLY_TYPE": "W", "CT": "98"}
        found = {role: self._code(role, row) for role in EGG_FIELDS[1:]}
        found |= {"POLY_TYPE": "I", "CT": _concentration_code(egg.total)}
        is_bergy = any(code_of(row.get(field)) == code for field, code in _BERGY_WATER.items())
        if found["CT"] == "01" and (is_bergy or said & _BERGY_NAMES):
            found["CT"] = "02"
        if said & _FAST_NAMES and not found["FA"]:
            found["FA"] = _FAST_ICE
        found["CF"] = _forms(row)
        return {role: code for role, code in found.items() if code}

    def _code(self, role: str, row: Row) -> str:
        try:
            slot, code, meaning = self._decoder.lookup(role, row)
        except Undecodable:
            return _UNKNOWN
        if slot is None:
            return ""
        if role.startswith("F"):
            return str(meaning)
        if role in ("CA", "CB", "CC"):
            return _concentration_code(meaning) if meaning else _UNKNOWN
        if slot.table in (codes.EGG_STAGE, codes.EGG_TRACE_STAGE):
            return _STAGES_OF_EGGS.get(code, _UNKNOWN)
        if slot.table is codes.S411_STAGE and meaning == ANY_STAGE and code == "70":
            return _STAGES_OF_EGGS["B"]
        return "" if code in ("0", "1") else code.zfill(2)


def _concentration_code(amount: Range) -> str:
    """Choose the listed code that is nearest, of those that allow at least as much ice."""

    def distance(code: str) -> tuple[float, float]:
        own = _CONCENTRATIONS[code]
        return round(own.high - amount.high, 6), abs(own.low - amount.low)

    return min((code for code in _CONCENTRATIONS if distance(code)[0] >= 0), key=distance)


def _forms(row: Row) -> str:
    """Give the predominant and secondary forms as one code, as charts before version 3 do."""
    joined: Any = str(row.get("CF") or "").rstrip()
    parts = [joined[:2], joined[2:]] if joined else [row.get("FP"), row.get("FS")]
    known = [codes.FORM.get(code_of(part)) for part in parts]
    return "".join(str(form or "-9") for form in known) if any(known) else ""
