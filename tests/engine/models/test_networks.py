import pytest
import torch
from torch.nn import functional

from floewise.plugin.core.enums import Method
from floewise.plugin.engine.device_choice import choose_device
from floewise.plugin.engine.imagery.gaps import REACH, fill_gaps
from floewise.plugin.engine.models.model import new_network
from floewise.plugin.engine.training.unet.muon import orthogonalised
from floewise.tests.benchmarks.plain import paper_network


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize(("bands", "classes"), [(1, 2), (2, 2), (5, 4)])
def test_dense_equals_patch_by_patch(bands, classes, choice):
    where = choose_device(choice, reduced=False).where
    network = new_network(Method.PUBLISHED, bands, classes).to(where)
    image = torch.randn(1, bands, 33, 40, device=where)
    patches = functional.unfold(image, 21)[0].T.reshape(-1, bands, 21, 21)
    dense = network.dense(torch.float32)(image)[0].flatten(1).T
    assert torch.allclose(dense, network(patches), atol=1e-5)


def test_the_patch_network_is_the_papers():
    ours, papers = new_network(Method.PUBLISHED, 2, 2), paper_network(2)
    for own, theirs in zip(ours.parameters(), papers.parameters()):
        same_order = own.view(100, 3, 3, 50).permute(0, 3, 1, 2) if own.shape == (100, 450) else own
        theirs.data = same_order.reshape(theirs.shape)
    patches = torch.randn(8, 2, 21, 21)
    assert torch.allclose(ours(patches)[:, 1], papers(patches)[:, 0], atol=1e-6)


def test_the_unet_sees_no_further_than_its_halo_and_folds_exactly():
    network = new_network(Method.UNET, 2, 3)
    network(torch.randn(4, 2, 48, 48) * 3 + 1)
    image, halo = torch.randn(1, 2, 136, 136), network.halo
    whole = network.eval()(image)[..., 64:72, 64:72]
    near = slice(64 - halo, 72 + halo)
    assert torch.allclose(network.dense(torch.float32)(image[..., near, near]), whole, atol=1e-5)


@pytest.mark.parametrize("bands", [1, 2, 3])
def test_the_pretrained_features_see_a_faint_line_through_noise(bands):
    """One linear map of them finds it in other noise, better than one of random features."""
    line = ((torch.arange(64) % 16) // 2 == 3).float().expand(8, 1, 64, 64)
    images, wanted = line + 0.8 * torch.randn(8, bands, 64, 64), line[..., ::2, ::2]

    def error(network):
        features = functional.pad(network.features(images).detach().movedim(1, -1), (0, 1), value=1)
        known, other = (part.flatten(0, 2) for part in features.chunk(2))
        target = wanted[:4].reshape(-1, 1)
        weights = torch.linalg.solve(known.T @ known + 0.01 * torch.eye(33), known.T @ target)
        return (other @ weights - target).square().mean()

    network = new_network(Method.UNET, bands, 2)
    at_random = error(network)
    network.load_pretrained()
    assert error(network) < 0.7 * at_random


def test_gaps_take_the_mean_of_valid_pixels_nearby():
    image = torch.randn(1, 2, 40, 40)
    image[..., 15:] = torch.nan
    filled = fill_gaps(image)
    nearby = image[0, :, 20 - REACH : 21 + REACH, 17 - REACH : 15].mean((1, 2))
    assert torch.equal(filled[..., :15], image[..., :15])
    assert torch.allclose(filled[0, :, 20, 17], nearby, atol=1e-5)
    assert not filled[..., 15 + REACH :].any()


def test_orthogonalising_evens_out_singular_values():
    values = torch.linalg.svdvals(
        orthogonalised(torch.randn(32, 288) * torch.logspace(0, 1, 32)[:, None])
    )
    assert 0.6 < values.min() < values.max() < 1.3
