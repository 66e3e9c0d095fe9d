"""Building the engine's environment with uv: a Python of its own, and the packages."""

from __future__ import annotations

import contextlib
import math
import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path

from ..core.errors import UserError, log
from ..core.i18n import tr
from ..core.reporting import Reporter
from . import uv
from .child import Child
from .interpreter import LAUNCHER, Interpreter, isolated_environment
from .network import network_variables
from .plan import Build, Plan
from .settings import ENVIRONMENT

PYTHON = "3.12"  # It is the last for which an Intel Mac has PyTorch.
_OTHER_PYTHONS = ">=3.10,<3.13"
_LEAST_FREE_BYTES = 1.2e9
_SECONDS_BETWEEN_MEASUREMENTS = 1.0
_KEPT_LINES = 6  # of a complaint


class Installer:
    """Everything is written within `folder`, which the caller removes if this fails."""

    def __init__(self, folder: Path, plan: Plan, reporter: Reporter) -> None:
        self._folder, self._plan, self._reporter = folder, plan, reporter
        self._python = Interpreter.of_environment(folder / ENVIRONMENT)
        self._tools = folder / "tools"
        self._expected_bytes = plan.builds[0].installed_bytes
        self._next_measurement = math.inf  # There is little to weigh before the packages come.

    def install(self, check: Callable[[Interpreter], object]) -> None:
        """Install the best build of PyTorch that passes `check`."""
        self._require_space()
        self._tools.mkdir(parents=True)
        self._reporter.info(tr("Downloading the installer, uv."))
        wheel = uv.fetch_wheel(self._plan.platform, self._plan.index, self._reporter)
        self._program = uv.unpack(wheel, self._tools)
        self._variables = self._uv_variables()
        python, builds = self._base_python(), self._plan.builds
        for build in builds:
            try:
                self._install_build(python, build)
                check(self._python)
                break
            except UserError as error:
                if build is builds[-1]:
                    raise
                self._reporter.warn(
                    tr("That build of PyTorch failed, so another is tried.\n{why}", why=error)
                )
        shutil.rmtree(self._tools, ignore_errors=True)

    def _require_space(self) -> None:
        free = shutil.disk_usage(self._folder.parent).free
        if free < _LEAST_FREE_BYTES:
            raise UserError(
                tr(
                    "The engine needs {needed:.1f} GB in {folder}, which has {free:.1f} GB free. "
                    "Make room, then try again.",
                    needed=self._expected_bytes / 1e9,
                    folder=self._folder.parent,
                    free=free / 1e9,
                )
            )

    def _uv_variables(self) -> dict[str, str]:
        """Addresses go here and not on the command line, where others could read a password."""
        mirror = self._plan.python_mirror
        inherited = isolated_environment()
        for name in ("UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_TORCH_BACKEND"):
            inherited.pop(name, None)
        return {
            **inherited,
            **network_variables(self._plan.addresses, self._tools),
            **({"UV_PYTHON_INSTALL_MIRROR": mirror} if mirror else {}),
            "UV_DEFAULT_INDEX": self._plan.index,
            "UV_PYTHON_INSTALL_DIR": str(self._folder / "python"),
            "UV_CACHE_DIR": str(self._tools / "cache"),
            "UV_LINK_MODE": "hardlink",
            "UV_NO_CONFIG": "1",
            "NO_COLOR": "1",
        }

    def _base_python(self) -> str:
        """Download Python, and say how uv is to ask for it. Some networks allow only packages."""
        self._reporter.info(tr("Downloading Python."))
        wanted = f"cpython-{PYTHON}-{self._plan.platform.value}"
        try:
            self._uv("python", "install", "--no-bin", "--no-registry", wanted)
        except UserError as error:
            self._reporter.warn(
                tr("Python could not be downloaded, so this computer's is tried.\n{why}", why=error)
            )
            return _OTHER_PYTHONS
        return wanted

    def _install_build(self, python: str, build: Build) -> None:
        self._expected_bytes = build.installed_bytes
        options = "--clear", "--no-project", "--no-python-downloads"
        self._uv("venv", *options, "--python", python, self._folder / ENVIRONMENT)
        # A Python that took another's prefix would have the packages installed there.
        self._run([self._python.path, LAUNCHER], self._python.environment())
        self._reporter.info(tr("Downloading PyTorch and the other packages."))
        self._next_measurement = time.monotonic() + _SECONDS_BETWEEN_MEASUREMENTS
        install = "pip", "install", "--python", self._python.path, "--only-binary", ":all:"
        index = ("--index", build.index) if build.index else ()
        self._uv(*install, *index, *self._plan.platform.requirements)

    def _uv(self, *arguments: object) -> None:
        self._run([self._program, *arguments], self._variables)

    def _run(self, command: list[object], variables: dict[str, str]) -> None:
        child = Child(list(map(str, command)), variables)
        try:
            code, complaint = child.outcome(meanwhile=self._report_progress)
        finally:
            child.kill()
        log.info("%s:\n%s", " ".join(map(str, command)), complaint)
        if code:
            advice = tr(
                "The download or installation failed. Check the connection, QGIS's proxy settings "
                "and the free disk space, then try again."
            )
            raise UserError("\n".join([advice, *complaint.splitlines()[-_KEPT_LINES:]]))

    def _report_progress(self) -> None:
        """uv tells of whole files only, but it unpacks as it downloads, so its cache is weighed."""
        self._reporter.check_canceled()
        if time.monotonic() >= self._next_measurement:
            done = _bytes_in(self._tools) / self._expected_bytes
            self._reporter.progress(min(done, 0.95))
            self._next_measurement = time.monotonic() + _SECONDS_BETWEEN_MEASUREMENTS


def _bytes_in(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        with contextlib.suppress(OSError):  # uv has just moved it.
            total += sum(os.lstat(os.path.join(parent, name)).st_size for name in names)
    return total
