"""Trying a device on the U-Net, forward and backward, against the CPU at 32 bits.

A device that PyTorch calls available may lack kernels, or compute wrong answers in silence.
"""

from __future__ import annotations

import copy
from typing import cast

import torch
from torch import Tensor

from ..core.i18n import tr
from .device import STEPS_BEFORE_CAPTURE, Device, plain_cpu
from .models.unet import UNet

# These bound the relative error. Rounding to 16 bits flips some ReLUs, which moves the gradients.
_LOGIT_TOLERANCE = 0.05
_GRADIENT_TOLERANCE = 0.4


def fault_of(device: Device) -> str | None:
    """Say what is wrong with the device, if anything is."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        network, pixels = UNet(2, 2), torch.randn(4, 2, 40, 40)
    logits, gradients = _passes(network, pixels, plain_cpu())
    try:
        own_logits, own_gradients = _passes(network, pixels, device)
    except (RuntimeError, TypeError) as error:
        return str(error).strip().partition("\n")[0]
    if not _agree(own_logits, logits, _LOGIT_TOLERANCE):
        return tr("its maps differ from the CPU's")
    if not all(_agree(*pair, _GRADIENT_TOLERANCE) for pair in zip(own_gradients, gradients)):
        return tr("its gradients differ from the CPU's")
    return None


def _passes(network: UNet, pixels: Tensor, device: Device) -> tuple[Tensor, list[Tensor]]:
    """Compute logits as mapping does, and each layer's gradient as training does."""
    layout = torch.channels_last
    network = copy.deepcopy(network).to(device.where, memory_format=layout)  # type: ignore[call-overload]
    pixels = pixels.to(device.where, memory_format=layout)  # type: ignore[call-overload]
    logits = network.folded(device.mapping_dtype)(pixels.to(device.mapping_dtype))

    def step() -> None:
        network.zero_grad()
        with device.autocast():
            odds = network(pixels).float().log_softmax(1)
        (-odds * pixels.softmax(1)).mean().backward()

    repeated = device.repeated(step)
    for _ in range(STEPS_BEFORE_CAPTURE + 1 if device.is_cuda else 1):
        repeated()
    return logits.float().cpu(), [cast(Tensor, each.grad).cpu() for each in network.parameters()]


def _agree(found: Tensor, expected: Tensor, tolerance: float) -> bool:
    """NaN agrees with nothing."""
    return bool((found - expected).norm() <= tolerance * expected.norm())
