"""One analyst's labelling of one scene. Pixels are known by id: row times width plus column."""

from __future__ import annotations

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from torch import Tensor

from ...core.chips import Patch, SceneInfo
from ...core.enums import RANKINGS, Heuristic, Method
from ...core.errors import UserError
from ...core.i18n import tr
from ...core.meanings import same_as
from ...core.protocol import PixelLabels, PreviewBlock, Query, Ranking, Rationale, Suggestion
from ...core.reporting import Reporter
from ...core.scoring import uncertainty
from ..imagery.blocks import sample_blocks
from ..imagery.radiometry import learn_radiometry
from ..inference.classifier import halo_of, prepared
from ..models.model import Model
from ..models.svm import fit_machines
from ..models.svm_classifier import LabelMachine
from ..models.svm_features import Features
from . import heuristics

_PSEUDO_LABELS_PER_CLASS, _PSEUDO_LABELS_BY_AREA = 40, 160
_PSEUDO_LABEL_WEIGHT = 0.003  # against 1 for a label, so that a label overrules the model around it


class Learner:
    def __init__(
        self,
        scene: SceneInfo,
        sample_chips: np.ndarray,
        prior: Model | None,
        reporter: Reporter,
        *,
        spatial: bool,
    ) -> None:
        blocks, network = sample_blocks(torch.from_numpy(sample_chips), scene), None
        if prior is None:
            self._radiometry, (self._conversion,) = learn_radiometry([scene], [blocks], reporter)
        else:
            network = prior.to_build_on()
            self._conversion = prior.radiometry.conversion(scene, blocks, reporter, training=True)
            self._radiometry = prior.radiometry.remembering(self._conversion(blocks))
        sample = self._radiometry.standardise(self._conversion(blocks))
        self._features = Features.fitted(sample, spatial=spatial, network=network)
        self._prior, self.halo = prior, halo_of(self._features.halo)
        self._added: list[tuple[np.ndarray, Tensor]] = []
        self._extra: dict[int, Tensor] = {}
        self._machine: LabelMachine | None = None
        self._mapped: np.ndarray | None = None
        self._automatic: Heuristic | None = None

    def add_pixels(self, patches: list[Patch]) -> None:
        """Compute the features of the patches' pixels: the pool's, until that is closed."""

        def one(patch: Patch) -> Tensor:
            return self._features(self._ready(patch.pixels))[:, patch.rows, patch.columns].T

        with ThreadPoolExecutor(torch.get_num_threads()) as threads:
            self._added += zip((np.array(p.ids) for p in patches), threads.map(one, patches))

    def close_pool(self) -> None:
        ids, raw = zip(*self._added)
        order = np.argsort(np.concatenate(ids))
        self.ids, features = np.concatenate(ids)[order], torch.cat(raw)[order]
        self._centre, self._spread = features.mean(0), features.std(0).nan_to_num().clamp(min=1e-3)
        self.pool, self._added = (features - self._centre) / self._spread, []
        if self._prior:
            self._prior_logits = features[:, -len(self._prior.classes) :].clone()
            self._prior_logits[:, ~torch.tensor(self._prior.learnt)] = -torch.inf
            self._prior_classes = self._prior_logits.numpy().argmax(1)

    def suggest(self, labels: PixelLabels, skipped: np.ndarray, query: Query) -> Suggestion:
        """Choose the next pixels to label."""
        ids, classes = labels.ids, labels.classes
        rng, asked = np.random.default_rng([query.seed, len(ids)]), np.concatenate([ids, skipped])
        open_rows = ~np.isin(self.ids, asked)
        features, support = self._fit(labels)
        if not open_rows.any():
            return Suggestion([])
        if self._machine is None:
            rows = heuristics.explore(self.pool, open_rows, self._lookup(asked), query.count, rng)
            return Suggestion(self.ids[rows].tolist())

        if self._prior and not len(ids):
            outputs, columns = np.array(self._shared(classes)).T
            decisions = 2 * self._prior_logits[:, outputs].softmax(1) - 1
        else:
            columns = np.flatnonzero(self._machines.known)
            decisions = self._machines.decide(self.pool)[:, columns]
        mapped = columns[decisions.numpy().argmax(1)]
        changed = None if self._mapped is None else float((mapped != self._mapped).mean())
        state = heuristics.PoolState(self.pool, decisions, open_rows, features, support)
        table = {name: heuristics.indicators(state.certainties[name]) for name in RANKINGS}
        self._mapped = mapped
        self._automatic = self._automatic or heuristics.automatic_choice(table)
        chosen = query.heuristic or self._automatic
        rows = heuristics.query(chosen, state, query.count, rng, diverse=query.diverse)
        rankings = [
            Ranking(name, table[name], heuristics.histogram(state.certainties[name]))
            for name in RANKINGS
        ]
        rationale = Rationale(chosen, rankings, mapped[rows].tolist(), decisions.shape[1], changed)
        return Suggestion(self.ids[rows].tolist(), rationale)

    def _fit(self, known: PixelLabels) -> tuple[Tensor, np.ndarray]:
        """Fit the SVMs. Returns their training samples, and a mask of the support vectors."""
        ids, labels, classes = known.ids, known.positions, known.classes
        rows, pseudo_labels = self._pseudo_labels(classes)
        features = torch.cat([self._lookup(ids), self.pool[rows]])
        weights = np.concatenate([np.ones(len(ids)), np.full(len(rows), _PSEUDO_LABEL_WEIGHT)])
        labels = np.concatenate([labels, pseudo_labels]).astype(int)
        self._machine, self._labels = None, len(ids)
        if len(np.unique(labels)) < 2:
            return features, np.zeros(len(labels), bool)
        self._machines, support = fit_machines(features, labels, len(classes), weights)
        scaling = {"centre": self._centre, "spread": self._spread}
        self._machine = LabelMachine(self._features, **scaling, **vars(self._machines))
        return features, support

    def preview(self, pixels: np.ndarray) -> PreviewBlock | None:
        """Map a block (bands, h + 2 halo, w + 2 halo)."""
        if self._machine is None:
            return None
        height, width = (side - 2 * self.halo for side in pixels.shape[1:])
        logits = self._machine.dense(torch.float32)(self._ready(pixels)[None])[
            0, :, :height, :width
        ]
        probabilities = logits.softmax(0).numpy()
        return PreviewBlock(probabilities.argmax(0).astype(np.uint8), uncertainty(probabilities))

    def model(self, labels: PixelLabels, values: list[int]) -> Model:
        self._fit(labels)
        if self._machine is None:
            raise UserError(
                tr("The labels hold fewer than two classes. Label another class first.")
            )
        learnt, summary = self._machines.known.tolist(), {"labelled_pixels": self._labels}
        seen = {k: list(v) for k, v in self._prior.labels.items()} if self._prior else {}
        facts = labels.classes, values, learnt, self._radiometry, summary, seen
        return Model(Method.LABELS, self._machine, *facts)

    def _ready(self, pixels: np.ndarray) -> Tensor:
        stored = torch.from_numpy(pixels)
        return prepared(stored, self._radiometry, self._conversion, self._features.halo)[0]

    def _lookup(self, ids: Iterable[int]) -> Tensor:
        for added, features in self._added:
            self._extra.update(zip(added.tolist(), (features - self._centre) / self._spread))
        self._added = []
        rows = np.searchsorted(self.ids, list(ids)).clip(max=len(self.ids) - 1)
        features = self.pool[rows]
        for position, pixel in enumerate(ids):
            if self.ids[rows[position]] != pixel:
                features[position] = self._extra[pixel]
        return features

    def _shared(self, classes: list[str]) -> list[tuple[int, int]]:
        """Each output of the chart-trained model that is in `classes`, and its position there."""
        own = zip(self._prior.classes, self._prior.learnt) if self._prior else ()
        alike = {k: same_as(name, classes) for k, (name, learnt) in enumerate(own) if learnt}
        return [(k, positions[0]) for k, positions in alike.items() if positions]

    def _pseudo_labels(self, classes: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """Rows of the pool, and their classes as the chart-trained model sees them."""
        rows, labels, rng = [np.zeros(0, int)], [np.zeros(0, int)], np.random.default_rng(0)
        for output, position in self._shared(classes):
            own = np.flatnonzero(self._prior_classes == output)
            wanted = _PSEUDO_LABELS_PER_CLASS + round(
                _PSEUDO_LABELS_BY_AREA * len(own) / len(self.ids)
            )
            rows.append(rng.choice(own, min(len(own), wanted), replace=False))
            labels.append(np.full(len(rows[-1]), position))
        return np.concatenate(rows), np.concatenate(labels)
