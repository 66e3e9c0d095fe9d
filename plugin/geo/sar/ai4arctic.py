"""The netCDF files of AI4Arctic, the AutoICE challenge and ASID, raw or ready to train."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np
from osgeo import gdal, osr

from ...core.bands import is_in_decibels
from ...core.chart_scores import DOMINANT
from ...core.errors import UserError
from ...core.i18n import tr
from ..raster.dates import first_time, stamp
from .products import Channel, ChartRaster, Product, Rows

_BANDS = {"HH": "sar_primary", "HV": "sar_secondary"}
_ANGLE = "sar_incidenceangle"
# Ready-to-train files hold z-scores, whatever their descriptions say. These undo that.
_MEAN_AND_DEVIATION = {
    "HH": (-14.508255, 5.659746),
    "HV": (-24.701205, 4.746759),
    _ANGLE: (33.998, 8.321),
}
_LINES_BETWEEN_NODES = 250
_STAGE_CODES = {1: "81", 2: "83", 3: "87", 4: "91", 5: "95"}
_EARTH_RADIUS = 6_371_000


def open_ai4arctic(path: str) -> Product | None:
    """It is None for any other file."""
    if not path.lower().endswith(".nc"):
        return None
    try:
        file = _File(path)
    except RuntimeError as error:
        raise UserError(
            tr(
                "{path} cannot be read ({reason}). Check that the file is there and whole.",
                path=path,
                reason=error,
            )
        ) from error
    return file.product() if file.band_name("HH") else None


class _File:
    """GDAL's multidimensional interface reads text, and does not turn the rows upside down."""

    def __init__(self, path: str) -> None:
        self._path, self._dataset = path, gdal.OpenEx(path, gdal.OF_MULTIDIM_RASTER)
        self._root = self._dataset.GetRootGroup()
        self._names = set(self._root.GetMDArrayNames())
        self._lattice = next(
            (n for n in ("sar_grid2d_", "sar_2dgrid_") if f"{n}latitude" in self._names), ""
        )

    def band_name(self, polarisation: str) -> str | None:
        """NERSC's denoised band is preferred."""
        plain = _BANDS[polarisation]
        return next((name for name in (f"nersc_{plain}", plain) if name in self._names), None)

    def product(self) -> Product:
        first = self._root.OpenMDArray(self.band_name("HH"))
        height, width = (dimension.GetSize() for dimension in first.GetDimensions())
        lines, samples, latitudes, longitudes = self._tie_points(height, width)
        degrees = osr.SpatialReference(osr.SRS_WKT_WGS84_LAT_LONG)
        points = zip(*(own.tolist() for own in (longitudes, latitudes, samples, lines)))
        return Product(
            channels=[
                Channel(name, self._power(name, height)) for name in _BANDS if self.band_name(name)
            ],
            width=width,
            height=height,
            control_points=[
                gdal.GCP(x, y, 0, sample + 0.5, line + 0.5) for x, y, sample, line in points
            ],
            control_crs=degrees,
            pixel_size=_spacing(lines, samples, latitudes, longitudes),
            started=stamp(first_time([Path(self._path).name])),
            incidence=self._incidence(samples, width),
            files=[self._path],
            chart=self._chart(),
        )

    def _whole(self, name: str) -> np.ndarray:
        return np.array(self._root.OpenMDArray(name).GetUnscaled().ReadAsArray(), float)

    def _rows(self, name: str, standardised: str = "") -> Rows:
        """Its declared fill becomes NaN, as does the 0 of a band that has been `standardised`."""

        def read(top: int, count: int) -> np.ndarray:
            array = self._root.OpenMDArray(name)
            size = [count, array.GetDimensions()[1].GetSize()]
            values = np.array(array.ReadAsArray([top, 0], size), np.float32)
            values[values == np.float32(array.GetNoDataValueAsDouble() or np.nan)] = np.nan
            values = values * (array.GetScale() or 1) + (array.GetOffset() or 0)
            if standardised and self._lattice:
                mean, deviation = _MEAN_AND_DEVIATION[standardised]
                values = np.where(values == 0, np.nan, values * deviation + mean)
            return values.astype(np.float32)

        return read

    def _power(self, polarisation: str, height: int) -> Rows:
        read = self._rows(str(self.band_name(polarisation)), polarisation)
        sample = np.stack([read(top, 1) for top in range(0, height, height // 16 + 1)])
        return (lambda *span: 10 ** (read(*span) / 10)) if is_in_decibels(sample) else read

    def _tie_points(self, height: int, width: int) -> list[np.ndarray]:
        """Give their lines, samples, latitudes and longitudes."""
        if self._lattice:
            # Its first axis runs along the lines, though the names of the dimensions say otherwise.
            places = [self._whole(self._lattice + name) for name in ("latitude", "longitude")]
            down, across = places[0].shape
            lines = np.unique([*range(0, height, _LINES_BETWEEN_NODES), height - 1])
            lines = lines if len(lines) == down else np.linspace(0, height - 1, down)
            nodes = np.meshgrid(lines, np.linspace(0, width - 1, across), indexing="ij")
            return [own.ravel() for own in (*nodes, *places)]
        names = [f"sar_grid_{name}" for name in ("line", "sample", "latitude", "longitude")]
        if not set(names) <= self._names:
            raise UserError(
                tr(
                    "{path} has no tie points, so it cannot be placed. Use a file that has.",
                    path=self._path,
                )
            )
        return [self._whole(name) for name in names]

    def _incidence(self, samples: np.ndarray, width: int) -> Rows | None:
        if _ANGLE in self._names:
            return self._rows(_ANGLE, _ANGLE)
        if f"{_ANGLE}s" in self._names:
            across = self._whole(f"{_ANGLE}s")
        elif "sar_grid_incidenceangle" in self._names:  # It hardly changes along the lines.
            curve = np.polynomial.Polynomial.fit(samples, self._whole("sar_grid_incidenceangle"), 3)
            across = curve(np.arange(width))
        else:
            return None
        return lambda _, count: np.tile(across.astype(np.float32), (count, 1))

    def _chart(self) -> ChartRaster | None:
        if {"polygon_icechart", "polygon_codes"} <= self._names:
            header, *rows = (
                row.split(";") for row in self._root.OpenMDArray("polygon_codes").Read()
            )
            codes = {int(row[0]): dict(zip(header[1:], map(str.strip, row[1:]))) for row in rows}
            return ChartRaster(self._rows("polygon_icechart"), codes, is_by_polygon=True)
        if "SIC" not in self._names:
            return None
        tenths, stages = self._rows("SIC"), self._rows("SOD" if "SOD" in self._names else "SIC")

        def kinds(top: int, count: int) -> np.ndarray:
            stage = np.nan_to_num(stages(top, count)) * ("SOD" in self._names)
            return 10 * tenths(top, count) + np.where(stage > len(_STAGE_CODES), 0, stage)

        codes = {10 * n + k: _codes(n, k) for n in range(11) for k in (0, *_STAGE_CODES)}
        return ChartRaster(kinds, codes, is_by_polygon=False)


def _codes(tenths: int, stage: int) -> dict[str, str]:
    """Say no more than the classes do: the lowest takes in open water, and the highest 9+."""
    codes = {"POLY_TYPE": "I", "CT": {0: "01", 10: "91"}.get(tenths, f"{tenths}0")}
    surely = math.floor(DOMINANT * tenths)
    named = {"SA": _STAGE_CODES.get(stage, ""), "CA": f"{surely}0", "SB": "99"}
    return codes | (named if stage and surely else {})


def _spacing(
    lines: np.ndarray, samples: np.ndarray, latitudes: np.ndarray, longitudes: np.ndarray
) -> float:
    """Measure the metres between pixels, from the first tie point to the furthest."""
    up, around = np.radians([latitudes, longitudes])
    places = np.stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)], 1)
    pixels = np.hypot(lines - lines[0], samples - samples[0])
    return float(_EARTH_RADIUS * np.linalg.norm(places[pixels.argmax()] - places[0]) / pixels.max())
