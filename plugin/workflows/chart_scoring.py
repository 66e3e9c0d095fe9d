"""Scoring a map against an analyst's chart."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from qgis.core import QgsGeometry

from ..bridge.engine import Engine
from ..core.chart_scores import ChartScores, chart_scores, partial_errors
from ..core.chips import Bounds
from ..core.classes import ICE_AND_WATER, STAGES
from ..core.enums import DeviceChoice
from ..core.errors import UserError
from ..core.i18n import tr
from ..core.meanings import Matcher
from ..core.protocol import ModelInfo
from ..geo.charts.sigrid import UNKNOWN_STAGE, CodedPolygon, sigrid_codes
from ..geo.outputs.drafting import CELLS_ACROSS, Generalisation, draft
from ..geo.outputs.ice_edge import USUAL_PERCENT, edge_lines
from ..geo.outputs.ice_map import IceMap
from ..geo.raster.class_raster import ClassRaster
from ..geo.raster.rasterize import NOTHING, Rasterizer, polygons_of
from ..geo.raster.sea_mask import Sea
from ..geo.samples.bags import Bag, SceneBags
from ..report.accuracy import kilometres, percent
from ..report.page import Page
from .mapping import MappingOptions, classify
from .progress import Progress

_EDGE_POINTS = 300
_MOST_EDGE_SCENES = 20


@dataclass(frozen=True)
class Scored:
    scores: ChartScores
    partial_errors: dict[str, float]  # by class
    edge_km: float | None

    def rows(self) -> list[tuple[str, str]]:
        rows = [
            (tr("Concentration R²"), percent(self.scores.concentration_r2)),
            (tr("Stage F1"), percent(self.scores.stage_f1)),
            (tr("Mean distance between the ice edges"), kilometres(self.edge_km)),
            *(
                (tr("Mean error in {name}", name=name), percent(error))
                for name, error in self.partial_errors.items()
            ),
        ]
        return [row for row in rows if row[1]]

    def report(self) -> Page:
        page = Page(tr("Map against chart"))
        page.table((), self.rows())
        page.text(tr("These say little if the chart trained or guided the map."))
        return page


def score_against_chart(
    raster: ClassRaster, chart: list[CodedPolygon], matcher: Matcher, progress: Progress
) -> Scored:
    """A pixel's mapped concentration is that of its draft polygon, which owes the chart nothing."""
    land = [
        each.geometry
        for each in chart
        if each.is_land and each.geometry.intersects(raster.grid.outline())
    ]
    cells = IceMap(raster, Sea(raster.grid, land), matcher, progress).cells(
        raster.grid.step_for(CELLS_ACROSS), progress
    )
    drafted = draft(cells, Generalisation.for_map(raster.grid, 0, 0), raster.grid.outline(), land)
    eggs = {number: egg for number, each in enumerate(chart) if (egg := each.egg)}
    chart, is_staged = [chart[number] for number in eggs], not cells.amounts[UNKNOWN_STAGE].any()
    theirs, ours = (
        np.where(
            cells.seen,
            Rasterizer(cells.grid, [each.geometry for each in own]).burn(cells.grid.whole),
            NOTHING,
        )
        for own in (chart, drafted)
    )
    both = (theirs != NOTHING) & (ours != NOTHING)
    if not both.any():
        raise UserError(tr("The chart gives no ice or water where {name} does.", name=raster.name))

    def shares(zones: np.ndarray, count: int) -> np.ndarray:
        amounts = cells.amounts_in(zones, count)
        own = (
            amounts[:, :UNKNOWN_STAGE]
            if is_staged
            else np.stack([amounts[:, 0], amounts[:, 1:].sum(1)], 1)
        )
        with np.errstate(invalid="ignore"):
            return own / own.sum(1, keepdims=True)

    ranges = np.array(
        [egg.by_stage() if is_staged else egg.ice_and_water() for egg in eggs.values()]
    )
    (charted, mapped), counts = np.unique([theirs[both], ours[both]], axis=1, return_counts=True)
    scores = chart_scores(
        Bounds(*ranges[charted].transpose(2, 0, 1)), shares(ours, len(drafted))[mapped], counts
    )
    seen = (
        np.bincount(theirs[both], minlength=len(chart))
        * cells.grid.pixel_area
        / [each.geometry.area() for each in chart]
    )
    allowed = Bounds(*ranges.transpose(2, 0, 1)).widened(np.clip(seen, 1e-9, 1))
    errors = partial_errors(allowed, shares(theirs, len(chart)))

    common = QgsGeometry.unaryUnion(
        [shape for _, shape in polygons_of(np.where(both, 0, NOTHING), cells.grid)]
    )
    edges = [
        QgsGeometry.collectGeometry(edge_lines(own, USUAL_PERCENT)).intersection(common)
        for own in (chart, drafted)
    ]
    km_in_unit = (raster.grid.pixel_size() or 0) / raster.grid.pixel_area**0.5 / 1000
    apart = (
        km_in_unit * _mean_distance(*edges)
        if km_in_unit and all(e.length() > 0 for e in edges)
        else None
    )
    return Scored(scores, dict(zip(STAGES if is_staged else ICE_AND_WATER, errors.tolist())), apart)


def edge_distance(
    engine: Engine,
    model: ModelInfo,
    scenes: Sequence[SceneBags],
    device: DeviceChoice,
    progress: Progress,
) -> float | None:
    """Map some of the scenes whose bags have an ice edge, and give the mean distance in km."""
    charts = [(found, _ice_and_water(found.bags)) for found in scenes]
    charts = [(found, chart) for found, chart in charts if edge_lines(chart, USUAL_PERCENT)]
    distances = []
    for found, chart in charts[:: max(-(-len(charts) // _MOST_EDGE_SCENES), 1)]:
        with engine.workspace() as folder:
            options = MappingOptions(str(folder / "map.tif"), device=device)
            sea = Sea(found.scene.grid, [], [bag.geometry for bag in found.bags])
            classify(engine, model, found.scene, sea, None, options, progress)
            raster = ClassRaster(options.classes_path)
            distances.append(score_against_chart(raster, chart, Matcher(), progress).edge_km)
            raster.release()
        found.scene.release()
    known = [distance for distance in distances if distance is not None]
    return float(np.mean(known)) if known else None


def _ice_and_water(bags: Sequence[Bag]) -> list[CodedPolygon]:
    """Code each bag as its side of the edge. The bounds of one that is little seen tell none."""
    chart, level = [], USUAL_PERCENT / 100
    sides = np.eye(UNKNOWN_STAGE + 1)[[0, UNKNOWN_STAGE]]
    for bag in bags:
        least, most = round(1 - bag.upper[0], 6), round(1 - bag.lower[0], 6)
        if least > 0 or most < 1:
            # The coverage undoes the widening for the part that the scene does not show.
            is_ice = least >= level or round(most * bag.coverage, 4) > level
            chart.append(CodedPolygon(bag.geometry, sigrid_codes(sides[int(is_ice)])))
    return chart


def _mean_distance(first: QgsGeometry, second: QgsGeometry) -> float:
    """Measure from points evenly along each to the other, and average the two."""
    distances = []
    for own, other in ((first, second), (second, first)):
        parts = own.asGeometryCollection()
        ends = np.cumsum([part.length() for part in parts])
        for along in (np.arange(_EDGE_POINTS) + 0.5) * ends[-1] / _EDGE_POINTS:
            number = int(np.searchsorted(ends, along))
            distances.append(parts[number].interpolate(ends[number] - along).distance(other))
    return float(np.mean(distances))
