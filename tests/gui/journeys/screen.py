"""What journeys see and do on QGIS's screen."""

import json
import os
import time
from pathlib import Path

import processing
from qgis.core import (
    QgsProject,
)
from qgis.PyQt.QtCore import QEvent, QPointF, Qt, QTimer
from qgis.PyQt.QtGui import QMouseEvent
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import (
    QApplication,
    QDialog,
)
from qgis.utils import iface

FACTS = json.loads(os.environ["JOURNEY"])
PICTURES = Path(FACTS["root"], "build", "screenshots", FACTS["flavour"])
project, canvas, window = QgsProject.instance(), iface.mapCanvas(), iface.mainWindow()


def pause(seconds=0.4):
    end = time.monotonic() + seconds
    return lambda: time.monotonic() > end and not canvas.isDrawing()


def picture(name, widget=window):
    iface.messageBar().clearWidgets()
    QApplication.processEvents()
    PICTURES.mkdir(parents=True, exist_ok=True)
    widget.grab().save(str(PICTURES / f"{name}.png"))


def click(widget, where=None):
    assert widget.isVisible()
    assert widget.isEnabled()
    place = where or widget.rect().center()
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier, place)


def drag(points):
    """Without a window manager, Qt's own test of moving the mouse reaches nothing."""
    left, none = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    QTest.mousePress(canvas.viewport(), left, none, points[0])
    for point in points[1:]:
        move = QMouseEvent(
            QEvent.Type.MouseMove, QPointF(point), Qt.MouseButton.NoButton, left, none
        )
        QApplication.sendEvent(canvas.viewport(), move)
    QTest.mouseRelease(canvas.viewport(), left, none, points[-1])


def later(action):
    """For what opens a modal dialog."""
    QTimer.singleShot(0, action)


def press(text):
    QTest.keyClicks(canvas, text)


def choose(box, layer):
    for _ in range(box.count()):
        if box.currentLayer() is not layer:
            QTest.keyClick(box, Qt.Key.Key_Down)
    assert box.currentLayer() is layer


def shown(kind, test=lambda _: True):
    found = (w for w in QApplication.topLevelWidgets() if isinstance(w, kind) and w.isVisible())
    return next(filter(test, found), None)


def main_dialog():
    return shown(QDialog, lambda dialog: hasattr(dialog, "runButton"))


def engines():
    return list(Path(os.environ["TMPDIR"]).glob("floewise-*"))


def layer_named(name):
    return next(iter(project.mapLayersByName(name)), None)


def run_dialog(name, **parameters):
    dialog = processing.createAlgorithmDialog(f"floewise:{name}", parameters)
    dialog.show()
    return (yield from press_run(dialog))


def press_run(dialog):
    click(dialog.runButton())
    yield dialog.wasExecuted
    yield pause()
    dialog.close()
    return dialog.results()
