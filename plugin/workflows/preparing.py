"""From a download to a scene in a GeoTIFF, and any chart that came with it."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..core.i18n import tr
from ..core.staging import Staging
from ..geo.charts.sigrid import CodedPolygon, chart_table
from ..geo.raster.dates import ACQUIRED
from ..geo.raster.writer import RasterWriter
from ..geo.sar.preparing import chart_polygons, open_product, prepare
from ..geo.sar.stacking import open_exports, stack
from ..geo.vector.files import files_behind
from ..geo.vector.writer import Table
from .progress import Progress


@dataclass(frozen=True)
class Preparation:
    pixel_size: float
    incidence: bool = True
    wkt: str = ""
    unit: int | None = None


def prepare_scene(
    source: str, path: str, how: Preparation, staging: Staging, progress: Progress
) -> Table | None:
    """Write the scene to `path`, which is staged. Returns its chart, if the source holds one."""
    progress.step(tr("Calibrating"), 0.45)
    product, chart = open_product(source), None
    if product is None:
        exports = open_exports(source, how.unit)
        staging.protect(file for each in exports for file in files_behind(each.source))
        scene = stack(exports, how.pixel_size, how.wkt, progress)
    else:
        staging.protect(product.files)
        product = product if how.incidence else replace(product, incidence=None)
        scene = prepare(product, how.pixel_size, how.wkt, staging.scratch(path), progress)
        polygons = [CodedPolygon(*pair) for pair in chart_polygons(product, scene.grid)]
        chart = chart_table(polygons, scene.grid.crs) if polygons else None

    progress.step(tr("Writing the scene"), 0.9)
    with RasterWriter(path, scene.grid, scene.bands, floats=True) as writer:
        writer.note(ACQUIRED, scene.started)
        for window, values in scene.blocks:
            writer.write(window, values)
            progress.progress(window.top / scene.grid.height)
        progress.step(tr("Adding overviews"), 1)
        writer.finish(progress)
    return chart
