"""What the engine runs on."""

from __future__ import annotations

import importlib
import platform
import shutil
import sys

import torch

from ..core.text import UserError, tr
from .device import choose_device

_PACKAGES = ("torch", "numpy", "safetensors", "sklearn", "skimage")


def status() -> list[tuple[str, str]]:
    """Facts by name. The device is proven by running a convolution on it."""
    device = choose_device()
    ones = torch.ones(1, 1, 3, 3, device=device.where, dtype=device.mapping_dtype)
    if float(torch.nn.functional.conv2d(ones, ones)) != 9:
        raise UserError(tr("The device computes wrongly. Update its driver, or set Device to CPU."))
    facts = [
        (tr("Interpreter"), sys.executable),
        ("Python", f"{platform.python_version()}, {platform.platform()}"),
        *((name, importlib.import_module(name).__version__) for name in _PACKAGES),
        (tr("Device"), device.explanation),
    ]
    if device.is_cpu and shutil.which("nvidia-smi"):
        remedy = (
            tr("Update its driver to one that supports CUDA {cuda}.", cuda=torch.version.cuda)
            if torch.version.cuda
            else tr("Repair the engine to install PyTorch's CUDA build.")
        )
        facts.append((tr("Unused NVIDIA GPU"), remedy))
    return facts
