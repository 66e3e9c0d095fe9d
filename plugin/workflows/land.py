"""Deciding what to leave out of a map, so that land is never ice and lakes are never lost."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from qgis.core import QgsGeometry, QgsProviderRegistry, QgsSettings, QgsVectorLayer

from ..core.enums import LandChoice
from ..core.i18n import tr
from ..core.meanings import LAND, is_ice, meaning_of
from ..core.reporting import Reporter
from ..geo.raster.grid import Grid
from ..geo.raster.sea_mask import Sea
from ..geo.vector.coastline import Coast
from ..geo.vector.files import file_of_layer, is_temporary

COASTLINE_SETTING = "floewise/coastline"


def are_of_sea_ice(classes: Iterable[str]) -> bool:
    """Classes that include land can tell it from ice themselves."""
    meanings = set(map(meaning_of, classes))
    return any(map(is_ice, meanings)) and LAND not in meanings


def remember_coastline(layer: QgsVectorLayer | None) -> None:
    """Only a lasting file is remembered, since other sources may hold a password."""
    if layer is None:
        QgsSettings().remove(COASTLINE_SETTING)
    elif os.path.isfile(file := file_of_layer(layer)) and not is_temporary(file):
        QgsSettings().setValue(COASTLINE_SETTING, layer.source())


@dataclass(frozen=True)
class Land:
    """All that may be left out of one scene."""

    grid: Grid
    coast: Coast
    mask: Sequence[QgsGeometry] = ()
    choice: LandChoice = LandChoice.AUTOMATIC
    coastline: Sequence[QgsGeometry] | None = None  # the user's, if not the remembered one

    def sea(self, at_sea: bool, reporter: Reporter, charted: Sequence[QgsGeometry] = ()) -> Sea:
        """Leave out the mask and, for work `at_sea`, any land that is not `charted` as sea."""
        ashore = self._ashore(at_sea, reporter)
        return Sea(self.grid, self.mask, charted, ashore) if ashore else Sea(self.grid, self.mask)

    def is_work_at_sea(self, classes: Iterable[str], rows: np.ndarray, columns: np.ndarray) -> bool:
        """Judge by the classes, and by where the labelled pixels lie."""
        return are_of_sea_ice(classes) and self.coast.are_at_sea(rows, columns)

    def _ashore(self, at_sea: bool, reporter: Reporter) -> Sequence[QgsGeometry]:
        is_asked = self.choice == LandChoice.ALWAYS or self.coastline is not None
        if self.choice == LandChoice.NEVER or not (at_sea or is_asked):
            return ()
        if self.coast.is_inland and not is_asked:
            reporter.info(tr("The scene lies inland, as lakes do, so no coastline is used."))
            return ()
        finer = self._remembered(reporter) if self.coastline is None else self.coastline
        if self.coast.is_redrawn_by([*finer, *self.mask]):
            return finer
        if self.coast.coarse:
            reporter.info(
                tr(
                    "Land is left out by QGIS's coastline, which may be kilometres off. Choose a "
                    "finer one under Coastline, and it is remembered."
                )
            )
        return [*finer, *self.coast.coarse]

    def _remembered(self, reporter: Reporter) -> list[QgsGeometry]:
        source = QgsSettings().value(COASTLINE_SETTING, "")
        if not source or not self.grid.wkt:
            return []
        layer, path = (
            QgsVectorLayer(source),
            QgsProviderRegistry.instance().decodeUri("ogr", source)["path"],
        )
        if not layer.isValid():
            reporter.warn(tr("Your coastline, {path}, is gone. QGIS's is used.", path=path))
            return []
        reporter.info(tr("Land is left out by your coastline, {path}.", path=path))
        return self.coast.land_in(layer)
