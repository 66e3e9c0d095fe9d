"""From folders of scenes and charts to one layer of bags."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from statistics import mode

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsFields,
    QgsGeometry,
    QgsVectorLayer,
)

from ..core.bands import polarisations_in
from ..core.errors import Canceled, UserError, message_for
from ..core.i18n import listed, tr
from ..core.staging import Staging, with_sidecars
from ..geo.charts.chart import TIME_FIELDS, ChartOptions, read_chart
from ..geo.charts.downloads import chart_source
from ..geo.raster.dates import first_time, stamp
from ..geo.raster.scene import Scene
from ..geo.samples.bag_layer import bag_features, bag_fields, path_for_layer
from ..geo.samples.bags import extract_bags
from ..geo.sar.preparing import product_file
from ..geo.vector.reproject import place_whole
from ..geo.vector.sources import features_of, placed_polygons
from ..geo.vector.tables import feature_of, row_of
from ..geo.vector.writer import Table, write_table
from .preparing import Preparation, prepare_scene
from .progress import Progress

_RASTERS = (".tif", ".tiff", ".vrt", ".img")
_CHARTS = (".shp", ".gpkg", ".geojson", ".gml", ".zip")
_LEAST_COVER = 0.1  # of a scene, for a chart to count as covering it
WORK_SUFFIX = "_work"


@dataclass(frozen=True)
class Outcome:
    """What became of one file. It has a chart and bags, or else a reason."""

    file: str
    chart: str = ""
    hours: float | None = None  # between the scene and its chart
    bags: int = 0
    reason: str = ""


@dataclass(frozen=True)
class _ChartFile:
    path: Path
    time: datetime | None

    def layer(self) -> QgsVectorLayer:
        layer = QgsVectorLayer(chart_source(str(self.path)), self.path.name)
        if not layer.isValid():
            raise UserError(tr("{name} cannot be opened as a chart.", name=self.path.name))
        return layer


def _entries(folder: Path) -> Iterator[Path]:
    """List the files in a folder and below, taking a product's folder as one."""
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith(".") or (entry.is_dir() and entry.name.endswith(WORK_SUFFIX)):
            continue
        if entry.is_dir() and not any(
            (entry / n).exists() for n in ("manifest.safe", "product.xml")
        ):
            yield from _entries(entry)
        else:
            yield entry


def _is_product(path: Path) -> bool:
    return path.suffix.lower() == ".nc" or (
        (path.is_dir() or path.suffix.lower() == ".zip") and product_file(str(path)) is not None
    )


def _holds_bags(path: Path) -> bool:
    """An earlier run's output may lie among the charts."""
    is_quick = path.suffix.lower() == ".gpkg"
    return is_quick and "scene_id" in QgsVectorLayer(str(path)).fields().names()


