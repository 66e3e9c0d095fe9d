import numpy as np
import pytest
import torch

from floewise.plugin.core.classes import NO_DATA
from floewise.plugin.engine.device_choice import choose_device
from floewise.tests.arrays import classifier_for, classify, padded


@pytest.fixture
def holed(scenes):
    image = scenes.images[0, :, :203, :251].copy()
    image[:, 60:70, 50:130] = image[:, 128:, 192:] = image[:, 5, 5] = np.nan
    return image


def test_tiled_equals_untiled(model, holed, choice):
    classifier = classifier_for(model, holed, choose_device(choice, reduced=False))
    block = padded(holed, classifier.halo, np.nan)
    classifier.tile = 1024
    whole = classifier.classify(block, probability=True)
    classifier.tile = 64
    tiled = classifier.classify(block, probability=True)
    assert np.allclose(tiled[1], whole[1], atol=1e-4, equal_nan=True)
    assert np.array_equal(tiled[0], whole[0])


def test_every_valid_pixel_is_mapped_and_no_other(model, holed, cpu):
    classes, probabilities = classify(model, holed, cpu, probability=True)
    assert np.array_equal(classes == NO_DATA, np.isnan(holed[0]))
    assert np.array_equal(np.isnan(probabilities[0]), np.isnan(holed[0]))
    assert np.array_equal(classes[classes != NO_DATA], probabilities.argmax(0)[classes != NO_DATA])


def test_no_data_leaves_no_fringe_of_another_class(model, scenes, cpu):
    image = scenes.images[0].copy()
    whole = classify(model, image, cpu)[0]
    columns = np.arange(512) % 64
    image[:, :, columns >= 40] = np.nan
    fringe = (columns < 3) | ((columns >= 37) & (columns < 40))
    cut = classify(model, image, cpu)[0]
    assert abs(cut[:, fringe].mean() - whole[:, fringe].mean()) < 0.1
    assert (cut == whole)[:, fringe].mean() > 0.85


def test_reduced_precision_changes_few_pixels(model, scenes, choice):
    full, reduced = (
        classify(model, scenes.images[0], choose_device(choice, reduced=flag))[0]
        for flag in (False, True)
    )
    assert (full != reduced).mean() < 0.001


def test_running_out_of_gpu_memory_retries_with_smaller_tiles(unet, holed, cpu):
    classifier = classifier_for(unet, holed, cpu)
    block, dense = padded(holed, classifier.halo, np.nan), classifier._dense
    expected = classifier.classify(block)[0]

    def cramped(tile):
        if tile.shape[-1] > 200:
            raise torch.cuda.OutOfMemoryError
        return dense(tile)

    classifier._dense = cramped
    assert np.array_equal(classifier.classify(block)[0], expected)
    assert classifier.tile == 128


def test_a_tile_that_overflows_16_bits_is_computed_again(unet, holed, cpu):
    classifier = classifier_for(unet, holed, cpu)
    block, dense = padded(holed, classifier.halo, np.nan), classifier._dense
    expected = classifier.classify(block)[0]
    classifier._dense = lambda tile: dense(tile) * torch.nan
    assert np.array_equal(classifier.classify(block)[0], expected)
