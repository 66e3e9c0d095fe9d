"""Floewise's tab in QGIS's Log Messages panel."""

from __future__ import annotations

import configparser
import logging
import platform

from qgis.core import Qgis, QgsMessageLog

from ..core.errors import log
from ..core.paths import ROOT


class _Panel(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        text, level = self.format(record), Qgis.MessageLevel.Info
        if record.levelno >= logging.ERROR:
            text, level = f"{text}\n{_versions()}", Qgis.MessageLevel.Critical
        QgsMessageLog.logMessage(text, "Floewise", level, False)


def log_to_panel() -> None:
    """Send the log there and nowhere else, even after the plugin has been reloaded."""
    log.handlers, log.propagate = [_Panel()], False
    log.setLevel(logging.DEBUG)


def _versions() -> str:
    metadata = configparser.ConfigParser(interpolation=None)
    metadata.read(ROOT / "metadata.txt", encoding="utf-8")
    own = metadata["general"]["version"]
    return f"Floewise {own}, QGIS {Qgis.version()}, {platform.platform()}"
