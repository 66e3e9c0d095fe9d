"""Runs the journey that the environment names, and writes the verdict."""

import importlib
import os
import sys
import time
import traceback
from pathlib import Path

from qgis.PyQt.QtCore import QCoreApplication, Qt, QTimer
from qgis.PyQt.QtWidgets import (
    QMessageBox,
)

from journeys.screen import (
    FACTS,
    pause,
    picture,
    shown,
    window,
)


def end(verdict):
    if verdict != "ok":
        picture("failure")
    Path(FACTS["verdict"]).write_text(verdict)
    os._exit(0)


def start():
    yield from importlib.import_module(f"journeys.{FACTS['name']}").journey()


def drive(journey):
    condition, since = pause(1), time.monotonic()

    def tick():
        nonlocal condition, since
        try:
            if shown(QMessageBox):
                raise AssertionError(shown(QMessageBox).text())
            if condition():
                condition, since = next(journey), time.monotonic()
            elif time.monotonic() - since > FACTS.get("patience", 60):
                journey.throw(TimeoutError())
        except StopIteration:
            end("ok")
        except Exception:
            end(traceback.format_exc())
        QTimer.singleShot(20, tick)

    tick()


def main():
    QCoreApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    sys.excepthook = lambda *error: end("".join(traceback.format_exception(*error)))
    window.setGeometry(0, 0, 1400, 950)
    drive(start())
