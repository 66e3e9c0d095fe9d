"""Setting up, repairing and removing the private environment in the user's QGIS profile."""

from __future__ import annotations

import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from qgis.PyQt.QtCore import QLockFile

from ..core.errors import UserError
from ..core.i18n import tr
from ..core.reporting import Reporter
from .installer import Plan, build_environment
from .interpreter import Interpreter, python_in
from .settings import pointer, profile_folder, proxy_url


def install(reporter: Reporter, check: Callable[[Interpreter], object]) -> None:
    """Build a new environment beside any old one, and switch to it only once `check` has run it."""
    with _exclusively():
        plan, folder = Plan.for_this_machine(), profile_folder() / f"env-{uuid.uuid4().hex[:6]}"
        reporter.info(plan.describe(profile_folder()))
        build_environment(folder, plan, proxy_url(), reporter)
        check(Interpreter(python_in(folder), foreign=True))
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
