"""Journeys through QGIS's real window, with mouse and key events. QGIS runs this file.

A journey is a generator. It yields a condition to wait for, while QGIS's event loop runs.
"""

import json
import os
import sys
import time
import traceback
from pathlib import Path

import processing
import qgis.utils
from osgeo import gdal
from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog
from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsProcessingModelChildParameterSource,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsVectorLayer,
)
from qgis.gui import QgsProcessingParameterDefinitionDialog
from qgis.PyQt.QtCore import QCoreApplication, Qt, QTimer
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import (
    QAction,
    QApplication,
    QDialog,
    QFileDialog,
    QInputDialog,
    QLineEdit,
    QMessageBox,
)
from qgis.utils import iface

FACTS = json.loads(os.environ["JOURNEY"])
PICTURES = Path(FACTS["root"], "build", "screenshots", FACTS["flavour"])
project, canvas, window = QgsProject.instance(), iface.mapCanvas(), iface.mainWindow()


def pause(seconds=0.4):
    end = time.monotonic() + seconds
    return lambda: time.monotonic() > end and not canvas.isDrawing()


def picture(name, widget=window):
    iface.messageBar().clearWidgets()
    QApplication.processEvents()
    PICTURES.mkdir(parents=True, exist_ok=True)
    widget.grab().save(str(PICTURES / f"{name}.png"))


def click(widget, where=None):
    assert widget.isVisible()
    assert widget.isEnabled()
    place = where or widget.rect().center()
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier, place)


def later(action):
    """For what opens a modal dialog."""
    QTimer.singleShot(0, action)


def press(text):
    QTest.keyClicks(canvas, text)


def choose(box, layer):
    for _ in range(box.count()):
        if box.currentLayer() is not layer:
            QTest.keyClick(box, Qt.Key.Key_Down)
    assert box.currentLayer() is layer


def shown(kind, test=lambda _: True):
    found = (w for w in QApplication.topLevelWidgets() if isinstance(w, kind) and w.isVisible())
    return next(filter(test, found), None)


def main_dialog():
    return shown(QDialog, lambda dialog: hasattr(dialog, "runButton"))


def engines():
    return list(Path(os.environ["TMPDIR"]).glob("floewise-*"))


def layer_named(name):
    return next(iter(project.mapLayersByName(name)), None)


def run_dialog(name, **parameters):
    dialog = processing.createAlgorithmDialog(f"floewise:{name}", parameters)
    dialog.show()
    return (yield from press_run(dialog))


def press_run(dialog):
    click(dialog.runButton())
    yield dialog.wasExecuted
    yield pause()
    dialog.close()
    return dialog.results()


