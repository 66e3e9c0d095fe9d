from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from floewise.plugin.core.chips import SceneInfo
from floewise.plugin.core.errors import UserError
from floewise.plugin.core.reporting import Silent
from floewise.plugin.core.units import AMPLITUDE, POWER
from floewise.plugin.engine.imagery.blocks import sample_blocks
from floewise.plugin.engine.imagery.radiometry import learn_radiometry
from floewise.tests.arrays import simulated

UNITS = {
    "decibels": lambda db: db,
    "power": lambda db: 10 ** (db / 10),
    "amplitude": lambda db: 10 ** (db / 20),
}
NAMED, UNNAMED = SceneInfo("s", ["HH", "HV"], None), SceneInfo("s", ["", ""], None)


@pytest.fixture(scope="module")
def images():
    return torch.from_numpy(simulated(range(210, 216), size=256).images)


def learnt(images, info=NAMED):
    blocks = [sample_blocks(image[None], info) for image in images]
    return learn_radiometry([info] * len(blocks), blocks, Silent())


def read(radiometry, image, info, **options):
    conversion = radiometry.conversion(info, sample_blocks(image[None], info), Silent(), **options)
    return conversion(image[None])[0]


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
    for conversion, stored, image in zip(learnt(mixed)[1], mixed, images):
        assert torch.allclose(conversion(stored[None])[0], image, atol=1e-3)


def test_names_settle_the_order(images):
    info = replace(NAMED, band_names=["Sigma0_HV_db", "Sigma0_HH_db"])
    assert torch.equal(read(learnt(images)[0], images[0, [1, 0]], info), images[0])


@pytest.mark.parametrize(
    ("change", "info", "cause"),
    [
        (lambda x: x[:1], SceneInfo("s", ["HH"], None), r"1 band\(s\) but the model takes 2"),
        (lambda x: x, replace(NAMED, band_names=["VV", "VH"]), "polarisations VH, VV"),
        (lambda x: 500 * UNITS["amplitude"](x), NAMED, "far from"),
        (lambda x: x * np.nan, NAMED, "no valid pixels"),
    ],
)
def test_what_cannot_be_read_rightly_is_refused(images, change, info, cause):
    with pytest.raises(UserError, match=cause):
        read(learnt(images)[0], change(images[0]), info)


def test_an_unfamiliar_scene_is_refused_unless_it_is_to_be_learnt(images):
    radiometry, darker = learnt(images[:5])[0], images[5] + torch.tensor([0.0, -5.0])[:, None, None]
    assert torch.equal(read(radiometry, images[5], NAMED), images[5])
    with pytest.raises(UserError, match=r"unlike what the model learnt from.* Band 2 HV"):
        read(radiometry, darker, NAMED)
    assert torch.equal(read(radiometry, darker, NAMED, training=True), darker)


def with_angle(image, factor=1.0):
    return torch.cat([image, factor * torch.linspace(19, 46, 256).expand(1, 256, 256)])


@pytest.fixture(scope="module")
def angled(images):
    return learnt(map(with_angle, images[:3]), SceneInfo("s", ["HH", "HV", "incidence"], None))[0]


@settings(max_examples=40)
@given(
    st.sampled_from(list(UNITS)),
    st.permutations(range(3)),
    st.sampled_from([1, np.pi / 180]),
    st.sampled_from(
        [["", "", ""], ["Sigma0_HH", "hv", "incidenceAngleFromEllipsoid"], ["b1", "b2", "IA"]]
    ),
    st.integers(3, 5),
)
def test_any_unit_and_order_reads_as_the_clean_scene(images, angled, unit, order, factor, names, n):
    stored = with_angle(UNITS[unit](images[n]), factor)[order]
    found = read(angled, stored, SceneInfo("s", [names[k] for k in order], None))
    assert torch.allclose(found, with_angle(images[n]), atol=1e-3)


@pytest.mark.parametrize("training", [False, True])
@pytest.mark.parametrize("wrong", [torch.zeros(256), torch.ones(256), torch.arange(256) // 200])
def test_an_empty_band_or_a_mask_in_the_angles_place_is_named(images, angled, wrong, training):
    stored = torch.cat([images[3], wrong.expand(1, 256, 256)])
    with pytest.raises(UserError, match="Band 3 of s is empty"):
        read(angled, stored, SceneInfo("s", [""] * 3, None), training=training)


@pytest.mark.parametrize("names", [["", "", ""], ["HH", "HV", "incidence angle"]])
def test_bands_that_the_model_does_not_need_are_passed_over(images, names):
    found = read(learnt(images)[0], with_angle(images[0]), SceneInfo("s", names, None))
    assert torch.equal(found, images[0])


def test_a_unit_that_nothing_decides_is_asked_for():
    """Without speckle, and to a model that knows every level, either unit would do."""
    ramp, info = torch.linspace(-30, -3, 256).expand(1, 256, 256), SceneInfo("s", ["HH"], None)
    radiometry, flat = (
        learnt([ramp], info)[0],
        torch.full((1, 64, 64), -16.5) + ramp[:, :64, :64] / 200,
    )
    with pytest.raises(UserError, match="linear power or amplitude"):
        read(radiometry, UNITS["amplitude"](flat), info)
    found = read(radiometry, UNITS["amplitude"](flat), replace(info, unit=AMPLITUDE))
    assert torch.allclose(found, flat, atol=1e-3)


def test_a_model_that_mistook_its_unit_still_reads_decibels(images):
    mistaken, (conversion,) = learnt([UNITS["amplitude"](images[0])], replace(NAMED, unit=POWER))
    expected = conversion(UNITS["amplitude"](images[:1]))[0]
    assert torch.allclose(read(mistaken, images[0], NAMED), expected, atol=1e-3)
