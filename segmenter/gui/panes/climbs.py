"""The path from the pixel under the pointer to its mode: in the picture, and in colour."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor

from segmenter.arrays import Doubles
from segmenter.gui.panes.canvas import Canvas
from segmenter.gui.panes.images import image_over
from segmenter.gui.panes.marks import caption, ring, two_pens
from segmenter.gui.panes.tools import Pane, Tool
from segmenter.phrases import counted
from segmenter.workspace.method import Climb, climb_from
from segmenter.workspace.workspace import Workspace

_INSET, _MARGIN = 190, 8
_PATH_COLOUR = "#ffd21f"
_DARK_GROUND, _LIGHT_GROUND = QColor(28, 30, 34), QColor(232, 234, 238)


class ClimbOverlay:
    def __init__(self, workspace: Workspace, canvas: Canvas) -> None:
        self._workspace, self._canvas = workspace, canvas
        self._worker = workspace.worker(lambda: None)
        self.shown: Climb | None = None
        self.tool = Tool(
            "path",
            "Follow a &Pixel to Its Mode",
            "Path",
            "map-marker-path",
            "P",
            "Point at a pixel to see it climb to its mode. The rings are the two bandwidths.",
            "click",
            lambda _: None,
        )
        canvas.pointed.connect(self._follow)
        workspace.events.frame.connect(self._follow)

    def _follow(self) -> None:
        frame, pointer = self._workspace.frame, self._canvas.pointer
        if self._canvas.tool == self.tool and pointer and frame and (result := frame.result):
            self._worker.replace("Climbing", lambda _: climb_from(result, *pointer), self._show)
        elif self.shown or self._worker.tasks:
            self._worker.abandon()
            self._show(None)

    def _show(self, climb: Climb | None) -> None:
        self.shown = climb
        self._canvas.update()

    def draw(self, pane: Pane) -> None:
        if not (climb := self.shown) or self._canvas.tool != self.tool:
            return
        viewport = pane.viewport
        places = climb.places * viewport.zoom + viewport.to_pane(0, 0)
        _draw_path(pane, places, climb.radius * viewport.zoom)
        # Each pane has one inset, in the corner away from the path.
        side, margin = min(_INSET * pane.ratio, min(viewport.pane) / 2), _MARGIN * pane.ratio
        is_low = places[0, 1] > viewport.pane[1] / 2
        top = margin if is_low else viewport.pane[1] - side - margin - 24 * pane.ratio
        box = QRectF(viewport.pane[0] / 2 - side / 2, top, side, side)
        pane.painter.save()
        pane.painter.setClipRect(box, Qt.ClipOperation.IntersectClip)
        pane.painter.fillRect(box, _LIGHT_GROUND if climb.is_dark else _DARK_GROUND)
        (_draw_colours if pane.is_result else _draw_close_up)(pane, box, climb)
        pane.painter.restore()
        for _ in two_pens(pane):
            pane.painter.drawRect(box)
        text = f"In the picture: {counted(len(places) - 1, 'step')}"
        below = QPointF(box.center().x(), box.bottom() + 4 * pane.ratio)
        caption(pane, below, "In colour: lighter is higher" if pane.is_result else text)


def _draw_close_up(pane: Pane, box: QRectF, climb: Climb) -> None:
    left, top, width, height = climb.box
    zoom = box.width() / max(width, height)
    target = QRectF(box.x(), box.y(), width * zoom, height * zoom)
    pane.painter.drawImage(target, image_over(climb.close_up))
    _draw_path(pane, (climb.places - (left, top)) * zoom + (box.x(), box.y()), climb.radius * zoom)


def _draw_colours(pane: Pane, box: QRectF, climb: Climb) -> None:
    """The pixels along the way, each in its own colour, at the place of that colour."""
    zoom = box.width() / 2 / max(2.5, np.abs(climb.colours).max() + 1)
    middle, dot = np.array([box.center().x(), box.center().y()]), 3 * pane.ratio
    corners = middle + climb.cloud * (zoom, -zoom) - dot / 2
    for (x, y), colour in zip(corners.tolist(), climb.cloud_rgb.tolist(), strict=True):
        pane.painter.fillRect(QRectF(x, y, dot, dot), QColor(*colour))
    _draw_path(pane, middle + climb.colours * (zoom, -zoom), zoom)


def _draw_path(pane: Pane, places: Doubles, bandwidth: float) -> None:
    """From a small ring at the pixel to a dot at the mode, with the last window around it."""
    points, size = [QPointF(x, y) for x, y in places.tolist()], 3 * pane.ratio
    ring(pane, points[-1], bandwidth)
    for _ in two_pens(pane, _PATH_COLOUR):
        pane.painter.drawPolyline(points)
        pane.painter.drawEllipse(points[0], size, size)
    pane.painter.setBrush(QColor(_PATH_COLOUR))
    pane.painter.setPen(QColor("black"))
    pane.painter.drawEllipse(points[-1], 1.3 * size, 1.3 * size)
    pane.painter.setBrush(Qt.BrushStyle.NoBrush)
