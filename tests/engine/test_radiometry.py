from dataclasses import replace

import numpy as np
import pytest
import torch

from floewise.plugin.core.chips import SceneInfo
from floewise.plugin.core.text import Silent, UserError
from floewise.plugin.engine.blocks import sample_blocks
from floewise.plugin.engine.radiometry import learn_radiometry
from floewise.tests.arrays import simulated
from floewise.tests.recording import Recording

UNITS = {
    "decibels": lambda db: db,
    "power": lambda db: 10 ** (db / 10),
    "amplitude": lambda db: 10 ** (db / 20),
}
NAMED, UNNAMED = SceneInfo("s", ["HH", "HV"], 200.0), SceneInfo("s", ["", ""], 200.0)


@pytest.fixture(scope="module")
def images():
    return torch.from_numpy(simulated(range(210, 216), size=256).images)


def learnt(images, info=NAMED):
    blocks = [sample_blocks(image[None], info) for image in images]
    return learn_radiometry([info] * len(blocks), blocks, Silent())


def read(radiometry, image, info, log=None):
    reading = radiometry.reading(info, sample_blocks(image[None], info), log or Silent())
    return reading(image[None])[0]


@pytest.mark.parametrize("trained_in", UNITS)
@pytest.mark.parametrize("given_in", UNITS)
@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_units_and_band_order_are_recognised_without_names(images, trained_in, given_in, order):
    radiometry, _ = learnt(UNITS[trained_in](images[:3]))
    for image in images[3:]:
        assert torch.allclose(
            read(radiometry, UNITS[given_in](image)[order], UNNAMED), image, atol=1e-3
        )


def test_a_scene_of_dark_water_in_power_is_not_taken_for_amplitude(images):
    level = torch.tensor([-24.0, -29.0])[:, None, None]
    water = level + 1.4 * torch.randn(2, 128, 128, generator=torch.Generator().manual_seed(0))
    assert torch.allclose(read(learnt(images)[0], UNITS["power"](water), NAMED), water, atol=1e-3)


def test_training_scenes_may_differ_in_units(images):
    mixed = [convert(image) for convert, image in zip(UNITS.values(), images)]
    for reading, stored, image in zip(learnt(mixed)[1], mixed, images):
        assert torch.allclose(reading(stored[None])[0], image, atol=1e-3)


def test_names_settle_the_order(images):
    info = replace(NAMED, band_names=["Sigma0_HV_db", "Sigma0_HH_db"])
    assert torch.equal(read(learnt(images)[0], images[0, [1, 0]], info), images[0])


@pytest.mark.parametrize(
    ("change", "info", "cause"),
    [
        (lambda x: x[:1], SceneInfo("s", ["HH"], 200.0), r"1 band\(s\) but the model takes 2"),
        (lambda x: x, replace(NAMED, band_names=["VV", "VH"]), "polarisations VH, VV"),
        (lambda x: x, replace(NAMED, pixel_size=40.0), "40 m pixels"),
        (lambda x: 500 * UNITS["amplitude"](x), NAMED, "far from"),
        (lambda x: x * np.nan, NAMED, "no valid pixels"),
    ],
)
def test_what_cannot_be_read_rightly_is_refused(images, change, info, cause):
    with pytest.raises(UserError, match=cause):
        read(learnt(images)[0], change(images[0]), info)


def test_only_an_unfamiliar_scene_is_said_to_be_one(images):
    radiometry, log = learnt(images[:5])[0], Recording()
    read(radiometry, images[5], NAMED, log)
    assert not log.warnings
    read(radiometry, images[5] + torch.tensor([0.0, -7.0])[:, None, None], NAMED, log)
    assert "unlike what the model learnt from" in log.warnings[0]
