"""Which Python runs the engine: a named one, else the private environment's, else QGIS's own."""

from __future__ import annotations

import importlib.util
import os
from pathlib import Path
from urllib.parse import quote

from qgis.core import QgsApplication, QgsNetworkAccessManager, QgsSettings
from qgis.PyQt.QtNetwork import QNetworkProxy

from ..core.errors import UserError
from ..core.i18n import tr
from ..core.packages import ENGINE_PACKAGES
from .interpreter import Interpreter, python_in, qgis_python

VARIABLE = "FLOEWISE_PYTHON"
PYTHON_SETTING = "floewise/python"


class NoEngine(UserError):
    pass


def profile_folder() -> Path:
    """Holds engines, checkpoints, and labels that have no other home."""
    return Path(QgsApplication.qgisSettingsDirPath()) / "floewise"


def pointer() -> Path:
    """The file that names the private environment in use. It is written only once that works."""
    return profile_folder() / "current.txt"


def private_python() -> Path | None:
    if not pointer().is_file():
        return None
    python = python_in(profile_folder() / pointer().read_text(encoding="utf-8"))
    return python if python.is_file() else None


def named_python() -> str:
    return os.environ.get(VARIABLE) or str(QgsSettings().value(PYTHON_SETTING, "") or "")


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
    if named or private:
        return Interpreter(Path(named or str(private)), foreign=True)
    if has_engine():
        return Interpreter(qgis_python(), foreign=False)
    raise NoEngine(
        tr(
            "Floewise's engine is not installed yet: choose Raster > Floewise > Engine, or run "
            "floewise:setupengine."
        )
    )


def proxy_url() -> str | None:
    """QGIS's proxy, with any credentials that it holds. The system's is found by pip itself."""
    proxy = QgsNetworkAccessManager.instance().fallbackProxy()
    kinds = QNetworkProxy.ProxyType
    if not proxy.hostName() or proxy.type() not in (kinds.HttpProxy, kinds.HttpCachingProxy):
        return None
    user, password = quote(proxy.user(), safe=""), quote(proxy.password(), safe="")
    return f"http://{f'{user}:{password}@' if user else ''}{proxy.hostName()}:{proxy.port()}"
