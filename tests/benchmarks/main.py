"""`make bench`. Each benchmark is a module with `main()` that prints Markdown tables.

Those of the engine need neither QGIS nor GDAL:

    python plugin/bridge/launch.py tests.benchmarks.networks
"""

import os
import subprocess
import sys

from floewise.tests.paths import ROOT

ENGINE = (
    "networks",
    "queries",
    "clicks",
    "accuracy",
    "detail",
    "parts",
    "archive",
    "cluster",
    "table1",
)
IN_QGIS = ("real_ice", "drafts", "missed_ice", "installed", "labelling", "scale")


def main():
    for name in sys.argv[1:] or (*IN_QGIS, *ENGINE):
        python = sys.executable if name in ENGINE else "python"
        command = [python, "-u", ROOT / "plugin/bridge/launch.py", f"tests.benchmarks.{name}"]
        subprocess.run(command, check=True, env=os.environ | {"QT_QPA_PLATFORM": "offscreen"})
