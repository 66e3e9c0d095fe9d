"""Real QGIS programs, each with a clean profile outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from floewise.tests.paths import ROOT

_STOCK = Path("/usr/bin/qgis_process.bin")  # Debian's wrapper passes a flag that it rejects
_OFFLINE = (
    "[fonts]\ndownloadMissingFonts=false\n[core]\nNewsFeed\\httpsfeedqgisorg\\disabled=true\n"
)
_OWN_ENVIRONMENT = ("PYTHON", "QGIS_", "QT_", "GDAL_", "PROJ_", "CONDA_", "GEOTIFF_", "PDAL_")


def plugin_zip(path):
    """As `make zip` builds it, with uncommitted changes."""
    edits = subprocess.run(["git", "stash", "create"], cwd=ROOT, capture_output=True, text=True)
    tree = edits.stdout.strip() or "HEAD"
    subprocess.run(["git", "archive", "--prefix=floewise/", "-o", path, tree], cwd=ROOT, check=True)
    return Path(path)


def flavours():
    """The QGIS that runs the tests and, where that is another, the system's."""
    return (
        ["own", "stock"] if _STOCK.exists() and Path(sys.prefix, "conda-meta").exists() else ["own"]
    )


@contextmanager
def screen():
    """The variables that put a program on a virtual screen or, without Xvfb, on none."""
    if not shutil.which("Xvfb"):
        yield {}
        return
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x950x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield {"DISPLAY": f":{server.stdout.readline().strip()}", "QT_QPA_PLATFORM": "xcb"}
        finally:
            server.terminate()


@dataclass
class Install:
    folder: Path
    flavour: str = "own"

    @property
    def plugins(self):
        return self.folder / "profiles" / "default" / "python" / "plugins"

    def add(self, archive):
        with zipfile.ZipFile(archive) as plugin:
            plugin.extractall(self.plugins)
        return self.enable()

    def enable(self, name="floewise"):
        settings = self.folder / "profiles" / "default" / "QGIS" / "QGIS3.ini"
        settings.parent.mkdir(parents=True, exist_ok=True)
        settings.write_text(f"[PythonPlugins]\n{name}=true\nprocessing=true\n{_OFFLINE}")
        return self

    def environment(self, **more):
        variables = dict(os.environ)
        if self.flavour == "stock":
            variables = {k: v for k, v in variables.items() if not k.startswith(_OWN_ENVIRONMENT)}
            variables |= {"PATH": "/usr/bin:/bin", "FLOEWISE_PYTHON": sys.executable}
        (self.folder / "tmp").mkdir(parents=True, exist_ok=True)
        own = {"QGIS_CUSTOM_CONFIG_PATH": self.folder, "TMPDIR": self.folder / "tmp"}
        own["XDG_DATA_HOME"] = self.folder / "data"
        return variables | {
            k: str(v) for k, v in ({"QT_QPA_PLATFORM": "offscreen"} | own | more).items()
        }

    def program(self, name):
        path = shutil.which(name, path=self.environment()["PATH"])
        return f"{path}.bin" if name == "qgis_process" and Path(f"{path}.bin").exists() else path

    def command(self, algorithm, **parameters):
        words = [
            f"--{key}={item}"
            for key, value in parameters.items()
            for item in (value if isinstance(value, list) else [value])
        ]
        return [self.program("qgis_process"), "run", f"floewise:{algorithm}", *words]

    def run(self, algorithm, environment=None, **parameters):
        """Through qgis_process. Returns the exit code and everything printed."""
        done = subprocess.run(
            self.command(algorithm, **parameters),
            env=self.environment(**environment or {}),
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        return done.returncode, done.stdout

    def succeed(self, algorithm, **parameters):
        code, printed = self.run(algorithm, **parameters)
        assert code == 0, printed
        return printed

    def journey(self, name, seconds=240, **facts):
        """Run a module of `tests/gui/journeys` in QGIS's window. Returns "ok" or why not."""
        verdict = self.folder / "verdict.txt"
        facts = {"name": name, "verdict": verdict, "root": ROOT, "flavour": self.flavour, **facts}
        options = [
            "--nologo",
            "--noversioncheck",
            "--code",
            ROOT / "tests" / "gui" / "start_journey.py",
        ]
        command = ["timeout", "-s", "KILL", str(seconds), self.program("qgis"), *options]
        with screen() as display:
            environment = self.environment(JOURNEY=json.dumps(facts, default=str), **display)
            if facts.get("set_up"):
                del environment["FLOEWISE_PYTHON"]
                environment |= facts["set_up"]
            done = subprocess.run(
                command, env=environment, cwd=self.folder, capture_output=True, text=True
            )
        return verdict.read_text() if verdict.exists() else f"QGIS died:\n{done.stderr[-3000:]}"

    def processes(self):
        """Those whose command line names this profile, as an engine's does."""
        listing = subprocess.run(["ps", "-eww", "-o", "pid=,args="], capture_output=True, text=True)
        own = str(self.folder / "tmp" / "floewise-")
        return [int(line.split()[0]) for line in listing.stdout.splitlines() if own in line]
