"""Training an exported job, in one process or in as many as `torchrun` starts."""

from __future__ import annotations

import argparse
import os
import sys
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import torch
from torch import distributed

from ..core import job_folder
from ..core.enums import DeviceChoice
from ..core.errors import UserError
from ..core.i18n import tr
from ..core.protocol import CHECKPOINT_SECONDS, Checkpoints
from ..core.reporting import Reporter, Silent
from ..core.staging import Staging
from .device import Device
from .device_choice import choose_device
from .models.model import load_model
from .processes import Processes
from .training.train import train_on

_SECONDS_BETWEEN_LINES = 10


class _Console(Silent):
    def __init__(self) -> None:
        self._shown_at = time.monotonic()

    def info(self, message: str) -> None:
        print(message, flush=True)

    warn = info

    def progress(self, fraction: float) -> None:
        if time.monotonic() - self._shown_at > _SECONDS_BETWEEN_LINES:
            self._shown_at = time.monotonic()
            self.info(f"{fraction:.0%}")


def main(script: str) -> None:
    """Train the job in the folder of `script`. The first process writes the model there."""
    parser = argparse.ArgumentParser(description="Train the Floewise job in this script's folder.")
    parser.add_argument("--cpu", action="store_true", help="leave any GPUs unused")
    parser.add_argument("--checkpoint-seconds", type=float, default=CHECKPOINT_SECONDS)
    options, folder = parser.parse_args(), Path(script).resolve().parent
    try:
        with _joined(cpu=options.cpu) as device:
            _train(folder, device, options.checkpoint_seconds)
    except UserError as error:
        sys.exit(str(error))
    except (FileNotFoundError, EOFError, zipfile.BadZipFile) as error:
        message = tr(
            "The job in {path} is not whole ({reason}). Copy the folder again.",
            path=folder,
            reason=error,
        )
        sys.exit(message)


def _train(folder: Path, device: Device, checkpoint_seconds: float) -> None:
    started = time.monotonic()
    job = job_folder.read_job(folder)
    is_first = device.processes.rank == 0
    reporter: Reporter = _Console() if is_first else Silent()
    start = load_model(str(folder / job_folder.START_MODEL)) if job.has_start else None
    kept_in = str(folder / job_folder.CHECKPOINTS) if is_first else ""
    checkpoints = Checkpoints(kept_in, checkpoint_seconds)
    with Staging() as staging:
        path = staging.stage(str(folder / job_folder.MODEL)) if is_first else None
        reporter.info(tr("Processes: {count}.", count=device.processes.count))
        model, record = train_on(job.data, job.settings, device, reporter, start, checkpoints)
        if path:
            model.save(path)
            load_model(path)
    reporter.info(record.summary.sentence())
    facts = {"seconds": time.monotonic() - started, "path": folder / job_folder.MODEL}
    reporter.info(tr("Training took {seconds:.1f} s. The model is {path}.", **facts))


@contextmanager
def _joined(*, cpu: bool) -> Iterator[Device]:
    """Join the other processes, if `torchrun` started any. Each takes one GPU, or none does."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield choose_device(DeviceChoice.CPU if cpu else DeviceChoice.AUTOMATIC)
        return
    has_gpus = torch.cuda.is_available() and not cpu
    if has_gpus:
        if int(os.environ["LOCAL_WORLD_SIZE"]) > torch.cuda.device_count():
            raise UserError(tr("There are more processes than GPUs. Give --nproc-per-node=gpu."))
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    device = choose_device(DeviceChoice.CUDA if has_gpus else DeviceChoice.CPU)
    distributed.init_process_group(
        "nccl" if has_gpus and distributed.is_nccl_available() else "gloo"
    )
    try:
        processes = Processes(distributed.get_rank(), distributed.get_world_size())
        yield replace(device, processes=processes)
    finally:
        distributed.destroy_process_group()
