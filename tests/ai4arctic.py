"""netCDF files made to AI4Arctic's layouts. No real one was to be had."""

import numpy as np
from osgeo import gdal, osr

from floewise.plugin.geo.raster.control_points import transformation

RAW_NAME = "S1B_EW_GRDM_1SDH_20180124T194759_icechart_dmi_201801241950_SouthEast_RIC.nc"
READY_NAME = "20180124T194759_dmi_prep.nc"
SCALING = ((-14.508255, 5.659746), (-24.701205, 4.746759))


def _write(path, variables):
    dataset = gdal.GetDriverByName("netCDF").CreateMultiDimensional(str(path))
    root, dimensions = dataset.GetRootGroup(), {}
    for name, (axes, values) in variables.items():
        for axis, size in zip(axes, np.shape(values)):
            if axis not in dimensions:
                dimensions[axis] = root.CreateDimension(axis, None, None, size)
        own = [dimensions[axis] for axis in axes]
        if isinstance(values, list):
            root.CreateMDArray(name, own, gdal.ExtendedDataType.CreateString()).Write(values)
        else:
            kinds = {
                "float32": gdal.GDT_Float32,
                "float64": gdal.GDT_Float64,
                "uint8": gdal.GDT_Byte,
            }
            kind = gdal.ExtendedDataType.Create(kinds[values.dtype.name])
            root.CreateMDArray(name, own, kind).WriteArray(np.ascontiguousarray(values))
    return path


def _degrees(grid, lines, samples):
    points = [tuple(grid.point(x + 0.5, y + 0.5)) for y, x in zip(lines.ravel(), samples.ravel())]
    places = np.array(transformation(grid.wkt, osr.SRS_WKT_WGS84_LAT_LONG).TransformPoints(points))
    return places[:, 1].reshape(lines.shape), places[:, 0].reshape(lines.shape)


def raw(folder, image, grid, ids, table):
    """`ids` are NaN outside the chart, and `table` is the rows of polygon_codes."""
    pixels, points = ("sar_lines", "sar_samples"), ("sar_grid_points",)
    spans = (np.linspace(0, size - 1, 11).round() for size in ids.shape)
    lines, samples = (own.ravel() for own in np.meshgrid(*spans, indexing="ij"))
    latitude, longitude = _degrees(grid, lines, samples)
    ties = {"line": lines, "sample": samples, "latitude": latitude, "longitude": longitude}
    ties["incidenceangle"] = 19 + 28 * samples / ids.shape[1]
    variables = {f"sar_grid_{name}": (points, values) for name, values in ties.items()}
    variables |= {
        "nersc_sar_primary": (pixels, image[0]),
        "nersc_sar_secondary": (pixels, image[1]),
    }
    variables |= {"polygon_icechart": (pixels, np.float32(ids))}
    return _write(folder / RAW_NAME, variables | {"polygon_codes": (("polygon_codes",), table)})


def ready_to_train(folder, image, grid, tenths, stages):
    pixels, nodes = (
        ("sar_lines", "sar_samples"),
        ("sar_sample_2dgrid_points", "sar_line_2dgrid_points"),
    )
    height, width = tenths.shape
    spans = np.unique([*range(0, height, 250), height - 1]), np.linspace(0, width - 1, 21)
    latitude, longitude = _degrees(grid, *np.meshgrid(*spans, indexing="ij"))
    scores = [
        np.float32(np.nan_to_num((band - mean) / deviation))
        for band, (mean, deviation) in zip(image, SCALING)
    ]
    angle = np.float32((np.linspace(19, 47, width) - 33.998) / 8.321) * (scores[0] != 0)
    variables = dict(
        zip(
            ("nersc_sar_primary", "nersc_sar_secondary", "sar_incidenceangle", "SIC", "SOD"),
            (*scores, angle, np.uint8(tenths), np.uint8(stages)),
        )
    )
    variables = {name: (pixels, values) for name, values in variables.items()}
    variables |= {
        "sar_grid2d_latitude": (nodes, latitude),
        "sar_grid2d_longitude": (nodes, longitude),
    }
    return _write(folder / READY_NAME, variables)
