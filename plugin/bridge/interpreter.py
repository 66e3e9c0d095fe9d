"""Which Python runs the engine, and with what environment."""

from __future__ import annotations

import importlib.util
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from ..core.text import UserError, tr

VARIABLE = "FLOEWISE_PYTHON"
_MODULES = ("torch", "safetensors", "sklearn", "skimage")
_QGIS_VARIABLES = ("PYTHONHOME", "PYTHONPATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")


@dataclass(frozen=True)
class Interpreter:
    path: Path
    foreign: bool  # not the Python that QGIS runs on

    def environment(self) -> dict[str, str]:
        variables = dict(os.environ)
        if self.foreign:
            for name in _QGIS_VARIABLES:
                variables.pop(name, None)
        # glibc would hand every large tensor back to the system, and fault the next one in anew.
        variables.setdefault("MALLOC_MMAP_THRESHOLD_", str(32 * 2**20))
        variables.setdefault("MALLOC_TRIM_THRESHOLD_", str(256 * 2**20))
        return variables


def find_interpreter() -> Interpreter:
    named = os.environ.get(VARIABLE)
    if named:
        if not Path(named).is_file():
            raise UserError(
                tr("There is no Python at {path}. Correct {name}.", path=named, name=VARIABLE)
            )
        return Interpreter(Path(named), foreign=True)
    if all(importlib.util.find_spec(module) for module in _MODULES):
        return Interpreter(qgis_python(), foreign=False)
    raise UserError(
        tr(
            "QGIS's Python lacks PyTorch, safetensors, scikit-learn or scikit-image. "
            "Set {name} to a Python that has them.",
            name=VARIABLE,
        )
    )


def qgis_python() -> Path:
    """The interpreter behind QGIS, where sys.executable may be QGIS itself."""
    prefix, beside = Path(sys.exec_prefix), Path(sys.executable).parent
    name = f"python{sys.version_info.major}.{sys.version_info.minor}"
    for path in (prefix / "python.exe", prefix / "bin" / name, beside / "bin" / name, beside / name):
        if path.is_file():
            return path
    raise UserError(tr("QGIS's Python cannot be found. Set {name} to a Python.", name=VARIABLE))
