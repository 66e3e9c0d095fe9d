"""Work done off the interface's thread, a job at a time, with results delivered back on it."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..core.errors import Canceled, message_for


class Background(QObject):
    """Also the reporter of its jobs. Nothing is delivered once it is closed."""

    failed = pyqtSignal(str)
    informed = pyqtSignal(str)
    warned = pyqtSignal(str)
    progressed = pyqtSignal(float)
    _arrived = pyqtSignal(object)

    def __init__(self) -> None:
        super().__init__()
        self._thread = ThreadPoolExecutor(1)
        self._newest: dict[str, object] = {}
        self._closed = False
        self._arrived.connect(self._deliver)

    @property
    def busy(self) -> bool:
        return bool(self._newest)

    def submit(self, topic: str, work: Callable[[], Any], then: Callable[[Any], None]) -> None:
        """A later job on the same topic supersedes this one."""
        ticket = self._newest[topic] = object()

        def attempt() -> None:
            if self._newest.get(topic) is not ticket:
                return
            try:
                outcome = then, work()
            except Canceled:
                return
            except Exception as error:
                outcome = self._fail, message_for(error)
            self._arrived.emit((topic, ticket, *outcome))

        self._thread.submit(attempt)

    def close(self, last: Callable[[], None] = lambda: None) -> None:
        """Cancel everything; `last` then runs on the thread, to release what the jobs held."""
        self._closed = True
        self._newest.clear()
        self._thread.submit(last)
        self._thread.shutdown(wait=False)

    def _deliver(self, arrival: tuple[str, object, Callable[[Any], None], Any]) -> None:
        topic, ticket, then, result = arrival
        if self._newest.get(topic) is ticket:
            del self._newest[topic]
            then(result)
        elif then == self._fail and not self._closed:
            then(result)  # It has stopped the engine, whichever job came next.

    def _fail(self, message: str) -> None:
        self.failed.emit(message)

    def info(self, message: str) -> None:
        self.informed.emit(message)

    def warn(self, message: str) -> None:
        self.warned.emit(message)

    def progress(self, fraction: float) -> None:
        self.check_canceled()
        self.progressed.emit(fraction)

    def check_canceled(self) -> None:
        if self._closed:
            raise Canceled
