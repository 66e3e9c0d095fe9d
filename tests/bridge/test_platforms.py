"""What the engine needs on each platform and graphics card, as far as Linux can tell."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from floewise.plugin.bridge import installer, machine, private_engine, settings, uv
from floewise.plugin.bridge.child import Child
from floewise.plugin.bridge.engine import Engine
from floewise.plugin.bridge.interpreter import Interpreter
from floewise.plugin.bridge.machine import Card, Platform
from floewise.plugin.bridge.network import fetch, network_variables
from floewise.plugin.bridge.plan import Plan
from floewise.plugin.core.errors import UserError
from floewise.plugin.core.protocol import CheckStatus
from floewise.plugin.core.reporting import Silent
from floewise.tests.mirror import uv_wheel

TARGETS = {
    Platform.WINDOWS: "x86_64-pc-windows-msvc",
    Platform.APPLE_SILICON: "aarch64-apple-darwin",
    Platform.INTEL_MAC: "x86_64-apple-darwin",
    Platform.LINUX: "x86_64-manylinux_2_28",
    Platform.LINUX_ARM: "aarch64-manylinux_2_28",
}
VERSIONED = f"python{sys.version_info.major}.{sys.version_info.minor}"


@pytest.fixture(scope="module")
def resolve(plugin, tmp_path_factory):
    """It runs the pinned uv against the real package index."""
    folder = tmp_path_factory.mktemp("uv")
    program, plan = uv.unpack(uv_wheel().read_bytes(), folder), Plan.for_this_machine()
    variables = os.environ | network_variables(plan.addresses, folder)
    variables |= {"UV_DEFAULT_INDEX": plan.index, "UV_CACHE_DIR": str(folder / "cache")}

    def resolve(platform, *options, **more):
        command = [program, "pip", "install", "--no-config", "--python", sys.executable, *options]
        command += ["--python-version", installer.PYTHON, "--python-platform", TARGETS[platform]]
        command += ["--only-binary", ":all:", *platform.requirements]
        done = subprocess.run(command, env=variables | more, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return dict(re.findall(r"\+ (\S+)==(\S+)", done.stderr))

    return resolve


@pytest.mark.parametrize("platform", Platform)
def test_the_requirements_resolve(resolve, platform, tmp_path):
    assert {"torch", "scikit-image"} <= resolve(platform, "--dry-run", "--target", tmp_path).keys()


def test_macos_14_gets_the_pytorch_that_trains_rightly_on_its_gpu(resolve, tmp_path):
    options = Platform.APPLE_SILICON, "--dry-run", "--target", tmp_path
    assert resolve(*options, MACOSX_DEPLOYMENT_TARGET="14.0")["torch"].startswith("2.14")


def test_the_longest_path_fits_windows(resolve, tmp_path):
    resolve(Platform.WINDOWS, "--target", tmp_path)
    longest = max(len(str(file.relative_to(tmp_path))) for file in tmp_path.rglob("*"))
    installation = private_engine.INSTALLATION.format("123456")
    local = f"C:/Users/{'n' * 20}/AppData/Local"
    packages = Path(local, settings.engine_folder().name, installation, settings.ENVIRONMENT)
    # PyTorch 2.13, which an index may still hold, has a path of 167 characters.
    assert 80 < longest <= 167 <= 259 - len(f"{packages}/Lib/site-packages/")


def test_uvs_checksums_are_those_that_the_index_lists(resolve):
    page = fetch(f"{Plan.for_this_machine().index.rstrip('/')}/uv/", Silent())[0].decode()
    for platform, (_, checksum) in uv.WHEELS.items():
        assert f"{uv.wheel_name(platform)}#sha256={checksum}" in page


@pytest.mark.parametrize(
    ("platform", "card", "builds"),
    [
        (Platform.LINUX, None, ["cpu", None]),
        (Platform.WINDOWS, None, [None]),
        (Platform.APPLE_SILICON, None, [None]),
        (Platform.WINDOWS, Card("GTX 1080", 6.1, 581), ["cu126", None]),
        (Platform.LINUX, Card("V100", 7.0, 580), ["cu126", "cpu", None]),
        (Platform.WINDOWS, Card("GTX 1660", 7.5, 591), ["cu130", None]),
        (Platform.WINDOWS, Card("RTX 3060", 8.6, 552), ["cu126", None]),
        (Platform.WINDOWS, Card("RTX 5090", 12.0, 576), ["cu128", None]),
        (Platform.WINDOWS, Card("RTX 3060", 8.6, 516), [None]),
        (Platform.LINUX, Card("K80", 3.7, 580), ["cpu", None]),
    ],
)
def test_the_build_suits_the_card_and_its_driver(platform, card, builds):
    plan = Plan(platform, card)
    assert [build.index and build.index.rpartition("/")[2] for build in plan.builds] == builds
    assert card is None or card.name in plan.describe(Path())
    own = Plan(platform, card, "https://mirror.example/simple", "https://mirror.example/python")
    assert all(address.startswith("https://mirror.example") for address in own.addresses)


def test_the_most_capable_card_is_read_from_the_driver(tmp_path, monkeypatch):
    rows = "NVIDIA T400, 7.5, 580.65.06\r\nNVIDIA RTX A4000, 8.6, 580.65.06\r\nOld, [N/A], 580.1"
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho '{rows}'")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert machine.nvidia_card.__wrapped__() == Card("NVIDIA RTX A4000", 8.6, 580)


@pytest.mark.parametrize(
    ("kernel", "found"),
    [("RELEASE_ARM64_T8103", Platform.APPLE_SILICON), ("RELEASE_X86_64", Platform.INTEL_MAC)],
)
def test_a_qgis_for_intel_macs_still_finds_apple_silicon(monkeypatch, kernel, found):
    for name, answer in {"system": "Darwin", "machine": "x86_64", "version": kernel}.items():
        monkeypatch.setattr(f"platform.{name}", lambda answer=answer: answer)
    assert Platform.here() == found


@pytest.mark.parametrize(
    ("program", "prefix", "python"),
    [
        ("OSGeo4W/bin/qgis-bin.exe", "OSGeo4W/apps/Python", "OSGeo4W/apps/Python/python.exe"),
        ("QGIS.app/Contents/MacOS/QGIS", "elsewhere", f"QGIS.app/Contents/MacOS/bin/{VERSIONED}"),
        (
            "QGIS.app/Contents/MacOS/QGIS",
            "QGIS.app/Contents/Frameworks",
            f"QGIS.app/Contents/MacOS/{VERSIONED}",
        ),
        ("usr/bin/qgis.bin", "usr", f"usr/bin/{VERSIONED}"),
    ],
)
def test_qgiss_python_is_found_in_each_platforms_layout(
    tmp_path, monkeypatch, program, prefix, python
):
    (tmp_path / python).parent.mkdir(parents=True)
    (tmp_path / python).touch()
    monkeypatch.setattr(sys, "executable", str(tmp_path / program))
    monkeypatch.setattr(sys, "exec_prefix", str(tmp_path / prefix))
    assert Interpreter.of_qgis().path == tmp_path / python


def test_another_python_inherits_none_of_qgiss_paths(monkeypatch):
    monkeypatch.setenv("PYTHONHOME", "/qgis")
    monkeypatch.setenv("OSGEO4W_ROOT", "/qgis")
    monkeypatch.setenv("PATH", os.pathsep.join(["/qgis/bin", "/windows", "/qgis/apps/qt5/bin"]))
    own = Interpreter.of_environment(Path("env"), "win32")
    assert own.path == Path("env/Scripts/python.exe")
    assert "PYTHONHOME" in Interpreter(Path(), is_qgiss=True).environment()
    assert "PYTHONHOME" not in own.environment()
    assert own.environment()["PATH"] == "/windows"


def test_a_python_in_anothers_prefix_refuses_to_run(tmp_path):
    stray = Interpreter(Path(sys.executable), prefix=tmp_path)
    with Engine(stray) as engine, pytest.raises(UserError, match=f"not in {tmp_path}"):
        engine.call(CheckStatus(), Silent())


def test_on_windows_the_engine_opens_no_console(monkeypatch):
    def popen(_, **options):
        raise LookupError(options["creationflags"])

    monkeypatch.setattr("floewise.plugin.bridge.child.NO_CONSOLE", 0x08000000)
    monkeypatch.setattr("subprocess.Popen", popen)
    with pytest.raises(LookupError, match=str(0x08000000)):
        Child(["python"], {})
