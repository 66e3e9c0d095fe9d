"""Runs `main()` of one of the plugin's modules, whatever the plugin's folder is called.

python launch.py plugin.engine.server [arguments]
"""

from __future__ import annotations

import importlib
import importlib.util
import sys
from pathlib import Path


def register() -> None:
    """Make the plugin importable as `floewise`, and its parts by no other name."""
    here = Path(__file__).resolve().parent
    root = here.parents[1]
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() not in (here, root)]
    spec = importlib.util.spec_from_file_location("floewise", root / "__init__.py")
    if spec is None or spec.loader is None:
        raise ImportError(f"no package in {root}")
    sys.modules["floewise"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["floewise"])


if __name__ == "__main__":
    register()
    importlib.import_module(f"floewise.{sys.argv.pop(1)}").main()
