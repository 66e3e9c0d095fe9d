"""The values of an algorithm's parameters, each read as its own type."""

from __future__ import annotations

from enum import IntEnum
from typing import Any, TypeVar

from qgis.core import (
    NULL,
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeatureSource,
    QgsMapLayer,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingUtils,
    QgsRasterLayer,
)

from ..plugin.core.errors import UserError
from ..plugin.core.i18n import tr

Choice = TypeVar("Choice", bound=IntEnum)
Found = TypeVar("Found")


class Values:
    def __init__(
        self,
        algorithm: QgsProcessingAlgorithm,
        given: dict[str, Any],
        context: QgsProcessingContext,
    ) -> None:
        self.algorithm, self.given, self.context = algorithm, given, context

    def has(self, name: str) -> bool:
        given = self.given.get(name)
        return not (given is None or given == NULL or given == "")

    def boolean(self, name: str) -> bool:
        return self.algorithm.parameterAsBoolean(self.given, name, self.context)

    def integer(self, name: str) -> int:
        return self.algorithm.parameterAsInt(self.given, name, self.context)

    def number(self, name: str) -> float:
        return self.algorithm.parameterAsDouble(self.given, name, self.context)

    def text(self, name: str) -> str:
        return self.algorithm.parameterAsString(self.given, name, self.context)

    def choice(self, name: str, kind: type[Choice]) -> Choice:
        return kind(self.algorithm.parameterAsEnum(self.given, name, self.context))

    def choices(self, name: str, kind: type[Choice]) -> list[Choice]:
        return list(map(kind, self.algorithm.parameterAsEnums(self.given, name, self.context)))

    def cells(self, name: str) -> list[object]:
        """Read a table, row by row."""
        return self.algorithm.parameterAsMatrix(self.given, name, self.context) * self.has(name)

    def fields(self, name: str) -> list[str]:
        if Qgis.QGIS_VERSION_INT >= 33200:
            return self.algorithm.parameterAsStrings(self.given, name, self.context)
        return self.algorithm.parameterAsFields(self.given, name, self.context)

    def crs(self, name: str) -> QgsCoordinateReferenceSystem:
        return self.algorithm.parameterAsCrs(self.given, name, self.context)

    def path(self, name: str) -> str:
        return self.algorithm.parameterAsFile(self.given, name, self.context)

    def raster_layer(self, name: str) -> QgsRasterLayer:
        return self._found(
            self.algorithm.parameterAsRasterLayer(self.given, name, self.context), name
        )

    def source(self, name: str) -> QgsFeatureSource:
        return self._found(self.algorithm.parameterAsSource(self.given, name, self.context), name)

    def layer(self, name: str) -> QgsMapLayer | None:
        """Find the layer behind a raster or a source, whatever is selected in it."""
        given = self.given.get(name)
        if isinstance(given, QgsProcessingFeatureSourceDefinition):
            given = given.source.valueAsString(self.context.expressionContext())[0]
        if not self.has(name):
            return None
        return self.algorithm.parameterAsLayer({name: given}, name, self.context)

    def layers(self, name: str) -> list[QgsMapLayer]:
        """Open a list of layers. QGIS alone would pass over those that it cannot."""
        given = self.given.get(name)
        for each in given if isinstance(given, list) else [given]:
            if each and isinstance(each, str):
                self._found(QgsProcessingUtils.mapLayerFromString(each, self.context), name, each)
        return self.algorithm.parameterAsLayerList(self.given, name, self.context)

    def _found(self, value: Found | None, name: str, source: str = "") -> Found:
        if value is None:
            raise UserError(
                tr(
                    "{title} cannot be opened: {value}. Check that the file is there and whole.",
                    title=self.algorithm.parameterDefinition(name).description(),
                    value=source or self.given.get(name),
                )
            )
        return value
