"""Every Qt name in the source must exist in PyQt6, whose type stubs stand in for QGIS 4."""

import ast
import subprocess
import sys
from collections import ChainMap

import pytest

from floewise.tests.paths import BUILD, ROOT

MOVED = {"QAction": "QtGui"}  # qgis.PyQt offers it under its old module too
ONLY_BEFORE_QGIS_4 = {"QVariant"}


@pytest.fixture(scope="module")
def stubs():
    folder = BUILD / "pyqt6"
    if not (folder / "PyQt6").exists():
        pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--only-binary=:all:"]
        subprocess.run([*pip, "--target", folder, "PyQt6"], check=True)
    modules = ("QtCore", "QtGui", "QtWidgets", "QtNetwork", "QtXml")
    found, classes = {}, {}
    for name in modules:
        found[name] = members(ast.parse((folder / "PyQt6" / f"{name}.pyi").read_bytes()), classes)
    return found


def members(scope, classes):
    found = {}
    for node in scope.body:
        if isinstance(node, ast.ClassDef):
            bases = [classes.get(ast.unparse(base).rpartition(".")[2], {}) for base in node.bases]
            found[node.name] = classes[node.name] = ChainMap(members(node, classes), *bases)
        elif isinstance(node, ast.FunctionDef):
            found[node.name] = {}
        elif isinstance(node, (ast.Assign, ast.AnnAssign)):
            found[ast.unparse(getattr(node, "target", None) or node.targets[0])] = {}
    return found


def unknown_names(source, stubs):
    nodes, imported = list(ast.walk(ast.parse(source))), {}
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("qgis.PyQt."):
            for name in {alias.name for alias in node.names} - ONLY_BEFORE_QGIS_4:
                imported[name] = stubs[MOVED.get(name, node.module.rpartition(".")[2])].get(name)
    yield from (name for name, scope in imported.items() if scope is None)
    for node in (node for node in nodes if isinstance(node, ast.Attribute)):
        first, *rest = ast.unparse(node).split(".")
        scope = imported.get(first)
        for name in rest if scope and all(map(str.isidentifier, rest)) else ():
            scope = (scope or {}).get(name)
        if (first in imported and scope is None) or node.attr == "exec_":
            yield ast.unparse(node)


def test_the_source_names_only_what_pyqt6_has(stubs):
    for file in [*ROOT.glob("plugin/**/*.py"), *ROOT.glob("processing_provider/**/*.py")]:
        assert not list(unknown_names(file.read_bytes(), stubs)), file


def test_the_check_catches_qt5_habits(stubs):
    source = "from qgis.PyQt.QtCore import Qt, QRegExp\n"
    source += "Qt.AlignLeft, Qt.AlignmentFlag.AlignLeft, d.exec_()"
    assert set(unknown_names(source, stubs)) == {"QRegExp", "Qt.AlignLeft", "d.exec_"}
