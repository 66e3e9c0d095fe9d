import os
import runpy
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

runpy.run_path(str(Path(__file__).parents[1] / "plugin" / "bridge" / "launch.py"))["register"]()

# No test may use, or remove, the engine that the developer has set up.
_data = tempfile.TemporaryDirectory()
os.environ["XDG_DATA_HOME"] = _data.name

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def plugin(qgis_processing):
    import floewise

    plugin = floewise.classFactory(None)
    plugin.initProcessing()
    return plugin


@pytest.fixture(scope="session")
def example(plugin, tmp_path_factory):
    """A small simulated scene, with its chart, truth and bags."""
    from floewise.tests.gis import run

    folder = tmp_path_factory.mktemp("example") / "île d'été"
    files = {"RASTER": "scene.tif", "CHART": "chart.gpkg", "TRUTH": "truth.tif"}
    made = run("examplescene", SEED=200, SIZE=512, **{k: folder / v for k, v in files.items()})
    bags = run(
        "extractbags", RASTER=made["RASTER"], CHART=made["CHART"], OUTPUT=folder / "bags.gpkg"
    )
    return SimpleNamespace(
        folder=folder,
        scene=made["RASTER"],
        chart=made["CHART"],
        truth=made["TRUTH"],
        bags=bags["OUTPUT"],
    )


@pytest.fixture(scope="session")
def trained(example):
    """The results of mapfromchart on the example."""
    from floewise.tests.gis import Log, run

    names = {"OUTPUT": "map.tif", "PROBABILITY": "p.tif", "MODEL": "m.floewise", "REPORT": "r.html"}
    outputs, log = {key: example.folder / name for key, name in names.items()}, Log()
    results = run(
        "mapfromchart", log, RASTER=example.scene, CHART=example.chart, EFFORT=0, **outputs
    )
    return SimpleNamespace(log=str(log), **{key.lower(): value for key, value in results.items()})


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    from floewise.tests.installs import plugin_zip

    return plugin_zip(tmp_path_factory.mktemp("zip") / "floewise.zip")
