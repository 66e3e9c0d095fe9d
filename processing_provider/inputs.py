"""An algorithm's inputs in Floewise's terms: scenes, maps, charts, bags and labels."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack

from qgis.core import QgsMapLayer, QgsRasterLayer

from ..plugin.core import units
from ..plugin.core.enums import BackscatterUnit, LandChoice, ShareUnit
from ..plugin.core.i18n import listed, tr
from ..plugin.core.meanings import Matcher
from ..plugin.core.reporting import Reporter
from ..plugin.core.staging import Staging
from ..plugin.geo.charts.chart import Chart, ChartOptions, read_chart
from ..plugin.geo.charts.whole_chart import WholeChart
from ..plugin.geo.raster.class_raster import ClassRaster
from ..plugin.geo.raster.grid import Grid
from ..plugin.geo.raster.scene import Scene
from ..plugin.geo.samples.bag_layer import read_bags
from ..plugin.geo.samples.bags import SceneBags
from ..plugin.geo.samples.labels import Labels
from ..plugin.geo.vector.coastline import Coast
from ..plugin.geo.vector.files import file_of_layer, files_behind, layers_behind
from ..plugin.geo.vector.masks import Mask
from ..plugin.workflows.land import Land, remember_coastline
from . import keys
from .values import Values

_ONE_LAYER = ("raster", "source", "vector", "layer")
_FACTORS = {
    BackscatterUnit.AS_STORED: units.AS_STORED,
    BackscatterUnit.POWER: units.POWER,
    BackscatterUnit.AMPLITUDE: units.AMPLITUDE,
}


class Inputs:
    """Each file that is read is protected from being written over."""

    def __init__(
        self, values: Values, staging: Staging, cleanup: ExitStack, reporter: Reporter
    ) -> None:
        self._values, self._staging = values, staging
        self._cleanup, self._reporter = cleanup, reporter
        self.transforms = values.context.transformContext()
        self.layers = [each for layer in self._all_layers() for each in layers_behind(layer)]
        staging.protect(self._all_files())

    def matcher(self) -> Matcher:
        return Matcher.from_table(self._values.cells(keys.CLASSES))

    def unit(self) -> int | None:
        """Read the backscatter's unit, if it is given. With a chart, UNIT is the shares'."""
        has_chart = self._values.algorithm.parameterDefinition(keys.SCENE_UNIT) is not None
        name = keys.SCENE_UNIT if has_chart else keys.UNIT
        return _FACTORS.get(self._values.choice(name, BackscatterUnit))

    def scene(self) -> Scene:
        return self._scene_of(self._values.raster_layer(keys.RASTER))

    def scenes(self) -> list[Scene]:
        return list(map(self._scene_of, self._values.layers(keys.RASTERS)))

    def class_rasters(self, name: str) -> list[ClassRaster]:
        return list(map(ClassRaster.of_layer, self._values.layers(name)))

    def class_raster(self, name: str) -> ClassRaster:
        return ClassRaster.of_layer(self._values.raster_layer(name))

    def chart(self, raster: Scene | ClassRaster, options: ChartOptions) -> Chart:
        source, layer = self._values.source(keys.CHART), self._values.layer(keys.CHART)
        path = "" if layer is None else file_of_layer(layer)
        return read_chart(source, path, raster, options, self.transforms, self._reporter)

    def bags(self, only_of: Scene | None = None) -> list[SceneBags]:
        """Read the bags of every scene that they name, or only of one."""
        rasters = [only_of] if only_of else self.scenes()
        scenes = read_bags(
            self._values.layers(keys.BAGS),
            rasters,
            self.transforms,
            self._reporter,
            self.matcher(),
            self.unit(),
            only_given_rasters=only_of is not None,
        )
        for found in scenes:
            self._staging.protect(files_behind(found.scene.source))
            self._cleanup.callback(found.scene.release)
        return scenes

    def whole_chart(self) -> WholeChart:
        source, layer = self._values.source(keys.CHART), self._values.layer(keys.CHART)
        path, unit = (
            "" if layer is None else file_of_layer(layer),
            self._values.choice(keys.UNIT, ShareUnit),
        )
        return WholeChart(source, path, unit, self._reporter)

    def mask(self) -> Mask:
        if not self._values.has(keys.MASK):
            return Mask()
        layer = self._values.layer(keys.MASK)
        is_raster = isinstance(layer, QgsRasterLayer)
        return Mask(layer if is_raster else self._values.source(keys.MASK), self.transforms)

    def land(self, grid: Grid) -> Land:
        choice, coast = self._values.choice(keys.LAND, LandChoice), Coast(grid, self.transforms)
        own = self._values.layer(keys.COASTLINE)
        if own is not None or choice == LandChoice.FORGET:
            remember_coastline(own)
        coastline = None if own is None else coast.land_in(own)
        return Land(grid, coast, self.mask().on(grid), choice, coastline)

    def labels(self) -> Labels:
        source, field = self._values.source(keys.LABELS), self._values.text(keys.CLASS_FIELD)
        return Labels(source, field, self.transforms, self.matcher())

    def optional_labels(self) -> Labels | None:
        return self.labels() if self._values.has(keys.LABELS) else None

    def _scene_of(self, layer: QgsRasterLayer) -> Scene:
        scene = Scene.of_layer(layer, self.unit())
        undeclared = sorted(
            {
                value
                for band in (*scene.fill.values, filter(None, scene.fill.borders))
                for value in band
            }
        )
        if undeclared:
            values = listed(f"{value:g}" for value in undeclared)
            self._reporter.info(
                tr("{scene}: {values} is read as no data.", scene=scene.name, values=values)
            )
        scene.release()
        self._cleanup.callback(scene.release)
        return scene

    def _all_layers(self) -> Iterator[QgsMapLayer]:
        for definition in self._values.algorithm.parameterDefinitions():
            name, kind = definition.name(), definition.type()
            if kind == "multilayer":
                yield from self._values.layers(name)
            elif kind in _ONE_LAYER and (layer := self._values.layer(name)) is not None:
                yield layer

    def _all_files(self) -> Iterator[str]:
        for definition in self._values.algorithm.parameterDefinitions():
            if definition.type() == "file":
                yield self._values.path(definition.name())
        for layer in self.layers:
            yield from files_behind(file_of_layer(layer))
            if layer.providerType() == "gdal" or layer.source().startswith("/vsi"):
                yield from files_behind(layer.source())
