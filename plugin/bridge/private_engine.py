"""Setting up, repairing and removing the engine's own environment."""

from __future__ import annotations

import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from qgis.PyQt.QtCore import QLockFile

from ..core.errors import UserError
from ..core.i18n import tr
from ..core.reporting import Reporter
from .installer import Installer
from .interpreter import Interpreter
from .plan import Plan
from .settings import current_installation, engine_folder, pointer

INSTALLATION = "e-{}"  # The name is short, because Windows limits the length of paths.


def install(plan: Plan, reporter: Reporter, check: Callable[[Interpreter], object]) -> None:
    """Build a new environment beside any old one, and switch to it only once `check` has run it."""
    with _exclusively():
        folder = engine_folder() / INSTALLATION.format(secrets.token_hex(3))
        reporter.info(plan.describe(engine_folder()))
        Installer(folder, plan, reporter).install(check)
        draft = folder / pointer().name
        draft.write_text(folder.name, encoding="utf-8")
        draft.replace(pointer())


def remove() -> None:
    with _exclusively():
        pointer().unlink(missing_ok=True)


@contextmanager
def _exclusively() -> Iterator[None]:
    """Afterwards, every installation but the current one is deleted."""
    engine_folder().mkdir(parents=True, exist_ok=True)
    lock = QLockFile(str(engine_folder() / "lock"))
    lock.setStaleLockTime(0)
    if not lock.tryLock(0):
        if lock.error() == QLockFile.LockError.LockFailedError:
            raise UserError(tr("The engine is being set up already. Wait for that to end."))
        raise UserError(
            tr("Cannot write in {folder}. Check that its disk has room.", folder=engine_folder())
        )
    try:
        yield
    finally:
        for folder in engine_folder().glob(INSTALLATION.format("*")):
            if folder != current_installation():
                shutil.rmtree(folder, ignore_errors=True)
        lock.unlock()
