"""The pixel's value in each band, against the range of each class's labels."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from qgis.PyQt.QtCore import QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QPainter, QPen, QPolygonF

from ...core.i18n import tr
from .assistant import Bands
from .plots import Plot

_MOST_NAMED = 4


class BandPlot(Plot):
    def __init__(self, height: int) -> None:
        super().__init__(tr("Pixel and classes"), height)
        self.bands: Bands | None = None
        self.pixel: np.ndarray | None = None
        self.ranges: dict[str, np.ndarray] = {}  # (2, bands), by colour

    def show_pixel(
        self, bands: Bands | None, pixel: np.ndarray | None, ranges: Mapping[str, np.ndarray]
    ) -> None:
        self.bands, self.pixel, self.ranges = bands, pixel, dict(ranges)
        self.update()

    def captions(self) -> list[str]:
        if self.bands is None or len(self.bands.names) > _MOST_NAMED:
            return []
        values = [np.nan] * len(self.bands.names) if self.pixel is None else self.pixel
        return [
            f"{name}\n" + (f"{value:.3g} {unit}".strip() if np.isfinite(value) else "")
            for name, value, unit in zip(self.bands.names, values, self.bands.units)
        ]

    def draw(self, painter: QPainter) -> None:
        if self.bands is None:
            return
        bands, captions = self.bands, self.captions()
        count = len(bands.names)
        text = 2 * self.fontMetrics().height() * bool(captions)
        self._area.setBottom(self._area.bottom() - text)

        def points(values: np.ndarray, shift: float = 0) -> list[QPointF]:
            heights = bands.stretched(values[:, None])[:, 0]
            return [self.at((n + 0.5 + shift) / count, y) for n, y in enumerate(heights.tolist())]

        for number, (colour, (low, high)) in enumerate(self.ranges.items()):
            if captions:
                shift = 0.7 * ((number + 0.5) / len(self.ranges) - 0.5)
                for ink, width in (("#606060", 6), (colour, 4.5)):
                    painter.setPen(QPen(QColor(ink), width))
                    for ends in zip(points(low, shift), points(high, shift)):
                        painter.drawLine(ends[0], ends[1] - QPointF(0, 0.5))
            else:
                shade = QColor(colour)
                shade.setAlpha(70)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(shade)
                painter.drawPolygon(QPolygonF([*points(low), *points(high)[::-1]]))
        painter.setPen(QPen(self._ink, 1.6))
        if self.pixel is not None and np.isfinite(self.pixel).all():
            if captions:
                for ends in zip(points(self.pixel, -0.44), points(self.pixel, 0.44)):
                    painter.drawLine(*ends)
            else:
                painter.drawPolyline(QPolygonF(points(self.pixel)))
        for number, caption in enumerate(captions):
            corner = self.at(number / count, 0) + QPointF(0, 3)
            box = QRectF(corner.x(), corner.y(), self._area.width() / count, text)
            painter.drawText(box, Qt.AlignmentFlag.AlignHCenter, caption)
