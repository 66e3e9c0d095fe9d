"""The map tool. Labelling's keys act only while it is the canvas's tool."""

from __future__ import annotations

from qgis.core import QgsGeometry, QgsPointXY
from qgis.gui import QgsMapCanvas, QgsMapMouseEvent, QgsMapTool, QgsRubberBand
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QKeyEvent

from .pictures import HIGHLIGHT

CLASS_KEYS = "1234567890"
SKIP_KEY, UNDO_KEY = "X", "Z"  # QGIS has shortcuts on S, T and R, and deletes with Backspace
_LEAST_DRAG = 6  # screen pixels. Less is a click by an unsteady hand.
_COMMANDS = (
    Qt.KeyboardModifier.ControlModifier
    | Qt.KeyboardModifier.AltModifier
    | Qt.KeyboardModifier.MetaModifier
)


class LabelTool(QgsMapTool):
    clicked = pyqtSignal(object)  # a QgsMapMouseEvent
    outlined = pyqtSignal(object)  # a polygon in the canvas's CRS
    labelled = pyqtSignal(int)
    skipped = pyqtSignal()
    undone = pyqtSignal()

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(canvas)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self._drawn: list[QgsPointXY] = []
        self._band: QgsRubberBand | None = None

    def canvasPressEvent(self, event: QgsMapMouseEvent) -> None:
        self._drawn = [event.mapPoint()] if event.button() == Qt.MouseButton.LeftButton else []

    def canvasMoveEvent(self, event: QgsMapMouseEvent) -> None:
        if self._drawn:
            self._drawn.append(event.mapPoint())
            if self._band is None:
                self._band = QgsRubberBand(self.canvas())
                self._band.setColor(QColor(HIGHLIGHT))
                self._band.setWidth(2)
            self._band.setToGeometry(QgsGeometry.fromPolylineXY(self._drawn), None)

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        drawn, self._drawn = QgsGeometry.fromPolygonXY([self._drawn]), []
        if self._band:
            self.canvas().scene().removeItem(self._band)
            self._band = None
        if event.button() != Qt.MouseButton.LeftButton:
            return
        box = drawn.boundingBox()
        if min(box.width(), box.height()) > _LEAST_DRAG * self.canvas().mapUnitsPerPixel():
            self.outlined.emit(drawn)
        else:
            self.clicked.emit(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.takes(event):
            event.ignore()  # which tells the canvas that the tool has used it

    def takes(self, event: QKeyEvent) -> bool:
        key = event.text().upper()
        if event.modifiers() & _COMMANDS or key not in (*CLASS_KEYS, SKIP_KEY, UNDO_KEY):
            return False
        if event.isAutoRepeat():  # a held key would label pixels unseen
            return True
        if key == SKIP_KEY:
            self.skipped.emit()
        elif key == UNDO_KEY:
            self.undone.emit()
        else:
            self.labelled.emit(CLASS_KEYS.index(key))
        return True
