"""Setting up the engine with the real uv, from a local mirror."""

import shutil
import sys
from types import SimpleNamespace

import pytest
from qgis.core import QgsNetworkAccessManager, QgsProcessingException, QgsSettings

from floewise.plugin.bridge import installer, plan, private_engine, settings
from floewise.plugin.bridge.machine import Card
from floewise.tests.gis import Log, run
from floewise.tests.mirror import serving, uv_wheel

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the mirror's Python is Linux's")
BROKEN_LIBRARY = "raise OSError('[WinError 1114] A dynamic link library failed to initialise')"


@pytest.fixture
def mirror(plugin, tmp_path, monkeypatch):
    with serving(tmp_path / "mirror") as mirror:
        for name in ("FLOEWISE_PYTHON", "PIP_INDEX_URL"):
            monkeypatch.delenv(name, raising=False)
        for name, value in mirror.variables.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "données d'Aurélie"))
        monkeypatch.setattr(installer, "PYTHON", mirror.python_version)
        yield mirror


@pytest.fixture
def unchecked(monkeypatch):
    """It spares the seconds that PyTorch takes to load."""
    monkeypatch.setattr("floewise.plugin.workflows.engine_status.engine_status", lambda *_: "fine")


def installations():
    return sorted(settings.engine_folder().glob(private_engine.INSTALLATION.format("*")))


def test_set_up_failed_repair_cancel_full_disk_and_removal(mirror, monkeypatch, tmp_path):
    # QGIS sets the first on Windows and the second on macOS.
    for name in ("PYTHONEXECUTABLE", "PYTHONHOME", "__PYVENV_LAUNCHER__", "PYTHONPATH"):
        monkeypatch.setenv(name, str(tmp_path / "qgis" / "python"))
    log = Log()
    status = run("setupengine", log, ACTION=1)["STATUS"]
    (working,) = installations()
    python = working / "env" / "bin" / "python"
    assert f"Interpreter: {python}" in status
    assert "Running on" in status
    assert list(working.glob("python/cpython-*/bin")), str(log)
    assert "could not be downloaded" not in str(log)
    assert not (working / "tools").exists()

    mirror.add_torch("simple", BROKEN_LIBRARY)
    with pytest.raises(QgsProcessingException, match=r"Visual C\+\+(.|\n)*WinError 1114"):
        run("setupengine", ACTION=1)
    for moment in ("Downloading the installer", "Downloading PyTorch"):
        log = Log(lambda text: moment in text and log.cancel())  # noqa: B023
        with pytest.raises(QgsProcessingException, match="Canceled"):
            run("setupengine", log, ACTION=1)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=3e8))
    with pytest.raises(QgsProcessingException, match=r"has 0\.3 GB free"):
        run("setupengine", ACTION=1)
    assert installations() == [working]
    assert run("setupengine")["STATUS"] == status

    run("setupengine", ACTION=2)
    assert (installations(), settings.private_python()) == ([], None)


def test_a_gpu_build_that_does_not_load_gives_way_to_the_cpus(mirror, monkeypatch):
    monkeypatch.delenv("UV_DEFAULT_INDEX")
    monkeypatch.setattr(plan, "PYPI", mirror.index)
    monkeypatch.setattr(plan, "TORCH_INDEXES", f"{mirror.address}/whl")
    monkeypatch.setattr(plan, "nvidia_card", lambda: Card("GeForce GTX 1060", 6.1, 580))
    mirror.add_torch("whl/cu126", BROKEN_LIBRARY)
    mirror.add_torch("whl/cpu")
    log = Log()
    assert "Running on the CPU" in run("setupengine", log, ACTION=1)["STATUS"]
    assert "WinError 1114" in str(log)
    fetched = [path.split("/torch")[0] for path, _ in mirror.requests if "torch-2" in path]
    assert list(dict.fromkeys(fetched)) == ["/whl/cu126", "/whl/cpu"]


def test_without_a_download_of_python_the_computers_serves(mirror, unchecked, monkeypatch):
    monkeypatch.setattr(installer, "_OTHER_PYTHONS", mirror.python_version)
    (mirror.folder / "python.tar.gz").unlink()
    log = Log()
    run("setupengine", log, ACTION=1)
    assert "Python could not be downloaded" in str(log)
    assert settings.private_python()


def test_a_tampered_uv_is_never_run(mirror):
    wheel = mirror.folder / "simple" / "uv" / uv_wheel().name
    wheel.unlink()
    wheel.write_text("something else")
    with pytest.raises(QgsProcessingException, match="damaged"):
        run("setupengine", ACTION=1)
    assert not installations()


def test_an_index_that_fails_is_named_without_its_password(mirror, monkeypatch):
    monkeypatch.setenv("UV_DEFAULT_INDEX", mirror.address.replace("//", "//me:s%40cret@") + "/none")
    log = Log()
    with pytest.raises(QgsProcessingException, match=r"127\.0\.0\.1 cannot be reached") as failure:
        run("setupengine", log, ACTION=1)
    assert "cret" not in f"{failure.value}{log}"


def test_a_folder_serves_as_the_index(mirror, unchecked, monkeypatch):
    monkeypatch.setenv("UV_DEFAULT_INDEX", (mirror.folder / "simple").as_uri())
    run("setupengine", ACTION=1)
    assert settings.private_python()
    assert not [path for path, _ in mirror.requests if "simple" in path]


def test_every_download_goes_through_qgiss_proxy(mirror, unchecked, monkeypatch):
    """Only the proxy knows the index's host."""
    monkeypatch.setenv("UV_DEFAULT_INDEX", "http://index.invalid/simple")
    port = int(mirror.address.rpartition(":")[2])
    values = {"Enabled": True, "Type": "HttpProxy", "Host": "127.0.0.1", "Port": port}
    for name, value in (values | {"User": "me", "Password": "a@b"}).items():
        QgsSettings().setValue(f"proxy/proxy{name}", value)
    QgsNetworkAccessManager.instance().setupDefaultProxyAndCache()
    try:
        run("setupengine", ACTION=1)
    finally:
        QgsSettings().remove("proxy")
        QgsNetworkAccessManager.instance().setupDefaultProxyAndCache()
    asked = dict(mirror.requests)
    assert f"http://index.invalid/simple/uv/{uv_wheel().name}" in asked
    assert asked["http://index.invalid/simple/torch/"]["Proxy-Authorization"] == "Basic bWU6YUBi"
