"""A local stand-in for PyPI, PyTorch's indexes and the builds of Python, for the real uv to use."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
import zipfile
from contextlib import contextmanager
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from floewise.plugin.bridge import uv
from floewise.plugin.bridge.machine import Platform
from floewise.plugin.bridge.plan import Plan
from floewise.plugin.core.errors import UserError
from floewise.plugin.core.reporting import Silent
from floewise.tests.paths import BUILD

ENGINE_PYTHON = os.environ.get("FLOEWISE_PYTHON") or sys.executable
_PACKAGES = {"numpy": "2.0", "safetensors": "0.5", "scikit_learn": "1.5", "scikit_image": "0.25"}
_REAL_INDEX = Plan.for_this_machine().index


@cache
def uv_wheel():
    """It is downloaded once, and kept."""
    path = BUILD / uv.wheel_name(Platform.here())
    if not path.exists():
        try:
            wheel = uv.fetch_wheel(Platform.here(), _REAL_INDEX, Silent())
        except UserError as error:
            if "cannot be reached" not in str(error):
                raise
            pytest.skip(str(error))
        BUILD.mkdir(exist_ok=True)
        path.write_bytes(wheel)
    return path


@cache
def _engine_facts():
    """Its packages' folder, its file of build settings, and its version."""
    code = (
        "import json, sys, sysconfig as c; own = __import__(c._get_sysconfigdata_name()); "
        "print(json.dumps([c.get_path('purelib'), own.__file__, *sys.version_info[:3]]))"
    )
    return json.loads(subprocess.check_output([ENGINE_PYTHON, "-c", code]))


class Mirror:
    """Its packages are empty, but its `torch` lends those of the engine that the tests use."""

    def __init__(self, folder, address):
        self.folder, self.address, self.requests = folder, address, []
        self.index = f"{address}/simple"
        self.python_version = "{}.{}".format(*_engine_facts()[2:4])
        self._list("simple/uv", uv_wheel().name).symlink_to(uv_wheel())
        for name, version in _PACKAGES.items():
            self.add_wheel("simple", name, version, {})
        self.add_torch("simple")
        self._add_python()

    @property
    def variables(self):
        return {
            "UV_DEFAULT_INDEX": self.index,
            "UV_PYTHON_DOWNLOADS_JSON_URL": f"{self.address}/pythons.json",
            "UV_HTTP_RETRIES": "0",
        }

    def add_torch(self, index, failure=""):
        files = {"lent.pth": _engine_facts()[0]}
        self.add_wheel(index, "torch", "2.10", files | ({"torch.py": failure} if failure else {}))

    def add_wheel(self, index, name, version, files):
        wheel = self._list(
            f"{index}/{name.replace('_', '-')}", f"{name}-{version}-py3-none-any.whl"
        )
        about = {
            "METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
            "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        }
        files = files | {f"{name}-{version}.dist-info/{key}": text for key, text in about.items()}
        record = f"{name}-{version}.dist-info/RECORD"
        files[record] = "".join(f"{path},,\n" for path in [*files, record])
        with zipfile.ZipFile(wheel, "w") as archive:
            for path, text in files.items():
                archive.writestr(path, text)

    def _list(self, page, name):
        (self.folder / page).mkdir(parents=True, exist_ok=True)
        (self.folder / page / "index.html").write_text(f'<a href="{name}">{name}</a>')
        return self.folder / page / name

    def _add_python(self):
        """Its program only starts the engine's interpreter."""
        _, settings, major, minor, patch = _engine_facts()
        own, name = self.folder / "python", f"python{major}.{minor}"
        for part in ("bin", f"lib/{name}"):
            (own / part).mkdir(parents=True)
        shutil.copy(settings, own / "lib" / name)  # uv rewrites it.
        (own / "bin" / name).write_text(f'#!/bin/sh\nexec "{Path(ENGINE_PYTHON).resolve()}" "$@"')
        (own / "bin" / name).chmod(0o755)
        archive = Path(shutil.make_archive(str(own), "gztar", self.folder, own.name))
        system, processor, libc = Platform.here().value.split("-")
        build = {"name": "cpython", "os": system, "libc": libc, "variant": None, "prerelease": ""}
        build |= {"arch": {"family": processor, "variant": None}}
        build |= {"major": major, "minor": minor, "patch": patch}
        build |= {"url": f"{self.address}/{archive.name}"}
        build |= {"sha256": hashlib.sha256(archive.read_bytes()).hexdigest()}
        (self.folder / "pythons.json").write_text(json.dumps({"python": build}))


@contextmanager
def serving(folder):
    """It also acts as a proxy for itself, under any host's name."""

    class Handler(SimpleHTTPRequestHandler):
        def translate_path(self, path):
            mirror.requests.append((path, self.headers))
            return super().translate_path(urlsplit(path).path)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        mirror = Mirror(folder, f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield mirror
        finally:
            server.shutdown()
