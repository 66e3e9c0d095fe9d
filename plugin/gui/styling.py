"""Giving the active layer the look of an ice chart, or of a SAR scene."""

from __future__ import annotations

import html

from qgis.core import QgsRasterLayer, QgsVectorLayer
from qgis.gui import QgisInterface

from ..core.enums import Colouring
from ..core.errors import UserError
from ..core.i18n import tr
from ..geo.charts.chart_styles import style_chart
from ..geo.raster.class_raster import ClassRaster
from ..geo.vector.styles import style_backscatter, style_classes


def style_layer(iface: QgisInterface, colouring: Colouring) -> None:
    layer = iface.activeLayer()
    try:
        if isinstance(layer, QgsVectorLayer):
            style_chart(layer, colouring)
        elif isinstance(layer, QgsRasterLayer) and layer.providerType() == "gdal":
            is_map = layer.bandCount() == 1 and ClassRaster(layer.source()).names
            (style_classes if is_map else style_backscatter)(layer)
        else:
            raise UserError(tr("Select a chart or a scene in the Layers panel first."))
    except UserError as error:
        iface.messageBar().pushWarning("Floewise", html.escape(str(error)))
        return
    layer.triggerRepaint()
    layer.emitStyleChanged()
