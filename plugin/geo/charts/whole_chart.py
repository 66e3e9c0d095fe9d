"""All of a chart, in SIGRID-3's codes, to be updated or published."""

from __future__ import annotations

import os
from datetime import datetime

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsFeatureSource,
)

from ...core.enums import ShareUnit
from ...core.errors import UserError
from ...core.i18n import listed, tr
from ...core.reporting import Reporter
from ..raster.dates import first_time
from ..vector.reproject import place_whole, polygons_in
from ..vector.sources import features_of
from ..vector.tables import row_of
from .chart import TIME_FIELDS, no_polygons
from .recoding import Recoder
from .shares import Undecodable
from .sigrid import CodedPolygon


class WholeChart:
    def __init__(
        self, source: QgsFeatureSource, path: str, unit: ShareUnit, reporter: Reporter
    ) -> None:
        self.name, self.crs = source.sourceName(), source.sourceCrs()
        named_time = first_time([self.name, os.path.basename(path)])
        features = [f for f in features_of(source) if not polygons_in(f.geometry()).isEmpty()]
        if not features:
            raise no_polygons(self.name)
        rows = [row_of(feature) for feature in features]
        recode, unknown = Recoder(source.fields().names(), list(rows), unit), []
        self.polygons: list[CodedPolygon] = []
        for feature, row in zip(features, rows):
            try:
                codes = recode(row)
            except Undecodable:
                codes = {"POLY_TYPE": "I", "CT": "99"}
                unknown.append(feature.id())
            observed = first_time(map(row.get, TIME_FIELDS))
            if "OBSERVED" not in row:  # With that field, a blank means that the time is unknown.
                observed = observed or named_time
            origin = str(row.get("SOURCE") or self.name)
            self.polygons.append(
                CodedPolygon(polygons_in(feature.geometry()), codes, origin, observed)
            )
        if unknown:
            reporter.warn(
                tr(
                    "These polygons' codes cannot be read, so their ice is unknown: feature id "
                    "{numbers}.",
                    numbers=listed(unknown),
                )
            )
        self.time: datetime | None = max(
            filter(None, (polygon.observed for polygon in self.polygons)), default=named_time
        )

    def placed(
        self, crs: QgsCoordinateReferenceSystem, context: QgsCoordinateTransformContext
    ) -> list[CodedPolygon]:
        """Give its polygons, made valid, in another CRS."""
        if not self.crs.isValid() and crs.isValid():
            raise UserError(tr("{name} has no CRS. Set the layer's CRS.", name=self.name))
        shapes = place_whole([each.geometry for each in self.polygons], self.crs, crs, context)
        return [
            CodedPolygon(shape, each.codes, each.source, each.observed)
            for shape, each in zip(shapes, self.polygons)
            if not shape.isEmpty()
        ]
