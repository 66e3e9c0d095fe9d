"""What the session draws over the map: the preview, the candidates, and the pixel in hand."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence

import numpy as np
from qgis.core import QgsCoordinateTransform, QgsCsException, QgsGeometry, QgsPointXY, QgsProject
from qgis.gui import QgsMapCanvas, QgsMapCanvasItem
from qgis.PyQt.QtCore import QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QImage, QPainter, QPainterPath, QPen, QPolygonF, QTransform

from ...geo.raster.grid import Grid, Window
from ...geo.vector.reproject import rings_of
from .pictures import HIGHLIGHT
from .session import Session

_PREVIEW_PIECE = 64  # small enough to be flat in any projection
_SCREEN_PIXELS_PER_PIXEL = 6
_BADGE = 6.0
_RING = 13.0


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
        return self.on_screen(pixel) + QPointF(2.2 * _BADGE, -2.2 * _BADGE)

    def pixel_under(self, point: QgsPointXY) -> int | None:
        with contextlib.suppress(QgsCsException):
            return self._grid.pixel_at(self._to_grid().transform(point))
        return None

    def in_scene(self, drawn: QgsGeometry) -> QgsGeometry:
        shape = QgsGeometry(drawn)
        shape.transform(self._to_grid())
        return shape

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
        """Find the pixels in view."""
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
        return seen if seen.width and seen.height else None

    def paint(self, painter: QPainter, *_: object) -> None:
        session = self._session
        with contextlib.suppress(QgsCsException):
            region = self._on_screen(session.region) if session.region else QPainterPath()
            if self.preview:
                # The analyst must judge the imagery itself, and not what the preview makes of it.
                shown, clear = QPainterPath(), QPainterPath(region)
                shown.addRect(self.boundingRect())
                if session.current is not None:
                    ring = QPainterPath()
                    ring.addEllipse(self.on_screen(session.current), 2 * _RING, 2 * _RING)
                    clear = clear.united(ring)
                painter.save()
                painter.setClipPath(shown.subtracted(clear))
                self._paint_preview(painter, *self.preview)
                painter.restore()
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for pixel in filter(session.is_open, session.candidates):
                if pixel != session.current:
                    self._paint_candidate(painter, pixel)
            if session.current is not None:
                row, column = divmod(session.current, self._grid.width)
                outline = self._corners(Window(column, row, 1, 1), self._to_canvas())
                painter.setBrush(Qt.BrushStyle.NoBrush)
                for colour, width in (("black", 3.5), (HIGHLIGHT, 1.5)):
                    painter.setPen(QPen(QColor(colour), width))
                    painter.drawPath(region)
                    painter.drawPolygon(outline)
                    painter.drawEllipse(self.on_screen(session.current), _RING, _RING)

    def _paint_preview(self, painter: QPainter, window: Window, image: QImage) -> None:
        transform = self._to_canvas()
        across, down = window.width / image.width(), window.height / image.height()
        for left, top, width, height in Grid(image.width(), image.height(), (), "").windows(
            _PREVIEW_PIECE, _PREVIEW_PIECE
        ):
            source, projection = QRectF(left, top, width, height), QTransform()
            placed = (
                window.left + across * left,
                window.top + down * top,
                across * width,
                down * height,
            )
            corners = source.topLeft(), source.topRight(), source.bottomRight(), source.bottomLeft()
            if QTransform.quadToQuad(
                QPolygonF(corners), self._corners(placed, transform), projection
            ):
                painter.save()
                painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
                painter.setTransform(projection, True)
                painter.drawImage(source, image, source)
                painter.restore()

    def _paint_candidate(self, painter: QPainter, pixel: int) -> None:
        """Draw a flag with no number on it, since numbers are the classes' keys."""
        badge, steps = self.badge_of(pixel), ((0, -1), (1, 0), (0, 1), (-1, 0))
        painter.setPen(QPen(QColor("white"), 1.5))
        painter.drawLine(self.on_screen(pixel), badge)
        painter.setPen(QColor("black"))
        painter.setBrush(QColor("white"))
        painter.drawPolygon(QPolygonF([badge + _BADGE * QPointF(*step) for step in steps]))

    def _on_screen(self, region: QgsGeometry) -> QPainterPath:
        path, shape = QPainterPath(), QgsGeometry(region)
        shape.transform(self._to_canvas())
        shape.mapToPixel(self._canvas.getCoordinateTransform())
        for ring in rings_of(shape):
            path.addPolygon(QPolygonF([QPointF(x, y) for x, y in ring.tolist()]))
        return path

    def _corners(self, window: Sequence[float], transform: QgsCoordinateTransform) -> QPolygonF:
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
