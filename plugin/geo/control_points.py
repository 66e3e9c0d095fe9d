"""Putting imagery that has only ground control points onto a map grid."""

from __future__ import annotations

import numpy as np
from osgeo import gdal, osr

_POLAR_LATITUDE = 55


def projected_control_points(
    dataset: gdal.Dataset, wkt: str = ""
) -> tuple[list[gdal.GCP], str]:
    """The points in `wkt` or a suitable CRS: longitudes cannot be fitted across 180° or a pole."""
    points, source = dataset.GetGCPs(), dataset.GetGCPSpatialRef()
    if source is None or not (wkt or source.IsGeographic()):
        return list(points), dataset.GetGCPProjection()
    places = [(point.GCPX, point.GCPY) for point in points]
    target = osr.SpatialReference(wkt or _suitable_wkt(*np.radians(places).T))
    for reference in (source, target):
        reference.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    moved = osr.CoordinateTransformation(source, target).TransformPoints(places)
    projected = [gdal.GCP(x, y, 0, p.GCPPixel, p.GCPLine) for (x, y, _), p in zip(moved, points)]
    return projected, target.ExportToWkt()


def geocoded(dataset: gdal.Dataset) -> gdal.Dataset:
    """A virtual north-up view of `dataset`, each pixel taken from its nearest."""
    points, wkt = projected_control_points(dataset)
    placed = gdal.Translate("", dataset, format="VRT")
    placed.SetGCPs(points, wkt)
    view = gdal.Warp("", placed, format="VRT", tps=True, dstAlpha=True)
    view.sources = (placed, dataset)  # older GDAL does not keep them alive
    return view


def _suitable_wkt(longitudes: np.ndarray, latitudes: np.ndarray) -> str:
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
