"""From a downloaded product, or one file per polarisation, to one geocoded scene in dB."""

from __future__ import annotations

import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from osgeo import gdal, gdal_array
from qgis.core import QgsGeometry

from ...core.errors import UserError
from ...core.i18n import tr
from ...core.reporting import Reporter
from ..raster.control_points import projected
from ..raster.grid import Grid, Window
from ..raster.rasterize import NOTHING, polygons_of
from .ai4arctic import open_ai4arctic
from .products import Product
from .radarsat import open_radarsat
from .sentinel1 import open_sentinel1

FLOOR_DB = -40.0  # denoising leaves powers of zero and less
_STRIP_ROWS = 256
_WARP_SIDE = 1024
_CHART_CELLS_ACROSS = 1500


@dataclass(frozen=True)
class Prepared:
    grid: Grid
    bands: list[str]
    started: str
    blocks: Iterator[tuple[Window, np.ndarray]]


def product_file(path: str) -> str | None:
    """The product.xml or manifest.safe that `path` is, or holds as a folder or a zip."""
    if path.lower().endswith(".zip") and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            files = [f"/vsizip/{path}/{name}" for name in archive.namelist()]
    else:
        # The RADARSAT Constellation's products have a manifest.safe too, above their metadata.
        given = Path(path).absolute()
        beside = given.parent.glob("metadata/product.xml") if given.suffix == ".safe" else ()
        files = [file.as_posix() for file in (given, *beside, *given.glob("*"), *given.glob("*/*"))]
    for name in ("product.xml", "manifest.safe"):
        found = [file for file in files if file.rpartition("/")[2].lower() == name]
        if len(found) > 1:
            raise UserError(tr("{path} holds several products. Choose one of them.", path=path))
        if found:
            return found[0]
    return None


def open_product(path: str) -> Product | None:
    file = product_file(path)
    if file is None:
        return open_ai4arctic(path)
    return open_radarsat(file) if file.endswith(".xml") else open_sentinel1(file.rpartition("/")[0])


def block_means(values: np.ndarray, looks: int) -> np.ndarray:
    """Over `looks` by `looks` pixels; NaN where any of them is. Ragged edges are dropped."""
    rows, columns = values.shape[0] // looks, values.shape[1] // looks
    down = values[: rows * looks, : columns * looks].reshape(rows, looks, -1).sum(1)
    return np.sum([down[:, n::looks] for n in range(looks)], 0) / np.float32(looks**2)


def decibels(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(np.maximum(power, np.float32(10 ** (FLOOR_DB / 10))))


def prepare(
    product: Product, pixel_size: float, wkt: str, scratch: str, reporter: Reporter
) -> Prepared:
    """Averages at once, into the file `scratch`; geocodes as the blocks are asked for."""
    looks = max(round(pixel_size / product.pixel_size), 1)
    width, height = product.width // looks, product.height // looks
    if min(width, height) < 2 or pixel_size < product.pixel_size / 2:
        raise UserError(
            tr(
                "A pixel size of {size:g} m does not suit this product, whose own is {own:g} m.",
                size=pixel_size,
                own=product.pixel_size,
            )
        )
    readers = [channel.power for channel in product.channels]
    bands = [channel.polarisation for channel in product.channels]
    bands += ["incidence angle"] if product.incidence else []
    driver = gdal.GetDriverByName("GTiff")
    radar = driver.Create(scratch, width, height, len(bands), gdal.GDT_Float32, ["TILED=YES"])
    step = max(_STRIP_ROWS // looks, 1)
    for top in range(0, height, step):
        span = top * looks, min(step, height - top) * looks
        strip = [decibels(block_means(read(*span), looks)) for read in readers]
        strip += [block_means(product.incidence(*span), looks)] if product.incidence else []
        missing = np.isnan(strip).any(0)
        for number, band in enumerate(strip, 1):
            radar.GetRasterBand(number).WriteArray(np.where(missing, np.nan, band), 0, top)
        radar.FlushCache()
        reporter.progress(top / height)

    wkt = _tie(radar, product, looks, wkt)
    sizing = {"xRes": pixel_size, "yRes": pixel_size, "targetAlignedPixels": True}
    view = gdal.Warp("", radar, format="VRT", tps=True, dstNodata=np.nan, **sizing)
    grid = Grid(view.RasterXSize, view.RasterYSize, view.GetGeoTransform(), wkt)

    def blocks(sources: list[gdal.Dataset]) -> Iterator[tuple[Window, np.ndarray]]:
        for window in grid.windows(_WARP_SIDE, _WARP_SIDE):
            yield window, sources[0].ReadAsArray(*window)
            for source in sources:
                source.FlushCache()

    return Prepared(grid, bands, product.started, blocks([view, radar]))


def _tie(dataset: gdal.Dataset, product: Product, step: int, wkt: str) -> str:
    """Give the product's control points to a dataset of every `step` pixels. Returns their CRS."""
    points, wkt = projected(product.control_points, product.control_crs, wkt)
    dataset.SetGCPs(
        [gdal.GCP(p.GCPX, p.GCPY, 0, p.GCPPixel / step, p.GCPLine / step) for p in points], wkt
    )
    return wkt


def chart_polygons(product: Product, grid: Grid) -> list[tuple[QgsGeometry, dict[str, str]]]:
    """Outline the chart that a product holds, if any, on its prepared grid."""
    chart, cells = product.chart, grid.coarsened(grid.step_for(_CHART_CELLS_ACROSS))
    if chart is None:
        return []
    step = max(max(product.width, product.height) // _CHART_CELLS_ACROSS, 1)
    height = max(_STRIP_ROWS // step, 1) * step
    strips = (
        chart.numbers(top, min(height, product.height - top))
        for top in range(0, product.height, height)
    )
    numbers = np.vstack([strip[step // 2 :: step, step // 2 :: step].copy() for strip in strips])
    numbers = np.where(np.isin(numbers, list(chart.codes)), numbers, NOTHING).astype(np.int32)
    placed = np.full((cells.height, cells.width), NOTHING, np.int32)
    source, target = (
        gdal.Translate("", gdal_array.OpenArray(numbers), format="MEM"),
        gdal_array.OpenArray(placed),
    )
    _tie(source, product, step, grid.wkt)
    cells.georeference(target)
    gdal.Warp(target, source, tps=True)
    target.FlushCache()
    parts = defaultdict(list)
    for index, (number, shape) in enumerate(polygons_of(placed, cells)):
        parts[number, 0 if chart.is_by_polygon else index].append(shape.makeValid())
    return [
        (QgsGeometry.unaryUnion(own), chart.codes[number]) for (number, _), own in parts.items()
    ]