def labelling():
    plugin, truth = qgis.utils.plugins["floewise"], gdal.Open(FACTS["truth"]).ReadAsArray().ravel()
    plugin.actions["label"].trigger()
    control = plugin.labelling
    dock = control.dock
    window.resizeDocks([dock], [350], Qt.Orientation.Horizontal)
    yield pause()
    assert "Add a raster" in dock.advice.text()
    picture("dock-empty")

    def waiting():
        return (
            control.session and control.session.current is not None and not control.session.asking
        )

    def answer(count):
        for _ in range(count):
            yield waiting
            press(
                "x"
                if truth[control.session.current] == 255
                else str(truth[control.session.current] + 1)
            )

    def saved():
        layer = QgsVectorLayer(control.session.labels.layer.source())
        return sorted(feature["class"] for feature in layer.getFeatures())

    raster = iface.addRasterLayer(FACTS["scene"], "scene")
    yield pause()
    project.setCrs(QgsCoordinateReferenceSystem("EPSG:3995"))  # turned 45 degrees from the scene's
    choose(dock.raster, raster)
    click(dock.classes.name)
    QTest.keyClicks(dock.classes.name, "water\r")
    dock.classes.presets.menu().actions()[0].trigger()
    assert list(dock.classes.rows) == ["water", "ice"]
    assert window.focusWidget() is canvas
    yield waiting
    session = control.session
    middle = (
        control.view.overlay.on_screen(session.current).toPoint()
        - canvas.viewport().rect().center()
    )
    assert (len(session.candidates), middle.manhattanLength() < 5) == (5, True)

    first = session.current
    press("2")
    assert (saved(), session.current) == (["ice"], session.candidates[1])
    press("z")
    assert (saved(), session.current) == ([], first)
    press("x")
    QTest.keyClick(canvas, "1", Qt.KeyboardModifier.ControlModifier)
    click(dock.labelling)
    press("1")
    assert saved() == []
    click(dock.labelling)
    yield from answer(44)

    yield waiting
    own = next(
        p
        for p in range(session.current - 3 * 512 - 9, len(truth))
        if p >= 0 and truth[p] != 255 and session.is_open(p)
    )
    control.view.overlay.centre_on(own, zoom=False)
    for key in "21" if truth[own] == 0 else "12":  # label wrongly, then relabel
        yield pause(0.1)
        click(canvas.viewport(), control.view.overlay.on_screen(own).toPoint())
        assert session.current == own
        click(dock.classes.rows[session.classes[int(key) - 1]].button)
    assert session.class_of(own) == session.classes[truth[own]]
    yield lambda: not session.asking
    click(dock.skip)

    dock.preview.setCurrentIndex(1)
    yield lambda: control.view.overlay.preview and session.chip is not None
    yield pause()
    assert len(session.changes) > 5
    assert dock.width() <= 350
    picture("dock")
    dock.why.setCollapsed(False)
    dock.start.setCollapsed(False)
    dock.check.setCollapsed(False)
    dock.evidence.heuristic.setCurrentIndex(3)
    dock.preview.setCurrentIndex(2)
    yield lambda: dock.evidence.histograms[0].emphasised and control.view.overlay.preview
    yield pause()
    assert not dock.scroller.horizontalScrollBar().isVisible()
    picture("dock-whole", dock.scroller.widget())
    dock.why.setCollapsed(True)

    os.kill(session.assistant.engine.pid, 9)
    yield from answer(len(list(filter(session.is_open, session.candidates))))
    yield dock.retry.isVisible
    assert "stopped unexpectedly" in dock.problem.text()
    click(dock.retry)
    yield waiting
    labels = saved()

    assert project.write(str(Path(FACTS["scene"]).with_suffix(".qgz")))
    iface.newProject(False)
    assert control.session is None
    yield lambda: not engines()
    iface.addProject(str(Path(FACTS["scene"]).with_suffix(".qgz")))
    yield waiting
    assert (saved(), control.session.classes, dock.evidence.heuristic.currentIndex()) == (
        labels,
        ["water", "ice"],
        3,
    )

    later(lambda: click(dock.save))
    yield lambda: shown(QFileDialog)
    QTest.keyClick(shown(QFileDialog).findChild(QLineEdit, "fileNameEdit"), Qt.Key.Key_Return)
    yield lambda: layer_named("scene_map")
    mapped = gdal.Open(layer_named("scene_map").source()).ReadAsArray().ravel()
    assert (mapped == truth)[truth != 255].mean() > 0.8
    assert Path(layer_named("scene_map").source()).with_suffix(".floewise").exists()

    dock.per_class.setValue(8)
    click(dock.validate)
    yield waiting
    yield pause()
    picture("dock-validation")
    yield from answer(16)
    yield lambda: control.session.current is None
    click(dock.report)
    report = Path(FACTS["scene"]).with_name("scene_map_validation.html")
    yield report.exists
    assert "Estimated true area" in report.read_text(encoding="utf-8")
    (PICTURES / "validation.html").write_bytes(report.read_bytes())

    click(dock.validate)
    yield waiting
    QgsApplication.setUITheme("Night Mapping")
    dock.why.setCollapsed(False)
    yield pause()
    picture("dock-dark")
    dock.evidence.spatial.toggle()
    assert control.session.asking
    project.removeMapLayer(layer_named("scene"))
    assert (control.session, dock.work.isVisible()) == (None, False)
    yield lambda: not engines()
    choose(dock.raster, layer_named("scene_map"))
    yield engines
    assert qgis.utils.unloadPlugin("floewise")
    yield lambda: not engines()


