"""A training job as a folder that can be copied to other machines, with the code that runs it."""

from __future__ import annotations

import shutil
from dataclasses import replace
from pathlib import Path
from typing import cast

from . import wire
from .paths import ROOT
from .protocol import ExportedJob

SHARDS = "shards"
START_MODEL = "start.floewise"
MODEL = "model.floewise"
CHECKPOINTS = "checkpoints"
SCRIPT = "train.py"
_JOB = "job.json"
_CODE = (
    "__init__.py",
    "plugin/__init__.py",
    "plugin/core/*.py",
    "plugin/engine/**/*.py",
    "plugin/engine/**/*.safetensors",
)
_SCRIPT_TEXT = '''"""Run this with torchrun, or with python, to train the job in this folder."""

from floewise.plugin.engine.cluster import main

main(__file__)
'''


def write_job(job: ExportedJob, folder: Path) -> None:
    """Its shards are in the folder already. It brings its code, so that versions cannot differ."""
    shards = [
        replace(shard, path=Path(shard.path).relative_to(folder).as_posix())
        for shard in job.data.shards
    ]
    job = replace(job, data=replace(job.data, shards=shards))
    (folder / _JOB).write_bytes(wire.encode(job, folder / SHARDS))
    (folder / SCRIPT).write_text(_SCRIPT_TEXT, "utf-8")
    for file in (file for pattern in _CODE for file in ROOT.glob(pattern)):
        copy = folder / "floewise" / file.relative_to(ROOT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def read_job(folder: Path) -> ExportedJob:
    job = cast(ExportedJob, wire.decode((folder / _JOB).read_bytes(), folder / SHARDS, keep=True))
    shards = [replace(shard, path=str(folder / shard.path)) for shard in job.data.shards]
    return replace(job, data=replace(job.data, shards=shards))
