"""An ice chart, decoded and laid on a scene."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from qgis.core import (
    QgsCoordinateTransformContext,
    QgsFeature,
    QgsFeatureSource,
    QgsFields,
    QgsGeometry,
)

from ...core.enums import ShareUnit, Target
from ...core.errors import UserError
from ...core.i18n import listed, tr
from ...core.reporting import Reporter
from ..raster.class_raster import ClassRaster
from ..raster.dates import first_time
from ..raster.scene import Scene
from ..vector.reproject import Reprojector, polygons_in
from ..vector.sources import crs_of, features_of
from ..vector.tables import row_of
from .codes import Surface
from .decoding import decoder_for
from .dialects import Row
from .shares import Shares, Undecodable

TIME_FIELDS = ("OBSERVED", "DATE_CARTE", "T1", "RECDAT", "T2", "SORDAT")


@dataclass(frozen=True)
class ChartPolygon:
    number: int  # its feature id
    geometry: QgsGeometry  # whole, in the scene's CRS
    attributes: list[Any]
    shares: Shares | None  # None for sea whose ice is unknown


@dataclass
class Chart:
    """The polygons that meet a scene."""

    fields: QgsFields
    classes: Sequence[str]
    sea: list[ChartPolygon] = field(default_factory=list)
    land: list[QgsGeometry] = field(default_factory=list)
    no_data: list[QgsGeometry] = field(default_factory=list)


@dataclass(frozen=True)
class ChartOptions:
    target: Target = Target.ICE_AND_WATER
    share_fields: list[str] = field(default_factory=list)
    unit: ShareUnit = ShareUnit.AUTOMATIC


def read_chart(
    source: QgsFeatureSource,
    path: str,
    scene: Scene | ClassRaster,
    options: ChartOptions,
    context: QgsCoordinateTransformContext,
    reporter: Reporter,
) -> Chart:
    features: list[QgsFeature] = []
    shapeless: list[QgsFeature] = []
    for feature in features_of(source):
        feature.setGeometry(polygons_in(feature.geometry()))
        (shapeless if feature.geometry().isEmpty() else features).append(feature)
    if not features:
        raise no_polygons(source.sourceName())
    rows = [row_of(feature) for feature in features]
    decode = decoder_for(
        source.fields().names(), list(rows), options.target, options.share_fields, options.unit
    )
    reporter.info(tr("Chart of {count} polygons: {name}.", count=len(features), name=decode.name))
    crs = crs_of(
        source.sourceCrs(), [f.geometry() for f in features], scene.grid, source.sourceName()
    )
    if crs != source.sourceCrs():
        taken = crs.authid() or crs.description()
        reporter.info(tr("The chart has no CRS that fits it, so it is read as {crs}.", crs=taken))
    _compare_dates(rows[0], [source.sourceName(), os.path.basename(path)], scene, reporter)

    chart = Chart(source.fields(), decode.classes)
    reprojector, outline = Reprojector(crs, scene.grid, context), scene.grid.outline()
    outside = 0
    undecodable: dict[str, list[int]] = defaultdict(list)
    for feature, row in zip(features, rows):
        reporter.check_canceled()
        geometry = reprojector.place(feature.geometry())
        if geometry.isEmpty() or not outline.intersects(geometry):
            outside += 1
            continue
        meaning: Shares | Surface | None = None
        try:
            meaning = decode(row)
        except Undecodable as reason:
            undecodable[str(reason)].append(feature.id())
        if meaning is Surface.LAND:
            chart.land.append(geometry)
        elif meaning is Surface.NO_DATA:
            chart.no_data.append(geometry)
        else:
            chart.sea.append(ChartPolygon(feature.id(), geometry, feature.attributes(), meaning))

    if outside == len(features):
        raise UserError(
            tr(
                "The chart does not overlap {scene}. Check that they cover the same area, and "
                "that each has the right CRS.",
                scene=scene.name,
            )
        )
    reporter.info(
        tr(
            "Left out: {outside} outside the scene, {land} of land, {no_data} of no data.",
            outside=outside,
            land=len(chart.land),
            no_data=len(chart.no_data),
        )
    )
    unplaced = [(tr("no polygon"), [feature.id() for feature in shapeless])] * bool(shapeless)
    for why, numbers in [*unplaced, *undecodable.items()][:20]:
        reporter.warn(
            tr(
                "Left out {count} with {reason}: feature id {numbers}.",
                count=len(numbers),
                reason=why,
                numbers=listed(numbers),
            )
        )
    if not any(polygon.shares for polygon in chart.sea):
        raise UserError(
            tr(
                "No polygon over {scene} gives a share ({reasons}). Check the chart's codes.",
                scene=scene.name,
                reasons=listed(undecodable, 3) or tr("all are land or no data"),
            )
        )
    return chart


def no_polygons(name: str) -> UserError:
    return UserError(
        tr(
            "The chart {name} has no polygons. Check its filter or selection, or choose "
            "another chart.",
            name=name,
        )
    )


def _compare_dates(
    row: Row, names: list[str], scene: Scene | ClassRaster, reporter: Reporter
) -> None:
    charted = first_time([*map(row.get, TIME_FIELDS), *names])
    if charted and scene.time and abs((charted.date() - scene.time.date()).days) > 1:
        reporter.warn(
            tr(
                "The chart is of {charted} but the scene of {taken}. Ice drifts, so a chart of "
                "the scene's own day will teach better.",
                charted=charted.date(),
                taken=scene.time.date(),
            )
        )
