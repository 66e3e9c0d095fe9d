"""Setting up the engine, from a local package index that holds tiny stand-ins for its packages."""

import os
import sys
import zipfile
from pathlib import Path

import pytest
from qgis.core import QgsNetworkAccessManager, QgsProcessingException, QgsSettings

from floewise.plugin.bridge import installer, private_engine, settings
from floewise.plugin.bridge.installer import Plan
from floewise.plugin.bridge.interpreter import Interpreter, python_in, qgis_python
from floewise.plugin.core.errors import UserError
from floewise.tests.gis import Log, run


def add_wheel(index, name, files):
    (index / name).mkdir(parents=True, exist_ok=True)
    wheel = index / name / f"{name}-1.0-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr(
            f"{name}-1.0.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n"
        )
        archive.writestr(
            f"{name}-1.0.dist-info/WHEEL",
            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        )
        archive.writestr(f"{name}-1.0.dist-info/RECORD", "")
        for path, text in files.items():
            archive.writestr(path, text)
    (index / name / "index.html").write_text(f'<a href="{wheel.name}">{wheel.name}</a>')


@pytest.fixture
def index(plugin, tmp_path, monkeypatch):
    """Its one package lends the environment the packages of the engine that the tests use."""
    real = Path(os.environ.get("FLOEWISE_PYTHON", sys.executable)).parents[1]
    add_wheel(
        tmp_path / "index",
        "lent",
        {"lent.pth": str(next(real.glob("lib/python3*/site-packages/torch")).parent)},
    )
    for name in ("FLOEWISE_PYTHON", "PIP_FIND_LINKS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_INDEX_URL", (tmp_path / "index").as_uri())
    monkeypatch.setattr(installer, "ENGINE_PACKAGES", {"torch": "lent"})
    yield tmp_path / "index"
    private_engine.remove()


def environments():
    return sorted(settings.profile_folder().glob("env-*"))


def test_set_up_failed_repair_cancel_and_removal(index):
    status = run("setupengine", ACTION=1)["STATUS"]
    (working,) = environments()
    assert f"Interpreter: {python_in(working)}" in status
    assert "Running on" in status

    add_wheel(index, "lent", {})
    with pytest.raises(QgsProcessingException, match="cannot load its packages"):
        run("setupengine", ACTION=1)
    log = Log(lambda text: "will download" in text and log.cancel())
    with pytest.raises(QgsProcessingException, match="Canceled"):
        run("setupengine", log, ACTION=1)
    assert environments() == [working]
    assert settings.find_interpreter().path == python_in(working)

    run("setupengine", ACTION=2)
    assert (environments(), settings.private_python()) == ([], None)


def test_a_tampered_pip_is_refused(tmp_path, monkeypatch):
    (tmp_path / "pip").mkdir()
    (tmp_path / "pip" / installer._PIP_WHEEL).write_text("something else")
    (tmp_path / "page").write_text(f'<a href="pip/{installer._PIP_WHEEL}#sha256=0">')
    opener = installer.urllib.request.OpenerDirector.open
    monkeypatch.setattr(
        installer.urllib.request.OpenerDirector,
        "open",
        lambda self, url, **more: opener(
            self, (tmp_path / "page").as_uri() if url.endswith("/") else url, **more
        ),
    )
    with pytest.raises(UserError, match="damaged"):
        installer._download_pip(tmp_path, tmp_path.as_uri(), None)


@pytest.mark.parametrize(
    ("platform", "cuda", "build"),
    [
        ("linux", False, "cpu"),
        ("linux", True, None),
        ("win32", False, None),
        ("win32", True, "cu128"),
        ("darwin", False, None),
    ],
)
def test_the_build_of_torch_suits_the_machine(platform, cuda, build):
    assert (Plan(cuda, None, platform).torch_index or "").rpartition("/")[2] == (build or "")
    assert Plan(cuda, "https://mirror.example/simple", platform).torch_index is None


def test_the_users_index_is_named_without_its_password(tmp_path, monkeypatch):
    (tmp_path / "pip.conf").write_text(
        "[global]\nindex-url = https://me:s%40cret@mirror.example/simple\n"
    )
    monkeypatch.delenv("PIP_INDEX_URL", raising=False)
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    said = Plan.for_this_machine().describe(tmp_path)
    assert "from mirror.example," in said
    assert "cret" not in said


def test_qgiss_proxy_is_passed_on():
    values = {
        "Enabled": True,
        "Type": "HttpProxy",
        "Host": "proxy.example",
        "Port": 3128,
        "User": "me",
        "Password": "a@b",
    }
    for name, value in values.items():
        QgsSettings().setValue(f"proxy/proxy{name}", value)
    QgsNetworkAccessManager.instance().setupDefaultProxyAndCache()
    found = settings.proxy_url()
    QgsSettings().remove("proxy")
    QgsNetworkAccessManager.instance().setupDefaultProxyAndCache()
    assert (found, settings.proxy_url()) == ("http://me:a%40b@proxy.example:3128", None)


VERSIONED = f"python{sys.version_info.major}.{sys.version_info.minor}"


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
    assert qgis_python() == tmp_path / python


def test_a_foreign_python_inherits_none_of_qgiss_paths(monkeypatch):
    monkeypatch.setenv("PYTHONHOME", "/qgis")
    assert python_in(Path("env"), "win32") == Path("env/Scripts/python.exe")
    assert "PYTHONHOME" in Interpreter(Path(), foreign=False).environment()
    assert "PYTHONHOME" not in Interpreter(Path(), foreign=True).environment()


def test_on_windows_the_engine_opens_no_console(monkeypatch):
    def popen(_, **options):
        raise LookupError(options["creationflags"])

    monkeypatch.setattr("subprocess.CREATE_NO_WINDOW", 0x08000000, raising=False)
    monkeypatch.setattr("subprocess.Popen", popen)
    with pytest.raises(LookupError, match=str(0x08000000)):
        installer.Child(["python"], {})