def starting_from_what_exists():
    plugin = qgis.utils.plugins["floewise"]
    plugin.actions["label"].trigger()
    control, dock = plugin.labelling, plugin.labelling.dock
    choose(dock.raster, iface.addRasterLayer(FACTS["scene"], "scene"))
    session = control.session
    dock.start.setCollapsed(False)
    choose(
        dock.land, iface.addVectorLayer(FACTS["chart"] + "|subset=POLY_TYPE = 'L'", "land", "ogr")
    )
    dock.model.setFilePath(FACTS["model"])
    yield lambda: "predicted" in session.answer and not session.asking
    assert (session.classes, len(session.setup.mask)) == (["water", "ice"], 1)

    choose(dock.existing, iface.addVectorLayer(FACTS["labels"], "older labels", "ogr"))
    dock.field.setField("kind")
    click(dock.adopt)
    yield lambda: len(session.named()) == 12 and not session.asking
    assert session.classes == ["water", "ice"]

    from floewise.plugin.gui.tasks import Task

    maps, job = (
        [],
        {"RASTER": FACTS["scene"], "MODEL": FACTS["model"], "OUTPUT": "TEMPORARY_OUTPUT"},
    )
    for _ in range(2):
        Task("classify", job, lambda results, error: maps.append(results or error))
    yield lambda: len(engines()) == 3
    asked = list(session.candidates)
    press("x" * len(asked))
    yield lambda: len(maps) == 2 and not session.asking and not {*asked} & {*session.candidates}
    first, second = (gdal.Open(each["OUTPUT"]).ReadAsArray() for each in maps)
    assert (first == second).all()

    dock.classes.rows["ice"].colour.setColor(QColor("#123456"))
    later(dock.classes.rows["ice"].rename.trigger)
    yield lambda: shown(QInputDialog)
    QTest.keyClicks(shown(QInputDialog).findChild(QLineEdit), "<b>floes\r")
    yield lambda: "<b>floes" in session.named().values() and not session.asking
    assert session.labels.colours["<b>floes"] == "#123456"

    layer = session.labels.layer
    layer.startEditing()
    layer.deleteFeature(next(layer.getFeatures()).id())
    assert layer.commitChanges()
    assert len(session.named()) == 11
    project.removeMapLayer(layer)
    assert control.session is None
    yield lambda: not engines()

    wanted = QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT", project)
    yield from run_dialog("suggestpixels", **job, UNCERTAINTY=wanted)
    canvas.zoomToFullExtent()
    yield pause()
    assert canvas.layers()[0].featureCount() == 10
    picture("suggested-pixels")


def modeler():
    """The tutorial's steps in the Model Designer."""
    from processing.modeler.ModelerDialog import ModelerDialog
    from processing.modeler.ModelerParametersDialog import ModelerParametersDialog

    designer, source = ModelerDialog.create(), QgsProcessingModelChildParameterSource
    designer.resize(1300, 800)
    designer.show()
    plugin = Path(qgis.utils.pluginDirectory("floewise"))
    designer.loadModel(str(plugin / "resources" / "scene_and_chart_to_draft_chart.model3"))

    later(lambda: designer.addInput("raster"))
    yield lambda: shown(QgsProcessingParameterDefinitionDialog)
    dialog = shown(QgsProcessingParameterDefinitionDialog)
    QTest.keyClicks(dialog.findChild(QLineEdit), "Truth\r")
    yield lambda: designer.model().parameterDefinition("truth")

    later(lambda: designer.addAlgorithm("floewise:accuracy"))
    yield lambda: shown(ModelerParametersDialog)
    dialog = shown(ModelerParametersDialog)
    boxes = dialog.widget.widget.wrappers
    boxes["RASTER"].setWidgetValue(source.fromChildOutput("mapfromchart", "OUTPUT"))
    boxes["TRUTH"].setWidgetValue(source.fromModelParameter("truth"))
    boxes["REPORT"].setToModelOutput("Check")
    picture("modeler-step", dialog)
    dialog.okPressed()
    yield lambda: len(designer.model().childAlgorithms()) == 3
    yield pause()
    picture("modeler", designer)

    later(designer.findChild(QAction, "mActionRun").trigger)
    yield main_dialog
    dialog, report = main_dialog(), Path(FACTS["verdict"]).with_name("check.html")
    inputs = {"RASTER": FACTS["scene"], "CHART": FACTS["chart"], "truth": FACTS["truth"]}
    dialog.mainWidget().setParameters({**inputs, "EFFORT": 0, "check": str(report)})
    picture("modeler-run", dialog)
    yield from press_run(dialog)
    assert layer_named("Draft chart").renderer().type() == "graduatedSymbol"
    assert [entry.label for entry in layer_named("Map").renderer().classes()] == ["water", "ice"]
    assert "Kappa" in report.read_text(encoding="utf-8")
    picture("modeler-result")


def timings():
    """For the benchmarks: how long each action holds the window, and how long until it is done."""
    rows = []

    def timed(title, action, done=lambda: True):
        started = time.perf_counter()
        action()
        held = time.perf_counter() - started
        if not done():
            yield done
        rows.append((title, round(1000 * held), round(1000 * (time.perf_counter() - started))))

    utils, truth = qgis.utils, gdal.Open("truth.tif").ReadAsArray().ravel()
    yield from timed(
        "Load the plugin", lambda: (utils.loadPlugin("floewise"), utils.startPlugin("floewise"))
    )
    plugin, raster = utils.plugins["floewise"], iface.addRasterLayer("scene.tif", "scene")
    yield pause()
    yield from timed("Open the dock", plugin.actions["label"].trigger)
    control, dock = plugin.labelling, plugin.labelling.dock

    def ready():
        return control.session.current is not None and not control.session.asking

    def label():
        press(str(truth[control.session.current] + 1))

    yield from timed("First candidates", lambda: choose(dock.raster, raster), ready)
    dock.classes.presets.menu().actions()[0].trigger()
    for _ in range(28):
        yield ready
        label()
    yield from timed("Label a pixel", label, lambda: control.session.chip is not None)
    yield from timed("Label the last, and get the next batch", label, ready)
    overlay = control.view.overlay
    yield from timed("Preview", lambda: dock.preview.setCurrentIndex(1), lambda: overlay.preview)
    yield from timed("Undo", lambda: press("z"), ready)
    Path("timings.json").write_text(json.dumps(rows))


