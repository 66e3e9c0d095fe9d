"""The part of a labelling session that runs in the background, with the engine."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from qgis.core import QgsGeometry

from ...bridge.engine import Engine
from ...bridge.interpreter import Interpreter
from ...core.bands import ANGLE, is_in_decibels, role_named
from ...core.errors import UserError
from ...core.i18n import tr
from ...core.protocol import PreviewBlock, Query, Suggestion
from ...core.reporting import Reporter
from ...geo.raster.grid import Window
from ...geo.raster.scene import Scene
from ...geo.raster.sea_mask import Sea
from ...geo.samples.origin import Origin
from ...workflows.labelling import Labeller
from ...workflows.land import Land
from ...workflows.models import is_for_sea, open_optional_model

CHIP = 49


@dataclass(frozen=True)
class Setup:
    """What the features and the pool depend on. Changing any of it starts the engine afresh."""

    model: str = ""
    spatial: bool = True
    land: Land | None = None
    origin: Origin | None = None  # of the map that is being corrected


@dataclass(frozen=True)
class Bands:
    """A scene's bands, with the range that each spans over the whole scene."""

    names: list[str]
    units: list[str]
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def of(cls, scene: Scene) -> Bands:
        sample, given = scene.sample(), scene.info.band_names
        names = [
            role_named(n) or n or tr("Band {number}", number=k) for k, n in enumerate(given, 1)
        ]
        units = ["°" if n == ANGLE else "dB" * is_in_decibels(b) for n, b in zip(names, sample)]
        names = [tr("Angle") if name == ANGLE else name for name in names]
        return cls(names, units, *np.nanpercentile(sample, [0.5, 99.5], (1, 2, 3)))

    def stretched(self, values: np.ndarray) -> np.ndarray:
        """Scale (bands, n) to between 0 and 1."""
        return np.clip((values - self.low[:, None]) / (self.high - self.low + 1e-12)[:, None], 0, 1)


@dataclass(frozen=True)
class Closeup:
    """What the dock shows of the pixel in hand."""

    chip: np.ndarray
    bands: Bands
    ranges: dict[str, np.ndarray]  # (2, bands) by class: the span of most of its labels
    region: QgsGeometry | None


class Assistant:
    """Its methods run on one thread, which alone reads the scene."""

    def __init__(self, scene: Scene, python: Interpreter, reporter: Reporter) -> None:
        self._scene, self._python, self._reporter = scene, python, reporter
        self.engine: Engine | None = None
        self._labeller: Labeller | None = None
        self._setup, self._at_sea = Setup(), False
        self._model_classes: list[str] = []
        self._bands: Bands | None = None
        self._values: dict[int, np.ndarray] = {}

    def model_classes(self, setup: Setup) -> list[str]:
        self._ready(setup)
        return self._model_classes

    def suggest(
        self,
        setup: Setup,
        labels: dict[int, int],
        classes: list[str],
        skipped: set[int],
        query: Query,
    ) -> Suggestion:
        with self._restarting():
            rows, columns = np.divmod(np.array(list(labels), int), self._scene.grid.width)
            at_sea = bool(setup.land and setup.land.is_work_at_sea(classes, rows, columns))
            return self._ready(setup, at_sea).suggest(labels, classes, skipped, query)

    def preview(
        self, labels: dict[int, int], classes: list[str], window: Window
    ) -> PreviewBlock | None:
        with self._restarting():
            return self._labeller.preview(labels, classes, window) if self._labeller else None

    def closeup(self, pixel: int, named: Mapping[int, str], *, snap: bool) -> Closeup:
        self._bands = self._bands or Bands.of(self._scene)
        for own in named.keys() - self._values.keys():
            self._values[own] = typical(self._chip(own, 1))
        ranges = {
            name: np.percentile(
                [self._values[p] for p, n in named.items() if n == name], [10, 90], 0
            )
            for name in set(named.values())
        }
        with self._restarting():
            region = self._labeller.region(pixel) if snap and self._labeller else None
        return Closeup(self._chip(pixel, CHIP // 2), self._bands, ranges, region)

    def close(self) -> None:
        if self.engine:
            self.engine.close()
        self.engine = self._labeller = None
        self._scene.release()
        if self._setup.origin:
            self._setup.origin.map.release()

    def _chip(self, pixel: int, reach: int) -> np.ndarray:
        row, column = divmod(pixel, self._scene.grid.width)
        return self._scene.read(Window(column, row, 1, 1).grown(reach))

    @contextmanager
    def _restarting(self) -> Iterator[None]:
        """After a failure, the next request for suggestions starts a new engine."""
        try:
            yield
        except UserError:
            self.close()
            raise

    def _ready(self, setup: Setup, at_sea: bool = False) -> Labeller:
        # Only the labels and classes can tell whether work that has no model is at sea.
        at_sea = at_sea and not setup.model and bool(setup.land and setup.land.coast.coarse)
        if self._labeller is None or setup is not self._setup or at_sea != self._at_sea:
            self.close()
            self._at_sea = at_sea
            self.engine, self._setup = Engine(self._python), setup
            if setup.origin:
                self._model_classes = list(setup.origin.map.classes(self._reporter).values())
                self._labeller = Labeller.correcting(self.engine, setup.origin, self._reporter)
                return self._labeller
            start = open_optional_model(self.engine, setup.model, self._reporter)
            self._model_classes = start.names if start else []
            at_sea = is_for_sea(start) if start else at_sea
            sea = (
                setup.land.sea(at_sea, self._reporter) if setup.land else Sea(self._scene.grid, ())
            )
            self._labeller = Labeller.with_random_pool(
                self.engine, self._scene, sea, 0, self._reporter, start=start, spatial=setup.spatial
            )
        return self._labeller


def typical(chip: np.ndarray) -> np.ndarray:
    """Give each band's median around the chip's middle, which speckle moves less than one pixel."""
    middle = chip.shape[1] // 2
    around = chip[:, middle - 1 : middle + 2, middle - 1 : middle + 2].reshape(len(chip), -1)
    valid = np.isfinite(around[0])
    return np.median(around[:, valid], 1) if valid.any() else around[:, 0]
