"""What the window offers before a picture is open."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QIcon, QPixmap
from PySide6.QtWidgets import QGridLayout, QPushButton, QToolButton, QVBoxLayout, QWidget

from segmenter.gui.look.theme import LOGO
from segmenter.gui.widgets.labels import Label
from segmenter.workspace.samples import Sample, samples

_THUMBNAIL = QSize(120, 90)


class Welcome(QWidget):
    browse = Signal()
    browse_folders = Signal()
    chosen = Signal(Path)

    def __init__(self) -> None:
        super().__init__()
        logo = Label()
        logo.setPixmap(QIcon(str(LOGO)).pixmap(80, 80))
        button = QPushButton("Open a picture…")
        button.setProperty("role", "primary")
        button.setAutoDefault(True)  # Enter presses it
        button.setMinimumSize(190, 36)
        button.clicked.connect(self.browse)
        folders = QPushButton("Open a folder…", autoDefault=True)
        folders.setMinimumWidth(190)
        folders.clicked.connect(self.browse_folders)
        layout = QVBoxLayout(self)
        layout.addStretch(2)
        for widget, gap in (
            (logo, 0),
            (Label("Segmenter", "title"), 0),
            (Label("Turn a picture into regions and objects, live.", "muted"), 14),
            (button, 0),
            (folders, 0),
            (Label("You can also drop or paste a picture here, or try a sample.", "muted"), 22),
        ):
            layout.addWidget(widget, alignment=Qt.AlignmentFlag.AlignHCenter)
            layout.addSpacing(gap)
        grid = QGridLayout()
        grid.setVerticalSpacing(0)
        for column, sample in enumerate(samples(), start=1):
            credit = Label(sample.credit, "credit", wrap=True)
            credit.setAlignment(Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop)
            credit.setFixedWidth(_THUMBNAIL.width() + 12)
            grid.addWidget(self._button_for(sample), 0, column)
            grid.addWidget(credit, 1, column)
        grid.setColumnStretch(0, 1)
        grid.setColumnStretch(len(samples()) + 1, 1)
        layout.addLayout(grid)
        layout.addStretch(3)

    def _button_for(self, sample: Sample) -> QToolButton:
        size = _THUMBNAIL * 2  # sharp on HiDPI screens too
        picture = QPixmap(sample.thumbnail).scaled(
            size,
            Qt.AspectRatioMode.KeepAspectRatioByExpanding,
            Qt.TransformationMode.SmoothTransformation,
        )
        spare = picture.size() - size
        button = QToolButton()
        button.setText(sample.title)
        button.setAccessibleName(f"Sample: {sample.title}")
        button.setIcon(picture.copy(spare.width() // 2, 0, size.width(), size.height()))
        button.setIconSize(_THUMBNAIL)
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        button.clicked.connect(partial(self.chosen.emit, sample.path))
        return button
