import shutil

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import Qgis

from floewise.tests.gis import labels_from, read, run
from floewise.tests.installs import Install, flavours
from floewise.tests.mirror import serving


@pytest.mark.parametrize("flavour", flavours())
def test_labelling_from_an_empty_project_to_a_saved_map(flavour, example, archive, tmp_path):
    install = Install(tmp_path / "profil é", flavour).add(archive)
    scene = shutil.copy(example.scene, install.folder)
    shutil.copy(example.folder / "scene.qml", install.folder)
    verdict = install.journey("labelling", scene=scene, truth=example.truth)
    assert verdict == "ok", verdict
    assert not install.processes()


@pytest.mark.parametrize("flavour", flavours())
def test_a_new_user_from_the_zip_to_a_map_and_back_out(flavour, archive, tmp_path):
    install = Install(tmp_path / "profil é", flavour).enable("processing")
    with serving(tmp_path / "mirror") as mirror:
        set_up = mirror.variables if flavour == "stock" else None  # That QGIS has no PyTorch.
        verdict = install.journey("new_user", zip=archive, set_up=set_up)
    assert verdict == "ok", verdict
    assert not install.processes()


def test_the_dock_starts_from_a_model_and_a_labelled_layer(example, trained, archive, tmp_path):
    install = Install(tmp_path).add(archive)
    points = labels_from(
        example, np.flatnonzero(read(example.truth) != 255)[::20_000][:12], ("Water", "ICE"), "kind"
    )
    facts = {
        "scene": shutil.copy(example.scene, tmp_path),
        "labels": run("native:savefeatures", INPUT=points, OUTPUT=tmp_path / "older.shp")["OUTPUT"],
    }
    verdict = install.journey(
        "starting_from_what_exists", chart=example.chart, model=trained.model, **facts
    )
    assert verdict == "ok", verdict


@pytest.mark.skipif(Qgis.QGIS_VERSION_INT < 32600, reason="its designer is scripted otherwise")
def test_the_tutorial_in_the_model_designer(example, archive, tmp_path):
    files = {"scene": example.scene, "chart": example.chart, "truth": example.truth}
    verdict = Install(tmp_path).add(archive).journey("modeler", **files)
    assert verdict == "ok", verdict


def test_correcting_a_map_from_the_main_dialog_to_a_better_one(example, archive, tmp_path):
    install, chart = Install(tmp_path).add(archive), shutil.copy(example.chart, tmp_path)
    understated = gdal.OpenEx(chart, gdal.OF_UPDATE)
    understated.ExecuteSQL("UPDATE chart SET CT = '10' WHERE CT BETWEEN '30' AND '80'")
    del understated
    scene = shutil.copy(example.scene, tmp_path)
    verdict = install.journey("correcting", scene=scene, chart=chart, truth=example.truth)
    assert verdict == "ok", verdict
