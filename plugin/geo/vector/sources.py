"""Vector layers as users bring them: tables of coordinates, and layers whose CRS is lacking."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsFeature,
    QgsFeatureRequest,
    QgsFeatureSource,
    QgsGeometry,
    QgsPointXY,
    QgsProcessingFeatureSource,
    QgsRectangle,
)

from ...core.errors import UserError
from ...core.i18n import listed, tr
from ..raster.grid import Grid
from .reproject import Reprojector, polygons_in
from .tables import number_in, row_of

_DEGREES = "EPSG:4326"
_COORDINATE_COLUMNS = (
    (("LON", "LONG", "LNG", "LONGITUDE"), ("LAT", "LATITUDE"), _DEGREES),
    (("X", "EASTING"), ("Y", "NORTHING"), ""),
)


def features_of(source: QgsFeatureSource) -> Iterator[QgsFeature]:
    """Every feature, those with invalid geometry too: real charts all have some."""
    if isinstance(source, QgsProcessingFeatureSource):
        unchecked = QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks
        return source.getFeatures(QgsFeatureRequest(), unchecked)
    return source.getFeatures(QgsFeatureRequest())


def located_features(
    source: QgsFeatureSource,
) -> tuple[QgsCoordinateReferenceSystem, list[QgsFeature]]:
    """The rows of a table with no geometry become points, at the coordinates in their columns."""
    features, fields = list(features_of(source)), [name.upper() for name in source.fields().names()]
    if not features or any(feature.hasGeometry() for feature in features):
        return source.sourceCrs(), features
    for across, up, crs in _COORDINATE_COLUMNS:
        columns = [[name for name in fields if name in names] for names in (across, up)]
        if all(len(found) == 1 for found in columns):
            for feature in features:
                x, y = (number_in(row_of(feature)[name]) for (name,) in columns)
                if math.isfinite(x + y):
                    feature.setGeometry(QgsGeometry.fromPointXY(QgsPointXY(x, y)))
            return QgsCoordinateReferenceSystem(crs), features
    raise UserError(
        tr(
            "{layer} has no geometry, and no lon and lat among its fields ({fields}). Choose a "
            "layer with geometry, or name those columns so.",
            layer=source.sourceName(),
            fields=listed(source.fields().names(), 20),
        )
    )


def crs_of(
    stated: QgsCoordinateReferenceSystem, shapes: Sequence[QgsGeometry], grid: Grid, layer: str
) -> QgsCoordinateReferenceSystem:
    """The CRS that a layer states or, if it has no possible one, that which puts it on the grid."""
    boxes = [shape.boundingBox() for shape in shapes if not shape.isEmpty()]
    # GeoJSON that names no CRS is said to be in degrees, whatever its numbers are.
    fits_degrees = 2 * sum(map(QgsRectangle(-361, -91, 361, 91).contains, boxes)) >= len(boxes)
    is_stated = stated.isValid() and (fits_degrees or not stated.isGeographic())
    if is_stated or not grid.wkt or not boxes:
        return stated
    outline, context = grid.outline(), QgsCoordinateTransformContext()
    crs = grid.crs
    if fits_degrees and not crs.isGeographic():
        crs = QgsCoordinateReferenceSystem(_DEGREES)
    reprojector = Reprojector(crs, grid, context)
    if not any(outline.intersects(reprojector.place(shape)) for shape in shapes):
        raise UserError(
            tr(
                "{layer} has no CRS that fits its coordinates, and misses the raster if it is "
                "taken for {crs}. Set the layer's CRS.",
                layer=layer,
                crs=crs.authid() or crs.description(),
            )
        )
    return crs


def placed_polygons(
    source: QgsFeatureSource | None, grid: Grid, context: QgsCoordinateTransformContext
) -> list[QgsGeometry]:
    if source is None:
        return []
    shapes, name = [feature.geometry() for feature in features_of(source)], source.sourceName()
    polygons = [shape for shape in map(polygons_in, shapes) if not shape.isEmpty()]
    if shapes and not polygons:
        raise UserError(
            tr("{layer} has no polygons, so it leaves nothing out. Choose another.", layer=name)
        )
    reprojector = Reprojector(crs_of(source.sourceCrs(), polygons, grid, name), grid, context)
    return [polygon for polygon in map(reprojector.place, polygons) if not polygon.isEmpty()]


def lines_of(
    source: QgsFeatureSource,
    crs: QgsCoordinateReferenceSystem,
    context: QgsCoordinateTransformContext,
) -> list[QgsGeometry]:
    lines = [line for f in features_of(source) for line in f.geometry().asGeometryCollection()]
    for line in lines:
        line.transform(QgsCoordinateTransform(source.sourceCrs(), crs, context))
    return [line for line in lines if not line.isEmpty()]
