"""RADARSAT-2 and RADARSAT Constellation products, calibrated by GDAL."""

from __future__ import annotations

from functools import partial

import numpy as np
from osgeo import gdal

from ...core.errors import UserError
from ...core.i18n import tr
from .products import Channel, Product, in_usual_order


def open_radarsat(product_xml: str) -> Product:
    try:
        raw = gdal.Open(product_xml)
        sigma0 = gdal.Open(next(name for name, _ in raw.GetSubDatasets() if ":SIGMA0:" in name))
    except (RuntimeError, StopIteration) as error:
        raise UserError(
            tr(
                "GDAL {version} cannot calibrate {path}. It needs a whole, georeferenced product "
                "(not a geocoded one) and, for the RADARSAT Constellation, GDAL 3.11 or later.",
                version=gdal.__version__,
                path=product_xml,
            )
        ) from error
    if gdal.DataTypeIsComplex(raw.GetRasterBand(1).DataType):
        raise UserError(
            tr("{name} holds complex values. Use a detected (GRD) product.", name=product_xml)
        )

    def power(number: int, top: int, count: int) -> np.ndarray:
        window = 0, top, raw.RasterXSize, count
        values = sigma0.GetRasterBand(number).ReadAsArray(*window).astype(np.float32)
        # Calibration adds an offset, so the border shows only in the raw numbers.
        values[raw.GetRasterBand(number).ReadAsArray(*window) == 0] = np.nan
        raw.FlushCache()
        sigma0.FlushCache()
        return values

    channels = [
        Channel(raw.GetRasterBand(n).GetMetadataItem("POLARIMETRIC_INTERP"), partial(power, n))
        for n in range(1, raw.RasterCount + 1)
    ]
    near, far = (raw.GetMetadataItem(f"{end}_RANGE_INCIDENCE_ANGLE") for end in ("NEAR", "FAR"))
    has_angles = not {near, far} & {None, "UNK"}

    def incidence(_: int, count: int) -> np.ndarray:
        """A straight line from the near to the far angle."""
        angles = np.linspace(float(near), float(far), raw.RasterXSize, dtype=np.float32)
        return np.tile(angles[::-1] if _is_mirrored(raw) else angles, (count, 1))

    return Product(
        in_usual_order(channels),
        raw.RasterXSize,
        raw.RasterYSize,
        list(raw.GetGCPs()),
        raw.GetGCPSpatialRef(),
        float(raw.GetMetadataItem("PIXEL_SPACING")),
        raw.GetMetadataItem("ACQUISITION_START_TIME") or "",
        incidence if has_angles else None,
        raw.GetFileList(),
    )


def _is_mirrored(raw: gdal.Dataset) -> bool:
    """Whether far range comes first. Where GDAL does not say, the radar looked right, as usual."""
    ordering = raw.GetMetadataItem("PIXEL_TIME_ORDERING") or raw.GetMetadataItem("ORBIT_DIRECTION")
    return ordering in ("Decreasing", "Descending")
