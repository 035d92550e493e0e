"""A setting's size, shown on the original while its slider is held."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from segmenter.gui.panes.canvas import Canvas
from segmenter.gui.panes.images import image_over
from segmenter.gui.panes.marks import caption, ring
from segmenter.gui.panes.tools import Pane
from segmenter.settings import MIN_SIZE, RANGE, SPATIAL, Number
from segmenter.workspace.events import Event
from segmenter.workspace.method import in_range
from segmenter.workspace.workspace import Workspace

_TINT = 0xA0FFD21F
_TINT_CELLS = 320  # across a pane, at most


class BandwidthOverlay:
    def __init__(self, workspace: Workspace, canvas: Canvas, held: Event[[Number | None]]) -> None:
        self._workspace, self._canvas = workspace, canvas
        self._held: Number | None = None
        held.connect(self._hold)
        workspace.events.settings.connect(lambda: self._held and canvas.update())
        canvas.overlays.append(self._draw)

    def _hold(self, number: Number | None) -> None:
        self._held = number
        self._canvas.update()

    def _draw(self, pane: Pane) -> None:
        if pane.is_result or self._held not in (SPATIAL, RANGE, MIN_SIZE):
            return
        viewport, settings = pane.viewport, self._workspace.snapshot().state.settings
        middle = viewport.to_picture(viewport.pane[0] / 2, viewport.pane[1] / 2)
        x, y = (
            min(max(int(at), 0), size - 1)
            for at, size in zip(middle, viewport.picture, strict=True)
        )
        radius, text = settings.spatial_bandwidth, "Each pixel looks this far"
        if self._held is RANGE:
            self._tint(pane, (x, y))
            text = "Yellow: colours in range of the ring's middle"
        elif self._held is MIN_SIZE:
            radius, text = math.sqrt(settings.min_size / math.pi), "Smaller segments are absorbed"
        centre, radius = pane.place(x + 0.5, y + 0.5), radius * viewport.zoom
        ring(pane, centre, radius)
        below = min(radius + 8 * pane.ratio, viewport.pane[1] / 2 - 28 * pane.ratio)
        caption(pane, centre + QPointF(0, below), text)

    def _tint(self, pane: Pane, pixel: tuple[int, int]) -> None:
        """Mark the colours that can blend with this pixel's."""
        viewport, snapshot = pane.viewport, self._workspace.snapshot()
        step = math.ceil(max(viewport.pane) / _TINT_CELLS)
        columns, rows = (
            viewport.pixels(axis)[step // 2 :: step].clip(0, viewport.picture[axis] - 1)
            for axis in (0, 1)
        )
        is_within = in_range(snapshot.picture, snapshot.state.settings, pixel, rows, columns)
        image = image_over(cells := is_within.astype(np.uint8))
        image.setColorTable([0, _TINT])
        pane.painter.save()
        whole = QRectF(pane.place(0, 0), pane.place(*viewport.picture))
        pane.painter.setClipRect(whole & pane.painter.clipBoundingRect())
        pane.painter.drawImage(QRectF(0, 0, step * cells.shape[1], step * len(cells)), image)
        pane.painter.restore()
