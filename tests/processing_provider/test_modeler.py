"""Algorithms as steps of a model, with temporary outputs throughout."""

import processing
from qgis.core import (
    QgsApplication,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
)

from floewise.tests.gis import Log, run, speckle, write_raster

Source = QgsProcessingModelChildParameterSource


def test_every_algorithm_as_a_step(tmp_path):
    """A pair names an earlier step's output."""
    scene, truth, bags = (
        ("examplescene", "RASTER"),
        ("examplescene", "TRUTH"),
        ("extractbags", "OUTPUT"),
    )
    charted, quickly = (
        {"RASTER": scene, "CHART": ("examplescene", "CHART")},
        {"METHOD": 3, "FEATURES": 0},
    )
    files = {"RASTER": "s_20200301.tif", "CHART": "c_20200301.gpkg"}
    run("examplescene", SIZE=128, **{k: tmp_path / "archive" / v for k, v in files.items()})
    steps = {
        "floewise:setupengine": {},
        "floewise:preparescene": {"INPUT": write_raster(tmp_path / "x_HH.tif", speckle(9, 9))},
        "floewise:examplescene": {"SIZE": 192},
        "floewise:extractbags": charted,
        "floewise:bagsfromfolder": {"SCENES": str(tmp_path / "archive")},
        "floewise:mapfromchart": charted | quickly,
        "floewise:train": {"BAGS": bags, **quickly},
        "floewise:classify": {"RASTER": scene, "MODEL": ("train", "MODEL"), "BAGS": bags},
        "floewise:crossvalidate": {"BAGS": bags, "TRUTH": truth, "METHODS": [3], "FEATURES": [0]},
        "floewise:draftchart": {"RASTER": ("classify", "OUTPUT")},
        "floewise:classifyscenes": {"RASTERS": scene, "MODEL": ("train", "MODEL")},
        "floewise:updatechart": {"CHART": charted["CHART"], "RASTERS": ("classifyscenes", "MAPS")},
        "floewise:publishchart": {"CHART": ("updatechart", "OUTPUT")},
        "floewise:suggestpixels": {"RASTER": scene, "COUNT": 20},
        "native:rastersampling": {"INPUT": ("suggestpixels", "OUTPUT"), "RASTERCOPY": truth},
        "floewise:mapfromlabels": {
            "RASTER": scene,
            "LABELS": ("rastersampling", "OUTPUT"),
            "CLASS_FIELD": "SAMPLE_1",
        },
        "floewise:correctmap": {
            "RASTER": ("classify", "OUTPUT"),
            "LABELS": ("rastersampling", "OUTPUT"),
            "CLASS_FIELD": "SAMPLE_1",
        },
        "floewise:accuracy": {"RASTER": ("mapfromlabels", "OUTPUT"), "TRUTH": truth},
        "floewise:simulatelabelling": {
            "RASTER": scene,
            "TRUTH": truth,
            "HEURISTICS": [0],
            "REPEATS": 1,
        },
    }
    model = QgsProcessingModelAlgorithm("everything")
    for name, inputs in steps.items():
        step = QgsProcessingModelChildAlgorithm(name)
        step.setChildId(name.partition(":")[2])
        for key, value in inputs.items():
            source = (
                Source.fromChildOutput(*value)
                if isinstance(value, tuple)
                else Source.fromStaticValue(value)
            )
            step.addParameterSources(key, [source])
        model.addChildAlgorithm(step)
    results = processing.run(model, {}, feedback=Log())["CHILD_RESULTS"]
    provider = QgsApplication.processingRegistry().providerById("floewise")
    own = [each for each in provider.algorithms() if not isinstance(each, type(model))]
    assert {each.name() for each in own} <= set(results)
    assert results["accuracy"]["ACCURACY"] > 0.6
