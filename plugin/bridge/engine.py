"""The engine as QGIS sees it: jobs go out, and results come back in the same order."""

from __future__ import annotations

import re
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..core import wire
from ..core.text import Reporter, UserError, tr
from .child import Child
from .interpreter import Interpreter

_LAUNCHER = Path(__file__).with_name("launch.py")


class Engine:
    """Jobs are the methods of `engine.jobs.Jobs`. It removes `leftovers` if QGIS is killed."""

    def __init__(self, python: Interpreter, leftovers: Iterable[str] = ()) -> None:
        self._python = python.path
        self._scratch = Path(tempfile.mkdtemp(prefix="floewise-"))
        command = [python.path, _LAUNCHER, "plugin.engine.server", self._scratch, *leftovers]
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

    def close(self) -> None:
        self._child.kill()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def call(self, job: str, reporter: Reporter, /, **arguments: object) -> Any:
        self.send(job, **arguments)
        return self.receive(reporter)

    def send(self, job: str, /, **arguments: object) -> None:
        self._child.write(wire.encode({"job": job, "arguments": arguments}, self._scratch))

    def receive(self, reporter: Reporter) -> Any:
        """The result of the oldest unanswered job, relaying its log and progress meanwhile."""
        for line in self._child.lines(reporter):
            if not line.startswith(b'{"'):
                continue  # printed by the interpreter's start-up files
            ((kind, content),) = wire.decode(line, self._scratch).items()
            if kind == "result":
                return content
            if kind == "error":
                raise UserError(content)
            getattr(reporter, kind)(content)
        code, last_words = self._child.outcome()
        if re.search("ImportError|ModuleNotFoundError", last_words):
            raise UserError(
                tr(
                    "The engine's Python ({python}) cannot load its packages: {reason}. "
                    "Repair it under Raster > Floewise > Engine.",
                    python=self._python,
                    reason=last_words.splitlines()[-1],
                )
            )
        message = tr(
            "The engine stopped unexpectedly (exit code {code}), perhaps for lack of memory. "
            "Nothing was changed; close other programs and run again.",
            code=code,
        )
        raise UserError(f"{message}\n{last_words}".strip())
