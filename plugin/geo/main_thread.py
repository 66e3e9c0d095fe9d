"""Doing in QGIS's main thread what is safe only there."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future

from qgis.PyQt.QtCore import QCoreApplication, QObject, Qt, QThread, pyqtSignal, pyqtSlot


def in_main_thread(work: Callable[[], None]) -> None:
    """Wait for `work`, and raise whatever it raises."""
    main = QCoreApplication.instance().thread()
    if main == QThread.currentThread():
        work()
        return
    errand = _Errand(work, main)
    errand.asked.emit()
    errand.outcome.result()


class _Errand(QObject):
    asked = pyqtSignal()

    def __init__(self, work: Callable[[], None], thread: QThread) -> None:
        super().__init__()
        self._work = work
        self.outcome: Future[None] = Future()
        self.moveToThread(thread)
        self.asked.connect(self._run, Qt.ConnectionType.BlockingQueuedConnection)

    @pyqtSlot()
    def _run(self) -> None:
        try:
            self.outcome.set_result(self._work())
        except Exception as error:
            self.outcome.set_exception(error)
