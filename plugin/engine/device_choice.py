"""Choosing the fastest device and precision that compute rightly."""

from __future__ import annotations

import functools
from dataclasses import replace

import torch

from ..core.enums import DeviceChoice
from ..core.errors import UserError
from ..core.i18n import tr
from .device import Device
from .trial import fault_of

_FULL = torch.float32


@functools.cache
def choose_device(choice: int = DeviceChoice.AUTOMATIC, *, reduced: bool = True) -> Device:
    """Take CUDA, else Apple's MPS, else the CPU: the first that passes its trial.

    `reduced` allows 16-bit arithmetic, which must pass the trial too.
    """
    why = tr("it was asked for")
    if choice != DeviceChoice.CPU:
        try:
            return _gpu(choice, reduced)
        except _Unusable as reason:
            why = str(reason)
    if choice in (DeviceChoice.CUDA, DeviceChoice.MPS):
        raise UserError(tr("That device cannot be used: {why}. Set Device to Automatic.", why=why))
    device = Device(torch.device("cpu"), torch.bfloat16, torch.bfloat16)
    if not (reduced and _cpu_has_bfloat16()) or fault_of(device):
        device = _in_full(device)
    explanation = tr(
        "Running on the CPU ({threads} threads, {bits}-bit): {why}.",
        threads=torch.get_num_threads(),
        bits=torch.finfo(device.mapping_dtype).bits,
        why=why,
    )
    return replace(device, explanation=explanation)


class _Unusable(Exception):
    """There is no GPU to use, for the reason that it gives."""


def _gpu(choice: int, reduced: bool) -> Device:
    if choice != DeviceChoice.MPS and torch.cuda.is_available():
        torch.backends.cudnn.benchmark = True
        torch.backends.cudnn.allow_tf32 = reduced
        training = torch.bfloat16 if torch.cuda.get_device_capability()[0] >= 8 else _FULL
        fast = Device(torch.device("cuda"), training, torch.float16)
        return _first_proven([fast] * reduced + [_in_full(fast)], torch.cuda.get_device_name())
    if choice != DeviceChoice.CUDA and torch.backends.mps.is_available():
        # Before 2.14 the trial itself may crash, in batch normalisation's backward pass.
        if torch.__version__ < "2.14":
            raise _Unusable(tr("Apple's GPU needs PyTorch 2.14, which needs macOS 14"))
        return _first_proven([Device(torch.device("mps"), _FULL, _FULL)], tr("Apple GPU"))
    if torch.version.cuda is None:
        raise _Unusable(tr("this build of PyTorch has no CUDA, and there is no Apple GPU"))
    raise _Unusable(tr("PyTorch finds no NVIDIA GPU with a working driver"))


def _first_proven(candidates: list[Device], name: str) -> Device:
    fault = None
    for device in candidates:
        earlier, fault = fault, fault_of(device)
        if not fault:
            said = tr("Running on the {gpu}.", gpu=name)
            if earlier:
                said += " " + tr("It uses 32 bits, for 16 failed their trial ({why}).", why=earlier)
            return replace(device, explanation=said)
    raise _Unusable(tr("the {gpu} failed its trial ({why})", gpu=name, why=fault))


def _in_full(device: Device) -> Device:
    return replace(device, training_dtype=_FULL, mapping_dtype=_FULL)


def _cpu_has_bfloat16() -> bool:
    """Elsewhere bfloat16 is emulated, and slow. An Intel Mac's PyTorch is too old to tell."""
    is_supported = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)
    return bool(torch.backends.mkldnn.is_available() and is_supported())