class Archive:
    """Prepared scenes and each scene's bags are kept in `work`, so that a second run resumes."""

    def __init__(
        self,
        work: Path,
        options: ChartOptions,
        preparation: Preparation,
        most_apart: timedelta,
        context: QgsCoordinateTransformContext,
        progress: Progress,
    ) -> None:
        self._work, self._options, self._preparation = work, options, preparation
        self._most_apart, self._context, self._progress = most_apart, context, progress
        self.outcomes: list[Outcome] = []
        self._kept: dict[int, dict] = {}  # by the position of each one's outcome
        self._charts: list[_ChartFile] = []

    def read(self, scenes: Path, charts: Path) -> None:
        for path in _entries(charts):
            if path.suffix.lower() in _CHARTS:
                with self._carrying_on(path):
                    self._charts += (
                        [] if _is_product(path) or _holds_bags(path) else [self._dated(path)]
                    )
        files = [
            p
            for p in _entries(scenes)
            if p.is_dir() or p.suffix.lower() in (*_RASTERS, ".nc", ".zip")
        ]
        files = [path for path in files if path not in {chart.path for chart in self._charts}]
        self._work.mkdir(parents=True, exist_ok=True)
        for number, path in enumerate(files):
            self._progress.progress(number / len(files))
            with self._carrying_on(path):
                self._add(path)
        self._skip_odd_bands()

    @property
    def chart_files(self) -> list[Path]:
        return [chart.path for chart in self._charts]

    def table(self, output: str) -> Table:
        """All the bags are in the first scene's CRS. They keep none of their charts' attributes."""
        if not self._kept:
            raise UserError(tr("No scene could be paired with a chart. The log says why not."))
        first = next(iter(self._kept.values()))
        crs = QgsCoordinateReferenceSystem.fromWkt(first["wkt"])
        fields, features = bag_fields(QgsFields(), first["classes"]), []
        column = fields.indexOf("scene")
        for kept in self._kept.values():
            own, shapes = (
                QgsCoordinateReferenceSystem.fromWkt(kept["wkt"]),
                list(map(QgsGeometry.fromWkt, kept["shapes"])),
            )
            for shape, row in zip(
                shapes if own == crs else place_whole(shapes, own, crs, self._context), kept["rows"]
            ):
                shape.convertToMultiType()
                row[column] = path_for_layer(row[column], output)
                features.append(feature_of(fields, shape, row))
        return Table(fields, "MultiPolygon", crs, features)

    def _carrying_on(self, path: Path) -> ExitStack:
        """Note a file's failure, and go on to the next."""

        def note(_: object, error: BaseException | None, __: object) -> bool:
            if isinstance(error, Canceled) or not isinstance(error, Exception):
                return False
            self.outcomes.append(self._skipped(path.name, message_for(error)))
            return True

        stack = ExitStack()
        stack.push(note)
        return stack

    def _skipped(self, file: str, reason: str) -> Outcome:
        self._progress.warn(tr("Skipped {file}: {reason}", file=file, reason=reason))
        return Outcome(file, reason=reason)

    def _skip_odd_bands(self) -> None:
        """One model takes one set of bands, so only the commonest are kept."""
        bands = {position: kept["bands"] for position, kept in self._kept.items()}
        if not bands:
            return
        count = mode(map(len, bands.values()))
        named = {position: polarisations_in(own) for position, own in bands.items()}
        usual = mode([own for p, own in named.items() if own and len(bands[p]) == count] or [()])
        for position, own in named.items():
            if len(bands[position]) != count:
                reason = tr(
                    "It has {found} band(s), and most scenes have {usual}. If the odd one is the "
                    "incidence angle, prepare the products without it.",
                    found=len(bands[position]),
                    usual=count,
                )
            elif own and own != usual:
                reason = tr(
                    "It has polarisations {found}, and most scenes have {usual}. Train a model "
                    "for each.",
                    found=listed(own),
                    usual=listed(usual),
                )
            else:
                continue
            self.outcomes[position] = self._skipped(self.outcomes[position].file, reason)
            del self._kept[position]

    def _dated(self, path: Path) -> _ChartFile:
        time = first_time([path.name])
        if time is None:
            rows = map(row_of, features_of(layer := _ChartFile(path, None).layer()))
            time = first_time(
                [*map(next(rows, {}).get, TIME_FIELDS), layer.source().rpartition("/")[2]]
            )
        return _ChartFile(path, time)

    def _add(self, path: Path) -> None:
        source, own_chart = self._prepared(path) if _is_product(path) else (path, None)
        scene = Scene(str(source))
        try:
            bands = scene.info.band_names
            chart = _ChartFile(own_chart, scene.time) if own_chart else self._nearest(scene)
            record = self._work / f"{_fingerprint(source, chart.path, options=self._options)}.json"
            if not record.exists():
                with Staging() as staging:
                    Path(staging.stage(str(record))).write_text(
                        self._extracted(scene, chart), "utf-8"
                    )
        finally:
            scene.release()
        kept = json.loads(record.read_bytes()) | {"bands": bands}
        self._kept[len(self.outcomes)] = kept
        hours = (
            abs(scene.time - chart.time) / timedelta(hours=1) if scene.time and chart.time else None
        )
        name = path.name if own_chart else chart.path.name
        self.outcomes.append(Outcome(path.name, name, hours, len(kept["rows"])))
        self._progress.info(tr("{file}: {bags} bags from {chart}.", **vars(self.outcomes[-1])))

    def _prepared(self, path: Path) -> tuple[Path, Path | None]:
        stem = f"{path.stem[:80]}_{_fingerprint(path, options=self._preparation)[:6]}"
        scene, chart = self._work / f"{stem}.tif", self._work / f"{stem}.gpkg"
        if not scene.exists():
            with Staging() as staging:
                quiet, source = (
                    self._progress.quiet(),
                    product_file(str(path)) if path.is_dir() else str(path),
                )
                # The chart takes its name first, so a scene that exists has its chart already.
                staged_chart = staging.stage(str(chart))
                table = prepare_scene(
                    str(source), staging.stage(str(scene)), self._preparation, staging, quiet
                )
                if table:
                    write_table(staged_chart, table)
                else:
                    staging.withdraw(str(chart))
        return scene, chart if chart.exists() else None

    def _nearest(self, scene: Scene) -> _ChartFile:
        """Find the chart nearest in time that covers the scene."""
        if scene.time is None:
            raise UserError(tr("Its time is unknown. Put its date in its name, as in 20180124."))
        taken, outline = scene.time, scene.grid.outline()
        apart = {chart: abs(chart.time - taken) for chart in self._charts if chart.time}
        for chart in sorted(
            (c for c in apart if apart[c] <= self._most_apart), key=apart.__getitem__
        ):
            with self._carrying_on(chart.path):
                polygons = placed_polygons(chart.layer(), scene.grid, self._context)
                if (
                    sum(p.intersection(outline).area() for p in polygons)
                    >= _LEAST_COVER * outline.area()
                ):
                    return chart
        raise UserError(tr("No chart near {time} covers it.", time=stamp(taken)))

    def _extracted(self, scene: Scene, chart: _ChartFile) -> str:
        layer, quiet = chart.layer(), self._progress.quiet()
        found = extract_bags(
            scene, read_chart(layer, "", scene, self._options, self._context, quiet), [], quiet
        )
        found = replace(found, bags=[replace(bag, attributes=[]) for bag in found.bags])
        features = list(
            bag_features(
                found, bag_fields(QgsFields(), len(found.classes)), os.path.abspath(scene.source)
            )
        )
        kept = {"wkt": scene.grid.wkt, "classes": len(found.classes)}
        shapes, rows = (
            [f.geometry().asWkt(7) for f in features],
            [list(row_of(f).values()) for f in features],
        )
        return json.dumps(kept | {"shapes": shapes, "rows": rows})


def _fingerprint(*files: Path, options: object) -> str:
    """It changes with any of the files, and with a shapefile's table."""
    parts = [
        part
        for file in files
        for part in with_sidecars(file)
        if part.suffix in (file.suffix, ".dbf") and part.exists()
    ]
    facts = [(str(part.resolve()), part.stat().st_size, part.stat().st_mtime_ns) for part in parts]
    return hashlib.sha256(repr((facts, options)).encode()).hexdigest()[:16]
