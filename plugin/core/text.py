"""Messages for users."""

from __future__ import annotations

import functools
import json
import os
from collections.abc import Iterable
from typing import Protocol

from .paths import ROOT

LANGUAGE_VARIABLE = "FLOEWISE_LANGUAGE"  # how the engine learns QGIS's language
_language = os.environ.get(LANGUAGE_VARIABLE, "en")


class UserError(Exception):
    """A failure whose message names the cause and the remedy, and is shown as it stands."""


class Canceled(Exception):
    """The user pressed Cancel."""


class Reporter(Protocol):
    """Where long work reports to."""

    def info(self, message: str) -> None: ...

    def warn(self, message: str) -> None: ...

    def progress(self, fraction: float) -> None:
        """Say how much of the present step is done, from 0 to 1, and check for Cancel."""

    def check_canceled(self) -> None:
        """Raise Canceled if the user has asked to stop."""


class Silent:
    """A reporter for work that nobody watches."""

    def info(self, message: str) -> None:
        pass

    def warn(self, message: str) -> None:
        pass

    def progress(self, fraction: float) -> None:
        pass

    def check_canceled(self) -> None:
        pass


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