def new_user():
    import pyplugin_installer

    installer = pyplugin_installer.instance()
    installer.installFromZipFile(FACTS["zip"])
    yield lambda: "floewise" in qgis.utils.active_plugins
    plugin = qgis.utils.plugins["floewise"]
    later(plugin.actions["example"].trigger)
    if FACTS.get("set_up"):
        yield (
            lambda: (
                plugin.engine_page and "not installed" in plugin.engine_page.status.toPlainText()
            )
        )
        picture("engine-absent", plugin.engine_page)
        click(plugin.engine_page.install)

    yield main_dialog
    dialog = main_dialog()
    yield pause()
    picture("main-job", dialog)
    dialog.mainWidget().setParameters({"EFFORT": 0})
    click(dialog.runButton())
    yield lambda: layer_named("Map")
    yield pause()
    picture("main-job-log", dialog)
    dialog.close()
    assert [entry.label for entry in layer_named("Map").renderer().classes()] == ["water", "ice"]
    yield pause()
    assert canvas.layers()[0] is layer_named("Map")
    picture("main-job-map")

    the_map, chart = layer_named("Map").id(), layer_named("Simulated chart").id()
    score = yield from run_dialog(
        "accuracy", RASTER=the_map, TRUTH=layer_named("Simulated truth").id()
    )
    assert score["ACCURACY"] > 0.8
    yield from run_dialog("draftchart", RASTER=the_map)
    assert layer_named("Draft chart").renderer().type() == "graduatedSymbol"
    picture("draft-chart")
    yield from run_dialog("draftchart", RASTER=the_map, CHART=chart)
    picture("compared-chart")

    if hasattr(BatchAlgorithmDialog, "execute"):  # QGIS 3.22 runs batches only from its table
        output = QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT", project)
        rows = [{"RASTER": the_map, "SCALE": scale, "OUTPUT": output} for scale in (4, 8)]
        before, registry = project.count(), QgsApplication.processingRegistry()
        batch = BatchAlgorithmDialog(registry.createAlgorithmById("floewise:draftchart"))
        batch.execute(rows)
        yield lambda: project.count() == before + 2

    for algorithm in QgsApplication.processingRegistry().providerById("floewise").algorithms():
        dialog = processing.createAlgorithmDialog(algorithm.id(), {})
        dialog.show()
        yield pause(0.1)
        picture(f"dialog-{algorithm.name()}", dialog)
        dialog.close()

    plugin.actions["engine"].trigger()
    yield lambda: "Running on" in plugin.engine_page.status.toPlainText()
    click(plugin.engine_page.copy)
    assert "torch" in QApplication.clipboard().text()
    picture("engine", plugin.engine_page)

    assert qgis.utils.unloadPlugin("floewise")
    assert QgsApplication.processingRegistry().providerById("floewise") is None
    assert qgis.utils.loadPlugin("floewise")
    assert qgis.utils.startPlugin("floewise")
    assert QgsApplication.processingRegistry().algorithmById("floewise:classify")
    installer.uninstallPlugin("floewise", quiet=True)
    yield lambda: "floewise" not in qgis.utils.active_plugins and not engines()
    assert not Path(QgsApplication.qgisSettingsDirPath(), "python/plugins/floewise").exists()


def end(verdict):
    if verdict != "ok":
        picture("failure")
    Path(FACTS["verdict"]).write_text(verdict)
    os._exit(0)


def drive(journey):
    condition, since = pause(1), time.monotonic()

    def tick():
        nonlocal condition, since
        try:
            if shown(QMessageBox):
                raise AssertionError(shown(QMessageBox).text())
            if condition():
                condition, since = next(journey), time.monotonic()
            elif time.monotonic() - since > FACTS.get("patience", 60):
                journey.throw(TimeoutError())
        except StopIteration:
            end("ok")
        except Exception:
            end(traceback.format_exc())
        QTimer.singleShot(20, tick)

    tick()


QCoreApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
sys.excepthook = lambda *error: end("".join(traceback.format_exception(*error)))
window.setGeometry(0, 0, 1400, 950)
drive(globals()[FACTS["name"]]())
