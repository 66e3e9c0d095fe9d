"""`make demo`: the main job, headless, with a QGIS project and a picture of the result."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsMapLayer,
    QgsMapRendererParallelJob,
    QgsMapSettings,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProject,
    QgsRasterLayer,
    QgsReferencedRectangle,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QRect, QSize, Qt
from qgis.PyQt.QtGui import QColor, QImage, QPainter

from .. import classFactory
from ..plugin.core.paths import ROOT
from ..plugin.geo.vector.styles import style_backscatter

FOLDER = ROOT / "build" / "demo"
PANEL, GAP, CAPTION = 600, 12, 34


class Printing(QgsProcessingFeedback):
    def pushInfo(self, text: str) -> None:
        print(text, flush=True)

    setProgressText = pushWarning = pushInfo


def run(name: str, **parameters: object) -> dict[str, Any]:
    algorithm = QgsApplication.processingRegistry().createAlgorithmById(f"floewise:{name}")
    given, context = {key: str(value) for key, value in parameters.items()}, QgsProcessingContext()
    try:
        return algorithm.processAlgorithm(given, context, Printing())
    except QgsProcessingException as error:
        sys.exit(str(error))


def draw(panels: dict[str, list[QgsMapLayer]], scene: QgsRasterLayer) -> QImage:
    picture = QImage(
        len(panels) * (PANEL + GAP) + GAP, PANEL + CAPTION + GAP, QImage.Format.Format_RGB32
    )
    picture.fill(QColor("white"))
    painter = QPainter(picture)
    font = painter.font()
    font.setPixelSize(18)
    painter.setFont(font)
    for position, (caption, layers) in enumerate(panels.items()):
        settings, left = QgsMapSettings(), GAP + position * (PANEL + GAP)
        settings.setLayers(layers)
        settings.setDestinationCrs(scene.crs())
        settings.setOutputSize(QSize(PANEL, PANEL))
        settings.setExtent(scene.extent())
        settings.setBackgroundColor(QColor("#8c8577"))
        job = QgsMapRendererParallelJob(settings)
        job.start()
        job.waitForFinished()
        painter.drawImage(left, CAPTION, job.renderedImage())
        painter.drawText(QRect(left, 0, PANEL, CAPTION), Qt.AlignmentFlag.AlignVCenter, caption)
    painter.end()
    return picture


def main() -> None:
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    application = QgsApplication([], True, str(ROOT / "build" / "qgis" / "profiles" / "default"))
    application.initQgis()
    plugin = classFactory(None)
    plugin.initProcessing()

    inputs, kind = {name: os.environ.get(name) for name in ("RASTER", "CHART")}, ""
    if not any(inputs.values()):
        files = {"RASTER": "scene.tif", "CHART": "chart.gpkg", "TRUTH": "truth.tif"}
        made = run("examplescene", **{name: FOLDER / file for name, file in files.items()})
        inputs, kind = {name: made[name] for name in inputs}, " (simulated)"
    elif not all(inputs.values()):
        sys.exit("Give both: make demo RASTER=scene.tif CHART=chart.shp")
    bags = run("extractbags", **inputs, OUTPUT=FOLDER / "bags.gpkg")["OUTPUT"]
    files = {"OUTPUT": "map.tif", "MODEL": "model.floewise", "REPORT": "report.html"}
    mapped = run("mapfromchart", **inputs, **{name: FOLDER / file for name, file in files.items()})
    if kind:
        run("accuracy", RASTER=mapped["OUTPUT"], TRUTH=FOLDER / "truth.tif")

    scene = QgsRasterLayer(str(Path(str(inputs["RASTER"])).absolute()), "Scene" + kind)
    style_backscatter(scene)
    chart, ice = QgsVectorLayer(bags, "Chart" + kind), QgsRasterLayer(mapped["OUTPUT"], "Map")
    project = QgsProject.instance()
    project.setCrs(scene.crs())
    for layer in (scene, chart, ice):
        project.addMapLayer(layer, False)
        project.layerTreeRoot().insertLayer(0, layer)
    project.viewSettings().setDefaultViewExtent(QgsReferencedRectangle(scene.extent(), scene.crs()))
    project.write(str(FOLDER / "demo.qgz"))
    panels = {scene.name(): [scene], chart.name(): [chart, scene], "Floewise's map": [ice]}
    draw(panels, scene).save(str(FOLDER / "demo.png"))
    print(f"Done: see demo.png, report.html and demo.qgz in {FOLDER}, or run `make qgis`.")
    application.exitQgis()
