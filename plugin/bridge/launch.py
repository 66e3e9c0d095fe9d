"""Runs `main()` of one of the plugin's modules, whatever the plugin's folder is called.

python launch.py plugin.engine.server [arguments]

With no module, it only checks that this Python runs in the prefix that it should.
"""

from __future__ import annotations

import importlib
import importlib.util
import os
import sys
from pathlib import Path

PREFIX_VARIABLE = "FLOEWISE_PREFIX"
WRONG_PREFIX = "WrongPrefix"


def check_prefix() -> None:
    expected = os.environ.get(PREFIX_VARIABLE)
    if expected and not os.path.samefile(sys.prefix, expected):
        sys.exit(f"{WRONG_PREFIX}: Python runs in {sys.prefix}, not in {expected}")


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
    check_prefix()
    register()
    if len(sys.argv) > 1:
        importlib.import_module(f"floewise.{sys.argv.pop(1)}").main()
