"""A Python that can run the engine, and the environment to run it in."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from ..core import i18n
from ..core.errors import UserError
from ..core.i18n import tr
from .launch import PREFIX_VARIABLE

LAUNCHER = Path(__file__).with_name("launch.py")
# The starts of the names of all that could lead a child to QGIS's Python or libraries.
_QGIS_VARIABLES = ("PYTHON", "__PYVENV", "VIRTUAL_ENV", "CONDA_PREFIX", "LD_LIBRARY_PATH", "DYLD_")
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
    is_qgiss: bool = False
    prefix: Path | None = None  # It refuses to run in any other.

    @classmethod
    def of_environment(cls, folder: Path, platform: str = sys.platform) -> Interpreter:
        program = "Scripts/python.exe" if platform == "win32" else "bin/python"
        return cls(folder / program, prefix=folder)

    @classmethod
    def of_qgis(cls) -> Interpreter:
        """Find the interpreter behind QGIS, where sys.executable may be QGIS itself."""
        prefix, beside = Path(sys.exec_prefix), Path(sys.executable).parent
        name = f"python{sys.version_info.major}.{sys.version_info.minor}"
        places = prefix / "python.exe", prefix / "bin" / name, beside / "bin" / name, beside / name
        for path in filter(Path.is_file, places):
            return cls(path, is_qgiss=True)
        raise UserError(tr("QGIS's Python cannot be found. Name a Python under Floewise > Engine."))

    def environment(self) -> dict[str, str]:
        return {
            **_TUNING,
            **(os.environ if self.is_qgiss else isolated_environment()),
            i18n.LANGUAGE_VARIABLE: i18n.language(),
            PREFIX_VARIABLE: str(self.prefix or ""),
        }


def isolated_environment() -> dict[str, str]:
    """Copy this process's variables, without those of QGIS's Python."""
    kept = {name: text for name, text in os.environ.items() if not name.startswith(_QGIS_VARIABLES)}
    qgis = os.environ.get("OSGEO4W_ROOT")
    if qgis:  # Windows seeks libraries on the path, and QGIS's may be older than PyTorch's.
        folders = kept.get("PATH", "").split(os.pathsep)
        kept["PATH"] = os.pathsep.join(f for f in folders if not Path(f).is_relative_to(qgis))
    return kept
