"""A Python that can run the engine, and the environment to run it in."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from ..core import i18n
from ..core.errors import UserError
from ..core.i18n import tr

_QGIS_VARIABLES = ("PYTHONHOME", "PYTHONPATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")
_TUNING = {
    # glibc would hand every large tensor back to the system, and fault the next one in anew.
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(256 * 2**20),
    # Milliseconds that idle threads spin. Longer starves other programs; 0 halves training speed.
    "KMP_BLOCKTIME": "1",
}


@dataclass(frozen=True)
class Interpreter:
    path: Path
    foreign: bool  # not the Python that QGIS runs on

    def environment(self) -> dict[str, str]:
        variables = {**_TUNING, **os.environ, i18n.LANGUAGE_VARIABLE: i18n.language()}
        if self.foreign:
            for name in _QGIS_VARIABLES:
                variables.pop(name, None)
        return variables


def python_in(environment: Path, platform: str = sys.platform) -> Path:
    return environment / ("Scripts/python.exe" if platform == "win32" else "bin/python")


def qgis_python() -> Path:
    """The interpreter behind QGIS, where sys.executable may be QGIS itself."""
    prefix, beside = Path(sys.exec_prefix), Path(sys.executable).parent
    name = f"python{sys.version_info.major}.{sys.version_info.minor}"
    for path in (
        prefix / "python.exe",
        prefix / "bin" / name,
        beside / "bin" / name,
        beside / name,
    ):
        if path.is_file():
            return path
    raise UserError(tr("QGIS's Python cannot be found. Name a Python under Floewise > Engine."))
