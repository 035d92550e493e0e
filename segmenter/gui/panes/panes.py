"""Draws the original and the result side by side, with one viewport for both."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QBrush, QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from segmenter.gui.panes.images import checks, draw_pyramid
from segmenter.gui.panes.tools import HOVERED, Pane, Zones
from segmenter.workspace.display.pyramid import Closer, Pyramid
from segmenter.workspace.display.viewport import Viewport

if TYPE_CHECKING:
    from segmenter.editing.selection import Selection

_GAP = 2
_VEIL = 0.7  # the opacity of what covers a scene's other parts in the result pane


class Panes(QWidget):
    viewport_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.viewport = Viewport()
        self.original: Pyramid | None = None
        self.surroundings: Pyramid | None = None  # all of a scene, small
        self._closer: Closer | None = None
        self._result: Pyramid | None = None
        self._message = ""
        self.overlays: list[Callable[[Pane], object]] = []
        self._hovered: Selection | None = None
        self._marks_result = True
        self._zones: Zones = {}
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(360, 200)

    def fit(self, width: int, height: int) -> None:
        """Show the whole of a new picture."""
        self._zones.clear()
        self.look(Viewport((width, height), self.viewport.pane))

    def show_pictures(self, original: Pyramid | None, result: Pyramid | None, message: str) -> None:
        """`message` stands in for a result that isn't there yet."""
        if (original, result, message) != (self.original, self._result, self._message):
            same_left = original is self.original and original is not None
            self.original, self._result, self._message = original, result, message
            left = self.width() // 2 if same_left else 0
            self.update(left, 0, self.width() - left, self.height())

    def show_surroundings(self, overview: Pyramid | None, closer: Closer | None) -> None:
        self.surroundings, self._closer = overview, closer
        self.update()

    def show_hovered(self, segment: "Selection | None", *, in_both_panes: bool) -> None:
        if segment is not self._hovered or in_both_panes != self._marks_result:
            self._hovered, self._marks_result = segment, in_both_panes
            self.update()

    def look(self, viewport: Viewport) -> None:
        if viewport != self.viewport:
            self.viewport = viewport
            self.update()
            self.viewport_changed.emit()

    def in_pane(self, position: QPointF) -> tuple[float, float]:
        """A position in the widget as one in the pane under it, in the screen's pixels."""
        x, y = position.x() * self.devicePixelRatioF(), position.y() * self.devicePixelRatioF()
        return x - self.pane_left(position.x() > self.width() / 2), y

    def pane_left(self, side: int) -> int:
        return side * (self.viewport.pane[0] + _GAP)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._measure()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.DevicePixelRatioChange:
            self._measure()
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        ratio, behind = self.devicePixelRatioF(), checks(self.palette())
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), self.palette().dark())
            for side, pyramid in enumerate((self.original, self._result)):
                if side == 0 and event.rect().left() >= self.width() // 2:
                    continue
                painter.save()
                painter.scale(1 / ratio, 1 / ratio)
                painter.translate(self.pane_left(side), 0)
                painter.setClipRect(QRect(0, 0, *self.viewport.pane))
                if self.viewport.scene:
                    self._draw_surroundings(painter, behind, veiled=side == 1)
                if pyramid:
                    draw_pyramid(painter, pyramid, self.viewport, behind)
                    pane = Pane(painter, self.viewport, ratio, side == 1, self._zones)
                    self._draw_over(pane)
                painter.restore()
            middle = self.width() / 2
            painter.fillRect(QRectF(middle - 0.5, 0, 1, self.height()), self.palette().mid())
            if not self._result:
                left = middle if self.original else 0
                room = QRectF(left + 40, 0, self.width() - left - 80, self.height())
                painter.setPen(QColor(self.palette().placeholderText().color()))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(room, flags, self._message)

    def draw_tool(self, pane: Pane) -> None:
        """For subclasses."""

    def _draw_surroundings(self, painter: QPainter, behind: QBrush, *, veiled: bool) -> None:
        if self.surroundings:
            draw_pyramid(painter, self.surroundings, self.viewport.of_scene(), behind)
        if self._closer:
            pyramid, size, corner = self._closer
            draw_pyramid(painter, pyramid, self.viewport.of_part(size, corner), behind)
        if veiled:
            painter.setOpacity(_VEIL)
            painter.fillRect(QRect(0, 0, *self.viewport.pane), self.palette().dark())
            painter.setOpacity(1)

    def _draw_over(self, pane: Pane) -> None:
        pane.painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if self._hovered and (self._marks_result or not pane.is_result):
            pane.outline(self._hovered, HOVERED)
        for overlay in self.overlays:
            pane.painter.save()
            overlay(pane)
            pane.painter.restore()
        self.draw_tool(pane)

    def _measure(self) -> None:
        size = self.size() * self.devicePixelRatioF()
        pane = max(1, (size.width() - _GAP) // 2), max(1, size.height())
        self.look(replace(self.viewport, pane=pane))
