"""Who issues a chart, for where and when, and the names of its files."""

from __future__ import annotations

import re
import string
import unicodedata
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from ...core.errors import UserError
from ...core.i18n import tr
from ..charts.sigrid import SOURCE_SEPARATOR, CodedPolygon


@dataclass(frozen=True)
class Issue:
    organisation: str
    region: str
    valid: datetime
    contact: str
    sources: dict[str, datetime | None]

    @property
    def valid_text(self) -> str:
        return time_text(self.valid)

    def unused_stem(self, folder: Path) -> str:
        """Name its files as SIGRID-3 does. The version letter moves on, so none is replaced."""
        start = f"DRAFT-{_token(self.organisation)}_{_token(self.region)}_{self.valid:%Y%m%d}_pl_"
        for stem in (start + letter for letter in string.ascii_lowercase):
            if not any(folder.glob(f"{stem}[._]*")):
                return stem
        raise UserError(
            tr("{folder} has 26 versions of this chart. Choose another.", folder=folder)
        )


def sources_of(polygons: list[CodedPolygon]) -> dict[str, datetime | None]:
    """List them newest first."""
    sea = (each for each in polygons if not each.is_land)
    dated = sorted(sea, key=lambda each: each.observed or datetime.min, reverse=True)
    # A polygon with several sources has the time of the oldest, so the first time found is right.
    sources: dict[str, datetime | None] = {}
    for polygon in dated:
        for name in polygon.source.split(SOURCE_SEPARATOR):
            sources.setdefault(name, polygon.observed)
    return sources


def time_text(time: datetime | None) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC" if time else tr("time unknown")


def _token(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return "".join(word[0].upper() + word[1:] for word in re.findall("[A-Za-z0-9]+", plain)) or "X"
