"""A job that `train` exports, trained by torchrun in two processes on this machine."""

import os
import shutil
import subprocess
import sys

import pytest
from qgis.core import QgsProcessingException

from floewise.tests.gis import accuracy, run

PYTHON = os.environ.get("ENGINE_PYTHON", sys.executable)
# It has each process print its first batch and its weights, and fail after the first checkpoint.
FAILING = """
from floewise.plugin.engine.cluster import main
from floewise.plugin.engine.training.unet.loop import Checkpoint, CropLearner
import os, pathlib, torch.distributed

step, keep = CropLearner.step, Checkpoint.keep

def noting(learner, crops):
    step(learner, crops)
    sums = crops.indices().sum(), sum(p.detach().sum() for p in learner.network.parameters())
    pathlib.Path("rank" + os.environ["RANK"]).write_text(" ".join(str(s.item()) for s in sums))

def failing(*given, **facts):
    keep(*given, **facts)
    torch.distributed.barrier()
    os._exit(1)

CropLearner.step, Checkpoint.keep = noting, failing
main(__file__)
"""


@pytest.fixture(scope="module")
def exported(example, tmp_path_factory):
    folder = tmp_path_factory.mktemp("job")
    assert run("train", BAGS=[example.bags], EFFORT=0, JOB=folder) == {"JOB": str(folder)}
    return folder


def python(*arguments, cwd):
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}
    environment["GLOO_SOCKET_IFNAME"] = "lo"
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    return subprocess.run([PYTHON, *arguments], cwd=cwd, env=environment, timeout=300, **options)


def torchrun(script, *arguments, cwd):
    launcher = "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"
    return python(*launcher, "--nproc-per-node=2", script, "--cpu", *arguments, cwd=cwd)


@pytest.mark.skipif(sys.platform != "linux", reason="it names Linux's loopback interface")
def test_two_processes_train_a_moved_job_together_and_resume(example, trained, exported, tmp_path):
    job = shutil.copytree(exported, tmp_path / "ailleurs, déjà")
    (job / "failing.py").write_text(FAILING)
    assert torchrun(job / "failing.py", "--checkpoint-seconds=0", cwd=tmp_path).returncode
    first, second = ((tmp_path / f"rank{rank}").read_text().split() for rank in range(2))
    assert first[0] != second[0]
    assert first[1] == second[1]
    assert not (job / "model.floewise").exists()

    done = torchrun(job / "train.py", cwd=tmp_path)
    assert done.returncode == 0, done.stdout
    assert done.stdout.count("carries on") == done.stdout.count("Processes: 2.") == 1
    assert not list((job / "checkpoints").iterdir())
    given = {"RASTER": example.scene, "BAGS": example.bags, "OUTPUT": tmp_path / "m.tif"}
    mapped = run("classify", MODEL=job / "model.floewise", **given)["OUTPUT"]
    assert accuracy(mapped, example.truth) > accuracy(trained.output, example.truth) - 0.015


def test_a_job_that_was_cut_short_says_so(exported, tmp_path):
    job = shutil.copytree(exported, tmp_path / "job")
    shard = job / "shards" / "0.npz"
    shard.write_bytes(shard.read_bytes()[:9999])
    failed = python("train.py", cwd=job)
    assert failed.returncode
    assert "Copy the folder again" in failed.stdout
    assert "Traceback" not in failed.stdout


def test_what_cannot_be_exported_is_refused_and_nothing_is_lost(example, exported, tmp_path):
    before = sorted(exported.rglob("*"))
    for given, message in (
        ({"JOB": exported}, "exists already"),
        ({"JOB": tmp_path / "j", "METHOD": 3}, "Only the default method"),
        ({"JOB": tmp_path / "j", "MODEL": tmp_path / "m.floewise"}, "not trained here"),
        ({}, "Choose where to save MODEL"),
    ):
        with pytest.raises(QgsProcessingException, match=message):
            run("train", BAGS=[example.bags], **given)
    assert sorted(exported.rglob("*")) == before
    assert not list(tmp_path.iterdir())
