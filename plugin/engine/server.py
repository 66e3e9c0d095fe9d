"""The engine's process: it answers jobs in order until its standard input closes."""

from __future__ import annotations

import os
import queue
import shutil
import sys
import threading
import traceback
from pathlib import Path
from typing import Any, BinaryIO

from ..core import wire
from ..core.staging import explain
from ..core.text import UserError, tr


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

    def receive(self) -> dict[str, Any]:
        return wire.decode(self._lines.get(), self.scratch)

    def send(self, **message: object) -> None:
        try:
            self._replies.write(wire.encode(message, self.scratch))
            self._replies.flush()
        except BrokenPipeError:
            self._quit()

    def info(self, message: str) -> None:
        self.send(info=message)

    def warn(self, message: str) -> None:
        self.send(warn=message)

    def progress(self, fraction: float) -> None:
        self.send(progress=fraction)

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


def main() -> None:
    """Arguments: the scratch folder, then any other folders to remove if QGIS dies."""
    connection = _Connection(Path(sys.argv[1]))
    connection.leftovers += sys.argv[2:]
    from .jobs import Jobs  # only now: it takes a second, in which QGIS may be killed

    jobs = Jobs(connection)
    while True:
        try:
            request = connection.receive()
            connection.send(result=getattr(jobs, request["job"])(**request["arguments"]))
        except ImportError:
            raise  # QGIS explains it, as it must when this module cannot load either
        except Exception as error:
            connection.send(error=_explained(error))


def _explained(error: Exception) -> str:
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError):
        return explain(error)
    if isinstance(error, MemoryError) or "out of memory" in str(error):
        return tr("The engine ran out of memory. Close other programs, or set Device to CPU.")
    place = traceback.extract_tb(error.__traceback__)[-1]
    return tr(
        "The engine failed: {reason} ({place}). Please report this with the log.",
        reason=f"{type(error).__name__}: {error}",
        place=f"{Path(place.filename).name}:{place.lineno}",
    )
