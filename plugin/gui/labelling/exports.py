"""The dock's finished products, made by the algorithms: the whole map, and its accuracy report."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from qgis.core import QgsProject, QgsRasterLayer
from qgis.gui import QgisInterface
from qgis.PyQt.QtWidgets import QFileDialog

from ...core.errors import UserError
from ...core.i18n import tr
from ...core.staging import unused
from ...geo.vector.files import file_of_layer
from ..tasks import Task
from .dock import NO_PREVIEW, Dock
from .session import Session


class Exports:
    def __init__(self, iface: QgisInterface, dock: Dock) -> None:
        self._iface, self._dock = iface, dock
        self.task: Task | None = None

    def close(self) -> None:
        if self.task:
            self.task.abandon()

    def classify(self, session: Session, corrected: QgsRasterLayer | None) -> None:
        labels = Path(file_of_layer(session.labels.layer))
        kind = "map" if corrected is None else "corrected"
        offered = unused(labels.with_name(f"{Path(session.scene.name).stem}_{kind}.tif"))
        path, _ = QFileDialog.getSaveFileName(
            self._dock, tr("Save the map"), offered, "GeoTIFF (*.tif)"
        )
        if not path:
            return
        output = Path(
            path if path.lower().endswith((".tif", ".tiff")) else unused(Path(f"{path}.tif"))
        )
        scene, land = self._dock.raster.currentLayer(), self._dock.land.currentLayer()
        parameters: dict[str, Any] = {"LABELS": session.labels.layer.id(), "OUTPUT": str(output)}
        if corrected is not None:
            parameters |= {"RASTER": corrected.id(), "SCENE": scene.id()}
            self._run("correctmap", parameters, self._show_corrected)
            return
        parameters |= {
            "RASTER": scene.id(),
            "MASK": None if land is None else land.id(),
            # The dock has already made these the model's classes, or new ones.
            "CLASSES": [name for name in session.classes for _ in range(2)],
            "START_MODEL": session.setup.model or None,
            "SPATIAL": session.setup.spatial,
        }
        self._run("mapfromlabels", parameters, self._show_map)

    def report(self, session: Session) -> None:
        parameters = session.report_job()
        if parameters:
            self._run("accuracy", parameters, lambda _: None)  # Its report opens by itself.

    def _run(
        self, name: str, parameters: dict[str, Any], then: Callable[[dict[str, Any]], None]
    ) -> None:
        def ended(results: dict[str, Any] | None, error: str) -> None:
            self.task = None
            if results:
                then(results)
            else:
                self._dock.show_problem(error)

        if self.task:
            raise UserError(tr("The last job is still running. Its progress is in the status bar."))
        self.task = Task(name, parameters, ended)

    def _show_corrected(self, results: dict[str, Any]) -> None:
        self._show_map(results)
        self._dock.preview.setCurrentIndex(NO_PREVIEW)

    def _show_map(self, results: dict[str, Any]) -> None:
        layer = QgsRasterLayer(results["OUTPUT"], Path(results["OUTPUT"]).stem)
        self._dock.checked.setLayer(QgsProject.instance().addMapLayer(layer))
        done = tr("The map is ready, and its model is saved beside it.")
        self._iface.messageBar().pushSuccess("Floewise", done)
