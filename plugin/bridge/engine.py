"""The engine as QGIS sees it: jobs go out, and results come back in the same order."""

from __future__ import annotations

import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, cast

from ..core import protocol, wire
from ..core.errors import UserError, log
from ..core.i18n import tr
from ..core.protocol import Job, Result
from ..core.reporting import Reporter
from .child import Child
from .interpreter import LAUNCHER, Interpreter
from .launch import WRONG_PREFIX


@dataclass(frozen=True)
class Pending(Generic[Result]):
    """A job that has been sent. The engine works on it while QGIS does something else."""

    _engine: Engine
    _number: int

    def result(self, reporter: Reporter) -> Result:
        """Wait for it, relaying its log and progress meanwhile."""
        return cast(Result, self._engine.result_of(self._number, reporter))


class Engine:
    """The jobs are in `core.protocol`. The process removes `leftovers` if QGIS is killed."""

    def __init__(self, python: Interpreter, leftovers: Iterable[str] = ()) -> None:
        self._python = python.path
        self._sent = self._received = 0
        self._uncollected: dict[int, object] = {}
        self._scratch = Path(tempfile.mkdtemp(prefix="floewise-"))
        command = [python.path, LAUNCHER, "plugin.engine.server", self._scratch, *leftovers]
        try:
            self._child = Child([str(word) for word in command], python.environment())
        except OSError as error:
            self._scratch.rmdir()
            raise UserError(
                tr(
                    "{path} cannot be run: {reason}. Name a Python interpreter.",
                    path=python.path,
                    reason=error.strerror,
                )
            ) from error

    def __enter__(self) -> Engine:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def pid(self) -> int:
        return self._child.pid

    @contextmanager
    def workspace(self) -> Iterator[Path]:
        """Lend a temporary folder, which is removed even if QGIS is killed."""
        folder = Path(tempfile.mkdtemp(dir=self._scratch))
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def close(self) -> None:
        self._child.kill()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def call(self, job: Job[Result], reporter: Reporter) -> Result:
        return self.send(job).result(reporter)

    def send(self, job: Job[Result]) -> Pending[Result]:
        self._child.write(wire.encode(job, self._scratch))
        self._sent += 1
        return Pending(self, self._sent)

    def result_of(self, number: int, reporter: Reporter) -> object:
        while self._received < number:
            ending = self._next_ending(reporter)
            self._received += 1
            if isinstance(ending, protocol.Failure):
                raise UserError(ending.message)
            self._uncollected[self._received] = ending.result
        return self._uncollected.pop(number)

    def _next_ending(self, reporter: Reporter) -> protocol.Success | protocol.Failure:
        for line in self._child.lines(reporter):
            if not line.startswith(b'{"'):
                continue  # The interpreter's start-up files printed it.
            message = wire.decode(line, self._scratch)
            if isinstance(message, (protocol.Success, protocol.Failure)):
                return message
            if isinstance(message, protocol.Note):
                (reporter.warn if message.is_warning else reporter.info)(message.text)
            elif isinstance(message, protocol.Advance):
                reporter.progress(message.fraction)
            elif isinstance(message, protocol.LogEntry):
                log.log(message.level, "%s", message.text)
        code, last_words = self._child.outcome()
        log.error("The engine (%s) ended with code %s:\n%s", self._python, code, last_words)
        raise UserError(_why_it_ended(self._python, code, last_words))


def _why_it_ended(python: Path, code: int, last_words: str) -> str:
    lines = last_words.splitlines()
    library = re.search(r".*(WinError (126|1114)|DLL load failed).*", last_words)
    if library:
        return tr(
            "Windows cannot load PyTorch's libraries. Install the latest Microsoft Visual C++ "
            "Redistributable (x64), then repair the engine under Raster > Floewise > Engine.\n"
            "{reason}",
            reason=library[0],
        )
    if re.search(f"ImportError|ModuleNotFoundError|OSError|{WRONG_PREFIX}", last_words):
        return tr(
            "The engine's Python ({python}) cannot load its packages: {reason}. "
            "Repair it under Raster > Floewise > Engine.",
            python=python,
            reason=lines[-1],
        )
    message = tr(
        "The engine stopped unexpectedly (exit code {code}), perhaps for lack of memory. "
        "Nothing was changed; close other programs and run again.",
        code=code,
    )
    return "\n".join([message, *lines[-3:]])
