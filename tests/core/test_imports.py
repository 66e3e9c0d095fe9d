"""The import rule: which part of the plugin may use which."""

import ast
import importlib.util
import sys

import pytest

from floewise.tests.paths import ROOT

QGIS = {"qgis", "osgeo", "numpy"}
ALLOWED = {
    "core": {"numpy"},
    "engine": {"core", "numpy", "torch", "safetensors", "sklearn", "skimage", "scipy"},
    "bridge": {"core", "qgis"},
    "geo": {"core", *QGIS},
    "report": {"core", "numpy", "matplotlib"},
    "workflows": {"core", "geo", "bridge", "report", *QGIS},
    "gui": {"core", "geo", "bridge", "workflows", "processing", *QGIS},
    "processing_provider": {"core", "geo", "bridge", "report", "workflows", *QGIS},
}


def imported_parts(source, package):
    for node in ast.walk(ast.parse(source)):
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        if isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{module}.{alias.name}" for alias in node.names]
        for name in names:
            yield name.removeprefix("root.").removeprefix("plugin.").partition(".")[0]


@pytest.mark.parametrize("part", ALLOWED)
def test_imports_run_one_way(part):
    folder = ROOT / part if part == "processing_provider" else ROOT / "plugin" / part
    files = sorted(folder.rglob("*.py"))
    assert files
    for file in files:
        package = ".".join(["root", *file.parent.relative_to(ROOT).parts])
        used = set(imported_parts(file.read_text(encoding="utf-8"), package))
        assert used - sys.stdlib_module_names - {part} <= ALLOWED[part], file
        assert not used & {"pickle", "multiprocessing"}, file


def test_the_rule_covers_every_part():
    parts = {file.parent.name for file in ROOT.glob("plugin/*/__init__.py")}
    assert parts == ALLOWED.keys() - {"processing_provider"}


def test_the_rule_sees_relative_and_nested_imports():
    source = "from .. import geo\ndef f():\n    import qgis.core"
    assert set(imported_parts(source, "root.plugin.engine")) == {"geo", "qgis"}
