"""A small map of a scene, which shows where the panes look and takes them elsewhere."""

from dataclasses import replace

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from segmenter.gui.panes.images import draw_pyramid
from segmenter.gui.panes.marks import two_pens
from segmenter.gui.panes.panes import Panes
from segmenter.gui.panes.tools import Pane
from segmenter.workspace.display.viewport import Viewport

_HEIGHT = 130


class Locator(QWidget):
    def __init__(self, panes: Panes) -> None:
        super().__init__()
        self._panes = panes
        self.setFixedHeight(_HEIGHT)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName("Overview of the scene")
        self.setToolTip("The whole scene. Click where you want to look.")
        panes.viewport_changed.connect(self.update)

    @property
    def viewport(self) -> Viewport:
        size = self.size() * self.devicePixelRatioF()
        return Viewport(self._panes.viewport.of_scene().picture, (size.width(), size.height()))

    def paintEvent(self, event: QPaintEvent) -> None:
        seen, ratio = self._panes.viewport.of_scene(), self.devicePixelRatioF()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().dark())
            painter.scale(1 / ratio, 1 / ratio)
            pane = Pane(painter, self.viewport, ratio, False, {})
            whole = QRectF(pane.place(0, 0), pane.place(*seen.picture))
            painter.fillRect(whole, self.palette().mid())  # its extent, where it has no data
            if overview := self._panes.surroundings:
                draw_pyramid(painter, overview, pane.viewport, QBrush())
            corners = (pane.place(*seen.to_picture(*corner)) for corner in ((0, 0), seen.pane))
            frame = (QRectF(*corners) & whole).adjusted(-1, -1, 1, 1)
            for _ in two_pens(pane):
                painter.drawRect(frame)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._go_to(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._go_to(event.position())

    def _go_to(self, position: QPointF) -> None:
        position *= self.devicePixelRatioF()
        (x, y), seen = self.viewport.to_picture(position.x(), position.y()), self._panes.viewport
        centre = x - seen.corner[0], y - seen.corner[1]
        self._panes.look(replace(seen, chosen_zoom=seen.chosen_zoom or 1, centre=centre))
