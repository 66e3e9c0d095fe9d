"""Files that are open, under Windows's rule that those can be neither replaced nor removed."""

import errno
import os
from pathlib import Path

import numpy as np
import pytest
from qgis.core import (
    QgsApplication,
    QgsProcessingException,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)

from floewise.plugin.gui.tasks import Task
from floewise.tests.gis import Log, in_project, run, speckle, write_raster

pytestmark = pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="it needs /proc")


@pytest.fixture(autouse=True)
def windows(plugin, monkeypatch):
    def refusing(change):
        def refuse(*paths, dir_fd=None):
            held = {os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()}
            folder = Path() if dir_fd is None else Path(f"/proc/self/fd/{dir_fd}")
            for path in paths:
                if os.path.realpath(folder / path) in held:
                    raise PermissionError(errno.EACCES, "It is used by another process", str(path))
            return change(*paths) if dir_fd is None else change(*paths, dir_fd=dir_fd)

        return refuse

    for name in ("replace", "rename", "unlink"):
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))
    yield
    QgsProject.instance().clear()


@pytest.fixture
def outputs(tmp_path):
    names = {"RASTER": "scene.tif", "CHART": "chart.gpkg", "TRUTH": "truth.tif"}
    outputs = {key: str(tmp_path / name) for key, name in names.items()}
    run("examplescene", SIZE=128, **outputs)
    return outputs


def as_a_task(name, **parameters):
    ended = []
    Task(name, parameters, lambda *ending: ended.append(ending))
    while not ended:
        QgsApplication.processEvents()
    assert ended[0][0], ended


@pytest.mark.parametrize("start", [run, as_a_task])
def test_layers_in_the_project_are_run_again_under_the_same_names(outputs, start):
    truth = in_project(QgsRasterLayer(outputs["TRUTH"], "mine"))
    chart = in_project(QgsVectorLayer(outputs["CHART"]))
    before = len(list(chart.getFeatures()))
    start("examplescene", SIZE=640, **outputs)
    assert (truth.name(), truth.width(), truth.isValid()) == ("mine", 640, True)
    assert [entry.label for entry in truth.renderer().classes()] == ["water", "ice"]
    assert len(list(chart.getFeatures())) > before


def test_a_layer_with_unsaved_edits_is_not_replaced(outputs):
    chart = in_project(QgsVectorLayer(outputs["CHART"]))
    chart.startEditing()
    with pytest.raises(QgsProcessingException, match="is being edited"):
        run("examplescene", **outputs)
    chart.rollBack()


def test_a_file_that_another_program_holds_is_refused_before_the_work(example, outputs):
    log = Log()
    with open(outputs["TRUTH"]), pytest.raises(QgsProcessingException, match="close the file"):
        run("mapfromchart", log, RASTER=example.scene, CHART=example.chart, OUTPUT=outputs["TRUTH"])
    assert "Running on" not in str(log)


def test_canceling_preparescene_leaves_nothing(tmp_path):
    scene = write_raster(tmp_path / "hh.tif", np.stack([speckle(300, 300)] * 2), names=["HH", "HV"])
    log = Log(lambda text: "Writing the scene" in text and log.cancel())
    with pytest.raises(QgsProcessingException, match="Canceled"):
        run("preparescene", log, INPUT=scene, OUTPUT=tmp_path / "out" / "scene.tif")
    assert not list((tmp_path / "out").iterdir())
