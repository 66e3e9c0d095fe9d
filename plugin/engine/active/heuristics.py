"""Which pixels to ask about: the paper's heuristics behind one function."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ...core.enums import RANKINGS, Heuristic
from ...core.protocol import Indicators
from ..models.svm import fit_machines, kernel

_SHORTLIST = 4
_CERTAINTY_WEIGHT = 0.6
_BINS = 20


@dataclass(frozen=True)
class PoolState:
    """What a heuristic may look at."""

    pool: Tensor  # (n, features)
    decisions: Tensor  # (n, classes with labels)
    open: np.ndarray  # (n,) true for pixels that may still be asked about
    labelled: Tensor  # (labels, features)
    support: np.ndarray  # (labels,)

    @cached_property
    def certainties(self) -> dict[Heuristic, np.ndarray]:
        return certainties(self.decisions.numpy()[self.open])


def margins(decisions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """MS, the distance to the nearest boundary, and MCLU, the lead of the likeliest class."""
    by_class = np.ascontiguousarray(decisions.T)
    first, second = by_class[0], np.full_like(by_class[0], -np.inf)
    for values in by_class[1:]:
        first, second = np.maximum(first, values), np.maximum(second, np.minimum(first, values))
    return np.abs(by_class).min(0), first - second


def certainties(decisions: np.ndarray) -> dict[Heuristic, np.ndarray]:
    """Each ranking, divided by its maximum. Small is uncertain."""

    def scaled(values: np.ndarray) -> np.ndarray:
        return values / max(values.max(initial=0), 1e-12)

    ms, mclu = map(scaled, margins(decisions))
    return dict(zip(RANKINGS, (ms, mclu, scaled(ms + mclu), scaled(np.minimum(ms, mclu)))))


def indicators(certainty: np.ndarray) -> Indicators:
    """Summarise a ranking's histogram. The kurtosis is Pearson's."""
    deviation = max(float(certainty.std()), 1e-12)
    z = (certainty - certainty.mean()) / deviation
    squared = z * z
    moments = certainty.mean(), deviation, (squared * z).mean(), (squared * squared).mean()
    return Indicators(*map(float, (*moments, np.quantile(certainty, 0.25))))


def histogram(certainty: np.ndarray) -> list[int]:
    return np.bincount(
        np.minimum(certainty * _BINS, _BINS - 1).astype(int), minlength=_BINS
    ).tolist()


def automatic_choice(table: dict[Heuristic, Indicators]) -> Heuristic:
    """The lowest average and first quartile; their sum decides where they disagree."""
    sums = {ranking: round(own.mean + own.first_quartile, 6) for ranking, own in table.items()}
    return min(reversed(sums), key=sums.__getitem__)


def query(
    heuristic: Heuristic,
    state: PoolState,
    count: int,
    rng: np.random.Generator,
    *,
    diverse: bool,
) -> np.ndarray:
    """Up to `count` distinct, open rows of the pool, the most wanted first."""
    rows = np.flatnonzero(state.open)
    if heuristic == Heuristic.RANDOM:
        return rng.choice(rows, min(count, len(rows)), replace=False)
    if heuristic == Heuristic.SSC:
        certainty = _significance(state, rng)
    else:
        certainty = state.certainties[heuristic]
    keep = min(count * (_SHORTLIST if diverse else 1), len(rows))
    shortlist = np.argpartition(certainty, keep - 1)[:keep]
    shortlist = shortlist[np.argsort(certainty[shortlist], kind="stable")]
    if diverse:
        shortlist = shortlist[_unlike(state.pool[rows[shortlist]], certainty[shortlist], count)]
    return rows[shortlist]


def _significance(state: PoolState, rng: np.random.Generator) -> np.ndarray:
    """SSC: at random among pixels that a second SVM expects to be support vectors; then MS."""
    fallback = state.certainties[Heuristic.MS]
    if state.support.all() or not state.support.any():
        return fallback
    machines, _ = fit_machines(state.labelled, state.support.astype(int), 2)
    expected = machines.decide(state.pool)[:, 1].numpy()[state.open] > 0
    return np.where(expected, 1e-3 * rng.random(len(fallback)), 1 + fallback)


def _unlike(features: Tensor, certainty: np.ndarray, count: int) -> list[int]:
    """Angle-based diversity (Demir et al. 2011), starting from the first, least certain pixel."""
    alike, chosen = kernel(features, features).numpy(), [0]
    while len(chosen) < min(count, len(certainty)):
        cost = _CERTAINTY_WEIGHT * certainty + (1 - _CERTAINTY_WEIGHT) * alike[chosen].max(0)
        cost[chosen] = np.inf
        chosen.append(int(cost.argmin()))
    return chosen


def explore(
    pool: Tensor, open_rows: np.ndarray, asked: Tensor, count: int, rng: np.random.Generator
) -> np.ndarray:
    """With nothing to be unsure of yet: typical pixels of the largest clusters not yet `asked`."""
    from sklearn.cluster import KMeans

    rows = rng.permutation(np.flatnonzero(open_rows))[:5000]
    clusters = min(count + min(len(asked), 50), len(rows))
    seed = int(rng.integers(2**31))
    means = KMeans(clusters, n_init=1, random_state=seed).fit(pool[rows].numpy())
    centres = torch.from_numpy(means.cluster_centers_)
    visits = torch.bincount(torch.cdist(asked, centres).argmin(1), minlength=clusters).numpy()
    order = np.lexsort((-np.bincount(means.labels_, minlength=clusters), visits))
    typical = torch.cdist(centres[order], pool[rows]).argmin(1).tolist()
    return rows[list(dict.fromkeys(typical))[:count]]
