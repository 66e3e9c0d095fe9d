import itertools

import numpy as np
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from floewise.plugin.engine.proportions.estep import bag_offsets, loosened, published_labels

seeds = st.integers(0, 10**6)


def equation_3(logits, labels, lower, upper):
    shares = np.bincount(labels, minlength=logits.shape[1]) / len(labels)
    distance = max(np.maximum(shares - upper, 0).sum(), np.maximum(lower - shares, 0).sum())
    chosen = logits.log_softmax(1).numpy()[np.arange(len(labels)), list(labels)]
    return chosen.sum() - len(labels) * distance


@settings(max_examples=200)
@given(seeds, st.lists(st.integers(1, 7), min_size=1, max_size=4), st.booleans())
def test_two_class_labels_equal_brute_force(seed, sizes, ranged):
    random = np.random.default_rng(seed)
    bag = torch.from_numpy(random.permutation(np.repeat(np.arange(len(sizes)), sizes)))
    logits = torch.from_numpy(random.normal(0, 1, (len(bag), 2)))
    low, high = np.sort(random.random((2, len(sizes))).round(random.integers(1, 4)), 0)
    high = high if ranged else low
    lower, upper = np.stack([1 - high, low], 1), np.stack([1 - low, high], 1)

    labels = published_labels(logits, bag, torch.from_numpy(lower), torch.from_numpy(upper))
    for b, size in enumerate(sizes):
        own, bounds = logits[bag == b], (lower[b], upper[b])
        best = max(equation_3(own, y, *bounds) for y in itertools.product((0, 1), repeat=size))
        assert equation_3(own, labels[bag == b].tolist(), *bounds) > best - 1e-9


@settings(max_examples=20)
@given(seeds, st.integers(3, 6))
def test_many_class_labels_move_toward_the_chart_and_gain_on_equation_3(seed, classes):
    random = np.random.default_rng(seed)
    logits = torch.from_numpy(random.normal(0, 1, (400, classes)))
    shares = random.dirichlet(np.ones(classes), 1)
    bounds = torch.from_numpy(shares)
    labels = published_labels(logits, torch.zeros(400, dtype=torch.long), bounds, bounds)
    scores = [
        equation_3(logits, y.tolist(), shares[0], shares[0]) for y in (labels, logits.argmax(1))
    ]
    assert scores[0] > scores[1]


@settings(max_examples=30)
@given(seeds, st.integers(2, 6))
def test_offsets_bring_shares_within_bounds(seed, classes):
    random = np.random.default_rng(seed)
    logits, bag = torch.from_numpy(random.normal(0, 1, (600, classes))), torch.arange(600) % 3
    shares = torch.from_numpy(random.dirichlet(np.full(classes, 5), 3))
    lower, upper = shares - 0.02, shares + 0.02
    offsets = bag_offsets(logits, bag, lower, upper, temperature=0.5, cap=4)
    reached = ((logits + offsets[bag]) / 0.5).softmax(1).view(-1, 3, classes).mean(0)
    assert ((reached > lower - 0.03) & (reached < upper + 0.03)).all()


def test_a_share_inside_its_range_is_left_alone_and_one_outside_goes_to_the_nearer_end():
    logits, bag = torch.zeros(20, 2), torch.arange(20) % 2
    lower, upper = torch.tensor([[0.4, 0.4], [0.0, 0.7]]), torch.tensor([[0.6, 0.6], [0.3, 1.0]])
    offsets = bag_offsets(logits, bag, lower, upper, temperature=1, cap=4)
    assert not offsets[0].any()
    assert abs(offsets[1].softmax(0)[1] - 0.7) < 0.005


def test_no_offset_exceeds_the_cap_however_wrong_the_chart():
    logits, bag = torch.tensor([[9.0, 0.0, 0.0]] * 5), torch.zeros(5, dtype=torch.long)
    shares = torch.tensor([[0.0, 1.0, 0.0]])
    offsets = bag_offsets(logits, bag, shares, shares, cap=1.5)
    assert torch.allclose(offsets[0, :2], torch.tensor([-1.5, 1.5]), atol=0.01)


def test_only_mixed_shares_in_tenths_get_room_for_rounding():
    shares = torch.tensor([[0.7, 0.3], [0.68, 0.32], [1.0, 0.0]])
    room = loosened(shares, 1) - loosened(shares, -1)
    assert ((room[0] > 0.03) & (room[0] < 0.1)).all()
    assert not room[1:].any()
