"""Putting imagery that has only ground control points onto a map grid."""

from __future__ import annotations

import numpy as np
from osgeo import gdal, osr

_POLAR_LATITUDE = 55


def projected(
    points: list[gdal.GCP], source: osr.SpatialReference | None, wkt: str = ""
) -> tuple[list[gdal.GCP], str]:
    """The points in `wkt` or a suitable CRS: longitudes cannot be fitted across 180° or a pole."""
    if source is None or not (wkt or source.IsGeographic()):
        return points, source.ExportToWkt() if source else ""
    places = [(point.GCPX, point.GCPY) for point in points]
    wkt = wkt or suitable_wkt(*np.radians(places).T)
    moved = transformation(source.ExportToWkt(), wkt).TransformPoints(places)
    points = [gdal.GCP(x, y, 0, p.GCPPixel, p.GCPLine) for (x, y, _), p in zip(moved, points)]
    return points, osr.SpatialReference(wkt).ExportToWkt()


def transformation(source_wkt: str, target_wkt: str) -> osr.CoordinateTransformation:
    """Of points that give longitude or easting first."""
    references = osr.SpatialReference(source_wkt), osr.SpatialReference(target_wkt)
    for reference in references:
        reference.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return osr.CoordinateTransformation(*references)


def geocoded(dataset: gdal.Dataset, **outside: object) -> gdal.Dataset:
    """`dataset` or, if it has only control points, a north-up view of each pixel's nearest.

    `outside` is the option of gdal.Warp that marks what the dataset does not cover.
    """
    if dataset.GetGeoTransform(can_return_null=True) or not dataset.GetGCPCount():
        return dataset
    points, wkt = projected(list(dataset.GetGCPs()), dataset.GetGCPSpatialRef())
    placed = gdal.Translate("", dataset, format="VRT")
    placed.SetGCPs(points, wkt)
    view = gdal.Warp("", placed, format="VRT", tps=True, **outside)
    view.sources = (placed, dataset)  # older GDAL does not keep them alive
    return view


def suitable_wkt(longitudes: np.ndarray, latitudes: np.ndarray) -> str:
    """Polar stereographic at high latitudes, and the UTM zone elsewhere."""
    latitude = np.degrees(latitudes.mean())
    if abs(latitude) >= _POLAR_LATITUDE:
        code = 3413 if latitude > 0 else 3976
    else:
        longitude = np.degrees(np.angle(np.exp(1j * longitudes).mean()))
        code = (32601 if latitude > 0 else 32701) + int((longitude + 180) // 6) % 60
    reference = osr.SpatialReference()
    reference.ImportFromEPSG(code)
    return reference.ExportToWkt()
