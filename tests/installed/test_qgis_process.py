"""The plugin as it is installed, through qgis_process."""

import configparser
import json
import re
import subprocess
import zipfile

import pytest
from qgis.core import QgsApplication, QgsProcessingModelAlgorithm

from floewise.tests.benchmarks.installed import held_out_accuracy
from floewise.tests.gis import accuracy, needs_real_data, rows_of
from floewise.tests.installs import Install, flavours
from floewise.tests.paths import ROOT


@pytest.fixture
def install(archive, tmp_path):
    return Install(tmp_path / "profil de l'été").add(archive)


@needs_real_data
def test_a_git_clone_of_any_name_maps_real_scenes(tmp_path):
    install = Install(tmp_path)
    subprocess.run(["git", "clone", "-q", ROOT, install.plugins / "floewise_clone"], check=True)
    assert held_out_accuracy(install.enable("floewise_clone"), [0], EFFORT=0) > 0.8


@pytest.mark.parametrize("flavour", flavours())
def test_the_chains_run(flavour, archive, example, trained, tmp_path):
    install = Install(tmp_path / "profil de l'été", flavour).add(archive)

    def run(chain, outputs, **inputs):
        # Older QGIS puts each step's name before its outputs'.
        usage = subprocess.run(
            [install.program("qgis_process"), "help", f"floewise:{chain}"],
            env=install.environment(),
            capture_output=True,
            text=True,
        )
        names = {
            re.search(rf"(?im)^((\w+:)?{name}):", usage.stdout)[1]: file
            for name, file in outputs.items()
        }
        scene = {} if "RASTERS" in inputs else {"RASTER": example.scene}
        install.succeed(chain, **scene, **inputs, **names)

    run(
        "Scene and chart to draft chart",
        {"map": "m.tif", "draft.chart": "d.gpkg"},
        CHART=example.chart,
        EFFORT=0,
    )
    assert accuracy(install.folder / "m.tif", example.truth) > 0.85
    assert {polygon["POLY_TYPE"] for polygon in rows_of(install.folder / "d.gpkg")} <= {"I", "W"}
    run(
        "Model and new scene to ice edge",
        {"map": "n.tif", "ice.edge": "e.gpkg"},
        MODEL=trained.model,
    )
    assert rows_of(install.folder / "e.gpkg")
    run(
        "Chart to pixels worth labelling",
        {"model": "m.floewise", "pixels.to.label": "p.gpkg"},
        CHART=example.chart,
        EFFORT=0,
    )
    assert len(rows_of(install.folder / "p.gpkg")) == 10
    given = {"RASTERS": example.scene, "MODEL": trained.model, "CHART": example.chart}
    run(
        "Scenes and last chart to published chart",
        {"draft.chart": "t.gpkg", "published": "day", "maps": "maps"},
        **given,
    )
    assert {polygon["STATUS"] for polygon in rows_of(install.folder / "t.gpkg")} > {"carried"}
    assert len(list((install.folder / "day").glob("DRAFT-*_20200301_pl_a.pdf"))) == 1


@pytest.mark.skipif("stock" not in flavours(), reason="needs a QGIS without PyTorch")
def test_without_an_engine_the_rest_works_and_training_says_what_to_do(archive, tmp_path):
    install, none = Install(tmp_path, "stock").add(archive), {"FLOEWISE_PYTHON": ""}
    files = {"RASTER": "s.tif", "CHART": "c.gpkg"}
    assert install.run("examplescene", none, SIZE=128, **files, TRUTH="t.tif")[0] == 0
    assert install.run("extractbags", none, **files, OUTPUT="b.gpkg")[0] == 0
    assert install.run("draftchart", none, RASTER="t.tif", OUTPUT="d.gpkg")[0] == 0
    code, printed = install.run("train", none, BAGS="b.gpkg", MODEL="m.floewise")
    assert code
    assert "floewise:setupengine" in printed


def test_french_reaches_messages_from_the_engine(install, example):
    settings = install.folder / "profiles/default/QGIS/QGIS3.ini"
    settings.write_text(settings.read_text() + "[locale]\noverrideFlag=true\nuserLocale=fr_CA\n")
    (install.folder / "m.floewise").write_text("not a model")
    code, printed = install.run(
        "classify", RASTER=example.scene, MODEL="m.floewise", OUTPUT="m.tif"
    )
    french = json.loads((ROOT / "i18n" / "fr.json").read_bytes())
    (message,) = (
        text for english, text in french.items() if "is not a whole Floewise model" in english
    )
    assert code
    assert message.format(path="m.floewise") in printed


def test_the_zip_meets_the_plugin_repositorys_rules(archive):
    with zipfile.ZipFile(archive) as plugin:
        names, metadata = plugin.namelist(), configparser.ConfigParser()
        metadata.read_string(plugin.read("floewise/metadata.txt").decode())
        assert not any(
            entry.external_attr >> 16 & 0o111 for entry in plugin.infolist() if not entry.is_dir()
        )
    general = metadata["general"]
    assert archive.stat().st_size < 25e6
    assert {"floewise/LICENSE", "floewise/__init__.py", f"floewise/{general['icon']}"} <= set(names)
    assert not [
        name
        for name in names
        if re.search(r"/\.|\.(sh|so|pyc|exe)$|requirements\.txt|/tests/", name)
    ]
    assert all(
        general[key]
        for key in ("name", "description", "about", "version", "author", "email", "repository")
    )


def test_every_algorithm_has_help_and_a_place_in_the_manual(plugin):
    manual = (ROOT / "docs" / "algorithms.md").read_text(encoding="utf-8")
    algorithms = QgsApplication.processingRegistry().providerById("floewise").algorithms()
    assert sum(isinstance(algorithm, QgsProcessingModelAlgorithm) for algorithm in algorithms) == 4
    for algorithm in algorithms:
        assert len(algorithm.shortHelpString()) > 60
        assert algorithm.name() in manual
        if not isinstance(algorithm, QgsProcessingModelAlgorithm):
            assert all(parameter.name() in manual for parameter in algorithm.parameterDefinitions())
