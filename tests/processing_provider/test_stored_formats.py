"""Files as each released format version wrote them. These fixtures must never be remade."""

import shutil

import pytest

from floewise.tests.gis import Log, read, run
from floewise.tests.paths import FIXTURES

MODELS = sorted(FIXTURES.glob("v*/*.floewise"))


@pytest.mark.parametrize("model", MODELS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_stored_model_maps_as_it_did(model, tmp_path):
    scene = shutil.copy(model.with_name("scene.tif"), tmp_path)
    run("classify", RASTER=scene, MODEL=model, REDUCED_PRECISION=False, OUTPUT=tmp_path / "m.tif")
    assert (read(tmp_path / "m.tif") == read(model.with_suffix(".tif"))).mean() > 0.999


@pytest.mark.parametrize(
    "version",
    [bags.parent for bags in sorted(FIXTURES.glob("v*/bags.gpkg"))],
    ids=lambda path: path.name,
)
def test_stored_bags_and_labels_are_read_whole(version, tmp_path):
    folder, log = shutil.copytree(version, tmp_path / "copy"), Log()
    given = {"BAGS": [folder / "bags.gpkg"], "LABELS": folder / "labels.gpkg", "EFFORT": 0}
    run("train", log, **given, START_MODEL=folder / "unet.floewise", MODEL=tmp_path / "m.floewise")
    assert "Trained on 6 bags and 40 labelled pixels" in str(log)
