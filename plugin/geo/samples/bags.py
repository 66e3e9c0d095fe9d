"""Bags: the parts of chart polygons that a scene shows, with bounds that hold for those parts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from qgis.core import QgsGeometry, QgsSpatialIndex

from ...core.chips import Bounds
from ...core.errors import UserError
from ...core.i18n import listed, tr
from ...core.meanings import Matcher
from ...core.reporting import Reporter
from ..charts.chart import Chart
from ..raster.blocks import blocks_of
from ..raster.class_raster import counts_of
from ..raster.rasterize import NOTHING, Rasterizer, polygons_of
from ..raster.resampling import SceneView
from ..raster.scene import Scene
from ..vector.reproject import polygons_in

_GAP_CELLS_ACROSS = 1024
_SMALLEST_GAP_CELLS = 64
_WHOLLY_SEEN = 0.999


@dataclass(frozen=True)
class Bag:
    number: int  # the chart polygon's feature id
    geometry: QgsGeometry  # in the scene's CRS
    lower: list[float]
    upper: list[float]
    description: str
    pixels: int = 0
    coverage: float = 1.0
    attributes: list[Any] = field(default_factory=list)

    def reordered(self, order: Sequence[int]) -> Bag:
        lower, upper = ([side[k] for k in order] for side in (self.lower, self.upper))
        return replace(self, lower=lower, upper=upper)


@dataclass(frozen=True)
class SceneBags:
    scene: Scene
    classes: Sequence[str]
    bags: list[Bag]

    def with_classes(self, classes: Sequence[str], matcher: Matcher) -> SceneBags:
        """The same bags under other names for their classes, and in the order of those."""
        order = matcher.one_to_one(self.classes, classes, tr("The chart"))
        return SceneBags(self.scene, classes, [bag.reordered(order) for bag in self.bags])


def bounds_of(bags: Sequence[Bag]) -> Bounds:
    return Bounds(np.array([bag.lower for bag in bags]), np.array([bag.upper for bag in bags]))


def extract_bags(
    scene: Scene, chart: Chart, mask: list[QgsGeometry], reporter: Reporter
) -> SceneBags:
    grid, outline = scene.grid, scene.grid.outline()
    clipped = [
        polygon.geometry
        if outline.contains(polygon.geometry)
        else polygons_in(polygon.geometry.intersection(outline))
        for polygon in chart.sea
    ]
    # A polygon of unknown ice that lies on a known one takes its pixels out of that bag.
    unknown = [shape for shape, polygon in zip(clipped, chart.sea) if not polygon.shares]
    shapes = _without(clipped, [*chart.land, *mask], reporter)
    shapes = _without(shapes, [*unknown, *chart.no_data], reporter, only_smaller=True)
    inside, valid, gaps = _survey(scene, shapes, reporter)

    bags, unseen = [], []
    trimmed = _without(shapes, gaps, reporter)
    for index, polygon in enumerate(chart.sea):
        if polygon.shares is None:
            continue
        if not valid[index] or trimmed[index].isEmpty():
            unseen.append(polygon.number)
            continue
        own = _own_area(shapes[index], inside[index], grid.pixel_area)
        coverage = own / polygon.geometry.area() * valid[index] / inside[index]
        coverage = 1.0 if coverage > _WHOLLY_SEEN else float(coverage)
        charted = Bounds(*np.array(polygon.shares.bounds).T[:, None].round(9))
        bounds = charted.widened(np.array([coverage]))
        lower, upper = (side[0].round(9).tolist() for side in (bounds.lower, bounds.upper))
        bags.append(
            Bag(
                polygon.number,
                trimmed[index],
                lower,
                upper,
                polygon.shares.description,
                int(valid[index]),
                coverage,
                polygon.attributes,
            )
        )
    if not bags:
        raise UserError(
            tr(
                "{scene} has no valid pixels inside the chart's polygons. Check its no-data value, "
                "the mask, and that it overlaps the chart.",
                scene=scene.name,
            )
        )
    if unseen:
        reporter.info(
            tr(
                "Left out {count} with no valid pixel: feature id {numbers}.",
                count=len(unseen),
                numbers=listed(unseen),
            )
        )
    reporter.info(
        tr(
            "Kept {count} bags of {pixels:,} pixels. The scene shows {cut} only in part, so their "
            "bounds allow for the rest.",
            count=len(bags),
            pixels=sum(bag.pixels for bag in bags),
            cut=sum(bag.coverage < 1 for bag in bags),
        )
    )
    return SceneBags(scene, chart.classes, bags)


def _own_area(shape: QgsGeometry, pixels: int, pixel_area: float) -> float:
    """Its area or, where other polygons took more pixels than its outline explains, its pixels'."""
    tolerance = shape.length() * pixel_area**0.5 / 4
    return shape.area() if shape.area() - pixels * pixel_area < tolerance else pixels * pixel_area


def _without(
    shapes: list[QgsGeometry],
    holes: list[QgsGeometry],
    reporter: Reporter,
    *,
    only_smaller: bool = False,
) -> list[QgsGeometry]:
    index = QgsSpatialIndex()
    for number, hole in enumerate(holes):
        index.addFeature(number, hole.boundingBox())
    remains = []
    for shape in shapes:
        reporter.check_canceled()
        area = shape.area()
        for hole in (holes[number] for number in index.intersects(shape.boundingBox())):
            if not only_smaller or hole.area() < area:
                shape = polygons_in(shape.difference(hole))
        remains.append(shape)
    return remains


def _survey(
    scene: Scene, shapes: list[QgsGeometry], reporter: Reporter
) -> tuple[np.ndarray, np.ndarray, list[QgsGeometry]]:
    """Each shape's pixels and valid pixels, and rough outlines that lie within the scene's gaps."""
    grid, rasterizer = scene.grid, Rasterizer(scene.grid, shapes)
    step = min(1 << (max(grid.width, grid.height) // _GAP_CELLS_ACROSS).bit_length(), 256)
    coarse = grid.coarsened(step)
    gap = np.zeros((coarse.height, coarse.width), bool)
    inside, lost = np.zeros((2, len(shapes) + 1), np.int64)
    for window, _, pixels in blocks_of(SceneView(scene)):
        owner, missing = rasterizer.burn(window) + 1, np.isnan(pixels[0])
        inside += counts_of(owner, len(inside))
        if missing.any():
            lost += np.bincount(owner[missing], minlength=len(lost))
            missing = np.pad(missing, [(0, -side % step) for side in missing.shape], "edge")
            cells = np.asarray(missing.reshape(-1, step, missing.shape[1]).all(1))
            cells = np.asarray(cells.reshape(len(cells), -1, step).all(2))
            top, left = window.top // step, window.left // step
            gap[top : top + cells.shape[0], left : left + cells.shape[1]] = cells
        reporter.progress((window.top + window.height) / grid.height)
    gaps = [outline for _, outline in polygons_of(np.where(gap, 0, NOTHING), coarse)]
    large = [g.makeValid() for g in gaps if g.area() >= _SMALLEST_GAP_CELLS * coarse.pixel_area]
    return inside[1:], (inside - lost)[1:], large
