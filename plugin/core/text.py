"""Messages for users."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Protocol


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
    """Fill in a message. Every text that users see passes through here, as a literal."""
    return template.format(**values)


def listed(items: Iterable[object], most: int = 8) -> str:
    """The first few items, joined by commas."""
    texts = [str(item) for item in items]
    return ", ".join(texts[:most]) + (", …" if len(texts) > most else "")
