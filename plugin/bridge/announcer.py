"""How an algorithm, in any thread, tells QGIS's window that it has written a report."""

from __future__ import annotations

import functools

from qgis.PyQt.QtCore import QObject, pyqtSignal


class Announcer(QObject):
    reported = pyqtSignal(str)


@functools.cache
def announcer() -> Announcer:
    return Announcer()
