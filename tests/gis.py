"""Making and reading files and layers in tests, and running algorithms as users do."""

import numpy as np
import processing
import pytest
from osgeo import gdal, gdal_array, osr
from qgis.core import QgsFeature, QgsGeometry, QgsProcessingFeedback, QgsProject, QgsVectorLayer

from floewise.tests.paths import REAL_DATA

HALVES = np.uint8(np.indices((64, 64))[1] > 31)
needs_real_data = pytest.mark.skipif(not REAL_DATA.exists(), reason="the real data is absent")
POLAR = (0, 100, 0, -1_000_000, 0, -100)


class Log(QgsProcessingFeedback):
    def __init__(self, on_text=None):
        super().__init__()
        self.lines, self._on_text = [], on_text

    def pushInfo(self, text):
        self.lines.append(text)
        if self._on_text:
            self._on_text(text)

    pushWarning = setProgressText = pushInfo

    def reportError(self, text, fatalError=False):
        self.lines.append(text)

    def __str__(self):
        return "\n".join(self.lines)


def run(name, log=None, **parameters):
    def plain(value):
        if isinstance(value, list):
            return [plain(item) for item in value]
        return str(value) if hasattr(value, "parts") else value

    name = name if ":" in name else f"floewise:{name}"
    given = {key: plain(value) for key, value in parameters.items()}
    return processing.run(name, given, feedback=log or Log())


def write_raster(
    path, pixels, transform=POLAR, crs="EPSG:3413", no_data=None, names=(), classes=()
):
    dataset = gdal.GetDriverByName("GTiff").CreateCopy(str(path), gdal_array.OpenArray(pixels))
    if transform:
        dataset.SetGeoTransform(transform)
    if crs:
        reference = osr.SpatialReference()
        reference.SetFromUserInput(crs)
        dataset.SetProjection(reference.ExportToWkt())
    if no_data is not None:
        dataset.GetRasterBand(1).SetNoDataValue(no_data)
    for number, name in enumerate(names, 1):
        dataset.GetRasterBand(number).SetDescription(name)
    if classes:
        dataset.GetRasterBand(1).SetCategoryNames(list(classes))
    dataset.FlushCache()
    return str(path)


def rewritten(source, path, change, **options):
    """A copy of a raster with other pixels."""
    dataset = gdal.Open(str(source))
    placing = {"transform": dataset.GetGeoTransform(), "crs": dataset.GetProjection()}
    return write_raster(path, change(dataset.ReadAsArray()), **placing | options)


def read(path):
    return gdal.Open(str(path)).ReadAsArray()


def speckle(*shape):
    return np.random.default_rng(0).normal(-18, 2, shape).astype(np.float32)


def box(left, top, right, bottom):
    """WKT of a rectangle given in pixels of the POLAR grid."""
    (x0, y0), (x1, y1) = (gdal.ApplyGeoTransform(POLAR, *p) for p in ((left, top), (right, bottom)))
    return f"POLYGON(({x0} {y0}, {x1} {y0}, {x1} {y1}, {x0} {y1}, {x0} {y0}))"


def memory_layer(rows, crs="EPSG:3413", shape="MultiPolygon"):
    """From (WKT, attributes) pairs."""
    kinds = {str: "string", int: "integer", float: "double"}
    fields = {k: kinds[type(v)] for _, row in rows for k, v in row.items() if v is not None}
    uri = f"{shape}?crs={crs}" + "".join(f"&field={name}:{kind}" for name, kind in fields.items())
    layer = QgsVectorLayer(uri, "layer", "memory")
    for wkt, row in rows:
        feature = QgsFeature(layer.fields())
        feature.setGeometry(QgsGeometry.fromWkt(wkt))
        feature.setAttributes([row.get(name) for name in fields])
        assert layer.dataProvider().addFeature(feature)
    return layer


def in_project(layer):
    """QGIS keeps the parameters of a failed run for good, and crashes if a layer outlives it."""
    return QgsProject.instance().addMapLayer(layer)


def rows_of(layer):
    layer = layer if isinstance(layer, QgsVectorLayer) else QgsVectorLayer(str(layer))
    assert layer.isValid()
    return list(layer.getFeatures())


def accuracy(classes, truth):
    classes, truth = read(classes), read(truth)
    return (classes == truth)[truth != 255].mean()


def labels_from(example, pixels, names=("water", "ice"), field="class", **more):
    """Points at pixel ids of the example, labelled from its truth."""
    truth = gdal.Open(example.truth)
    values, rows = truth.ReadAsArray(), []
    for row, column in zip(*np.unravel_index(pixels, values.shape)):
        x, y = gdal.ApplyGeoTransform(truth.GetGeoTransform(), column + 0.5, row + 0.5)
        rows.append((f"POINT({x} {y})", {field: names[values[row, column]], **more}))
    return memory_layer(rows, shape="Point")
