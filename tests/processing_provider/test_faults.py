"""Cancel, kills, and disks that refuse: a clear message, nothing left behind, and nothing lost."""

import os
import resource
import shutil
import signal
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from qgis.core import QgsProcessingException

from floewise.tests.gis import Log, read, run
from floewise.tests.installs import Install

STAGES = [
    "Laying the chart on the scene",
    "Reading the scenes",
    "Training",
    "Preparing the model",
    "Classifying",
    "Adding overviews",
]
OUTPUTS = {"OUTPUT": "m.tif", "PROBABILITY": "p.tif", "MODEL": "m.floewise", "REPORT": "r.html"}


@pytest.fixture
def install(archive, tmp_path, monkeypatch):
    install = Install(tmp_path / "profile").add(archive)
    monkeypatch.setattr(tempfile, "tempdir", install.environment()["TMPDIR"])
    return install


@pytest.fixture
def job(example, install, tmp_path):
    """A quick main job whose outputs exist already, and must be found as they were."""
    (tmp_path / "out").mkdir()
    outputs = {key: tmp_path / "out" / name for key, name in OUTPUTS.items()}
    for path in outputs.values():
        path.write_text("yesterday's")
    yield {"RASTER": example.scene, "CHART": example.chart, "METHOD": 3, "FEATURES": 0, **outputs}
    assert wait_for(lambda: not install.processes())
    assert {path.name: path.read_text() for path in (tmp_path / "out").iterdir()} == dict.fromkeys(
        OUTPUTS.values(), "yesterday's"
    )
    assert not list((install.folder / "tmp").glob("floewise-*"))


def wait_for(condition):
    for _ in range(600):
        if condition():
            return True
        time.sleep(0.05)
    return False


@pytest.mark.parametrize("stage", STAGES)
def test_cancel(job, stage):
    log = Log(lambda text: text == stage and log.cancel())
    with pytest.raises(QgsProcessingException, match="Canceled"):
        run("mapfromchart", log, **job)
    assert [line for line in log.lines if line in STAGES][-1] == stage


def test_cancel_is_heard_while_the_engine_is_silent(job, install):
    def freeze_and_cancel(text):
        if text == "Training":
            os.kill(install.processes()[0], signal.SIGSTOP)
            waiter.submit(lambda: (time.sleep(0.3), log.cancel()))

    with ThreadPoolExecutor() as waiter, pytest.raises(QgsProcessingException, match="Canceled"):
        run("mapfromchart", log := Log(freeze_and_cancel), **job)


@pytest.mark.parametrize("stage", ["Reading the scenes", "Training", "Classifying"])
def test_a_killed_engine(job, install, stage):
    log = Log(lambda text: text == stage and os.kill(install.processes()[0], signal.SIGKILL))
    with pytest.raises(QgsProcessingException, match="engine stopped unexpectedly"):
        run("mapfromchart", log, **job)


@pytest.mark.parametrize("awaited", ["tmp/floewise-*/*.npy", "../out/.m_tif.partial/m.tif"])
def test_a_killed_qgis(job, install, awaited):
    command = install.command("mapfromchart", **job)
    with subprocess.Popen(command, env=install.environment(), stdout=subprocess.DEVNULL) as qgis:
        assert wait_for(lambda: list(install.folder.glob(awaited)))
        qgis.kill()


def test_a_killed_training_carries_on_when_run_again(
    example, trained, install, tmp_path, monkeypatch
):
    monkeypatch.setattr("floewise.plugin.core.protocol.CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr("floewise.plugin.workflows.training.profile_folder", lambda: tmp_path)
    job = {
        "RASTER": example.scene,
        "CHART": example.chart,
        "EFFORT": 0,
        "OUTPUT": tmp_path / "m.tif",
    }

    def kill():
        assert wait_for(lambda: list(tmp_path.glob("checkpoints/*.safetensors")))
        os.kill(install.processes()[0], signal.SIGKILL)

    with ThreadPoolExecutor() as waiter, pytest.raises(QgsProcessingException, match="stopped"):
        run("mapfromchart", Log(lambda text: text == "Training" and waiter.submit(kill)), **job)
    run("mapfromchart", log := Log(), **job)
    assert "carries on" in str(log)
    assert (read(tmp_path / "m.tif") == read(trained.output)).all()
    assert not list(tmp_path.glob("checkpoints/*"))


def test_a_full_temporary_disk(job, install):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))

    command, options = (
        install.command("mapfromchart", **job),
        {"capture_output": True, "text": True},
    )
    done = subprocess.run(command, env=install.environment(), preexec_fn=limit, **options)
    assert done.returncode
    assert "free space" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.fixture
def small_disk(tmp_path):
    def mount(options):
        if subprocess.run(
            ["mount", "-t", "tmpfs", "-o", options, "none", disk], capture_output=True
        ).returncode:
            pytest.skip("no right to mount a small disk")
        return disk

    disk = tmp_path / "disk"
    disk.mkdir()
    yield mount
    left = list(disk.iterdir())
    subprocess.run(["umount", "--lazy", disk], capture_output=True)
    assert not left


@pytest.mark.parametrize(
    ("output", "options", "cause"),
    [
        ("PROBABILITY", "size=64k", "free space"),
        ("OUTPUT", "size=8k", "free space"),
        ("MODEL", "size=8k", "free space"),
        ("REPORT", "size=8k", "free space"),
        ("OUTPUT", "ro", "Cannot write in"),
    ],
)
def test_a_full_or_read_only_disk(job, small_disk, output, options, cause):
    with pytest.raises(QgsProcessingException, match=cause):
        run("mapfromchart", **job | {output: small_disk(options) / OUTPUTS[output]})


@pytest.mark.parametrize("name", ["bags.gpkg", "bags.shp"])
def test_bags_on_a_full_disk(example, small_disk, name):
    with pytest.raises(QgsProcessingException, match="free space"):
        run(
            "extractbags",
            RASTER=example.scene,
            CHART=example.chart,
            OUTPUT=small_disk("size=64k") / name,
        )


def test_a_python_without_the_packages(job, tmp_path, monkeypatch):
    subprocess.run(
        [shutil.which("python"), "-m", "venv", "--without-pip", tmp_path / "bare"], check=True
    )
    monkeypatch.setenv("FLOEWISE_PYTHON", str(tmp_path / "bare" / "bin" / "python"))
    with pytest.raises(QgsProcessingException, match="cannot load its packages"):
        run("mapfromchart", **job)


def test_two_jobs_at_once(example, trained, install):
    def classify(name):
        install.succeed(
            "classify", RASTER=example.scene, MODEL=trained.model, BAGS=example.bags, OUTPUT=name
        )
        return read(install.folder / name)

    classify("first.tif")  # two QGISes that start on a new profile race to make its folders
    with ThreadPoolExecutor() as pool:
        assert all(
            (each == read(trained.output)).all() for each in pool.map(classify, ["a.tif", "b.tif"])
        )
