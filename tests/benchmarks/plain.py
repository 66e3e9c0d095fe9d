"""The paper as one would first write it in PyTorch: the peer for speed."""

import copy

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from torch.utils.data import DataLoader, TensorDataset

from floewise.plugin.engine.proportions.estep import published_labels
from floewise.plugin.engine.training import published as paper


def paper_network(bands):
    return nn.Sequential(
        *(nn.Conv2d(bands, 20, 4), nn.Tanh(), nn.MaxPool2d(2)),
        *(nn.Conv2d(20, 50, 4), nn.Tanh(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(450, 100), nn.Tanh(), nn.Linear(100, 1)),
    )


def optimiser_for(network):
    rates = paper.LEARNING_RATE, paper.MOMENTUM
    return torch.optim.SGD(network.parameters(), *rates, weight_decay=paper.WEIGHT_DECAY)


def epoch(network, optimiser, patches, labels, where):
    for x, y in DataLoader(TensorDataset(patches, labels), paper.BATCH, shuffle=True):
        optimiser.zero_grad()
        logits = network(x.to(where))[:, 0]
        functional.binary_cross_entropy_with_logits(logits, y.to(where).float()).backward()
        optimiser.step()


@torch.no_grad()
def predict(network, patches, where):
    at_once = 500 if where.type == "cpu" else 20_000
    return torch.cat([network(x.to(where))[:, 0].cpu() for x in patches.split(at_once)])


@torch.no_grad()
def classify(network, image, where):
    """Patch by patch, in batches of whole rows."""
    windows = functional.pad(image.to(where), [10] * 4).unfold(1, 21, 1).unfold(2, 21, 1)
    rows = max((500 if where.type == "cpu" else 20_000) // image.shape[2], 1)
    strips = windows.permute(1, 2, 0, 3, 4).split(rows)
    return (
        torch.cat([network(strip.flatten(0, 1)) > 0 for strip in strips])
        .view(image.shape[1:])
        .cpu()
    )


def train(scenes, where):
    """The whole of sections 4 and 5, for two classes. Returns the number of epochs."""
    random = np.random.default_rng(0)
    torch.manual_seed(0)
    images = torch.from_numpy(scenes.images).transpose(0, 1)
    images = torch.stack(
        [(band - band.nanmean()) / band[band.isfinite()].std() for band in images], 1
    )
    windows = functional.pad(images.nan_to_num(0), [10] * 4).unfold(2, 21, 1).unfold(3, 21, 1)
    places = np.argwhere(scenes.bag >= 0)
    scene, row, column = random.choice(
        places, paper.PATCHES_PER_SCENE * len(images), replace=False
    ).T
    patches, bag = (
        windows[scene, :, row, column],
        torch.from_numpy(scenes.bag[scene, row, column]).long(),
    )
    shares = torch.from_numpy(scenes.shares).float()
    held_out = torch.from_numpy(random.random(len(shares)) < paper.VALIDATION_SHARE)[bag]
    training, validation = patches[~held_out], patches[held_out]
    sizes = torch.bincount(bag[held_out], minlength=len(shares))

    network = paper_network(images.shape[1]).to(where)
    optimiser, labels = optimiser_for(network), torch.bernoulli(shares[bag[~held_out], 1])
    least, best_epoch, best = np.inf, paper.STOCHASTIC_EPOCHS, None
    for number in range(1, paper.EPOCHS + 1):
        epoch(network, optimiser, training, labels, where)
        ice = torch.bincount(bag[held_out], predict(network, validation, where) > 0, len(shares))
        error = (sizes * (ice / sizes.clamp(min=1) - shares[:, 1]) ** 2).sum()
        if number >= paper.STOCHASTIC_EPOCHS and error < least:
            least, best_epoch, best = error, number, copy.deepcopy(network.state_dict())
            logits = functional.pad(predict(network, training, where)[:, None], (1, 0))
            labels = published_labels(logits, bag[~held_out], shares, shares)
        if number - best_epoch >= paper.PATIENCE:
            break
    network.load_state_dict(best)
    return number
