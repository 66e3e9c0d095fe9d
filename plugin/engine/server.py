"""The engine's process: it answers jobs in order until its standard input closes."""

from __future__ import annotations

import logging
import os
import queue
import shutil
import sys
import threading
from pathlib import Path
from typing import BinaryIO

from ..core import protocol, wire
from ..core.errors import log, message_for


class _Connection:
    """Also the reporter of every job. Cancel needs no check here: it kills the process."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.leftovers = [str(scratch)]
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        # Libraries must reach neither pipe: they print, and on Windows they hang on a busy stdin.
        requests, self._replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        threading.Thread(target=self._listen, args=(requests,), daemon=True).start()

    def receive(self) -> object:
        return wire.decode(self._lines.get(), self.scratch)

    def send(self, message: object) -> None:
        try:
            self._replies.write(wire.encode(message, self.scratch))
            self._replies.flush()
        except BrokenPipeError:
            self._quit()

    def info(self, message: str) -> None:
        self.send(protocol.Note(message, is_warning=False))

    def warn(self, message: str) -> None:
        self.send(protocol.Note(message, is_warning=True))

    def progress(self, fraction: float) -> None:
        self.send(protocol.Advance(fraction))

    def check_canceled(self) -> None:
        pass

    def _listen(self, requests: BinaryIO) -> None:
        for line in requests:
            self._lines.put(line)
        self._quit()

    def _quit(self) -> None:
        """QGIS is gone, perhaps killed, so nobody else will clear up."""
        for folder in self.leftovers:
            shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)


class _Relay(logging.Handler):
    """Sends the log to QGIS. An error also says what the engine runs on."""

    def __init__(self, connection: _Connection) -> None:
        super().__init__()
        self._connection = connection

    def emit(self, record: logging.LogRecord) -> None:
        from .status import environment

        facts = environment().items() if record.levelno >= logging.ERROR else ()
        text = "\n".join([self.format(record), *(f"{name}: {value}" for name, value in facts)])
        self._connection.send(protocol.LogEntry(record.levelno, text))


def main() -> None:
    """Arguments: the scratch folder, then any other folders to remove if QGIS dies."""
    connection = _Connection(Path(sys.argv[1]))
    connection.leftovers += sys.argv[2:]
    from .jobs import Jobs  # only now: it takes a second, in which QGIS may be killed

    log.addHandler(_Relay(connection))
    log.setLevel(logging.DEBUG)
    jobs = Jobs(connection)
    while True:
        try:
            connection.send(protocol.Success(jobs.do(connection.receive())))
        except ImportError:
            raise  # QGIS explains it, as it must when this module cannot load either
        except Exception as error:
            connection.send(protocol.Failure(message_for(error)))
