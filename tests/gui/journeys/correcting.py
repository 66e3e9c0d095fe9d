"""From the main dialog to a map, and through the dock to a better one."""

from pathlib import Path

import qgis.utils
from osgeo import gdal
from qgis.core import QgsProcessingOutputLayerDefinition
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QFileDialog, QLineEdit
from qgis.utils import iface

from journeys.screen import (
    FACTS,
    canvas,
    click,
    later,
    layer_named,
    main_dialog,
    pause,
    picture,
    press,
    press_run,
    project,
    shown,
    window,
)


def error_of(layer, truth):
    mapped = gdal.Open(layer.source()).ReadAsArray().ravel()
    assert (mapped[truth == 255] == 255).all()
    return (mapped != truth)[truth != 255].mean()


def mapping_and_opening_the_dock():
    plugin = qgis.utils.plugins["floewise"]
    later(plugin.actions["map"].trigger)
    yield main_dialog
    output = QgsProcessingOutputLayerDefinition(
        str(Path(FACTS["scene"]).with_name("m.tif")), project
    )
    given = {"RASTER": FACTS["scene"], "CHART": FACTS["chart"], "EFFORT": 0, "OUTPUT": output}
    main_dialog().mainWidget().setParameters(given)
    first = yield from press_run(main_dialog())
    yield pause()  # Closing the dialog gives the canvas its earlier tool back.
    plugin.report.close()
    (mapped,) = (each for each in project.mapLayers().values() if each.source() == first["OUTPUT"])

    iface.setActiveLayer(mapped)
    plugin.actions["correct"].trigger()
    window.resizeDocks([plugin.labelling.dock], [350], Qt.Orientation.Horizontal)
    yield pause()
    return mapped, plugin.labelling


def training(dock):
    later(lambda: click(dock.save))
    yield lambda: shown(QFileDialog)
    QTest.keyClick(shown(QFileDialog).findChild(QLineEdit, "fileNameEdit"), Qt.Key.Key_Return)
    yield lambda: layer_named("scene_corrected")
    return layer_named("scene_corrected")


def journey():
    truth = gdal.Open(FACTS["truth"]).ReadAsArray().ravel()
    mapped, control = yield from mapping_and_opening_the_dock()
    session, overlay, dock = control.session, control.view.overlay, control.dock
    assert Path(canvas.layers()[-1].source()) == Path(FACTS["scene"])
    assert mapped not in canvas.layers()
    for count in range(20):
        yield lambda: session.region and overlay.preview and not session.background.busy
        before = overlay.preview
        press(str(truth[session.current] + 1))
        assert len(session.named()) == count + 1
        yield lambda before=before: overlay.preview is not before
    yield lambda: session.region and not session.background.busy
    yield pause()
    assert session.classes == ["water", "ice"]
    assert dock.profile.captions()[1].startswith("HV\n")
    picture("correcting")
    assert error_of((yield from training(dock)), truth) < 0.9 * error_of(mapped, truth)
