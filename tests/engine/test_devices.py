"""The choice of device, and the engine's GPU paths on a pretend GPU."""

import itertools

import numpy as np
import pytest
import torch

from floewise.plugin.core.classes import NO_DATA
from floewise.plugin.core.enums import DeviceChoice, Effort, Method
from floewise.plugin.core.errors import UserError
from floewise.plugin.core.protocol import Settings
from floewise.plugin.core.reporting import Silent
from floewise.plugin.engine import device_choice, trial
from floewise.plugin.engine.device import Device
from floewise.plugin.engine.device_choice import choose_device
from floewise.plugin.engine.models.model import load_model
from floewise.plugin.engine.training.train import train
from floewise.tests.arrays import classify, guided, simulated
from floewise.tests.pretend_gpu import CUDA, Fault, pretend_gpu


@pytest.fixture
def gpu():
    if torch.cuda.is_available():
        pytest.skip("the other tests use the real GPU")
    with pretend_gpu():
        yield


@pytest.mark.parametrize("method", [Method.UNET, Method.PUBLISHED])
def test_training_guidance_and_mapping_obey_a_gpus_rules(gpu, briefly, cpu, method, tmp_path):
    scenes, device = simulated([200], stages=True, size=128), choose_device(reduced=False)
    assert device.is_cuda, device.explanation
    labels = np.where(np.eye(128, dtype=bool), scenes.truth, NO_DATA).astype(np.uint8)
    data = scenes.chips(labels), scenes.bounds, scenes.classes, Settings(method, Effort.QUICK)
    model, _ = train(*data, device, Silent(), checkpoints=(str(tmp_path), 0))
    on_gpu = classify(model, scenes.images[0], device, probability=True)[1]
    assert guided(model, scenes, device).shape == scenes.truth.shape
    model.save(str(tmp_path / "m.floewise"))
    saved = load_model(str(tmp_path / "m.floewise"))
    assert np.allclose(on_gpu, classify(saved, scenes.images[0], cpu, probability=True)[1], 0, 1e-4)


_COUNT = itertools.count()
PLANTED = {
    "mixes devices": lambda x: x + torch.ones(3),
    "numpy cannot": lambda x: x.numpy(),
    "cannot index": lambda x: torch.ones(3)[x.long()],
    "__float__ talks": lambda x: float(x.sum()),
    "to talks": lambda x: x + torch.ones(3).to(CUDA),
    "__getitem__ talks": lambda x: x[x > 0],
    "changes from call to call": lambda x: x * next(_COUNT),
}


@pytest.mark.parametrize("fault", PLANTED)
def test_the_pretend_gpu_catches_planted_faults(gpu, fault):
    values = torch.ones(3, device=CUDA)
    step = Device(CUDA, torch.float32, torch.float32).repeated(lambda: PLANTED[fault](values))
    with pytest.raises(Fault, match=fault):
        [step() for _ in range(6)]


def spoil(monkeypatch, change):
    """Pass the trial's results through `change`, on the GPU alone."""
    passes = trial._passes

    def spoilt(network, pixels, device):
        results = passes(network, pixels, Device(device.where, torch.float32, torch.float32))
        return change(device, *results) if device.is_cuda else results

    monkeypatch.setattr(trial, "_passes", spoilt)


def test_half_precision_that_gives_nan_falls_back_on_full(gpu, monkeypatch):
    def overflow(device, logits, gradients):
        return logits * (torch.nan if device.mapping_dtype == torch.float16 else 1), gradients

    spoil(monkeypatch, overflow)
    device = choose_device()
    assert (device.is_cuda, device.mapping_dtype) == (True, torch.float32)
    assert "16 failed" in device.explanation


def test_one_layers_wrong_gradient_falls_back_on_the_cpu(gpu, monkeypatch):
    spoil(monkeypatch, lambda _, logits, each: (logits, [each[0].flip(1), *each[1:]]))
    assert choose_device().is_cpu
    assert "gradients differ" in choose_device().explanation
    with pytest.raises(UserError, match=r"gradients differ.*Automatic"):
        choose_device(DeviceChoice.CUDA)


def test_a_card_that_the_build_has_no_kernels_for_falls_back_on_the_cpu(gpu, monkeypatch):
    def fail(*_):
        raise RuntimeError("CUDA error: no kernel image is available\nand more")

    spoil(monkeypatch, fail)
    assert "pretend GPU failed its trial (CUDA error: no kernel" in choose_device().explanation


def test_apples_gpu_is_left_alone_by_a_pytorch_that_trains_wrongly_on_it(monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch, "__version__", type(torch.__version__)("2.9.1"))
    with pytest.raises(UserError, match=r"needs PyTorch 2\.14"):
        device_choice.choose_device.__wrapped__(DeviceChoice.MPS)


def test_honest_bfloat16_passes_the_trial_which_draws_no_random_numbers():
    before = torch.get_rng_state()
    assert trial.fault_of(Device(torch.device("cpu"), torch.bfloat16, torch.bfloat16)) is None
    assert torch.equal(torch.get_rng_state(), before)
