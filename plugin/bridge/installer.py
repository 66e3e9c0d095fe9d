"""Building a private Python environment for the engine, with pip."""

from __future__ import annotations

import configparser
import hashlib
import html
import os
import re
import shutil
import sys
import urllib.parse
import urllib.request
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import UserError
from ..core.i18n import tr
from ..core.packages import ENGINE_PACKAGES
from ..core.reporting import Reporter, Silent
from .child import Child
from .interpreter import Interpreter, python_in, qgis_python

_PYPI = "https://pypi.org/simple/"
_TORCH_INDEX = "https://download.pytorch.org/whl/"
_PIP_WHEEL = "pip-25.0.1-py3-none-any.whl"
_PIP_SHA256 = "c46efd13b6aa8279f33f2864459c8ce587ea6a1a59ee20de055868d8f7688f7f"
_LINES_EXPECTED = 120  # pip tells no totals, so progress goes by its chatter


@dataclass(frozen=True)
class Plan:
    """What to download, and from where."""

    cuda: bool
    own_index: str | None  # the user's, which is then the only source
    platform: str = sys.platform

    @classmethod
    def for_this_machine(cls) -> Plan:
        return cls(cuda=shutil.which("nvidia-smi") is not None, own_index=configured_index())

    @property
    def torch_index(self) -> str | None:
        """PyPI's build has CUDA on Linux and not elsewhere; PyTorch's own index has the others."""
        if self.own_index or self.platform == "darwin" or self.cuda == (self.platform == "linux"):
            return None
        return _TORCH_INDEX + ("cu128" if self.cuda else "cpu")

    def describe(self, folder: Path) -> str:
        large = self.platform != "darwin" and (self.cuda or self.own_index)
        hosts = filter(None, (self.own_index or _PYPI, self.torch_index))
        return tr(
            "Floewise will download PyTorch ({build}), scikit-learn, scikit-image and safetensors, "
            "{size}, from {hosts}, and install them in {folder}. QGIS's own Python is not changed.",
            build=tr("for NVIDIA GPUs") if self.cuda else tr("for this computer's processor"),
            size=tr("up to 4 GB") if large else tr("about 300 MB"),
            hosts=tr(" and ").join(str(urllib.parse.urlsplit(host).hostname) for host in hosts),
            folder=folder,
        )


def build_environment(folder: Path, plan: Plan, proxy: str | None, reporter: Reporter) -> None:
    """`proxy` is a URL. The caller removes `folder` if this fails."""
    proxies = {"http_proxy": proxy, "https_proxy": proxy} if proxy else {}
    own, lines = Interpreter(python_in(folder), foreign=True), 0

    def run(python: Interpreter, *arguments: object) -> str | None:
        """Returns its complaint, if it fails."""
        nonlocal lines
        environment = {**python.environment(), **proxies, "PIP_USER": "no", "PYTHONUTF8": "1"}
        for redirection in ("PIP_TARGET", "PIP_PREFIX", "PIP_ROOT"):
            environment.pop(redirection, None)
        child = Child([str(word) for word in (python.path, *arguments)], environment)
        try:
            for line in child.lines(reporter):
                lines += 1
                if line.lstrip().startswith((b"Downloading", b"Installing")):
                    reporter.info(line.decode(errors="replace").strip())
                reporter.progress(lines / (lines + _LINES_EXPECTED / 3))
            code, complaint = child.outcome()
        finally:
            child.kill()
        return (complaint or f"exit code {code}") if code else None

    def require(complaint: str | None) -> None:
        if complaint:
            raise _failure(complaint)

    require(run(Interpreter(qgis_python(), foreign=False), "-m", "venv", "--without-pip", folder))
    if run(own, "-m", "ensurepip"):  # Debian and Ubuntu leave it out
        wheel = _download_pip(folder, plan.own_index or _PYPI, proxy)
        require(run(own, wheel / "pip", "install", "--no-index", wheel))
    # No cache: it would hold a second copy of everything, outside the folder that was promised.
    install = ("-m", "pip", "install", "--no-input", "--no-cache-dir", "--only-binary=:all:")
    if plan.torch_index:
        alone = ("--no-deps", "--retries=1", "--index-url", plan.torch_index)
        if run(own, *install, *alone, ENGINE_PACKAGES["torch"]):
            reporter.warn(tr("PyTorch's own index is out of reach; trying its general build."))
    require(run(own, *install, *ENGINE_PACKAGES.values()))


def configured_index() -> str | None:
    """The package index that the user has told pip to use."""
    home, settings = Path.home(), configparser.ConfigParser(interpolation=None, strict=False)
    folders: list[str | Path] = [
        *("/etc", "/etc/xdg/pip", home / ".pip", home / "Library/Application Support/pip"),
        Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config") / "pip",
        *(
            Path(os.environ[name]) / "pip"
            for name in ("PROGRAMDATA", "APPDATA")
            if name in os.environ
        ),
    ]
    files = [Path(folder) / name for folder in folders for name in ("pip.conf", "pip.ini")]
    settings.read([*files, os.environ.get("PIP_CONFIG_FILE", "")], encoding="utf-8")
    written = (
        settings.get(section, "index-url", fallback=None) for section in ("install", "global")
    )
    return os.environ.get("PIP_INDEX_URL") or next(filter(None, written), None)


def _download_pip(folder: Path, index: str, proxy: str | None) -> Path:
    handler = urllib.request.ProxyHandler({"http": proxy, "https": proxy} if proxy else None)
    opener = urllib.request.build_opener(handler)
    try:
        with opener.open(index.rstrip("/") + "/pip/", timeout=20) as page:
            links = re.findall(r'href="([^"#]+)', page.read().decode())
            found = [link for link in links if link.endswith(_PIP_WHEEL)]
            if not found:
                raise ValueError(tr("The index has no {name}.", name=_PIP_WHEEL))
            address = urllib.parse.urljoin(page.url, html.unescape(found[0]))
        with opener.open(address, timeout=20) as download:
            wheel = download.read()
    except (OSError, ValueError) as error:
        raise _failure(str(error)) from error
    if hashlib.sha256(wheel).hexdigest() != _PIP_SHA256:
        raise _failure(tr("The download of {name} is damaged.", name=_PIP_WHEEL))
    (folder / _PIP_WHEEL).write_bytes(wheel)
    return folder / _PIP_WHEEL


def _failure(complaint: str) -> UserError:
    advice = tr(
        "The engine could not be installed. Check the connection, QGIS's proxy settings and the "
        "free disk space, then try again."
    )
    return UserError(f"{advice}\n{complaint}")


def main() -> None:
    """For the development environment: builds in the folder that the first argument names."""
    build_environment(Path(sys.argv[1]), Plan.for_this_machine(), None, Silent())
