"""Rings, paths and captions that show on any picture: a light line in a dark one."""

from collections.abc import Iterator

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPen

from segmenter.gui.panes.tools import Pane

BACKING = QColor(24, 26, 30, 235)


def two_pens(pane: Pane, colour: str = "white") -> Iterator[None]:
    """Draw the same shape at each step."""
    pane.painter.setBrush(Qt.BrushStyle.NoBrush)
    for ink, width in (("black", 3.2), (colour, 1.5)):
        pen = QPen(QColor(ink), width * pane.ratio)
        pen.setCapStyle(Qt.PenCapStyle.RoundCap)
        pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        pane.painter.setPen(pen)
        yield


def ring(pane: Pane, centre: QPointF, radius: float) -> None:
    for _ in two_pens(pane):
        pane.painter.drawEllipse(centre, radius, radius)


def caption(pane: Pane, top_middle: QPointF, text: str) -> None:
    painter, font = pane.painter, pane.painter.font()
    font.setPixelSize(round(12 * pane.ratio))
    painter.setFont(font)
    metrics = painter.fontMetrics()
    box = QRectF(0, 0, metrics.horizontalAdvance(text) + 12 * pane.ratio, 20 * pane.ratio)
    box.moveTopLeft(top_middle - QPointF(box.width() / 2, 0))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(BACKING)
    painter.drawRoundedRect(box, 4 * pane.ratio, 4 * pane.ratio)
    painter.setPen(QColor("white"))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
    painter.setBrush(Qt.BrushStyle.NoBrush)
