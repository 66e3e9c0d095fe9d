"""Any raster, or exports with one file per polarisation, as one scene in dB with square pixels."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from osgeo import gdal, osr

from ...core.bands import POLARISATIONS, is_in_decibels, linear_bands, polarisation_in
from ...core.errors import UserError
from ...core.i18n import tr
from ...core.reporting import Reporter
from ...core.units import (
    AS_STORED,
    DECISIVE,
    POWER,
    is_uncalibrated,
    surprise,
    unit_names,
    unit_question,
)
from ..raster.base import MAX_PIXELS, Overrides
from ..raster.control_points import suitable_wkt, transformation
from ..raster.dates import stamp
from ..raster.grid import Grid, Window
from ..raster.resampling import warped
from ..raster.scene import Scene
from .preparing import Prepared, decibels

_LATTICE = 33


def open_exports(path: str, unit: int | None) -> list[Scene]:
    """The raster and, if it is one polarisation, the files beside it that hold the others."""
    file, scene = Path(path), Scene(path, Overrides(unit=unit))
    own = polarisation_in(file.stem)
    if own is None or scene.bands > 1:
        return [scene]
    at = file.stem.upper().rindex(own)
    spelt = str.upper if file.stem[at].isupper() else str.lower
    beside = (
        file.with_name(file.name[:at] + spelt(p) + file.name[at + 2 :]) for p in POLARISATIONS
    )
    scenes = [Scene(str(each), scene.overrides) for each in beside if each.is_file()] or [scene]
    if any(other.grid != scene.grid or other.bands != 1 for other in scenes):
        raise UserError(
            tr("The files beside {path} must each have one band, all on one grid.", path=path)
        )
    return scenes


def stack(scenes: Sequence[Scene], pixel_size: float, wkt: str, reporter: Reporter) -> Prepared:
    """Backscatter is averaged in linear power, and any other band as it is."""
    first = scenes[0]
    exported = [polarisation_in(Path(s.name).stem) if s.bands == 1 else None for s in scenes]
    names = [name for name in exported if name] or first.info.band_names
    grid = _target(first.grid, pixel_size, wkt, whole_looks=any(exported))
    if not (grid.width and grid.height) or grid.width * grid.height > MAX_PIXELS:
        raise UserError(
            tr("Pixels of {size:g} m do not suit {scene}.", size=pixel_size, scene=first.name)
        )
    units = _units(scenes, [s.name for s in scenes] if any(exported) else names, reporter)

    def blocks() -> Iterator[tuple[Window, np.ndarray]]:
        looks = max((grid.pixel_size() or 1) / (first.grid.pixel_size() or 1), 1)
        side = 1 << int(2048 / looks / len(names) ** 0.5).bit_length() >> 1 or 1  # to fit the tiles
        for window in grid.windows(side, side):
            source = _under(grid.part(window), first.grid)
            bands = np.concatenate([scene.read(source) for scene in scenes])
            for k, unit in units.items():
                bands[k] = bands[k] ** (unit // POWER) if unit else 10 ** (bands[k] / 10)
            bands[:, np.isnan(bands).any(0)] = np.nan
            bands = warped(bands, first.grid.part(source), grid.part(window), "average", 0.5)
            bands[list(units)] = decibels(bands[list(units)])
            yield window, bands

    return Prepared(grid, names, stamp(first.time), blocks())


def _units(scenes: Sequence[Scene], names: Sequence[str], reporter: Reporter) -> dict[int, int]:
    """The unit of each band that holds backscatter."""
    bands = [band for scene in scenes for band in scene.sample()]
    if not all(np.isfinite(band).any() for band in bands):
        raise UserError(
            tr("{scene} has no valid pixels. Check its no-data value.", scene=scenes[0].name)
        )
    units = {k: AS_STORED for k, band in enumerate(bands) if is_in_decibels(band)}
    linear = linear_bands(bands, names, is_stated=bool(scenes[0].info.unit))
    unit, values = scenes[0].info.unit, [bands[k] for k in linear]
    if linear and unit is None:
        costs = surprise(values, [names[k] for k in linear])
        unit = min(costs, key=costs.__getitem__)
        if is_uncalibrated(values) and not any(map(polarisation_in, names)):
            unit = AS_STORED  # Nothing says that these numbers come from a radar.
        elif np.ptp(list(costs.values())) < DECISIVE:
            raise unit_question(scenes[0].name)
    if unit:
        units |= dict.fromkeys(linear, unit)
    if units:
        reporter.info(
            tr(
                "{scene}: read as {unit}.",
                scene=scenes[0].name,
                unit=unit_names()[max(units.values())],
            )
        )
    return units


def _target(own: Grid, size: float, wkt: str, *, whole_looks: bool) -> Grid:
    """On the raster's own axes, unless another CRS is asked for or its own is not true to scale."""
    sides = own.pixel_sides()
    if not sides:
        return own
    is_true = not own.crs.isGeographic() and np.isclose(own.nominal_size(), np.prod(sides) ** 0.5)
    if is_true and not wkt:
        steps = [max(round(size / side), 1) if whole_looks else size / side for side in sides]
        whole_cells = (int(n / step + 1e-6) for n, step in zip((own.width, own.height), steps))
        return own.scaled(*steps).part(Window(0, 0, *whole_cells))
    if not wkt:
        centre = own.point(own.width / 2, own.height / 2)
        place = transformation(own.wkt, osr.SRS_WKT_WGS84_LAT_LONG).TransformPoint(*centre)
        wkt = suitable_wkt(*np.radians([place[:2]]).T)
    outline = gdal.GetDriverByName("VRT").Create("", own.width, own.height)
    own.georeference(outline)
    size /= osr.SpatialReference(wkt).GetLinearUnits()
    sizing = {"xRes": size, "yRes": size, "targetAlignedPixels": True}
    view = gdal.Warp("", outline, format="VRT", dstSRS=wkt, **sizing)
    return Grid(view.RasterXSize, view.RasterYSize, view.GetGeoTransform(), wkt)


def _under(part: Grid, source: Grid) -> Window:
    """The window of `source` that holds all of another grid, and at least one pixel."""
    across, down = (np.linspace(-0.02, 1.02, _LATTICE) * n for n in (part.width, part.height))
    points = [tuple(part.point(x, y)) for x in across for y in down]
    if part.wkt != source.wkt:
        points = transformation(part.wkt, source.wkt).TransformPoints(points)
    x, y = np.array(points)[:, :2].T
    if source.crs.isGeographic():  # Longitudes repeat, and the raster's may run past 180°.
        middle = source.point(source.width / 2, source.height / 2).x()
        x = (x - middle + 180) % 360 + middle - 180
    inverse = np.reshape(gdal.InvGeoTransform(source.transform), (2, 3))
    places, last = inverse @ [np.ones_like(x), x, y], (source.width - 1, source.height - 1)
    low, high = np.clip(places.min(1) - 1, 0, last), np.clip(places.max(1) + 1, 0, last)
    (left, top), (right, bottom) = low.astype(int).tolist(), high.astype(int).tolist()
    return Window(left, top, right - left + 1, bottom - top + 1)
