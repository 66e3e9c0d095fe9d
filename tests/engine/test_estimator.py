import subprocess
import sys

import numpy as np
import pytest
import tomllib
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import floewise
from floewise.plugin.core.packages import ENGINE_PACKAGES
from floewise.plugin.engine.models.unet import UNet
from floewise.tests.arrays import classify, simulated_fields
from floewise.tests.paths import FIXTURES, ROOT


def test_it_follows_scikit_learns_conventions():
    estimator = clone(floewise.AlterCNN(effort="quick")).set_params(random_state=3)
    assert (estimator.get_params()["effort"], estimator.random_state) == ("quick", 3)
    with pytest.raises(NotFittedError):
        estimator.predict(np.zeros((2, 8, 8)))


def test_it_learns_from_images_of_any_sizes_and_saves_the_plugins_file(monkeypatch, tmp_path):
    monkeypatch.setattr("floewise.plugin.engine.training.unet.loop.schedule", lambda *_: (4, 16))
    fields = simulated_fields()
    image, bag = fields.images[0].copy(), fields.bag[0]
    image[1, :4] = np.nan
    parts = np.s_[..., :192], np.s_[..., 192:]
    fitted = floewise.AlterCNN().fit(
        [image[p] for p in parts], [bag[p] for p in parts], fields.shares
    )
    fitted.save(tmp_path / "m.floewise")
    loaded = floewise.AlterCNN.load(tmp_path / "m.floewise")
    mapped = loaded.predict(image)
    assert (mapped[:4] == 255).all()
    assert (mapped == fields.truth[0])[4:].mean() > 0.9
    assert (fitted.predict_proba(image).argmax(0) == mapped)[4:].all()
    assert loaded.classes_.tolist() == [0, 1, 2]


def test_it_maps_as_the_plugin_does(unet, scenes, cpu, tmp_path):
    unet.save(str(tmp_path / "m.floewise"))
    mapped = floewise.AlterCNN.load(tmp_path / "m.floewise").predict(scenes.images[0])
    assert (mapped == classify(unet, scenes.images[0], cpu)[0]).mean() > 0.995


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"shares": [[40, 60]]}, "from 0 to 1"),
        ({"shares": [0.4]}, "a column for every class"),
        ({"bags": [np.ones((8, 8), int)]}, "rows of the shares"),
        ({"bags": [np.zeros((4, 8), int)]}, "alike in height"),
        ({"images": [np.zeros((8, 8))]}, "bands, height, width"),
    ],
)
def test_bad_input_is_named(change, message):
    good = {
        "images": [np.zeros((2, 8, 8))],
        "bags": [np.zeros((8, 8), int)],
        "shares": [[0.4, 0.6]],
    }
    with pytest.raises(ValueError, match=message):
        floewise.AlterCNN().fit(**good | change)


def test_pip_installs_a_package_that_needs_neither_qgis_nor_gdal(tmp_path):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert project["dependencies"] == list(ENGINE_PACKAGES.values())
    pytest.importorskip("hatchling")
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--target", tmp_path, ROOT], check=True)
    code = (
        "import sys; sys.modules.update(qgis=None, osgeo=None); import floewise; "
        "assert 'torch' not in sys.modules; "
        "print(floewise.__file__, floewise.AlterCNN.load(sys.argv[1]).class_names)"
    )
    command = [sys.executable, "-c", code, FIXTURES / "v1" / "unet.floewise"]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert printed.strip() == f"{tmp_path / 'floewise' / '__init__.py'} ['water', 'ice']"
    assert (tmp_path / "floewise" / UNet.PRETRAINED.relative_to(ROOT)).exists()
