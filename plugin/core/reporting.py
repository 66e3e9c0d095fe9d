"""How long work tells of its progress, and learns that it is canceled."""

from __future__ import annotations

from typing import Protocol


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
