"""Small plots in the theme's own colours."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from qgis.PyQt.QtCore import QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QImage, QPainter, QPen, QPolygonF
from qgis.PyQt.QtWidgets import QWidget

from .pictures import HIGHLIGHT

_TOP_LEFT = Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignLeft
_TOP_RIGHT = Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignRight


class Plot(QWidget):
    """A framed panel with a title and a note above what `draw` puts in the unit square."""

    def __init__(self, title: str, height: int) -> None:
        super().__init__()
        self.title, self.note, self.emphasised = title, "", False
        self.setFixedHeight(height)
        self.setAccessibleName(title)

    def paintEvent(self, _: object) -> None:
        painter, palette = QPainter(self), self.palette()
        frame = QRectF(self.rect()).adjusted(1, 1, -1, -1)
        painter.fillRect(frame, palette.base())
        painter.setPen(QPen(palette.highlight(), 2) if self.emphasised else QPen(palette.mid(), 1))
        painter.drawRect(frame)
        # QGIS's dark themes darken the palette's base but leave its text black.
        self._ink = QColor("#eeeeee" if palette.base().color().lightness() < 128 else "#202020")
        painter.setPen(self._ink)
        inside = frame.adjusted(5, 2, -5, -5)
        painter.drawText(inside, _TOP_LEFT, self.title)
        painter.drawText(inside, _TOP_RIGHT, self.note)
        self._area = inside.adjusted(0, self.fontMetrics().height() + 3, 0, 0)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.draw(painter)
        painter.end()

    def draw(self, painter: QPainter) -> None:
        raise NotImplementedError

    def at(self, x: float, y: float) -> QPointF:
        area = self._area
        return QPointF(area.left() + x * area.width(), area.bottom() - y * area.height())


class Curve(Plot):
    def __init__(self, title: str, height: int) -> None:
        super().__init__(title, height)
        self.points: list[tuple[float, float]] = []

    def show_values(
        self, x: Sequence[float], y: Sequence[float], note: str, floor: float | None = None
    ) -> None:
        def scaled(values: Sequence[float], low: float | None = None) -> np.ndarray:
            low = min(values) if low is None else low
            span = max(values) - low
            return (np.array(values) - low) / span if span else np.full(len(values), 0.5)

        self.points, self.note = list(zip(scaled(x), scaled(y, floor))) if len(x) else [], note
        self.update()

    def draw(self, painter: QPainter) -> None:
        points = [self.at(*point) for point in self.points]
        painter.setPen(QPen(self.palette().highlight(), 1.6))
        painter.drawPolyline(QPolygonF(points))
        painter.setBrush(self.palette().highlight())
        for point in points if len(points) <= 30 else []:
            painter.drawEllipse(point, 2.0, 2.0)


class Histogram(Plot):
    """From 0 to 1, with a solid line at the mean and a dotted one at the first quartile."""

    def __init__(self, title: str) -> None:
        super().__init__(title, 64)
        self.counts: list[int] = []
        self.mean = self.quartile = 0.0

    def draw(self, painter: QPainter) -> None:
        if not self.counts:
            return
        for index, count in enumerate(self.counts):
            top_left = self.at(index / len(self.counts), count / max(self.counts))
            bar = QRectF(top_left, self.at((index + 0.9) / len(self.counts), 0))
            painter.fillRect(bar, self.palette().highlight())
        for x, style in ((self.mean, Qt.PenStyle.SolidLine), (self.quartile, Qt.PenStyle.DotLine)):
            painter.setPen(QPen(self._ink, 1.6, style))
            painter.drawLine(self.at(x, 0), self.at(x, 1))


class ChipView(QWidget):
    """A square image with its middle pixel outlined."""

    def __init__(self, side: int) -> None:
        super().__init__()
        self.image: QImage | None = None
        self.setFixedSize(side, side)

    def paintEvent(self, _: object) -> None:
        painter, frame = QPainter(self), QRectF(self.rect())
        painter.fillRect(frame, self.palette().base())
        if self.image:
            painter.drawImage(frame, self.image)
            pixel = frame.width() / self.image.width() + 2
            middle = QRectF(0, 0, pixel, pixel)
            middle.moveCenter(frame.center())
            for colour, width in (("black", 3), (HIGHLIGHT, 1)):
                painter.setPen(QPen(QColor(colour), width))
                painter.drawRect(middle)
        painter.end()
