"""The features of one scene's pixels: a pool to choose among, and any others that are labelled.

Pixels are known by id: row times width plus column.
"""

from __future__ import annotations

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...core.chips import Patch, SceneInfo
from ...core.protocol import View
from ...core.reporting import Reporter
from ..imagery.blocks import sample_blocks
from ..imagery.radiometry import learn_radiometry
from ..inference.classifier import halo_of, prepared
from ..models.model import Model
from ..models.svm_features import Features, with_places
from .regions import edge_strength, region_around

PLACE_NOTES = 3  # A pixel's bag, row and column end its notes, if it has any.
_MAP_WEIGHT = 0.5  # of its probabilities, beside the components
_INTERIOR = 0.75  # This share of the pool, that furthest from any edge, may be asked about.


class Pool:
    """Blocks may have more bands than the scene. Those are kept as they are, as `notes`."""

    def __init__(
        self,
        scene: SceneInfo,
        sample_chips: np.ndarray,
        prior: Model | None,
        reporter: Reporter,
        *,
        spatial: bool,
    ) -> None:
        self._bands = len(scene.band_names)
        blocks = sample_blocks(torch.from_numpy(sample_chips[:, : self._bands]), scene)
        if prior is None:
            self.radiometry, (self._conversion,) = learn_radiometry([scene], [blocks], reporter)
        else:
            self._conversion = prior.radiometry.conversion(scene, blocks, reporter, training=True)
            self.radiometry = prior.radiometry.remembering(self._conversion(blocks))
        self.extractor = Features.fitted(
            self.radiometry.standardise(self._conversion(blocks)),
            spatial=spatial,
            network=prior.to_build_on() if prior else None,
            radar=self.radiometry.is_radar,
        )
        self.halo = halo_of(self.extractor.halo)
        self._added: list[tuple[np.ndarray, Tensor]] = []
        self._extra: dict[int, Tensor] = {}

    def add(self, patches: list[Patch]) -> None:
        """Describe the patches' pixels. They join the pool until that is closed."""

        def one(patch: Patch) -> Tensor:
            described = self._described(View(patch.pixels, patch.top, patch.left))
            return described[:, patch.rows, patch.columns].T

        with ThreadPoolExecutor(torch.get_num_threads()) as threads:
            self._added += zip((np.array(p.ids) for p in patches), threads.map(one, patches))

    def close(self) -> None:
        ids, raw = zip(*self._added)
        order, self._added = np.argsort(np.concatenate(ids)), []
        self.ids, self._raw = np.concatenate(ids)[order], torch.cat(raw)[order]
        own = self._raw[:, : self._count]
        self.deviation = own.std(0).nan_to_num().clamp(min=1e-3)
        self.centre, self.spread = own.mean(0), self.deviation / self.extractor.weights(self._count)
        self.features, self.notes = self._split(self._raw)
        edges = self._raw[:, -1].numpy()
        self.is_interior = edges <= np.quantile(edges, _INTERIOR)

    def lookup(self, ids: Iterable[int]) -> tuple[Tensor, Tensor]:
        """Give the features and notes of pixels that have been added."""
        for added, described in self._added:
            self._extra.update(zip(added.tolist(), described))
        self._added = []
        rows = np.searchsorted(self.ids, list(ids)).clip(max=len(self.ids) - 1)
        raw = self._raw[rows]
        for position, pixel in enumerate(ids):
            if self.ids[rows[position]] != pixel:
                raw[position] = self._extra[pixel]
        return self._split(raw)

    def all_of(self, view: View) -> tuple[Tensor, Tensor]:
        """Give the features and notes of every pixel of a block, row by row."""
        return self._split(self._described(view).flatten(1).T)

    def region(self, view: View) -> np.ndarray:
        """Find the region around the middle of a square block. A map's edges bound it too."""
        described = self._described(view)
        smooth, probabilities = (
            self.extractor.smooth(described),
            described[self._count : -1 - PLACE_NOTES],
        )
        if len(probabilities):
            smooth = torch.cat([smooth, _MAP_WEIGHT * probabilities.nan_to_num()])
        middle = smooth.shape[1] // 2
        return region_around(smooth.numpy(), middle, middle, middle - 1)

    def _split(self, raw: Tensor) -> tuple[Tensor, Tensor]:
        return (raw[:, : self._count] - self.centre) / self.spread, raw[:, self._count : -1]

    def _described(self, view: View) -> Tensor:
        """Stack a block's features, its notes and its edge strength."""
        stored, halo = torch.from_numpy(view.pixels), self.halo
        ready = prepared(
            stored[: self._bands], self.radiometry, self._conversion, self.extractor.halo
        )
        if self.extractor.is_placed:
            ready = with_places(ready, view.top, view.left, self.extractor.halo, view.step)
        notes = functional.pad(stored, [-halo] * 4)[self._bands :]
        features = self.extractor(ready[0])[:, : notes.shape[1], : notes.shape[2]]
        self._count = len(features)
        smooth = self.extractor.smooth(features)
        edges = edge_strength(smooth) if len(smooth) else torch.zeros(notes.shape[1:])
        return torch.cat([features, notes, edges[None]])
