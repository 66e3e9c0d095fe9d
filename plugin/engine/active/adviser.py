"""What every learner from labels does: choosing pixels to ask about, and previewing its map."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from torch import Tensor

from ...core.enums import RANKINGS, Heuristic
from ...core.protocol import PixelLabels, PreviewBlock, Query, Ranking, Rationale, Suggestion, View
from ...core.scoring import uncertainty
from . import heuristics
from .pool import Pool


@dataclass(frozen=True)
class Opinion:
    """What a learner makes of the pool."""

    decisions: Tensor  # (pool, known classes), from about -1 to 1
    columns: np.ndarray  # each one's position among the labels' classes
    labelled: Tensor  # the features that it learnt from
    support: np.ndarray  # a mask of those that matter
    urgent: list[int]  # rows of the pool to ask about before any others


class Adviser:
    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self._mapped: np.ndarray | None = None
        self._automatic: Heuristic | None = None

    def opinion(self, labels: PixelLabels, open_rows: np.ndarray) -> Opinion | None:
        """It has none until it knows of two classes."""
        raise NotImplementedError

    def probabilities(self, labels: PixelLabels, features: Tensor, notes: Tensor) -> Tensor | None:
        """Give (pixels, the labels' classes)."""
        raise NotImplementedError

    def suggest(self, labels: PixelLabels, skipped: np.ndarray, query: Query) -> Suggestion:
        """Choose the next pixels to label. Those on an edge come last, being hard to answer."""
        pool, asked = self.pool, np.concatenate([labels.ids, skipped])
        rng, open_rows = (
            np.random.default_rng([query.seed, len(labels.ids)]),
            ~np.isin(pool.ids, asked),
        )
        if np.count_nonzero(open_rows & pool.is_interior) >= query.count:
            open_rows &= pool.is_interior
        if not open_rows.any():
            return Suggestion([])
        opinion = self.opinion(labels, open_rows)
        if opinion is None:
            rows = heuristics.explore(
                pool.features, open_rows, pool.lookup(asked)[0], query.count, rng
            )
            return Suggestion(pool.ids[rows].tolist())

        mapped = opinion.columns[opinion.decisions.numpy().argmax(1)]
        changed = None if self._mapped is None else float((mapped != self._mapped).mean())
        state = heuristics.PoolState(
            pool.features, opinion.decisions, open_rows, opinion.labelled, opinion.support
        )
        table = {name: heuristics.indicators(state.certainties[name]) for name in RANKINGS}
        self._mapped = mapped
        self._automatic = self._automatic or heuristics.automatic_choice(table)
        chosen = query.heuristic or self._automatic
        unsure = heuristics.query(chosen, state, query.count, rng, diverse=query.diverse)
        rows = np.array([*dict.fromkeys([*opinion.urgent, *unsure.tolist()])][: query.count])
        rankings = [
            Ranking(name, table[name], heuristics.histogram(state.certainties[name]))
            for name in RANKINGS
        ]
        rationale = Rationale(
            chosen, rankings, mapped[rows].tolist(), len(opinion.columns), changed
        )
        return Suggestion(pool.ids[rows].tolist(), rationale)

    def preview(self, labels: PixelLabels, view: View | None) -> PreviewBlock | None:
        """Map a block or, without one, the last block again, whose features are kept."""
        if view:
            self._shape = [side - 2 * self.pool.halo for side in view.pixels.shape[1:]]
            self._viewed = self.pool.all_of(view)
        found = self.probabilities(labels, *self._viewed)
        if found is None:
            return None
        probabilities = found.T.reshape(-1, *self._shape).numpy()
        return PreviewBlock(probabilities.argmax(0).astype(np.uint8), uncertainty(probabilities))
