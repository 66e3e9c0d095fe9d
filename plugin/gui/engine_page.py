"""The engine's page: its status, and setting it up, repairing and removing it."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsSettings
from qgis.gui import QgsCollapsibleGroupBox, QgsFileWidget
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import (
    QApplication,
    QCheckBox,
    QDialog,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QProgressBar,
    QPushButton,
    QWidget,
)

from ..bridge import settings
from ..bridge.machine import nvidia_card
from ..bridge.plan import Plan
from ..core.enums import EngineAction
from ..core.errors import UserError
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
        self.plan = plain_label("")
        self.small = QCheckBox(tr("Small build, for no NVIDIA GPU"))
        self.progress = QProgressBar()
        self.install, self.remove = QPushButton(), QPushButton(tr("Remove"))
        self.cancel, self.copy = QPushButton(tr("Cancel")), QPushButton(tr("Copy"))
        self.python = QgsFileWidget()
        self.python.setFilePath(settings.setting(settings.PYTHON_SETTING))
        self.index = self._address_field(settings.INDEX_SETTING)
        self.mirror = self._address_field(settings.MIRROR_SETTING)
        self.sources = QgsCollapsibleGroupBox(tr("Other sources"))
        form = QFormLayout(self.sources)
        form.addRow(tr("Your own package index"), self.index)
        form.addRow(tr("Your own mirror of Python"), self.mirror)
        form.addRow(tr("Or use a Python that has the packages"), self.python)
        self.sources.setCollapsed(True)
        buttons = row(self.install, self.remove, self.cancel, self.copy)
        column(self, self.status, self.plan, self.small, self.progress, buttons, self.sources)
        self.small.setVisible(nvidia_card() is not None)
        self._show_plan()
        self.resize(640, 420)

        self.small.toggled.connect(self._show_plan)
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

    def _address_field(self, key: str) -> QLineEdit:
        field = QLineEdit(settings.setting(key), placeholderText="https://")
        field.textChanged.connect(lambda text: QgsSettings().setValue(key, text))
        field.textChanged.connect(self._show_plan)
        return field

    def _show_plan(self) -> None:
        try:
            plan = Plan.for_this_machine(small=self.small.isChecked())
            self.plan.setText(plan.describe(settings.engine_folder()))
        except UserError as error:
            self.plan.setText(str(error))

    def _name_python(self, path: str) -> None:
        QgsSettings().setValue(settings.PYTHON_SETTING, path)
        self.check()

    def _run(self, action: EngineAction, doing: str) -> None:
        def ended(results: dict[str, Any] | None, error: str) -> None:
            self.task = None
            self._show(results["STATUS"] if results else error)
            if results and action == EngineAction.REPAIR:
                self.installed.emit()

        chosen = {"ACTION": action.value, "SMALL": self.small.isChecked()}
        self.task = Task("setupengine", chosen, ended)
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
        self.sources.setEnabled(not busy)
        self.small.setEnabled(not busy)
        self.cancel.setVisible(busy)
        self.progress.setVisible(busy)
