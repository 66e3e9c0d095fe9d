"""A child process that can always be stopped."""

from __future__ import annotations

import collections
import contextlib
import queue
import subprocess  # nosec B404
import threading
import time
from collections.abc import Callable, Iterator
from typing import IO, cast

from ..core.reporting import Reporter

NO_CONSOLE = getattr(subprocess, "CREATE_NO_WINDOW", 0)
_POLL_SECONDS = 0.1
_KEPT_LINES = 60  # of standard error, which is enough for a traceback


class Child:
    """Both output pipes are drained as they fill, and waiting on them checks for Cancel."""

    def __init__(self, command: list[str], environment: dict[str, str]) -> None:
        pipe = subprocess.PIPE
        # A list of arguments, and no shell.
        self._process = subprocess.Popen(  # nosec B603
            command,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            env=environment,
            creationflags=NO_CONSOLE,
        )
        self._input = cast(IO[bytes], self._process.stdin)
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._complaints: collections.deque[bytes] = collections.deque(maxlen=_KEPT_LINES)
        _drain(self._process.stdout, self._lines.put)
        self._complaining = _drain(self._process.stderr, self._complaints.append)

    @property
    def pid(self) -> int:
        return self._process.pid

    def write(self, line: bytes) -> None:
        with contextlib.suppress(OSError, ValueError):  # it has died, which `lines` will show
            self._input.write(line)
            self._input.flush()

    def lines(self, reporter: Reporter) -> Iterator[bytes]:
        """Whole lines of standard output, until the process ends."""
        while True:
            reporter.check_canceled()
            try:
                line = self._lines.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                continue
            if not line.endswith(b"\n"):
                self._lines.put(b"")
                return
            yield line

    def outcome(self, meanwhile: Callable[[], None] = lambda: None) -> tuple[int, str]:
        """Wait for its end. Returns its exit code, and its last words on standard error."""
        while (code := self._process.poll()) is None:
            meanwhile()
            time.sleep(_POLL_SECONDS)
        self._complaining.join(1)
        return code, b"".join(self._complaints).decode(errors="replace").strip()

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        with contextlib.suppress(OSError):
            self._input.close()


def _drain(pipe: IO[bytes] | None, keep: Callable[[bytes], None]) -> threading.Thread:
    def run() -> None:
        with cast(IO[bytes], pipe) as lines:
            for line in lines:
                keep(line)
        keep(b"")

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return thread
