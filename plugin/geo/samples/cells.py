"""Which square cells of some scenes become chips, when they cannot all."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...core.chips import CORE, MARGIN, Bounds
from ...core.reporting import Reporter
from ...core.shards import WORKING_BYTES, chip_bytes
from ..raster.grid import Grid
from ..raster.rasterize import NOTHING, Rasterizer
from .bags import SceneBags, bounds_of
from .labels import LabelledPixels

_SPARSE_CORE = 64
_PROBES = 4  # across a sparse cell, to find the bags in it
_CELLS_IN_A_DRAW = 16
_SHARDS_AT_ONCE = 16
_MOST_OVER_FAIR = 16  # times an equal share of the cells, for one scene
_PURE = 0.9  # of one class, as in open water


@dataclass(frozen=True)
class Cells:
    """The makings of one shard."""

    core: int
    corners: np.ndarray  # (cells, 2): rows and columns of pixels
    bags: np.ndarray  # a mask of the scene's bags whose bounds hold in these cells


class _Draws(NamedTuple):
    """Each row is a cell for a bag, or for labels. Rows of one urgency make up a draw."""

    urgency: np.ndarray  # in ascending order
    bag: np.ndarray
    corners: np.ndarray


def choose_cells(
    scenes: Sequence[SceneBags],
    grids: Sequence[Grid],
    labels: Sequence[LabelledPixels],
    budget: int,
    rng: np.random.Generator,
    reporter: Reporter,
) -> list[list[Cells]]:
    """Give each scene's shards, which together take at most `budget` bytes."""

    def most_chips(size: int, core: int) -> int:
        each = chip_bytes(core + 2 * MARGIN, scenes[0].scene.bands, len(scenes[0].classes))
        return max(size // each, 1)

    whole = [_all_cells(*each, reporter) for each in zip(scenes, grids, labels)]
    counts = [len(cells.corners) for cells in whole]
    # A working set must mix many shards, unless it holds them all.
    can_mix = max(counts) <= 2 * most_chips(WORKING_BYTES // _SHARDS_AT_ONCE, CORE)
    if sum(counts) <= most_chips(budget if can_mix else min(budget, WORKING_BYTES), CORE):
        return [[cells] for cells in whole]

    bags = [bag for found in scenes for bag in found.bags]
    areas = [b.geometry.area() / g.pixel_area for s, g in zip(scenes, grids) for b in s.bags]
    claims = np.sqrt(areas) * bounds_of(bags).emphasis(np.array(areas))
    own_claims = np.split(claims, np.cumsum([len(found.bags) for found in scenes]))
    most = most_chips(budget, _SPARSE_CORE)
    in_a_shard = most_chips(WORKING_BYTES // _SHARDS_AT_ONCE, _SPARSE_CORE)
    fair = max(most // len(scenes), 1)
    # Labelled cells come first, up to half of all.
    for_labels = min(most // max(sum(map(bool, labels)), 1), _MOST_OVER_FAIR * fair) // 2 + 1
    draws = []
    for found, grid, labelled, claim in zip(scenes, grids, labels, own_claims):
        reporter.check_canceled()
        own = _draws(found, grid, claim, min(_CELLS_IN_A_DRAW, fair), rng)
        own = _Draws(*map(np.concatenate, zip(_label_draws(labelled, for_labels, rng), own)))
        draws.append(_before(own, own.urgency, _MOST_OVER_FAIR * fair))
    urgency = np.sort(np.concatenate([own.urgency for own in draws]))
    draws = [_before(own, urgency, most) for own in draws]
    return [
        _dealt(own, bounds_of(found.bags), in_a_shard if budget > WORKING_BYTES else most)
        for own, found in zip(draws, scenes)
    ]


def _all_cells(found: SceneBags, grid: Grid, labelled: LabelledPixels, reporter: Reporter) -> Cells:
    reporter.check_canceled()
    wanted = _bags_touching(found, grid, CORE) != NOTHING
    wanted[labelled.rows // CORE, labelled.columns // CORE] = True
    return Cells(CORE, np.argwhere(wanted) * CORE, np.ones(len(found.bags), bool))


def _bags_touching(found: SceneBags, grid: Grid, step: int) -> np.ndarray:
    coarse = grid.coarsened(step)
    return Rasterizer(coarse, [b.geometry for b in found.bags]).burn(coarse.whole, touching=True)


def _holds_everywhere(bounds: Bounds) -> np.ndarray:
    """Mark the bags of which any part has much the same bounds as the whole."""
    return (bounds.lower.max(1) >= _PURE - 1e-9) | ~bounds.informative()


def _draws(
    found: SceneBags, grid: Grid, claims: np.ndarray, in_a_draw: int, rng: np.random.Generator
) -> _Draws:
    """Sample each bag in proportion to its claim.

    One cell of a mixed bag may be all ice or all water, so such a bag is drawn many cells at a
    time, from all over it.
    """
    owner, across = _bags_touching(found, grid, _SPARSE_CORE // _PROBES), grid.width
    rows, columns = np.nonzero(owner != NOTHING)
    cell = rows // _PROBES * across + columns // _PROBES
    pairs = rng.permutation(np.unique(cell * len(claims) + owner[rows, columns]))
    cell, bag = np.divmod(pairs[np.argsort(pairs % len(claims), kind="stable")], len(claims))
    rank = np.arange(len(bag)) - np.searchsorted(bag, bag)
    at_once = np.where(_holds_everywhere(bounds_of(found.bags)), 1, in_a_draw)
    at_once = np.minimum(at_once, np.bincount(bag, minlength=len(claims)))
    urgency = (rank // at_once[bag] + rng.random(len(claims))[bag]) * (at_once / claims)[bag]
    urgency[urgency == urgency.min(initial=np.inf)] *= 1e-9  # No scene is left out.
    order = urgency.argsort()
    corners = np.stack(np.divmod(cell[order], across), 1) * _SPARSE_CORE
    return _Draws(urgency[order], bag[order], corners)


def _label_draws(labelled: LabelledPixels, most: int, rng: np.random.Generator) -> _Draws:
    """They are more urgent than any of a bag's."""
    cells = np.unique(np.stack([labelled.rows, labelled.columns], 1) // _SPARSE_CORE, axis=0)
    corners = _SPARSE_CORE * rng.permutation(cells.astype(int))[:most]
    return _Draws(np.sort(-rng.random(len(corners))), np.full(len(corners), NOTHING), corners)


def _before(draws: _Draws, urgency: np.ndarray, count: int) -> _Draws:
    """Keep the whole draws that are among the first `count` of a sorted `urgency`."""
    is_kept = draws.urgency < (urgency[count] if count < len(urgency) else np.inf)
    return _Draws(*(column[is_kept] for column in draws))


def _dealt(draws: _Draws, bounds: Bounds, in_a_shard: int) -> list[Cells]:
    """Deal a scene's draws in turn. A mixed bag counts only in the shards that drew it."""
    count = -(-len(draws.bag) // in_a_shard)
    shard = np.unique(draws.urgency, return_inverse=True)[1] % max(count, 1)
    return [
        Cells(
            _SPARSE_CORE,
            np.unique(draws.corners[shard == number], axis=0),
            _holds_everywhere(bounds)
            | np.isin(np.arange(len(bounds.lower)), draws.bag[shard == number]),
        )
        for number in range(count)
    ]
