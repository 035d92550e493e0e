"""Labels and messages that show text as it is: Qt would take a name like <b>.png for markup."""

import re
from html import escape

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QMessageBox, QWidget

from segmenter.workspace.tasks.worker import Failure


def readable(text: str) -> str:
    """Marks each byte of a file name that isn't UTF-8, which Qt would silently leave out."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text)


class Label(QLabel):
    """`role` picks a look from the style sheet."""

    def __init__(self, text: str = "", role: str = "", *, wrap: bool = False) -> None:
        super().__init__(readable(text))
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setWordWrap(wrap)

    def setText(self, text: str) -> None:
        super().setText(readable(text))


class ElidedLabel(Label):
    """Gives way when its text is too long, instead of widening the window."""

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        room = self.contentsRect()
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, room.width())
        with QPainter(self) as painter:
            painter.drawText(room, self.alignment(), text)


def share_text(part: int, whole: int) -> str:
    return f"{part / whole:.1%}" if 1000 * part >= whole else "under 0.1%"


def tooltip(text: str) -> str:
    """Escaped rich text, which Qt also wraps."""
    return f"<qt>{escape(text)}</qt>"


def message_box(parent: QWidget, icon: QMessageBox.Icon, text: str) -> QMessageBox:
    box = QMessageBox(icon, "Segmenter", readable(text), parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box


def show_failure(parent: QWidget, failure: Failure) -> None:
    """A dialog, unless it is already up: a dragged slider may fail many times over."""
    boxes = parent.findChildren(QMessageBox)
    if not any(box.isVisible() and box.text() == readable(failure.message) for box in boxes):
        box = message_box(parent, QMessageBox.Icon.Warning, failure.message)
        box.setDetailedText(failure.details)
        box.setStandardButtons(QMessageBox.StandardButton.Ok)
        box.open()


def confirmed(parent: QWidget, question: str, yes: QMessageBox.StandardButton) -> bool:
    box = message_box(parent, QMessageBox.Icon.Question, question)
    box.setStandardButtons(yes | QMessageBox.StandardButton.Cancel)
    box.setDefaultButton(QMessageBox.StandardButton.Cancel)
    return box.exec() == yes
