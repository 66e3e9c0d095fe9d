"""The tutorial's steps in the Model Designer."""

from pathlib import Path

import qgis.utils
from qgis.core import (
    QgsProcessingModelChildParameterSource,
)
from qgis.gui import QgsProcessingParameterDefinitionDialog
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import (
    QAction,
    QLineEdit,
)

from journeys.screen import (
    FACTS,
    later,
    layer_named,
    main_dialog,
    pause,
    picture,
    press_run,
    shown,
)


def journey():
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
    assert layer_named("scene draft chart").renderer().type() == "graduatedSymbol"
    assert [entry.label for entry in layer_named("scene map").renderer().classes()] == [
        "water",
        "ice",
    ]
    assert "Kappa" in report.read_text(encoding="utf-8")
    picture("modeler-result")
