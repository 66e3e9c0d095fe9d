"""Scenes, charts and labels of any size."""

import numpy as np
from osgeo import gdal, ogr, osr

from floewise.plugin.core.simulation import simulate

CELL = 141  # which gives 5,041 polygons at 10,000 pixels


def make_inputs(folder, side, labels=500):
    """A simulated scene mirrored out to size, its truth, a chart of squares, and labels."""
    source, polar = simulate(31, 1000), osr.SpatialReference()
    polar.ImportFromEPSG(3413)
    more = (0, side - 1000)
    truth = np.pad(np.minimum(source.stages, 1), more, "symmetric")
    for name, bands, kind in (
        ("scene", source.image, gdal.GDT_Float32),
        ("truth", truth[None], gdal.GDT_Byte),
    ):
        raster = gdal.GetDriverByName("GTiff").Create(
            str(folder / f"{name}.tif"),
            side,
            side,
            len(bands),
            kind,
            ["TILED=YES", "INTERLEAVE=BAND"],
        )
        raster.SetGeoTransform((0, 100, 0, 0, 0, -100))
        raster.SetSpatialRef(polar)
        for number, band in enumerate(bands, 1):
            raster.GetRasterBand(number).WriteArray(
                np.pad(band, (0, side - len(band)), "symmetric")
            )
        raster = None

    def square(top, left):
        corners = [
            (left, top),
            (left + CELL, top),
            (left + CELL, top + CELL),
            (left, top + CELL),
            (left, top),
        ]
        share = round(10 * truth[top : top + CELL, left : left + CELL].mean())
        return f"POLYGON(({', '.join(f'{100 * x} {-100 * y}' for x, y in corners)}))", {
            0: 0,
            10: 92,
        }.get(share, 10 * share)

    chart = [square(top, left) for top in range(0, side, CELL) for left in range(0, side, CELL)]
    places = np.random.default_rng(0).integers(side, size=(labels, 2))
    points = [(f"POINT({100 * c + 50} {-100 * r - 50})", int(truth[r, c])) for r, c in places]
    for name, field, rows in (("chart", "CT", chart), ("labels", "class", points)):
        (folder / f"{name}.gpkg").unlink(missing_ok=True)
        file = ogr.GetDriverByName("GPKG").CreateDataSource(str(folder / f"{name}.gpkg"))
        layer = file.CreateLayer(
            name, polar, ogr.CreateGeometryFromWkt(rows[0][0]).GetGeometryType()
        )
        layer.CreateField(ogr.FieldDefn(field, ogr.OFTInteger))
        layer.StartTransaction()
        for wkt, value in rows:
            feature = ogr.Feature(layer.GetLayerDefn())
            feature.SetGeometry(ogr.CreateGeometryFromWkt(wkt))
            feature.SetField(0, value)
            layer.CreateFeature(feature)
        layer.CommitTransaction()


def views_with_bags(folder, count):
    """Bags of views of the scene, each with a nudged grid and so its own identity."""
    from floewise.plugin.geo.raster.scene import Scene

    for number in range(count):
        view = gdal.Translate(str(folder / f"{number}.vrt"), str(folder / "scene.tif"))
        view.SetGeoTransform((number / 100, 100, 0, 0, 0, -100))
        view = None
        identity, path = Scene(str(folder / f"{number}.vrt")).id, str(folder / f"bags{number}.gpkg")
        columns = "geom, lo_0, hi_0, lo_1, hi_1, classes, version, "
        columns += f"'{number}.vrt' AS scene, '{identity}' AS scene_id"
        some = f"SELECT {columns} FROM bags WHERE fid % 20 = {number % 20}"
        gdal.VectorTranslate(path, str(folder / "bags.gpkg"), SQLStatement=some)
        yield path
