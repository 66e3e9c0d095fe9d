"""Telling a CT field of SIGRID-3 codes from one that holds plain tenths, percent or fractions."""

from __future__ import annotations

import math
import re

from ...core.enums import ShareUnit
from ...core.errors import UserError
from ...core.i18n import listed, tr
from ..vector.tables import number_in
from .codes import CONCENTRATION, NINE_PLUS
from .dialects import Row, code_of, text_of
from .egg import Range
from .share_fields import WHOLE

_ONLY_IN_SIGRID = {"POLY_TYPE", "SA", "FA", "CA"}
_EITHER = {"0", "1", "2", "10"}  # These are codes, and also tenths.


def whole_of_ct(rows: list[Row], unit: ShareUnit) -> int | None:
    """What a CT field counts up to, or None if it holds codes."""
    texts = {text_of(row.get("CT")) for row in rows} - {"", "99"}
    found = {code for code in map(code_of, texts) if code == "9+" or 0 <= number_in(code) <= 100}
    foreign, is_sigrid = found - CONCENTRATION.keys(), bool(_ONLY_IN_SIGRID & rows[0].keys())
    is_padded = any(re.fullmatch(r"0\d", text) for text in texts)
    is_either = len(found) > 1 and found <= _EITHER and not (is_sigrid or is_padded)
    largest = max((number_in(code.rstrip("+")) for code in found), default=0)
    # A unit that the user gives holds, unless the values cannot be in it.
    if unit in WHOLE and 0 < largest <= WHOLE[unit] and not (is_sigrid and found & {"91", "92"}):
        return WHOLE[unit]
    if unit == ShareUnit.CODES or not (foreign or is_either):
        return None
    if is_sigrid and largest > 10 and "100" not in foreign:
        return None  # Some of its codes are mistyped, and those polygons are left out.
    if unit != ShareUnit.AUTOMATIC:
        return WHOLE[unit]
    if foreign and (largest <= 10 or largest == 100):
        return next(whole for whole in WHOLE.values() if largest <= whole)
    raise UserError(
        tr(
            "The values in CT ({values}) could be SIGRID-3 codes, where 10 means one tenth, or "
            "plain shares. Choose which under Unit of the shares.",
            values=listed(sorted(found, key=number_in)),
        )
    )


def plain_concentration(text: str, whole: int) -> Range | None:
    """For a share or a range of them, such as 4, 4-6 or 9+."""
    if text == "9+":
        return NINE_PLUS
    ends = [number_in(end) / whole for end in text.split("-", 1)]
    is_share = all(map(math.isfinite, ends)) and 0 <= ends[0] <= ends[-1] <= 1
    return Range(ends[0], ends[-1]) if is_share else None
