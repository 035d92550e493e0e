"""The mouse, gestures and keyboard on the panes."""

from dataclasses import dataclass

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QInputDevice,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPen,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QGestureEvent, QPinchGesture

from segmenter.gui.panes.panes import Panes
from segmenter.gui.panes.tools import Pane, Tool
from segmenter.workspace.state.edits import Gesture, Point

ZOOM_STEP = 2**0.5
_STROKE_RADIUS = 3
_KEY_STEP = 12
_ARROWS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
_TABBING = (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)


@dataclass(eq=False)
class _Drag:
    position: QPointF
    shift: float  # the left of the pane that it began in, which it stays with
    draws: bool
    path: list[Point]
    moved: bool = False


class Canvas(Panes):
    pointed = Signal()  # `pointer` has changed

    def __init__(self) -> None:
        super().__init__()
        self.tool: Tool | None = None
        self.brush_radius = 0.0  # on the screen, so zooming in makes the brush finer
        self.pointer: Point | None = None  # in the picture
        self._drag: _Drag | None = None
        self._by_keyboard = False
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.grabGesture(Qt.GestureType.PinchGesture)
        self.setAccessibleName("Original and result")
        self.setAccessibleDescription("Arrow keys move the pointer, and Space uses the tool.")

    @property
    def _shape(self) -> str:
        return self.tool.shape if self.tool else "click"

    def use(self, tool: Tool) -> None:
        self.tool, self._drag = tool, None
        self._set_cursor()
        self.update()

    def set_brush_radius(self, radius: float) -> None:
        self.brush_radius = radius
        self.update()

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        place = None if about is None else self.in_pane(about)
        self.look(self.viewport.zoomed(self.viewport.zoom * factor, place))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.original is None or self._drag:
            return
        position = event.position()
        draws = event.button() == Qt.MouseButton.LeftButton and self._shape != "click"
        shift = self.pane_left(position.x() > self.width() / 2)
        self._drag = _Drag(position, shift, draws, [])
        self._drag.path.append(self._in_picture(position))
        self._point(self._drag.path[0])
        if draws and self._shape == "brush":
            self._use_tool(self._drag.path, event.modifiers(), self._drag)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        drag, position = self._drag, event.position()
        if drag and drag.draws:
            drag.path.append(self._in_picture(position))
            if self._shape == "brush":
                self._use_tool(drag.path[-2:], event.modifiers(), drag)
        elif drag:
            move = position - drag.position
            if drag.moved or move.manhattanLength() >= QApplication.startDragDistance() / 2:
                drag.moved, drag.position = True, position
                self.setCursor(Qt.CursorShape.ClosedHandCursor)
                move *= self.devicePixelRatioF()
                self.look(self.viewport.panned(move.x(), move.y()))
        self._point(self._in_picture(position))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drag, self._drag = self._drag, None
        self._set_cursor()
        if drag and event.button() == Qt.MouseButton.LeftButton and not drag.moved:
            touches = any(self.viewport.holds(*point) for point in drag.path)
            if self._shape in ("box", "lasso") or (touches and self._shape != "brush"):
                self._use_tool(drag.path, event.modifiers())
            self.update()

    def focusInEvent(self, event: QFocusEvent) -> None:
        if self.original and event.reason() in _TABBING:
            self._point(self._keyboard_pointer(), by_keyboard=True)  # shows where the focus is

    def focusOutEvent(self, event: QFocusEvent) -> None:
        if self._by_keyboard and event.reason() in _TABBING:
            self._point(None)

    def leaveEvent(self, event: QEvent) -> None:
        self._point(None)

    def wheelEvent(self, event: QWheelEvent) -> None:
        touchpad = event.device().type() == QInputDevice.DeviceType.TouchPad
        if touchpad and not event.pixelDelta().isNull() and not event.modifiers():
            move = QPointF(event.pixelDelta()) * self.devicePixelRatioF()
            self.look(self.viewport.panned(move.x(), move.y()))
        else:
            self.zoom_by(ZOOM_STEP ** (event.angleDelta().y() / 240), event.position())
        self._point(self._in_picture(event.position()))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent):  # touchpads
            if event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
                self.zoom_by(1 + event.value(), event.position())
            return True
        if isinstance(event, QGestureEvent):  # touch screens
            pinch = event.gesture(Qt.GestureType.PinchGesture)
            if isinstance(pinch, QPinchGesture):
                self._drag = None
                self.zoom_by(pinch.scaleFactor(), self.mapFromGlobal(pinch.centerPoint()))
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        viewport, (x, y) = self.viewport, self._keyboard_pointer()
        if self.original and event.key() in _ARROWS:
            right, down = _ARROWS[Qt.Key(event.key())]
            fine = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            step = max(1, self._in_pixels(1 if fine else _KEY_STEP))
            x = min(max(x + right * step, 0), viewport.picture[0] - 0.5)
            y = min(max(y + down * step, 0), viewport.picture[1] - 0.5)
            self.look(viewport.revealing(x, y))
            self._point((x, y), by_keyboard=True)
        elif self.original and event.key() in (Qt.Key.Key_Space, Qt.Key.Key_Return):
            self._point((x, y), by_keyboard=True)
            self._use_tool([(x, y)], event.modifiers())
        else:
            super().keyPressEvent(event)

    def draw_tool(self, pane: Pane) -> None:
        if self.tool and self._drag and self._drag.draws and self._shape != "brush":
            path, colour = self._drag.path, self.tool.colour()
            if self._shape == "line":
                pane.line(path, self._in_pixels(_STROKE_RADIUS), colour)
            else:
                (left, top), (right, bottom) = path[0], path[-1]
                corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
                ring = [*(corners if self._shape == "box" else path), path[0]]
                pane.line(ring, self._in_pixels(2), "black")
                pane.line(ring, 0, colour)
        if self.pointer and (self._shape == "brush" or self._by_keyboard):
            radius = pane.ratio * (self.brush_radius if self._shape == "brush" else 5)
            for colour, width in (("black", 3), ("white", 1.2)):
                pane.painter.setPen(QPen(QColor(colour), width * pane.ratio))
                pane.painter.drawEllipse(pane.place(*self.pointer), radius, radius)

    def _use_tool(self, path: list[Point], keys: Qt.KeyboardModifier, drag: object = None) -> None:
        if self.tool:
            radius = {"brush": self.brush_radius, "line": _STROKE_RADIUS}.get(self._shape, 0)
            gesture = Gesture(
                (path[0], path[-1]) if self._shape == "box" else tuple(path),
                self._in_pixels(radius),
                self._in_pixels(1),
                shift=bool(keys & keys.ShiftModifier),
                control=bool(keys & keys.ControlModifier),
                alt=bool(keys & keys.AltModifier),
                drag=drag,
            )
            self.tool.use(gesture)

    def _keyboard_pointer(self) -> Point:
        viewport = self.viewport
        if self.pointer and viewport.holds(*self.pointer):
            return self.pointer
        return viewport.to_picture(viewport.pane[0] / 2, viewport.pane[1] / 2)

    def _in_pixels(self, length: float) -> float:
        return length * self.devicePixelRatioF() / self.viewport.zoom

    def _in_picture(self, position: QPointF) -> Point:
        x, y = self.in_pane(position)
        if self._drag:
            x = position.x() * self.devicePixelRatioF() - self._drag.shift
        return self.viewport.to_picture(x, y)

    def _point(self, pointer: Point | None, *, by_keyboard: bool = False) -> None:
        if self._shape == "brush" or self._drag or by_keyboard or self._by_keyboard:
            self.update()
        self.pointer, self._by_keyboard = pointer, by_keyboard
        self.pointed.emit()

    def _set_cursor(self) -> None:
        shapes = Qt.CursorShape
        self.setCursor(shapes.ArrowCursor if self._shape == "click" else shapes.CrossCursor)
