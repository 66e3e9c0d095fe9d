"""When a scene was taken or a chart drawn, where its name or contents say."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable
from datetime import date, timedelta

_YEAR, _MONTH, _DAY = r"(?P<y>19[7-9]\d|20\d\d)", r"(?P<m>0[1-9]|1[0-2])", r"(?P<d>[0-3]\d)"
_PATTERNS = (
    rf"(?<!\d){_DAY}{_MONTH}{_YEAR}_C[A-Z]{{3}}",  # inside the Canadian archive's zips
    rf"miz{_YEAR}(?P<ordinal>[0-3]\d\d)",  # the US National Ice Center's daily charts
    rf"(?<!\d){_YEAR}-?{_MONTH}-?{_DAY}(\d{{4}}|\d{{6}})?(?!\d)",
)


def first_date(texts: Iterable[object]) -> date | None:
    for text in texts:
        for pattern in _PATTERNS:
            match = re.search(pattern, str(text))
            parts = {name: int(part) for name, part in match.groupdict().items()} if match else {}
            if "ordinal" in parts:
                return date(parts["y"], 1, 1) + timedelta(parts["ordinal"] - 1)
            with contextlib.suppress(KeyError, ValueError):
                return date(parts["y"], parts["m"], parts["d"])
    return None
