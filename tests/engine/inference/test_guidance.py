import numpy as np
import pytest
import torch

from floewise.tests.arrays import classify, guidance_for, guided, simulated
from floewise.tests.benchmarks.datasets import with_noise


@pytest.fixture(scope="module")
def today():
    return simulated([204])


@pytest.mark.parametrize(("noise", "least_gain"), [(0, 0), (0.3, -0.001)])
def test_a_good_chart_helps_and_a_poor_one_does_no_harm(unet, today, cpu, noise, least_gain):
    alone = today.accuracy(classify(unet, today.images[0], cpu)[0][None])
    assert today.accuracy(guided(unet, with_noise(today, noise), cpu)) > alone + least_gain


def test_offsets_do_not_jump_at_polygon_outlines(unet, today, cpu):
    offsets = guidance_for(unet, today, cpu).over(0, 0, 512, 512)[1]
    assert offsets.abs().max() > 0.02
    assert max(offsets.diff(dim=axis).abs().max() for axis in (0, 1)) < 0.04 * offsets.abs().max()


def test_offsets_are_the_same_however_the_scene_is_cut(unet, today, cpu):
    guidance = guidance_for(unet, today, cpu)
    whole = guidance.over(0, 0, 512, 512)
    assert torch.allclose(guidance.over(256, 64, 100, 448), whole[:, 256:356, 64:])
    assert np.isfinite(whole.numpy()).all()
