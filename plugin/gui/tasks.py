"""Running one of Floewise's algorithms in QGIS's task manager."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProject,
)
from qgis.PyQt import sip


class _Feedback(QgsProcessingFeedback):
    error = ""

    def reportError(self, error: str, fatalError: bool = False) -> None:
        self.error = self.error or error


class Task:
    """`ended` gets the results, or None and what went wrong."""

    def __init__(
        self,
        name: str,
        parameters: dict[str, Any],
        ended: Callable[[dict[str, Any] | None, str], None],
    ) -> None:
        self._context, self.feedback = QgsProcessingContext(), _Feedback()
        self._context.setProject(QgsProject.instance())
        self._ended: Callable[[dict[str, Any] | None, str], None] | None = ended
        algorithm = QgsApplication.processingRegistry().algorithmById(f"floewise:{name}")
        self._task = QgsProcessingAlgRunnerTask(algorithm, parameters, self._context, self.feedback)
        self._task.executed.connect(self._finish)
        _running.add(self)
        QgsApplication.taskManager().addTask(self._task)

    def cancel(self) -> None:
        self.feedback.cancel()

    def abandon(self) -> None:
        """Stop it, and hear no more of it."""
        self._ended = None
        if not sip.isdeleted(self._task):
            self._task.cancel()

    def _finish(self, succeeded: bool, results: dict[str, Any]) -> None:
        _running.discard(self)
        if self._ended:
            self._ended(results if succeeded else None, self.feedback.error)


_running: set[Task] = set()  # a task uses its context and feedback until it ends
