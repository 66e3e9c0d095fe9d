"""The latest report, inside QGIS."""

from __future__ import annotations

from pathlib import Path

from qgis.gui import QgsDockWidget
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QTextBrowser, QWidget

from ..core.i18n import tr
from .widgets import button, column


class ReportDock(QgsDockWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(tr("Floewise report"), parent)
        self.setObjectName("FloewiseReport")
        self.path = ""
        self.page, outside, body = QTextBrowser(), button(tr("Open in a browser")), QWidget()
        self.page.setStyleSheet("background: white; color: black")
        outside.clicked.connect(lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(self.path)))
        column(body, self.page, outside, margin=4)
        self.setWidget(body)

    def show_report(self, path: str) -> None:
        self.path = path
        self.page.setHtml(Path(path).read_text(encoding="utf-8"))
        self.setUserVisible(True)
