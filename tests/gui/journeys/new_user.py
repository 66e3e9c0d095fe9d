"""From the zip to a map, and back out."""

from pathlib import Path

import processing
import pyplugin_installer
import qgis.utils
from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog
from qgis.core import (
    QgsApplication,
    QgsProcessingOutputLayerDefinition,
)
from qgis.PyQt.QtWidgets import (
    QApplication,
    QGroupBox,
)

from journeys.screen import (
    FACTS,
    canvas,
    click,
    engines,
    later,
    layer_named,
    main_dialog,
    pause,
    picture,
    project,
    run_dialog,
)

MAP = "Simulated scene map"


def journey():
    yield from installing()
    yield from mapping_the_example()
    yield from checking_and_drafting()
    yield from running_a_batch()
    yield from opening_every_dialog()
    yield from reloading_and_removing()


def installing():
    pyplugin_installer.instance().installFromZipFile(FACTS["zip"])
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


def mapping_the_example():
    yield main_dialog
    dialog = main_dialog()
    yield pause()
    picture("main-job", dialog)
    dialog.mainWidget().setParameters({"EFFORT": 0})
    click(dialog.runButton())
    yield lambda: layer_named(MAP)
    yield pause()
    picture("main-job-log", dialog)
    dialog.close()
    assert [entry.label for entry in layer_named(MAP).renderer().classes()] == ["water", "ice"]
    yield pause()
    assert canvas.layers()[0] is layer_named(MAP)
    picture("main-job-map")
    report = qgis.utils.plugins["floewise"].report
    assert report.isVisible()
    assert "Floewise training report" in report.page.toPlainText()
    picture("report", report)
    report.close()


def checking_and_drafting():
    the_map, chart = layer_named(MAP).id(), layer_named("Simulated chart").id()
    score = yield from run_dialog(
        "accuracy", RASTER=the_map, TRUTH=layer_named("Simulated truth").id()
    )
    assert score["ACCURACY"] > 0.8
    yield from run_dialog("draftchart", RASTER=the_map)
    assert layer_named("Simulated scene draft chart").renderer().type() == "graduatedSymbol"
    picture("draft-chart")
    yield from run_dialog("draftchart", RASTER=the_map, CHART=chart)
    picture("compared-chart")
    outputs = dict.fromkeys(("OUTPUT", "ICE_EDGE", "REPORT"), "TEMPORARY_OUTPUT")
    yield from run_dialog("updatechart", RASTERS=[the_map], CHART=chart, **outputs)
    plugin, today = qgis.utils.plugins["floewise"], layer_named("2020-03-01 draft chart")
    picture("update-report", plugin.report)
    plugin.report.close()
    published = yield from run_dialog("publishchart", CHART=today.id())
    assert Path(published["PDF"]).read_bytes().startswith(b"%PDF")
    qgis.utils.iface.setActiveLayer(today)
    plugin.actions["stages"].trigger()
    assert today.renderer().type() == "categorizedSymbol"
    yield pause()
    picture("updated-chart")


def running_a_batch():
    the_map = layer_named(MAP).id()
    if hasattr(BatchAlgorithmDialog, "execute"):  # QGIS 3.22 runs batches only from its table
        output = QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT", project)
        rows = [{"RASTER": the_map, "SCALE": scale, "OUTPUT": output} for scale in (4, 8)]
        before, registry = project.count(), QgsApplication.processingRegistry()
        batch = BatchAlgorithmDialog(registry.createAlgorithmById("floewise:draftchart"))
        batch.execute(rows)
        yield lambda: project.count() == before + 2


def opening_every_dialog():
    plugin = qgis.utils.plugins["floewise"]
    for algorithm in QgsApplication.processingRegistry().providerById("floewise").algorithms():
        dialog = processing.createAlgorithmDialog(algorithm.id(), {})
        dialog.show()
        yield pause(0.1)
        dialog.resize(760, 900)
        for section in dialog.findChildren(QGroupBox):
            section.setProperty("collapsed", False)
        yield pause(0.1)
        picture(f"dialog-{algorithm.name()}", dialog)
        dialog.close()

    plugin.actions["engine"].trigger()
    yield lambda: "Running on" in plugin.engine_page.status.toPlainText()
    click(plugin.engine_page.copy)
    assert "torch" in QApplication.clipboard().text()
    picture("engine", plugin.engine_page)


def reloading_and_removing():
    assert qgis.utils.unloadPlugin("floewise")
    assert QgsApplication.processingRegistry().providerById("floewise") is None
    assert qgis.utils.loadPlugin("floewise")
    assert qgis.utils.startPlugin("floewise")
    assert QgsApplication.processingRegistry().algorithmById("floewise:classify")
    pyplugin_installer.instance().uninstallPlugin("floewise", quiet=True)
    yield lambda: "floewise" not in qgis.utils.active_plugins and not engines()
    assert not Path(QgsApplication.qgisSettingsDirPath(), "python/plugins/floewise").exists()
