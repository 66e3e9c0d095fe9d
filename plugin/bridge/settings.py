"""Which Python runs the engine: a named one, else the private environment's, else QGIS's own."""

from __future__ import annotations

import importlib.util
import os
from pathlib import Path

from qgis.core import QgsApplication, QgsSettings
from qgis.PyQt.QtCore import QStandardPaths

from ..core.errors import UserError
from ..core.i18n import tr
from ..core.packages import ENGINE_PACKAGES
from .interpreter import Interpreter

VARIABLE = "FLOEWISE_PYTHON"
PYTHON_SETTING = "floewise/python"
INDEX_SETTING = "floewise/index"
MIRROR_SETTING = "floewise/pythonMirror"
ENVIRONMENT = "env"  # within an installation


class NoEngine(UserError):
    pass


def profile_folder() -> Path:
    """Holds checkpoints, and labels that have no other home."""
    return Path(QgsApplication.qgisSettingsDirPath()) / "floewise"


def engine_folder() -> Path:
    """It is shared by all profiles and, unlike them, does not roam with a Windows account."""
    place = QStandardPaths.StandardLocation.GenericDataLocation
    return Path(QStandardPaths.writableLocation(place)) / "floewise"


def pointer() -> Path:
    """The file that names the installation in use. It is written only once that works."""
    return engine_folder() / "current.txt"


def current_installation() -> Path | None:
    return engine_folder() / pointer().read_text(encoding="utf-8") if pointer().is_file() else None


def private_python() -> Interpreter | None:
    folder = current_installation()
    python = folder and Interpreter.of_environment(folder / ENVIRONMENT)
    return python if python and python.path.is_file() else None


def setting(key: str) -> str:
    return str(QgsSettings().value(key, "") or "").strip()


def named_python() -> str:
    return os.environ.get(VARIABLE) or setting(PYTHON_SETTING)


def own_index() -> str:
    named = map(os.environ.get, ("UV_DEFAULT_INDEX", "PIP_INDEX_URL"))
    return setting(INDEX_SETTING) or next(filter(None, named), "")


def python_mirror() -> str:
    return setting(MIRROR_SETTING) or os.environ.get("UV_PYTHON_INSTALL_MIRROR", "")


def has_engine() -> bool:
    return bool(named_python() or private_python()) or all(
        map(importlib.util.find_spec, ENGINE_PACKAGES)
    )


def find_interpreter() -> Interpreter:
    named, private = named_python(), private_python()
    if named and not Path(named).is_file():
        raise UserError(
            tr(
                "There is no Python at {path}. Correct {name}, or the engine's page.",
                path=named,
                name=VARIABLE,
            )
        )
    if named:
        return Interpreter(Path(named))
    if private:
        return private
    if has_engine():
        return Interpreter.of_qgis()
    raise NoEngine(
        tr(
            "Floewise's engine is not installed yet: choose Raster > Floewise > Engine, or run "
            "floewise:setupengine."
        )
    )
