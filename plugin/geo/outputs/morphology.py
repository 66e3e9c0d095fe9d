"""Growing and closing masks by a disc. QGIS brings GDAL everywhere, but not scipy."""

from __future__ import annotations

import numpy as np
from osgeo import gdal, gdal_array


def dilated(mask: np.ndarray, radius: float) -> np.ndarray:
    distance = np.zeros(mask.shape, np.float32)
    source, target = gdal_array.OpenArray(mask.astype(np.uint8)), gdal_array.OpenArray(distance)
    options = [f"MAXDIST={radius}", f"NODATA={radius + 1}"]
    gdal.ComputeProximity(source.GetRasterBand(1), target.GetRasterBand(1), options)
    target.FlushCache()
    return distance <= radius


def closed(mask: np.ndarray, radius: float, within: np.ndarray) -> np.ndarray:
    """Fill the gaps that a disc centred `within` cannot enter. Straight edges stay put."""
    return within & (mask | ~dilated(within & ~dilated(mask, radius), radius))
