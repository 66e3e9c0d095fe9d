"""The dock, from an empty project to a saved and checked map."""

import os
from pathlib import Path

import numpy as np
import qgis.utils
from osgeo import gdal
from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import (
    QFileDialog,
    QLineEdit,
)
from qgis.utils import iface

from journeys.screen import (
    FACTS,
    PICTURES,
    canvas,
    choose,
    click,
    drag,
    engines,
    later,
    layer_named,
    pause,
    picture,
    press,
    project,
    shown,
    window,
)

truth = gdal.Open(FACTS["truth"]).ReadAsArray().ravel()
plugin = qgis.utils.plugins["floewise"]
plugin.actions["label"].trigger()
control, dock = plugin.labelling, plugin.labelling.dock


def journey():
    yield from opening_empty()
    yield from naming_the_classes()
    yield from labelling_by_key()
    yield from relabelling_by_mouse()
    yield from drawing_around_water()
    yield from previewing()
    yield from losing_the_engine()
    yield from reopening_the_project()
    yield from saving_the_map()
    yield from checking_the_map()
    yield from removing_layers_and_the_plugin()


def waiting():
    return control.session and control.session.current is not None and not control.session.asking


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


def opening_empty():
    window.resizeDocks([dock], [350], Qt.Orientation.Horizontal)
    yield pause()
    assert "Add a raster" in dock.advice.text()
    picture("dock-empty")


def naming_the_classes():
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


def labelling_by_key():
    session = control.session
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


def relabelling_by_mouse():
    session = control.session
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


def drawing_around_water():
    session, overlay = control.session, control.view.overlay
    squares = (truth.reshape(32, 16, 32, 16) == 0).all((1, 3))
    row, column = (16 * int(n) for n in np.argwhere(squares)[0])
    overlay.centre_on(row * 512 + column, zoom=False)
    yield pause()
    corners = [(row + y) * 512 + column + x for x, y in ((0, 0), (15, 0), (15, 15), (0, 15))]
    drag([overlay.on_screen(pixel).toPoint() for pixel in corners])
    before = len(saved())
    assert 0 < session.region.area() <= 16 * 16 * 200**2
    press("1")
    assert len(saved()) == before + 1
    yield lambda: not session.asking
    click(dock.skip)


def previewing():
    session = control.session
    dock.preview.setCurrentIndex(1)
    yield lambda: control.view.overlay.preview and session.closeup is not None
    yield pause()
    assert len(session.changes) > 5
    assert dock.width() <= 350
    picture("dock")
    dock.why.setCollapsed(False)
    dock.start.setCollapsed(False)
    dock.check.setCollapsed(False)
    dock.rationale.heuristic.setCurrentIndex(3)
    dock.preview.setCurrentIndex(2)
    yield lambda: dock.rationale.histograms[0].emphasised and control.view.overlay.preview
    yield pause()
    assert not dock.scroller.horizontalScrollBar().isVisible()
    picture("dock-whole", dock.scroller.widget())
    dock.why.setCollapsed(True)


def losing_the_engine():
    session = control.session
    os.kill(session.assistant.engine.pid, 9)
    yield from answer(len(list(filter(session.is_open, session.candidates))))
    yield dock.retry.isVisible
    assert "stopped unexpectedly" in dock.problem.text()
    click(dock.retry)
    yield waiting


def reopening_the_project():
    labels = saved()

    assert project.write(str(Path(FACTS["scene"]).with_suffix(".qgz")))
    iface.newProject(False)
    assert control.session is None
    yield lambda: not engines()
    dock.model.setFilePath("stale.floewise")
    iface.newProject(False)
    assert not dock.model.filePath()
    iface.addProject(str(Path(FACTS["scene"]).with_suffix(".qgz")))
    yield waiting
    assert (saved(), control.session.classes, dock.rationale.heuristic.currentIndex()) == (
        labels,
        ["water", "ice"],
        3,
    )


def saving_the_map():
    later(lambda: click(dock.save))
    yield lambda: shown(QFileDialog)
    QTest.keyClick(shown(QFileDialog).findChild(QLineEdit, "fileNameEdit"), Qt.Key.Key_Return)
    yield lambda: layer_named("scene_map")
    mapped = gdal.Open(layer_named("scene_map").source()).ReadAsArray().ravel()
    assert (mapped == truth)[truth != 255].mean() > 0.8
    assert Path(layer_named("scene_map").source()).with_suffix(".floewise").exists()


def checking_the_map():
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


def removing_layers_and_the_plugin():
    click(dock.validate)
    yield waiting
    QgsApplication.setUITheme("Night Mapping")
    dock.why.setCollapsed(False)
    yield pause()
    picture("dock-dark")
    dock.rationale.spatial.toggle()
    assert control.session.asking
    project.removeMapLayer(layer_named("scene"))
    assert (control.session, dock.work.isVisible()) == (None, False)
    yield lambda: not engines()
    choose(dock.raster, layer_named("scene_map"))
    yield engines
    assert qgis.utils.unloadPlugin("floewise")
    yield lambda: not engines()
