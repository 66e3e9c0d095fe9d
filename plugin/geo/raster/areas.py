"""Areas on the ellipsoid: polar and longitude-latitude pixels differ from their nominal size."""

from __future__ import annotations

import numpy as np
from osgeo import osr

from .grid import Grid, Window

_NODES = 65


class PixelAreas:
    """In km², measured on a lattice and interpolated. Without a CRS, each pixel counts 1."""

    def __init__(self, grid: Grid) -> None:
        self._columns = np.linspace(0.5, grid.width - 0.5, _NODES)
        self._rows = np.linspace(0.5, grid.height - 0.5, _NODES)
        self._areas = np.ones((_NODES, _NODES))
        if grid.wkt:
            source, geocentric = osr.SpatialReference(grid.wkt), osr.SpatialReference()
            source.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
            geocentric.ImportFromEPSG(4978)
            transform = osr.CoordinateTransformation(source, geocentric)

            def in_space(right: float, down: float) -> np.ndarray:
                points = [
                    grid.point(x + right, y + down) for y in self._rows for x in self._columns
                ]
                return np.array(transform.TransformPoints([(p.x(), p.y(), 0) for p in points]))

            sides = in_space(0.25, 0) - in_space(-0.25, 0), in_space(0, 0.25) - in_space(0, -0.25)
            self._areas = 4e-6 * np.linalg.norm(np.cross(*sides), axis=1).reshape(_NODES, _NODES)

    def of(self, window: Window) -> np.ndarray:
        columns = np.arange(window.left, window.left + window.width) + 0.5
        rows = np.arange(window.top, window.top + window.height) + 0.5
        across = np.array([np.interp(columns, self._columns, row) for row in self._areas])
        return np.array([np.interp(rows, self._rows, node) for node in np.eye(_NODES)]).T @ across
