"""Sentinel-1 GRD products, calibrated and denoised from their own annotation."""

from __future__ import annotations

# Expat fetches no external entities, and limits how far internal ones expand.
from xml.etree.ElementTree import Element, ParseError, fromstring  # nosec B405

import numpy as np
from osgeo import gdal, osr

from ...core.errors import UserError
from ...core.i18n import tr
from .products import Channel, Product, files_in, in_usual_order

_NOISE_CONSTANTS = {"EW": 56065.87, "IW": 75088.7}


def open_sentinel1(folder: str) -> Product:
    """`folder` is the .SAFE folder, as GDAL can reach it."""
    names = [n for n in files_in(f"{folder}/measurement") if n.lower().endswith((".tiff", ".tif"))]
    if not names:
        raise UserError(
            tr("{path} has no images in its measurement folder. Download it again.", path=folder)
        )
    channels, manifest = [], f"{folder}/manifest.safe"
    for name in names:
        # Names differ between ESA's archive and its mirrors, so the annotation says what this is.
        stem = name.rsplit(".", 1)[0]
        annotation = _document(f"{folder}/annotation/{stem}.xml")
        if _text(annotation, "productType") != "GRD":
            raise UserError(tr("{path} is not a GRD product. Download the GRD one.", path=folder))
        calibration = _document(f"{folder}/annotation/calibration/calibration-{stem}.xml")
        noise = _document(f"{folder}/annotation/calibration/noise-{stem}.xml")
        scale = _noise_scale(_document(manifest), _text(annotation, "mode"), calibration)
        power = _Calibrated(gdal.Open(f"{folder}/measurement/{name}"), calibration, noise, scale)
        channels.append(Channel(_text(annotation, "polarisation"), power.read))

    nodes = list(annotation.iter("geolocationGridPoint"))
    line, pixel, latitude, longitude, angle = (
        np.array([float(_text(node, tag)) for node in nodes])
        for tag in ("line", "pixel", "latitude", "longitude", "incidenceAngle")
    )
    # The annotation counts from pixel centres, and GDAL from corners.
    points = [
        gdal.GCP(x, y, 0, c + 0.5, r + 0.5) for x, y, c, r in zip(longitude, latitude, pixel, line)
    ]
    degrees = osr.SpatialReference()
    degrees.ImportFromEPSG(4326)
    lines = np.unique(line)
    incidence = _Table(lines, [(pixel[line == at], angle[line == at]) for at in lines], power.width)
    return Product(
        in_usual_order(channels),
        power.width,
        power.height,
        points,
        degrees,
        float(_text(annotation, "rangePixelSpacing")),
        _text(annotation, "productFirstLineUtcTime"),
        incidence.rows,
        [f"{folder}/measurement/{name}" for name in names],
    )


def _noise_scale(manifest: Element, mode: str, calibration: Element) -> float:
    """Up to its version 2.5, ESA's processor wrote noise tables that are normalised."""
    software = manifest.find(".//{*}software[@name='Sentinel-1 IPF']")
    version = 99 if software is None else float(software.get("version", 99))
    if version > 2.5:
        return 1
    if mode not in _NOISE_CONSTANTS:
        raise UserError(
            tr(
                "The noise of so early a product cannot be removed in mode {mode}. Calibrate it "
                "in SNAP, and choose the export.",
                mode=mode,
            )
        )
    return _NOISE_CONSTANTS[mode] * float(_numbers(calibration, "dn")[0]) ** (1 + (version >= 2.34))


class _Table:
    """Values given along some lines, interpolated bilinearly and held constant beyond them."""

    def __init__(
        self, lines: np.ndarray, vectors: list[tuple[np.ndarray, np.ndarray]], width: int
    ) -> None:
        self._lines = lines
        self._values = np.array([np.interp(np.arange(width), *v) for v in vectors], np.float32)

    @classmethod
    def of(cls, document: Element, vector: str, values: str, width: int) -> _Table:
        nodes = list(document.iter(vector))
        lines = np.array([float(_text(node, "line")) for node in nodes])
        return cls(lines, [(_numbers(n, "pixel"), _numbers(n, values)) for n in nodes], width)

    def rows(self, top: int, count: int) -> np.ndarray:
        at = np.interp(np.arange(top, top + count), self._lines, np.arange(len(self._lines)))
        before = at.astype(int)
        first, second = (
            self._values[before],
            self._values[np.minimum(before + 1, len(self._lines) - 1)],
        )
        second -= first
        second *= (at - before).astype(np.float32)[:, None]
        return np.add(first, second, out=first)


class _Calibrated:
    """sigma0 = (DN² - noise) / A², where the noise is a range profile times an azimuth profile."""

    def __init__(
        self, image: gdal.Dataset, calibration: Element, noise: Element, scale: float
    ) -> None:
        self._scale = np.float32(scale)
        self._image, self.width, self.height = image, image.RasterXSize, image.RasterYSize
        self._gain = _Table.of(calibration, "calibrationVector", "sigmaNought", self.width)
        # Products from before 2018 have no azimuth profiles, and junk along their edges.
        self._older = noise.find(".//noiseRangeVector") is None
        prefix = "noise" if self._older else "noiseRange"
        self._noise = _Table.of(noise, prefix + "Vector", prefix + "Lut", self.width)
        edges = ("firstAzimuthLine", "lastAzimuthLine", "firstRangeSample", "lastRangeSample")
        self._blocks = [
            (
                [int(_text(node, tag)) for tag in edges],
                _numbers(node, "line"),
                _numbers(node, "noiseAzimuthLut"),
            )
            for node in noise.iter("noiseAzimuthVector")
        ]

    def read(self, top: int, count: int) -> np.ndarray:
        power = self._image.ReadAsArray(0, top, self.width, count, buf_type=gdal.GDT_Float32)
        self._image.FlushCache()
        power *= power
        noise = self._noise.rows(top, count)
        noise *= self._scale
        for (first, last, left, right), lines, profile in self._blocks:
            rows = np.arange(max(first, top), min(last + 1, top + count))
            if len(rows):
                factor = np.interp(rows, lines, profile).astype(np.float32)[:, None]
                noise[rows[0] - top : rows[-1] - top + 1, left : right + 1] *= factor
        border = power == 0
        if self._older:
            # Real echoes are not far below the noise for long; the junk is.
            faint = power < 0.25 * np.median(noise)
            border |= np.logical_and.accumulate(faint, 1)
            border |= np.logical_and.accumulate(faint[:, ::-1], 1)[:, ::-1]
        power -= noise
        power /= np.square(self._gain.rows(top, count))
        power[border] = np.nan
        return power


def _document(path: str) -> Element:
    try:
        size, file = gdal.VSIStatL(path).size, gdal.VSIFOpenL(path, "rb")
        text = gdal.VSIFReadL(1, size, file)
        gdal.VSIFCloseL(file)
        return fromstring(bytes(text))  # nosec B314
    except (AttributeError, TypeError, ParseError) as error:
        raise UserError(
            tr("{path} is missing or damaged. Download the product again.", path=path)
        ) from error


def _text(parent: Element, tag: str) -> str:
    return parent.findtext(f".//{tag}", "")


def _numbers(parent: Element, tag: str) -> np.ndarray:
    return np.array(_text(parent, tag).split(), float)
