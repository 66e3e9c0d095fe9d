"""The paper's experiment (section 4.1), with a truth raster standing in for the analyst."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from torch import Tensor

from ...core.enums import RANKINGS, Heuristic, Variant
from ...core.errors import UserError
from ...core.i18n import tr
from ...core.protocol import Experiment, Indicators, LearningCurve
from ...core.reporting import Reporter
from ...core.scoring import confusion, kappa
from ..models.svm import fit_machines
from . import heuristics

FIRST_PER_CLASS, POOL, ROUNDS, BATCH = 5, 700, 20, 5
_MOST_TEST_PIXELS = 10_000


@dataclass(frozen=True)
class Split:
    """Rows of the described pixels."""

    first: np.ndarray
    pool: np.ndarray
    test: np.ndarray


def run_experiment(
    features: Tensor, truth: np.ndarray, places: np.ndarray, design: Experiment, reporter: Reporter
) -> list[LearningCurve]:
    """Run each heuristic on the same splits of pixels at `places` (n, 2)."""
    rows, truth = varied(truth, features, design.variant)
    curves = []
    for repeat in range(design.repeats):
        parts = split(
            rows, truth, places, design.block, np.random.default_rng([design.seed, repeat])
        )
        for heuristic in design.heuristics:
            rng = np.random.default_rng([design.seed, repeat, heuristic])
            kappas, table, used = run_rounds(
                features, truth, parts, heuristic, rng, diverse=design.diverse
            )
            counts = len(parts.first) + BATCH * np.arange(len(kappas))
            curves.append(LearningCurve(heuristic, used, repeat, counts.tolist(), kappas, table))
            reporter.progress(len(curves) / (design.repeats * len(design.heuristics)))
    return curves


def varied(truth: np.ndarray, features: Tensor, variant: Variant) -> tuple[np.ndarray, np.ndarray]:
    """The rows that a variant keeps, and each row's class counted from 0."""
    truth = np.unique(truth, return_inverse=True)[1]
    members = [np.flatnonzero(truth == k) for k in range(truth.max() + 1)]
    if variant == Variant.BALANCED:
        rng, each = np.random.default_rng(0), min(map(len, members))
        return np.concatenate([rng.permutation(rows)[:each] for rows in members]), truth
    if variant == Variant.MIXED:
        # The paper merges similar classes by hand. Here the closest pairs merge, a third in all.
        means = np.stack([features[rows].mean(0).numpy() for rows in members])
        apart = np.linalg.norm(means[:, None] - means, axis=2) + np.diag([np.inf] * len(means))
        for _ in range(len(means) // 3):
            kept, merged = np.unravel_index(apart.argmin(), apart.shape)
            truth = np.where(truth == merged, kept, truth)
            apart[[kept, merged]] = apart[:, [kept, merged]] = np.inf
    return np.arange(len(truth)), np.unique(truth, return_inverse=True)[1]


def split(
    rows: np.ndarray, truth: np.ndarray, places: np.ndarray, block: int, rng: np.random.Generator
) -> Split:
    """With a `block` size, test pixels lie in other blocks of `places` (n, 2) than any label."""
    rows = testing = rng.permutation(rows)
    if block:
        cell, within = np.divmod(places[rows] + rng.integers(block, size=2), block)
        is_test = (rng.random(cell.max(0) + 1) < 0.5)[cell[:, 0], cell[:, 1]]
        clear = ((within >= block // 6) & (within < block - block // 6)).all(1)
        rows, testing = rows[~is_test], rows[is_test & clear]
    first = np.concatenate(
        [rows[truth[rows] == k][:FIRST_PER_CLASS] for k in range(truth.max() + 1)]
    )
    others = rows[~np.isin(rows, first)]
    pool = others[: min(POOL, len(others) if block else len(others) // 2)]
    test = testing[~np.isin(testing, np.concatenate([first, pool]))][:_MOST_TEST_PIXELS]
    if len(np.unique(truth[first])) < 2 or len(pool) < ROUNDS * BATCH or not len(test):
        raise UserError(
            tr(
                "The truth has too few pixels or classes for this test. It needs two classes and "
                "some hundreds of pixels; try another variant, or smaller blocks."
            )
        )
    return Split(first, pool, test)


def run_rounds(
    features: Tensor,
    truth: np.ndarray,
    rows: Split,
    heuristic: Heuristic,
    rng: np.random.Generator,
    *,
    diverse: bool,
) -> tuple[list[float], list[Indicators], Heuristic]:
    """Kappa at the start and after each round, the first indicators, and the heuristic used."""
    pool, test, classes = features[rows.pool], features[rows.test], truth.max() + 1
    labelled, open_rows, kappas = rows.first, np.ones(len(pool), bool), []
    table: dict[Heuristic, Indicators] = {}
    for done in range(ROUNDS + 1):
        machines, support = fit_machines(features[labelled], truth[labelled], classes)
        mapped = machines.decide(test).numpy().argmax(1)
        kappas.append(kappa(confusion(mapped, truth[rows.test], classes)))
        if done < ROUNDS:
            decisions = machines.decide(pool)[:, np.unique(truth[labelled])]
            state = heuristics.PoolState(pool, decisions, open_rows, features[labelled], support)
            table = table or {r: heuristics.indicators(state.certainties[r]) for r in RANKINGS}
            heuristic = heuristic or heuristics.automatic_choice(table)
            picked = heuristics.query(heuristic, state, BATCH, rng, diverse=diverse)
            labelled, open_rows[picked] = np.concatenate([labelled, rows.pool[picked]]), False
    return kappas, list(table.values()), heuristic
