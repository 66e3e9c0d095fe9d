"""What the session draws over the map: the preview, numbered candidates, and the current pixel."""

from __future__ import annotations

import contextlib

import numpy as np
from qgis.core import QgsCoordinateTransform, QgsCsException, QgsGeometry, QgsPointXY, QgsProject
from qgis.gui import QgsMapCanvas, QgsMapCanvasItem
from qgis.PyQt.QtCore import QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QImage, QPainter, QPen, QPolygonF, QTransform

from ...geo.raster.grid import Window
from .pictures import HIGHLIGHT
from .session import Session

_PREVIEW_VALUES = 2_000_000
_LARGEST_PREVIEW = 640
_PREVIEW_PIECE = 64  # small enough to be flat in any projection
_SCREEN_PIXELS_PER_PIXEL = 6
_BADGE = 9.0


class Overlay(QgsMapCanvasItem):
    def __init__(self, canvas: QgsMapCanvas, session: Session) -> None:
        super().__init__(canvas)
        self._canvas, self._session, self._grid = canvas, session, session.scene.grid
        self.preview: tuple[Window, QImage] | None = None
        self.setZValue(100)

    def remove(self) -> None:
        self._canvas.scene().removeItem(self)

    def boundingRect(self) -> QRectF:
        return QRectF(self._canvas.rect())

    def updatePosition(self) -> None:
        self.prepareGeometryChange()
        self.setPos(0, 0)
        self.update()

    def on_screen(self, pixel: int) -> QPointF:
        row, column = divmod(pixel, self._grid.width)
        return self._screen(column + 0.5, row + 0.5, self._to_canvas())

    def badge_of(self, pixel: int) -> QPointF:
        return self.on_screen(pixel) + QPointF(1.7 * _BADGE, -1.7 * _BADGE)

    def pixel_under(self, point: QgsPointXY) -> int | None:
        with contextlib.suppress(QgsCsException):
            return self._grid.pixel_at(self._to_grid().transform(point))
        return None

    def centre_on(self, pixel: int, *, zoom: bool) -> None:
        with contextlib.suppress(QgsCsException):
            size = self.on_screen(pixel + 1 - 2 * (pixel % self._grid.width > 0)) - self.on_screen(
                pixel
            )
            self._canvas.setCenter(self._to_canvas().transform(self._grid.centre_of(pixel)))
            length = float(np.hypot(size.x(), size.y()))
            if zoom and 0 < length < _SCREEN_PIXELS_PER_PIXEL / 2:
                self._canvas.zoomByFactor(length / _SCREEN_PIXELS_PER_PIXEL)
            self._canvas.refresh()

    def window_in_view(self) -> Window | None:
        """The pixels in view or, where those are too many to classify at once, the middle ones."""
        view = QgsGeometry.fromRect(self._canvas.extent()).densifyByCount(4)
        try:
            view.transform(self._to_grid())
        except QgsCsException:
            return None
        box = self._grid.to_pixels(view).boundingBox()
        left, top, right, bottom = (
            int(np.clip(edge, -1, 2**30))
            for edge in (box.xMinimum(), box.yMinimum(), box.xMaximum() + 1, box.yMaximum() + 1)
        )
        seen = self._grid.clipped(Window(left, top, right - left, bottom - top))
        most = min(_LARGEST_PREVIEW, int((_PREVIEW_VALUES * 8 / self._session.scene.bands) ** 0.5))
        width, height = min(seen.width, most), min(seen.height, most)
        corner = seen.left + (seen.width - width) // 2, seen.top + (seen.height - height) // 2
        return Window(*corner, width, height).aligned() if width and height else None

    def paint(self, painter: QPainter, *_: object) -> None:
        session = self._session
        with contextlib.suppress(QgsCsException):
            if self.preview:
                self._paint_preview(painter, *self.preview)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for number, pixel in enumerate(session.candidates, 1):
                self._paint_candidate(painter, number, pixel)
            if session.current is not None:
                row, column = divmod(session.current, self._grid.width)
                outline = self._corners(Window(column, row, 1, 1), self._to_canvas())
                painter.setBrush(Qt.BrushStyle.NoBrush)
                for colour, width in (("black", 3.5), (HIGHLIGHT, 1.5)):
                    painter.setPen(QPen(QColor(colour), width))
                    painter.drawPolygon(outline)
                    painter.drawEllipse(self.on_screen(session.current), 13.0, 13.0)

    def _paint_preview(self, painter: QPainter, window: Window, image: QImage) -> None:
        transform = self._to_canvas()
        for piece in self._grid.part(window).windows(_PREVIEW_PIECE, _PREVIEW_PIECE):
            source, projection = QRectF(*piece), QTransform()
            placed = Window(window.left + piece.left, window.top + piece.top, *piece[2:])
            corners = [
                source.topLeft(),
                source.topRight(),
                source.bottomRight(),
                source.bottomLeft(),
            ]
            if QTransform.quadToQuad(
                QPolygonF(corners), self._corners(placed, transform), projection
            ):
                painter.save()
                painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
                painter.setTransform(projection, True)
                painter.drawImage(source, image, source)
                painter.restore()

    def _paint_candidate(self, painter: QPainter, number: int, pixel: int) -> None:
        session, badge = self._session, self.badge_of(pixel)
        fill = (
            HIGHLIGHT
            if pixel == session.current
            else "white"
            if session.is_open(pixel)
            else "#9aa3ad"
        )
        painter.setPen(QPen(QColor(fill), 1.5))
        if pixel != session.current:
            painter.drawLine(self.on_screen(pixel), badge)
        painter.setPen(QColor("black"))
        painter.setBrush(QColor(fill))
        painter.drawEllipse(badge, _BADGE, _BADGE)
        square = QRectF(badge.x() - _BADGE, badge.y() - _BADGE, 2 * _BADGE, 2 * _BADGE)
        painter.drawText(square, Qt.AlignmentFlag.AlignCenter, str(number))

    def _corners(self, window: Window, transform: QgsCoordinateTransform) -> QPolygonF:
        left, top, width, height = window
        steps = ((0, 0), (width, 0), (width, height), (0, height))
        return QPolygonF([self._screen(left + x, top + y, transform) for x, y in steps])

    def _screen(self, column: float, row: float, transform: QgsCoordinateTransform) -> QPointF:
        return self.toCanvasCoordinates(transform.transform(self._grid.point(column, row)))

    def _to_canvas(self) -> QgsCoordinateTransform:
        crs = self._canvas.mapSettings().destinationCrs()
        return QgsCoordinateTransform(self._grid.crs, crs, QgsProject.instance())

    def _to_grid(self) -> QgsCoordinateTransform:
        crs = self._canvas.mapSettings().destinationCrs()
        return QgsCoordinateTransform(crs, self._grid.crs, QgsProject.instance())
