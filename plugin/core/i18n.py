"""Text in the user's language."""

from __future__ import annotations

import functools
import json
import os
from collections.abc import Iterable

from .paths import ROOT

LANGUAGE_VARIABLE = "FLOEWISE_LANGUAGE"  # how the engine learns QGIS's language
_language = os.environ.get(LANGUAGE_VARIABLE, "en")


def tr(template: str, /, **values: object) -> str:
    """Translate and fill in a message. Every text that users see passes through here.

    The engine has no Qt, so translations are plain JSON, in i18n/.
    """
    return _catalogue(_language).get(template, template).format(**values)


def language() -> str:
    return _language


def set_language(code: str) -> None:
    """For example `fr`, or `fr_CA`."""
    global _language
    _language = code[:2].lower()


@functools.cache
def _catalogue(code: str) -> dict[str, str]:
    path = ROOT / "i18n" / f"{code}.json"
    return json.loads(path.read_bytes()) if path.is_file() else {}


def listed(items: Iterable[object], most: int = 8) -> str:
    """The first few items, joined by commas."""
    texts = [str(item) for item in items]
    return ", ".join(texts[:most]) + (", …" if len(texts) > most else "")
