"""What the engine runs on."""

from __future__ import annotations

import importlib
import platform
import shutil
import sys

import torch

from ..core.errors import UserError
from ..core.i18n import tr
from ..core.packages import ENGINE_PACKAGES
from .device import choose_device


def environment() -> dict[str, str]:
    """Describe the interpreter, the packages and the device, for a bug report."""
    return {
        tr("Interpreter"): sys.executable,
        "Python": f"{platform.python_version()}, {platform.platform()}",
        **{name: importlib.import_module(name).__version__ for name in ENGINE_PACKAGES},
        tr("Device"): choose_device().explanation,
    }


def status() -> dict[str, str]:
    """Describe the engine, once a convolution has proven its device."""
    device = choose_device()
    ones = torch.ones(1, 1, 3, 3, device=device.where, dtype=device.mapping_dtype)
    if float(torch.nn.functional.conv2d(ones, ones)) != 9:
        raise UserError(tr("The device computes wrongly. Update its driver, or set Device to CPU."))
    facts = environment()
    if device.is_cpu and shutil.which("nvidia-smi"):
        remedy = (
            tr("Update its driver to one that supports CUDA {cuda}.", cuda=torch.version.cuda)
            if torch.version.cuda
            else tr("Repair the engine to install PyTorch's CUDA build.")
        )
        facts[tr("Unused NVIDIA GPU")] = remedy
    return facts
