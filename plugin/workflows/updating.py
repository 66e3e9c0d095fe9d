"""From the last chart and any number of maps to today's chart."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsDistanceArea,
    QgsGeometry,
)

from ..core.errors import UserError
from ..core.i18n import listed, tr
from ..core.meanings import Matcher
from ..geo.charts.sigrid import CodedPolygon
from ..geo.outputs.drafting import CELLS_ACROSS, Generalisation, draft
from ..geo.outputs.ice_map import IceMap
from ..geo.outputs.mosaic import Observation, common_grid, mosaic_of, overlapping_groups
from ..geo.outputs.updating import Change, Status, Update, charted_days
from ..geo.raster.class_raster import ClassRaster
from ..geo.raster.control_points import suitable_wkt
from ..geo.raster.dates import stamp
from ..geo.raster.grid import Grid
from ..geo.raster.sea_mask import Sea
from ..geo.vector.masks import Mask
from ..geo.vector.reproject import place_whole, rings_of
from ..report.changes import ChangedArea, SceneUse, changes_report
from ..report.page import Page
from .progress import Progress

_CELLS_IN_ALL = 4 * CELLS_ACROSS**2  # among all the maps, to bound the memory


def chart_wkt(maps: Sequence[ClassRaster], last: QgsCoordinateReferenceSystem | None) -> str:
    """Choose the last chart's CRS or the first map's, if projected, and else a suitable one."""
    for raster in maps:
        if not raster.grid.wkt:
            raise UserError(tr("{name} has no CRS. Set the layer's CRS.", name=raster.name))
    first = maps[0].grid
    if last and last.isValid() and not last.isGeographic() and last != first.crs:
        return last.toWkt()
    centre = first.outline().centroid().asPoint()
    return (
        suitable_wkt(*np.radians([[centre.x()], [centre.y()]]))
        if first.crs.isGeographic()
        else first.wkt
    )


@dataclass
class Updater:
    chart: list[CodedPolygon]  # in the CRS of `wkt`
    wkt: str
    mask: Mask
    context: QgsCoordinateTransformContext
    progress: Progress

    def __post_init__(self) -> None:
        self.crs = QgsCoordinateReferenceSystem.fromWkt(self.wkt)
        self._changes: list[Change] = []
        self._uses: list[SceneUse] = []

    def update(
        self, maps: Sequence[ClassRaster], matcher: Matcher, scale_km: float, least_km2: float
    ) -> None:
        observations, across = [], min(CELLS_ACROSS, int((_CELLS_IN_ALL / len(maps)) ** 0.5))
        for number, raster in enumerate(maps, 1):
            self.progress.step(tr("Reading {name}", name=raster.name), 0.7 * number / len(maps))
            observations.append(self._observed(raster, across, matcher))
        undated = [each.title for each in observations if each.time is None]
        if undated and len(maps) > 1:
            self.progress.info(
                tr(
                    "The time of {names} is unknown, so where it overlaps another map, the one "
                    "with more ice wins.",
                    names=listed(undated),
                )
            )

        self.progress.step(tr("Redrawing what has changed"), 0.95)
        finest = min(
            (self._generalisation(*pair, scale_km, least_km2) for pair in zip(maps, observations)),
            key=lambda how: how.scale,
        )
        self.chart = [replace(each, status=Status.CARRIED.value) for each in self.chart]
        for group in overlapping_groups(observations):
            self._apply(group, common_grid(group, self.wkt), finest)
        unused = [use.title for use in self._uses if not use.area]
        if unused:
            self.progress.warn(
                tr(
                    "Nothing is taken from {names}: newer scenes, or a newer chart, cover it.",
                    names=listed(unused),
                )
            )

    def report(self) -> Page:
        measure = QgsDistanceArea()
        measure.setSourceCrs(self.crs, self.context)
        measure.setEllipsoid("EPSG:7030")
        changes = [
            ChangedArea(
                rings_of(change.geometry),
                measure.measureArea(change.geometry) / 1e6,
                str(change.before.egg or "") if change.before else "",
                str(change.after.egg),
                change.after.concentration
                - (change.before.concentration if change.before else np.nan),
            )
            for change in self._changes
        ]
        areas = {status.value: 0.0 for status in Status}
        for polygon in (each for each in self.chart if not each.is_land):
            areas[polygon.status] += measure.measureArea(polygon.geometry) / 1e6
        borders = [ring for each in self.chart for ring in rings_of(each.geometry)]
        return changes_report(self._uses, changes, borders, *areas.values())

    def _observed(self, raster: ClassRaster, across: int, matcher: Matcher) -> Observation:
        grid = raster.grid
        ice_map = IceMap(raster, Sea(grid, self.mask.on(grid)), matcher, self.progress)
        cells = ice_map.cells(grid.step_for(across), self.progress)
        raster.release()
        outline = grid.outline() if grid.crs == self.crs else grid.outline().densifyByCount(32)
        (outline,) = place_whole([outline], grid.crs, self.crs, self.context)
        return Observation(raster.title, raster.time, cells, outline)

    @staticmethod
    def _generalisation(
        raster: ClassRaster, placed: Observation, scale_km: float, least_km2: float
    ) -> Generalisation:
        """Give the map's own, in the chart's units."""
        own = Generalisation.for_map(raster.grid, scale_km, least_km2)
        stretch = placed.outline.area() / raster.grid.outline().area()
        return Generalisation(own.scale * stretch**0.5, own.least_area * stretch)

    def _apply(self, group: list[Observation], grid: Grid, how: Generalisation) -> None:
        mosaic = mosaic_of(group, grid, charted_days(self.chart, grid))
        counts = np.bincount(mosaic.source.ravel() + 1, minlength=len(group) + 1)[1:]
        cell = (grid.pixel_size() or 0) ** 2 / 1e6
        self._uses += [
            SceneUse(each.title, stamp(each.time), count * cell, rings_of(each.outline))
            for each, count in zip(mosaic.observations, counts.tolist())
        ]
        if counts.any():
            outline: QgsGeometry = mosaic.outline
            land = [p.geometry for p in self.chart if p.is_land and outline.intersects(p.geometry)]
            drafted = draft(mosaic.cells, how, outline, [*land, *self.mask.on(grid)])
            self.progress.check_canceled()
            update = Update(self.chart, drafted, mosaic, how)
            self.chart, self._changes = update.chart, self._changes + update.changes
