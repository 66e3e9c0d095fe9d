"""What decoding makes of a chart polygon."""

from __future__ import annotations

from dataclasses import dataclass

from .egg import Range


class Undecodable(Exception):
    """Why a polygon is left out."""


@dataclass(frozen=True)
class Shares:
    bounds: list[Range]
    description: str
