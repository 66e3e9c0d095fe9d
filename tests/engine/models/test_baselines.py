import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage.feature import graycomatrix, graycoprops

from floewise.plugin.core.enums import FeatureSet
from floewise.plugin.engine.models.glcm import LEVELS, glcm_statistics
from floewise.plugin.engine.models.texture import TextureMachine
from floewise.plugin.engine.training.linear import inverse_calibration, proportion_svm


def by_scikit_image(window, step):
    matrix = graycomatrix(window, [step], [0, np.pi / 2], LEVELS, symmetric=True).sum(
        3, keepdims=True
    )
    probabilities = matrix[matrix > 0] / matrix.sum()
    entropy = -(probabilities * np.log(probabilities)).sum()
    return [entropy, *(graycoprops(matrix, name)[0, 0] for name in ("contrast", "correlation"))]


@settings(max_examples=20)
@given(
    st.integers(0, 10**6),
    st.sampled_from([(11, 1), (21, 1), (33, 4)]),
    st.sampled_from([1, 3, LEVELS]),
)
def test_glcm_statistics_are_scikit_images(seed, shape, levels):
    window, step = shape
    image = np.random.default_rng(seed).integers(
        levels, size=(window + 3, window + 5), dtype=np.uint8
    )
    expected, tensor = (
        by_scikit_image(image[2 : 2 + window, 4 : 4 + window], step),
        torch.from_numpy(image).long()[None],
    )
    assert np.allclose(glcm_statistics(tensor, window, step)[0, :, 2, 4], expected, atol=1e-4)
    alone = tensor[:, 2 : 2 + window, 4 : 4 + window]
    assert np.allclose(glcm_statistics(alone, window, step).flatten(), expected, atol=1e-4)


@pytest.mark.parametrize(("features", "count"), list(zip(FeatureSet, (8, 28))))
def test_two_bands_give_the_papers_number_of_features(features, count):
    machine, image = TextureMachine(2, 2, features), torch.randn(1, 2, 40, 44)
    side = 2 * machine.halo + 1
    assert machine.texture_of(image).shape[-1] == count
    patch = machine(image[..., 3 : 3 + side, 5 : 5 + side])
    assert torch.allclose(machine.dense(torch.float32)(image)[..., 3, 5], patch, atol=1e-4)


def test_both_baselines_find_a_boundary_from_shares_alone():
    random = np.random.default_rng(0)
    bag, shares = np.repeat(np.arange(20), 100), np.linspace(0.1, 0.9, 20)
    truth = random.random(2000) < shares[bag]
    features = random.normal(0, 1, (2000, 3)) + np.outer(truth - 0.5, [4, 0, 0])
    first = random.random(2000) < shares[bag]
    for plane in (
        inverse_calibration(features, bag, shares),
        proportion_svm(features, bag, shares, shares, first),
    ):
        assert ((features @ plane[:-1] + plane[-1] > 0) == truth).mean() > 0.95
