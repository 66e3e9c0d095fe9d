"""Setting up, repairing and removing the private environment in the user's QGIS profile."""

from __future__ import annotations

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from qgis.PyQt.QtCore import QLockFile

from ..core.text import Reporter, UserError, tr
from .engine import Engine
from .installer import Plan, build_environment
from .interpreter import Interpreter, python_in
from .settings import find_interpreter, pointer, profile_folder, proxy_url


def status(reporter: Reporter, python: Interpreter | None = None) -> str:
    """Proves that the engine runs, and describes it."""
    with Engine(python or find_interpreter()) as engine:
        return "\n".join(f"{name}: {value}" for name, value in engine.call("status", reporter))


def install(reporter: Reporter) -> None:
    """Build a new environment beside any old one, and switch to it only once it has run."""
    with _exclusively():
        plan, folder = Plan.for_this_machine(), profile_folder() / f"env-{uuid.uuid4().hex[:6]}"
        reporter.info(plan.describe(profile_folder()))
        build_environment(folder, plan, proxy_url(), reporter)
        status(reporter, Interpreter(python_in(folder), foreign=True))
        draft = folder / pointer().name
        draft.write_text(folder.name, encoding="utf-8")
        draft.replace(pointer())


def remove() -> None:
    with _exclusively():
        pointer().unlink(missing_ok=True)


@contextmanager
def _exclusively() -> Iterator[None]:
    """Afterwards, every environment but the current one is deleted."""
    profile_folder().mkdir(parents=True, exist_ok=True)
    lock = QLockFile(str(profile_folder() / "lock"))
    lock.setStaleLockTime(0)
    if not lock.tryLock(0):
        raise UserError(tr("The engine is being set up already. Wait for that to end."))
    try:
        yield
    finally:
        current = pointer().read_text(encoding="utf-8") if pointer().is_file() else None
        for folder in profile_folder().glob("env-*"):
            if folder.name != current:
                shutil.rmtree(folder, ignore_errors=True)
        lock.unlock()
