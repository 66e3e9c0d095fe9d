import pytest
import torch

from floewise.plugin.core.enums import DeviceChoice, Effort, Method
from floewise.plugin.core.protocol import Settings
from floewise.plugin.core.reporting import Silent
from floewise.plugin.engine.device_choice import choose_device
from floewise.plugin.engine.training.train import train
from floewise.tests.arrays import simulated

DEVICES = [DeviceChoice.CPU]
DEVICES += [DeviceChoice.CUDA] if torch.cuda.is_available() else []
DEVICES += [DeviceChoice.MPS] if torch.backends.mps.is_available() else []


@pytest.fixture(scope="session", params=DEVICES, ids=lambda choice: choice.name)
def choice(request):
    """Each device that this machine has."""
    return request.param


@pytest.fixture(scope="session")
def cpu():
    return choose_device(DeviceChoice.CPU, reduced=False)


@pytest.fixture(scope="session")
def scenes():
    return simulated([200])


@pytest.fixture(scope="session")
def fit(choice):
    def fit(scenes, method=Method.UNET, labels=None, start=None, reporter=None, bounds=None):
        settings, chips = Settings(method, Effort.QUICK), scenes.chips(labels)
        arguments = settings, choose_device(choice), reporter or Silent(), start
        return train(chips, bounds or scenes.bounds, scenes.classes, *arguments)

    return fit


@pytest.fixture(scope="session")
def unet(fit, scenes):
    return fit(scenes)[0]


@pytest.fixture(scope="session")
def published_run(fit, scenes):
    return fit(scenes, Method.PUBLISHED)


@pytest.fixture(scope="session", params=["unet", "published"])
def model(request, unet, published_run):
    return unet if request.param == "unet" else published_run[0]


@pytest.fixture
def briefly(monkeypatch):
    """Training of a few steps, for tests of its plumbing."""
    monkeypatch.setattr("floewise.plugin.engine.training.unet.loop.schedule", lambda *_: (4, 4))
    monkeypatch.setattr("floewise.plugin.engine.training.published.PATCHES_PER_SCENE", 500)
    monkeypatch.setattr("floewise.plugin.engine.training.published.EPOCHS", 22)
