"""What the engine runs on."""

from __future__ import annotations

import importlib
import platform
import sys

import torch

from ..core.i18n import tr
from ..core.packages import ENGINE_PACKAGES
from ..core.protocol import Status
from .device_choice import choose_device


def environment() -> dict[str, str]:
    """Describe the interpreter, the packages and the device, for a bug report."""
    return {
        tr("Interpreter"): sys.executable,
        "Python": f"{platform.python_version()}, {platform.platform()}",
        **{name: importlib.import_module(name).__version__ for name in ENGINE_PACKAGES},
        tr("Device"): choose_device().explanation,
    }


def status() -> Status:
    """Describe the engine, once its device has passed a trial and it has exchanged an array."""
    torch.ones(1).numpy()
    return Status(environment(), uses_gpu=not choose_device().is_cpu)
