"""A session in the map canvas: its overlay, preview and clicks."""

from __future__ import annotations

from qgis.core import QgsGeometry
from qgis.gui import QgsMapCanvas, QgsMapMouseEvent
from qgis.PyQt.QtCore import QObject, QPointF, QTimer

from ...core.protocol import PreviewBlock
from ...geo.raster.grid import Window
from .dock import CLASS_PREVIEW, NO_PREVIEW, UNCERTAINTY_PREVIEW
from .overlay import Overlay
from .pictures import class_picture, uncertainty_picture
from .session import Session

_SETTLE_MILLISECONDS = 120
_BADGE_REACH, _LABEL_REACH = 10, 5  # screen pixels


class CanvasView(QObject):
    def __init__(self, canvas: QgsMapCanvas, session: Session) -> None:
        super().__init__()
        self._canvas, self._session = canvas, session
        self.overlay = Overlay(canvas, session)
        self._preview, self._zoomed = NO_PREVIEW, False
        self._settled = QTimer(self, singleShot=True, interval=_SETTLE_MILLISECONDS)
        self._settled.timeout.connect(self._request_preview)
        canvas.extentsChanged.connect(self._settled.start)
        session.learnt.connect(self._request_preview)
        session.changed.connect(self.overlay.updatePosition)
        session.moved.connect(self._centre_on)

    def close(self) -> None:
        self._settled.stop()
        self._canvas.extentsChanged.disconnect(self._settled.start)
        self.overlay.remove()

    def set_preview(self, kind: int) -> None:
        self._preview, self.overlay.preview = kind, None
        self.overlay.update()
        self._settled.start()

    def click(self, event: QgsMapMouseEvent) -> None:
        """Pick a candidate's flag or a label nearby, else the pixel under the pointer."""
        session, overlay, where = self._session, self.overlay, QPointF(event.pos())
        pixel = overlay.pixel_under(event.mapPoint())
        near = [
            p
            for p in filter(session.is_open, session.candidates)
            if (overlay.badge_of(p) - where).manhattanLength() < _BADGE_REACH
        ]
        pixel = pixel if pixel is None else session.labels.covering(pixel) or pixel
        if pixel not in session.labels.by_pixel and pixel is not None:
            apart = {
                p: (overlay.on_screen(p) - where).manhattanLength() for p in session.labels.by_pixel
            }
            near += [p for p in sorted(apart, key=apart.__getitem__)[:1] if apart[p] < _LABEL_REACH]
        session.select(near[0] if near else pixel)

    def outline(self, drawn: QgsGeometry) -> None:
        self._session.outline(self.overlay.in_scene(drawn))

    def _centre_on(self, pixel: int) -> None:
        self.overlay.centre_on(pixel, zoom=not self._zoomed)
        self._zoomed = True

    def _request_preview(self) -> None:
        window = self.overlay.window_in_view()
        if window and self._preview != NO_PREVIEW and len(self._session.classes) > 1:
            colours = list(self._session.labels.colours.values())
            self._session.preview(window, lambda maps: self._show_preview(window, maps, colours))

    def _show_preview(self, window: Window, maps: PreviewBlock | None, colours: list[str]) -> None:
        self.overlay.preview = None
        if maps and self._preview == CLASS_PREVIEW:
            self.overlay.preview = window, class_picture(maps.positions, colours)
        elif maps and self._preview == UNCERTAINTY_PREVIEW:
            self.overlay.preview = window, uncertainty_picture(maps.uncertainty)
        self.overlay.update()
