"""The map tool. Labelling's keys act only while it is the canvas's tool."""

from __future__ import annotations

from qgis.gui import QgsMapCanvas, QgsMapMouseEvent, QgsMapTool
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QKeyEvent

CLASS_KEYS = "1234567890"
SKIP_KEY, UNDO_KEY = "X", "Z"  # QGIS has shortcuts on S, T and R, and deletes with Backspace
_COMMANDS = (
    Qt.KeyboardModifier.ControlModifier
    | Qt.KeyboardModifier.AltModifier
    | Qt.KeyboardModifier.MetaModifier
)


class LabelTool(QgsMapTool):
    clicked = pyqtSignal(object)  # a QgsMapMouseEvent
    labelled = pyqtSignal(int)
    skipped = pyqtSignal()
    undone = pyqtSignal()

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(canvas)
        self.setCursor(Qt.CursorShape.CrossCursor)

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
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
