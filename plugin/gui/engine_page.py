"""The engine's page: its status, and setting it up, repairing and removing it."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsSettings
from qgis.gui import QgsFileWidget
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import (
    QApplication,
    QDialog,
    QLabel,
    QPlainTextEdit,
    QProgressBar,
    QPushButton,
    QWidget,
)

from ..bridge import settings
from ..bridge.installer import Plan
from ..core.enums import EngineAction
from ..core.i18n import tr
from ..workflows.engine_status import engine_status
from .background import Background
from .tasks import Task
from .widgets import column, plain_label, row


class EnginePage(QDialog):
    installed = pyqtSignal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, windowTitle=tr("Floewise engine"))
        self.task: Task | None = None
        self.status = QPlainTextEdit(readOnly=True)
        self.plan = plain_label(Plan.for_this_machine().describe(settings.profile_folder()))
        self.progress = QProgressBar()
        self.install, self.remove = QPushButton(), QPushButton(tr("Remove"))
        self.cancel, self.copy = QPushButton(tr("Cancel")), QPushButton(tr("Copy"))
        self.python = QgsFileWidget()
        self.python.setFilePath(str(QgsSettings().value(settings.PYTHON_SETTING, "") or ""))
        own = row(QLabel(tr("Or use a Python that has the packages")), self.python)
        buttons = row(self.install, self.remove, self.cancel, self.copy)
        column(self, self.status, self.plan, self.progress, buttons, own)
        self.resize(640, 380)

        self._background = Background()
        self._background.failed.connect(self._show)
        self.install.clicked.connect(
            lambda: self._run(EngineAction.REPAIR, tr("Installing the engine"))
        )
        self.remove.clicked.connect(
            lambda: self._run(EngineAction.REMOVE, tr("Removing the engine"))
        )
        self.cancel.clicked.connect(lambda: self.task and self.task.cancel())
        self.copy.clicked.connect(
            lambda: QApplication.clipboard().setText(self.status.toPlainText())
        )
        self.python.fileChanged.connect(self._name_python)

    def check(self) -> None:
        if not self.task:
            self._show(tr("Checking the engine…"))
            self._background.submit("status", lambda: engine_status(self._background), self._show)

    def shut(self) -> None:
        self._background.close()
        if self.task:
            self.task.abandon()
        self.close()

    def _name_python(self, path: str) -> None:
        QgsSettings().setValue(settings.PYTHON_SETTING, path)
        self.check()

    def _run(self, action: EngineAction, doing: str) -> None:
        def ended(results: dict[str, Any] | None, error: str) -> None:
            self.task = None
            self._show(results["STATUS"] if results else error)
            if results and action == EngineAction.REPAIR:
                self.installed.emit()

        self.task = Task("setupengine", {"ACTION": action.value}, ended)
        self.task.feedback.progressChanged.connect(self._show_progress)
        self.progress.setValue(0)
        self._show(doing)

    def _show_progress(self, percent: float) -> None:
        self.progress.setValue(round(percent))

    def _show(self, text: str) -> None:
        busy, present = self.task is not None, settings.private_python() is not None
        self.status.setPlainText(text)
        self.install.setText(tr("Repair") if present else tr("Download and install"))
        self.install.setEnabled(not busy)
        self.remove.setEnabled(present and not busy)
        self.python.setEnabled(not busy)
        self.cancel.setVisible(busy)
        self.progress.setVisible(busy)
