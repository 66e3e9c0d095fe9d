"""The plugin as QGIS loads and unloads it. Windows are imported and built when first asked for."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from qgis.core import QgsApplication, QgsProcessingProvider, QgsProject
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction

from ..bridge.announcer import announcer
from ..bridge.log import log_to_panel
from ..core.enums import Colouring
from ..core.i18n import set_language, tr
from ..core.paths import ICON, PROJECT_ENTRY

if TYPE_CHECKING:
    from qgis.gui import QgisInterface

    from .engine_page import EnginePage
    from .labelling.controller import Controller
    from .report_dock import ReportDock

_MENU = "&Floewise"


class Floewise:
    """`iface` is None under qgis_process, which calls only `initProcessing`."""

    def __init__(
        self, iface: QgisInterface, new_provider: Callable[[], QgsProcessingProvider]
    ) -> None:
        set_language(QgsApplication.locale())
        log_to_panel()
        self._iface, self._new_provider = iface, new_provider
        self._provider: QgsProcessingProvider | None = None
        self.actions: dict[str, QAction] = {}
        self.labelling: Controller | None = None
        self.engine_page: EnginePage | None = None
        self.report: ReportDock | None = None
        self._after_install: Callable[[], None] | None = None

    def initProcessing(self) -> None:
        if self._provider is None:
            self._provider = self._new_provider()
            QgsApplication.processingRegistry().addProvider(self._provider)
            self._provider.refreshAlgorithms()

    def initGui(self) -> None:
        self.initProcessing()
        theme = QgsApplication.getThemeIcon
        for name, icon, title, action in (
            ("map", QIcon(ICON), tr("Map ice from a scene and its chart…"), self.open_main_job),
            ("label", theme("/mActionCapturePoint.svg"), tr("Label pixels"), self.open_dock),
            ("correct", theme("/mActionToggleEditing.svg"), tr("Correct this map"), self.correct),
            ("style", QIcon(), tr("Style the active chart or scene"), self.style_active_layer),
            ("stages", QIcon(), tr("Colour the active chart by stage"), self.style_by_stage),
            ("example", QIcon(), tr("Load the example (simulated)"), self.load_example),
            ("engine", QIcon(), tr("Engine…"), self.open_engine_page),
        ):
            self.actions[name] = QAction(icon, title, self._iface.mainWindow())
            self.actions[name].triggered.connect(lambda _, action=action: action())
            self._iface.addPluginToRasterMenu(_MENU, self.actions[name])
            if not icon.isNull():
                self._iface.addToolBarIcon(self.actions[name])
        self._iface.projectRead.connect(self._resume_labelling)
        announcer().reported.connect(self._show_report)

    def unload(self) -> None:
        if self.actions:
            self._iface.projectRead.disconnect(self._resume_labelling)
            announcer().reported.disconnect(self._show_report)
        if self.report:
            self._iface.removeDockWidget(self.report)
            self.report.deleteLater()
            self.report = None
        if self.labelling:
            self.labelling.close()
            self._iface.removeDockWidget(self.labelling.dock)
            self.labelling.dock.deleteLater()
        if self.engine_page:
            self.engine_page.shut()
            self.engine_page.deleteLater()
        for action in self.actions.values():
            self._iface.removePluginRasterMenu(_MENU, action)
            self._iface.removeToolBarIcon(action)
            action.deleteLater()
        QgsApplication.processingRegistry().removeProvider("floewise")
        self._provider, self.actions, self.labelling, self.engine_page = None, {}, None, None

    def open_main_job(self, parameters: dict[str, str] | None = None) -> None:
        import processing

        from ..bridge.settings import has_engine

        if has_engine():
            processing.execAlgorithmDialog("floewise:mapfromchart", parameters or {})
        else:
            self.open_engine_page(then=lambda: self.open_main_job(parameters))

    def load_example(self) -> None:
        import processing

        outputs = dict.fromkeys(("RASTER", "CHART", "TRUTH"), "TEMPORARY_OUTPUT")
        made = processing.runAndLoadResults("floewise:examplescene", outputs)
        tree = QgsProject.instance().layerTreeRoot()
        for node in tree.findLayers():
            if node.layer().source() == made["TRUTH"]:
                node.setItemVisibilityChecked(False)
        self.open_main_job({name: made[name] for name in ("RASTER", "CHART")})

    def style_active_layer(self, colouring: Colouring = Colouring.CONCENTRATION) -> None:
        from .styling import style_layer

        style_layer(self._iface, colouring)

    def style_by_stage(self) -> None:
        self.style_active_layer(Colouring.STAGE)

    def correct(self) -> None:
        layer = self._iface.activeLayer()
        self._dock().correct(layer)

    def open_dock(self) -> None:
        if self._dock().session is None:
            self._dock().resume()

    def _dock(self) -> Controller:
        if self.labelling is None:
            from .labelling.controller import Controller

            self.labelling = Controller(self._iface)
            retry = self.labelling.dock.retry.click
            self.labelling.wants_engine.connect(lambda: self.open_engine_page(then=retry))
            side = Qt.DockWidgetArea.RightDockWidgetArea
            self._iface.addTabifiedDockWidget(side, self.labelling.dock, [], True)
        self.labelling.dock.setUserVisible(True)
        return self.labelling

    def open_engine_page(self, then: Callable[[], None] | None = None) -> None:
        if self.engine_page is None:
            from .engine_page import EnginePage

            self.engine_page = EnginePage(self._iface.mainWindow())
            self.engine_page.installed.connect(self._carry_on)
        self._after_install = then
        self.engine_page.show()
        self.engine_page.check()

    def _show_report(self, path: str) -> None:
        if self.report is None:
            from .report_dock import ReportDock

            self.report = ReportDock(self._iface.mainWindow())
            self._iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.report)
            self.report.setFloating(True)
            self.report.resize(940, 720)
        self.report.show_report(path)

    def _carry_on(self) -> None:
        then, self._after_install = self._after_install, None
        if then and self.engine_page and self.engine_page.isVisible():
            self.engine_page.close()
            then()

    def _resume_labelling(self) -> None:
        project = QgsProject.instance()
        saved = project.readEntry(*PROJECT_ENTRY)[0]
        if saved and any(layer in saved for layer in project.mapLayers()):
            self.open_dock()
