"""The dock, starting from a model and a labelled layer."""

import qgis.utils
from osgeo import gdal
from qgis.core import (
    QgsProcessingOutputLayerDefinition,
)
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import (
    QInputDialog,
    QLineEdit,
)
from qgis.utils import iface

from journeys.screen import (
    FACTS,
    canvas,
    choose,
    click,
    engines,
    later,
    pause,
    picture,
    press,
    project,
    run_dialog,
    shown,
)


def journey():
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
    yield lambda: session.rationale and not session.asking
    assert (session.classes, len(session.setup.land.mask)) == (["water", "ice"], 1)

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
