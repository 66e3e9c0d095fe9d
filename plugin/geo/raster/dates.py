"""When a scene was taken or a chart drawn, where its name or contents say. Times are in UTC."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable
from datetime import datetime, timedelta, timezone

ACQUIRED = "ACQUISITION_START_TIME"  # GDAL's name for it in a raster's metadata
_YEAR, _MONTH, _DAY = r"(?P<y>19[7-9]\d|20\d\d)", r"(?P<m>0[1-9]|1[0-2])", r"(?P<d>[0-3]\d)"
_CLOCK = r"[T_ ]?(?P<hours>[01]\d|2[0-3]):?(?P<minutes>[0-5]\d)(:?(?P<seconds>[0-5]\d))?"
_PATTERNS = (
    rf"(?<!\d){_DAY}{_MONTH}{_YEAR}_C[A-Z]{{3}}",  # inside the Canadian archive's zips
    rf"miz{_YEAR}(?P<ordinal>[0-3]\d\d)",  # the US National Ice Center's daily charts
    rf"(?<!\d){_YEAR}-?{_MONTH}-?{_DAY}({_CLOCK})?(?!\d)",
)


def first_time(texts: Iterable[object]) -> datetime | None:
    """Find the first time among the texts. A date alone stands for its midnight."""
    for text in texts:
        for pattern in _PATTERNS:
            match = re.search(pattern, str(text))
            parts = {k: int(part) for k, part in match.groupdict("0").items()} if match else {}
            if "ordinal" in parts:
                return datetime(parts["y"], 1, 1) + timedelta(parts["ordinal"] - 1)
            with contextlib.suppress(KeyError, ValueError):
                return datetime(parts.pop("y"), parts.pop("m"), parts.pop("d")) + timedelta(**parts)
    return None


def typed_time(text: str) -> datetime | None:
    """Read all of a text as a time of ISO 8601, in UTC unless it says otherwise."""
    try:
        time = datetime.fromisoformat(re.sub(r"\s*(Z|UTC)$", "", text))
    except ValueError:
        return None
    return time.astimezone(timezone.utc).replace(tzinfo=None) if time.tzinfo else time


def stamp(time: datetime | None) -> str:
    """Write a time as ISO 8601 does, or nothing if it is unknown."""
    return f"{time:%Y-%m-%dT%H:%M:%SZ}" if time else ""
