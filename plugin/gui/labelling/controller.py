"""Joins the dock, the map and the project to a session, for as long as all of them exist."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from qgis.core import QgsMapLayer, QgsMultiBandColorRenderer, QgsProject, QgsRasterLayer
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QObject, pyqtSignal
from qgis.PyQt.QtGui import QKeyEvent

from ...bridge.settings import NoEngine, find_interpreter, profile_folder
from ...core.enums import Heuristic
from ...core.errors import UserError, message_for
from ...core.i18n import tr
from ...core.paths import PROJECT_ENTRY
from ...core.protocol import Query
from ...geo.raster.class_raster import ClassRaster
from ...geo.raster.scene import Scene
from ...geo.samples.label_layer import LabelLayer, labels_path
from ...geo.samples.labels import Labels
from ...geo.samples.origin import Origin
from ...geo.vector.coastline import Coast
from ...geo.vector.files import file_of_layer
from ...geo.vector.masks import Mask
from ...geo.vector.styles import style_backscatter
from ...workflows.labelling import by_id, thinned
from ...workflows.land import Land
from .assistant import Setup
from .dock import CLASS_PREVIEW, NO_PREVIEW, Dock
from .exports import Exports
from .session import Session
from .tool import LabelTool
from .validation import Validation
from .view import CanvasView

_MOST_ADOPTED = 500


class Controller(QObject):
    wants_engine = pyqtSignal()

    def __init__(self, iface: QgisInterface) -> None:
        super().__init__()
        self._iface, self._canvas, self._project = iface, iface.mapCanvas(), QgsProject.instance()
        self.session: Session | None = None
        self.view: CanvasView | None = None
        self._raster: QgsRasterLayer | None = None
        self._corrected: QgsRasterLayer | None = None  # the map that is being corrected
        self.tool, self.dock = LabelTool(self._canvas), Dock(self._takes_key)
        self.exports = Exports(iface, self.dock)
        self._connect()
        self._project.layersWillBeRemoved["QStringList"].connect(self._release)
        self._project.cleared.connect(self._forget)

    def close(self) -> None:
        self._project.cleared.disconnect(self._forget)
        self._project.layersWillBeRemoved["QStringList"].disconnect(self._release)
        self._end()
        self.exports.close()

    def resume(self) -> None:
        """Carry on with what the project was saved with."""
        dock, saved = self.dock, json.loads(self._project.readEntry(*PROJECT_ENTRY)[0] or "{}")
        if self._project.mapLayer(saved.get("raster", "")) is None:
            return
        self._end()
        dock.model.setFilePath(self._project.readPath(saved["model"]) if saved["model"] else "")
        dock.land.setLayer(self._project.mapLayer(saved["land"]))
        dock.rationale.heuristic.setCurrentIndex(saved["heuristic"])
        dock.rationale.count.setValue(saved["count"])
        dock.rationale.spatial.setChecked(saved["spatial"])
        dock.rationale.diverse.setChecked(saved["diverse"])
        dock.raster.setLayer(self._project.mapLayer(saved["raster"]))
        self._guarded(self._begin)(self._project.mapLayer(saved.get("map", "")))

    def correct(self, layer: QgsMapLayer | None) -> None:
        """Open on a map, with its scene. The preview stands in for the map, which is hidden."""

        def begin() -> None:
            if not isinstance(layer, QgsRasterLayer) or layer.bandCount() != 1:
                raise UserError(tr("Select the map to correct in the Layers panel first."))
            layers = list(self._project.mapLayers().values())
            scene = Origin.of(ClassRaster.of_layer(layer), layers).scene
            own = (
                each
                for each in layers
                if Path(each.source()).resolve() == Path(scene.source).resolve()
            )
            raster = next(own, None) or self._add_scene(scene)
            self.dock.raster.setLayer(raster)
            self.dock.preview.setCurrentIndex(CLASS_PREVIEW)
            self._begin(layer)
            for each in (layer, raster):
                self._project.layerTreeRoot().findLayer(each).setItemVisibilityChecked(
                    each is raster
                )

        self._guarded(begin)()

    def _add_scene(self, scene: Scene) -> QgsRasterLayer:
        raster = QgsRasterLayer(scene.source, scene.title)
        style_backscatter(raster)
        self._project.addMapLayer(raster, False)
        self._project.layerTreeRoot().insertLayer(0, raster)
        return raster

    def _forget(self) -> None:
        """Another project has other imagery, which this one's model need not suit."""
        self._end()
        self.dock.model.setFilePath("")

    def _connect(self) -> None:
        dock, tool, guarded, act = self.dock, self.tool, self._guarded, self._session_action
        dock.raster.activated.connect(lambda: guarded(self._begin)())
        dock.retry.clicked.connect(lambda: guarded(self._retry)())
        dock.set_up.clicked.connect(self.wants_engine)
        dock.closed.connect(lambda: self._canvas.unsetMapTool(tool))
        for signal in (tool.labelled, dock.classes.chosen):
            signal.connect(act(Session.label))
        tool.skipped.connect(act(Session.skip))
        tool.undone.connect(act(Session.undo))
        dock.skip.clicked.connect(tool.skipped)
        dock.undo.clicked.connect(tool.undone)
        dock.classes.added.connect(act(Session.add_classes))
        dock.classes.recoloured.connect(act(Session.recolour))
        dock.classes.renamed.connect(act(Session.rename))
        dock.classes.removed.connect(act(Session.remove_class))
        tool.clicked.connect(lambda event: self.view.click(event) if self.view else None)
        tool.outlined.connect(
            guarded(lambda drawn: self.view.outline(drawn) if self.view else None)
        )
        dock.snap.toggled.connect(act(Session.set_snapping))
        dock.band.activated.connect(self._show)
        tool.setButton(dock.labelling)
        dock.labelling.clicked.connect(self._set_labelling)
        dock.preview.currentIndexChanged.connect(
            lambda kind: self.view.set_preview(kind) if self.view else None
        )
        dock.preview.activated.connect(lambda: self._canvas.setFocus())
        rationale = dock.rationale
        for signal in (dock.model.fileChanged, dock.land.activated, rationale.spatial.toggled):
            signal.connect(lambda: guarded(self._configure)(afresh=True))
        for signal in (
            rationale.heuristic.currentIndexChanged,
            rationale.count.valueChanged,
            rationale.diverse.toggled,
        ):
            signal.connect(lambda: guarded(self._configure)(afresh=False))
        dock.adopt.clicked.connect(lambda: guarded(self._adopt)())
        dock.save.clicked.connect(lambda: act(self.exports.classify)(self._corrected))
        dock.validate.clicked.connect(guarded(self._set_validating))
        dock.report.clicked.connect(lambda: act(self.exports.report)())

    def _guarded(self, action: Callable[..., None]) -> Callable[..., None]:
        """Its failures become a message in the dock."""

        def attempt(*arguments: Any, **named: Any) -> None:
            try:
                action(*arguments, **named)
            except (UserError, OSError) as error:
                lacking = isinstance(error, NoEngine)
                self.dock.show_problem(message_for(error), can_retry=lacking, lacks_engine=lacking)
                self._show()

        return attempt

    def _session_action(self, method: Callable[..., None]) -> Callable[..., None]:
        def act(*arguments: Any) -> None:
            if self.session:
                if self.dock.retry.isHidden():
                    self.dock.show_problem("")
                method(self.session, *arguments)
                if not self.dock.classes.name.hasFocus():
                    self._canvas.setFocus()

        return self._guarded(act)

    def _takes_key(self, event: QKeyEvent) -> bool:
        return self._canvas.mapTool() is self.tool and self.tool.takes(event)

    def _set_labelling(self, on: bool) -> None:
        if on:
            self._canvas.setMapTool(self.tool)
            self._canvas.setFocus()
        else:
            self._canvas.unsetMapTool(self.tool)

    def _begin(self, corrected: QgsRasterLayer | None = None) -> None:
        raster = self.dock.raster.currentLayer()
        self._end()
        if raster is None:
            self._project.removeEntry(*PROJECT_ENTRY)
            return
        self._corrected = corrected
        python, scene = find_interpreter(), Scene.of_layer(raster)
        path = labels_path(scene.source, "labels", scene.id, profile_folder())
        saved = json.loads(self._project.readEntry(*PROJECT_ENTRY)[0] or "{}")
        if saved.get("raster") == raster.id() and self._project.mapLayer(saved["labels"]):
            path = file_of_layer(self._project.mapLayer(saved["labels"]))
        session = Session(scene, LabelLayer.at(path, scene), python)
        session.snaps = self.dock.snap.isChecked()
        self._attach(session, raster)
        self._configure(afresh=True)

    def _set_validating(self, on: bool) -> None:
        raster, checked = self.dock.raster.currentLayer(), self.dock.checked.currentLayer()
        if not on:
            self.resume()
            return
        if checked is None:
            raise UserError(tr("Choose the map to check first."))
        count = self.dock.per_class.value()
        session = Validation(Scene.of_layer(raster), checked, count, find_interpreter())
        self._end()
        # What the map says of a point must not sway its label.
        self._project.layerTreeRoot().findLayer(checked).setItemVisibilityChecked(False)
        self._attach(session, raster)

    def _attach(self, session: Session, raster: QgsRasterLayer) -> None:
        self.session, self._raster, self.view = session, raster, CanvasView(self._canvas, session)
        self.view.set_preview(self.dock.preview.currentIndex() if session.learns else NO_PREVIEW)
        session.changed.connect(self._show)
        session.background.warned.connect(self.dock.show_problem)
        session.background.failed.connect(
            lambda message: self.dock.show_problem(message, can_retry=True)
        )
        session.labels.layer.afterCommitChanges.connect(self._reload)
        self._set_labelling(on=True)
        self._show()

    def _end(self) -> None:
        if self.session and self.view:
            self.session.labels.layer.afterCommitChanges.disconnect(self._reload)
            self.session.close()
            self.view.close()
        self.session = self.view = self._raster = self._corrected = None
        self._set_labelling(on=False)
        self.dock.show_problem("")
        self._show()

    def _release(self, ids: list[str]) -> None:
        used = self.session and (self._raster, self._corrected, self.session.labels.layer)
        if used and any(layer is not None and layer.id() in ids for layer in used):
            self._end()
            self.dock.raster.setLayer(None)

    def _reload(self) -> None:
        self._session_action(Session.reload)()

    def _retry(self) -> None:
        self.dock.show_problem("")
        if self.session and self.session.learns:
            self._configure(afresh=True)
        else:
            self._begin(self._corrected)

    def _configure(self, *, afresh: bool) -> None:
        session, dock, rationale = self.session, self.dock, self.dock.rationale
        if session is None or self._raster is None or not session.learns:
            return
        setup, land = session.setup, dock.land.currentLayer()
        if afresh:
            dock.show_problem("")
            setup = self._setup(session)
        query = Query(
            Heuristic(rationale.heuristic.currentIndex()),
            rationale.count.value(),
            rationale.diverse.isChecked(),
        )
        session.configure(setup, query)
        saved = vars(query) | {
            "raster": self._raster.id(),
            "labels": session.labels.layer.id(),
            "model": self._project.writePath(setup.model) if setup.model else "",
            "land": "" if land is None else land.id(),
            "spatial": setup.spatial,
            "map": "" if self._corrected is None else self._corrected.id(),
        }
        self._project.writeEntry(*PROJECT_ENTRY, json.dumps(saved))

    def _setup(self, session: Session) -> Setup:
        dock, grid, context = self.dock, session.scene.grid, self._project.transformContext()
        if self._corrected is not None:
            return Setup(origin=Origin.of(ClassRaster.of_layer(self._corrected), [self._raster]))
        land = Land(grid, Coast(grid, context), Mask(dock.land.currentLayer(), context).on(grid))
        spatial = dock.rationale.spatial.isChecked()
        return Setup(dock.model.filePath(), spatial, land)

    def _show(self) -> None:
        bands = [0, 0, 0]
        if self.session and self._raster:
            renderer = self._raster.renderer()
            used = renderer.usesBands() if renderer else []
            if isinstance(renderer, QgsMultiBandColorRenderer) or len(used) == 1:
                bands = [
                    min(max(n, 1), self.session.scene.bands) - 1 for n in (used * 3)[:3]
                ] or bands
        self.dock.show_session(self.session, bands)

    def _adopt(self) -> None:
        session, layer, field = (
            self.session,
            self.dock.existing.currentLayer(),
            self.dock.field.currentField(),
        )
        if session is None or layer is None or not field:
            raise UserError(tr("Choose a layer and its class field first."))
        labels = Labels(layer, field, self._project.transformContext())

        def read() -> dict[int, str]:
            classes = labels.classes()
            found = by_id(labels.on([session.scene], classes, session.background)[0], session.scene)
            names = list(classes.values())
            return {pixel: names[k] for pixel, k in thinned(found, _MOST_ADOPTED).items()}

        session.background.submit("adopt", read, self._guarded(session.adopt))
