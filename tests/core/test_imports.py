"""The import rule: which part of the plugin may use which."""

import ast
import graphlib
import importlib.util
import re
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


def imported_names(source, package):
    for node in ast.walk(ast.parse(source)):
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        if isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{module}.{alias.name}" for alias in node.names]
        yield from names


def imported_parts(source, package):
    for name in imported_names(source, package):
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


# Each subpackage may use only those before it.
ORDERS = {
    "geo": ["raster", "vector", "sar", "charts", "samples", "outputs"],
    "engine": ["imagery", "models", "proportions", "inference", "training", "active"],
}


def imported_modules(file):
    package = ".".join(["root", *file.parent.relative_to(ROOT).parts])
    return set(imported_names(file.read_text(encoding="utf-8"), package))


@pytest.mark.parametrize("part", ORDERS)
def test_subpackages_import_one_way_and_stay_small(part):
    folders = {file.parent.name for file in ROOT.glob(f"plugin/{part}/*/__init__.py")}
    assert folders == set(ORDERS[part])
    for position, name in enumerate(ORDERS[part]):
        assert len(list((ROOT / "plugin" / part / name).glob("[!_]*.py"))) <= 15
        for file in (ROOT / "plugin" / part / name).rglob("*.py"):
            used = {m.split(".")[3] for m in imported_modules(file) if f".plugin.{part}." in m}
            assert not used & set(ORDERS[part][position + 1 :]), file


def test_no_modules_import_each_other():
    files = [*ROOT.glob("plugin/**/*.py"), *ROOT.glob("processing_provider/**/*.py")]
    names = {".".join(["root", *f.relative_to(ROOT).with_suffix("").parts]): f for f in files}
    graph = {
        name: {
            m
            for used in imported_modules(file)
            for m in (used, used.rpartition(".")[0])
            if m in names
        }
        for name, file in names.items()
    }
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(files)


def test_only_workflows_call_the_engine():
    callers = {
        file.relative_to(ROOT).parts[1]
        for file in [*ROOT.glob("plugin/**/*.py"), *ROOT.glob("processing_provider/**/*.py")]
        if re.search(r"engine\.(call|send)\(", file.read_text(encoding="utf-8"))
    }
    assert callers == {"workflows"}


def test_the_rule_covers_every_part():
    parts = {file.parent.name for file in ROOT.glob("plugin/*/__init__.py")}
    assert parts == ALLOWED.keys() - {"processing_provider"}


def test_the_rule_sees_relative_and_nested_imports():
    source = "from .. import geo\ndef f():\n    import qgis.core"
    assert set(imported_parts(source, "root.plugin.engine")) == {"geo", "qgis"}
