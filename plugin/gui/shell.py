"""The plugin as QGIS loads and unloads it."""

from __future__ import annotations

from collections.abc import Callable

from qgis.core import QgsApplication, QgsProcessingProvider
from qgis.gui import QgisInterface


class Floewise:
    """`iface` is None under qgis_process, which calls only `initProcessing`."""

    def __init__(
        self, iface: QgisInterface | None, new_provider: Callable[[], QgsProcessingProvider]
    ) -> None:
        self._iface, self._new_provider = iface, new_provider
        self._provider: QgsProcessingProvider | None = None

    def initProcessing(self) -> None:
        if self._provider is None:
            self._provider = self._new_provider()
            QgsApplication.processingRegistry().addProvider(self._provider)

    def initGui(self) -> None:
        self.initProcessing()

    def unload(self) -> None:
        QgsApplication.processingRegistry().removeProvider("floewise")
        self._provider = None
