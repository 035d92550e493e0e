"""What a tool is, and what an overlay draws with."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPen

from segmenter.arrays import Bytes
from segmenter.gui.panes.images import draw_pyramid, image_over
from segmenter.workspace.display.overlay import zones
from segmenter.workspace.display.pyramid import Pyramid
from segmenter.workspace.display.viewport import Viewport
from segmenter.workspace.state.edits import Gesture

if TYPE_CHECKING:
    from segmenter.editing.selection import Selection

Tints = tuple[int, int, int]  # ARGB of an outline's outer line, its inner line, and the inside
Zones = dict[Tints, "tuple[Selection, Viewport, Bytes]"]
# A light line in a dark one shows on any picture.
SELECTED = 0xFF0B3FA8, 0xFFFFFFFF, 0x442F80FF
HOVERED = 0xC0000000, 0xFFFFFFFF, 0x14FFFFFF


class Tool(NamedTuple):
    """A brush is used piece by piece during the drag; the other shapes once, on release."""

    name: str
    text: str  # in the menu
    label: str  # beside its icon in the toolbar; may be empty
    icon: str  # its name among the Material Design Icons
    key: str
    hint: str  # in the status bar
    shape: Literal["click", "brush", "line", "box", "lasso"]
    use: Callable[[Gesture], object]
    colour: Callable[[], str] = lambda: "#ffffff"  # of the line, box or lasso being drawn


class Pane(NamedTuple):
    """One pane while it is painted. The painter counts the screen's own pixels."""

    painter: QPainter
    viewport: Viewport
    ratio: float  # the screen's pixels to one of Qt's
    is_result: bool
    kept: Zones

    def place(self, x: float, y: float) -> QPointF:
        """Where a point of the picture is."""
        return QPointF(*self.viewport.to_pane(x, y))

    def outline(self, selection: "Selection", tints: Tints = SELECTED) -> None:
        kept = self.kept.get(tints)
        if not kept or kept[0] is not selection or kept[1] != self.viewport:
            drawn = zones(selection, self.viewport, round(self.ratio))
            kept = self.kept[tints] = selection, self.viewport, drawn
        image = image_over(kept[2])
        image.setColorTable([0, *tints])
        self.painter.save()
        self.painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)  # a slower path
        self.painter.drawImage(0, 0, image)
        self.painter.restore()

    def line(self, points: Sequence[Sequence[float]], radius: float, colour: str) -> None:
        """A round-ended line, whose points and radius are in the picture's pixels."""
        pen = QPen(QColor(colour), 2 * max(self.ratio, radius * self.viewport.zoom))
        pen.setCapStyle(Qt.PenCapStyle.RoundCap)
        pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        self.painter.setPen(pen)
        places = [self.place(*point) for point in points]
        self.painter.drawPoint(places[0])
        self.painter.drawPolyline(places)

    def image(self, pyramid: Pyramid) -> None:
        """An RGBA image over the whole picture."""
        draw_pyramid(self.painter, pyramid, self.viewport, QBrush())
