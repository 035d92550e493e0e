"""A stack of rows, of which panels are made."""

from PySide6.QtWidgets import QFrame, QHBoxLayout, QVBoxLayout, QWidget

from segmenter.gui.widgets.labels import Label


class Column(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.rows = QVBoxLayout(self)
        self.rows.setContentsMargins(0, 0, 0, 0)
        self.rows.setSpacing(5)

    def add(self, *widgets: QWidget | None) -> None:
        """Add a row. None stretches."""
        row = QHBoxLayout()
        self.rows.addLayout(row)
        for widget in widgets:
            if widget is None:
                row.addStretch()
            else:
                row.addWidget(widget)

    def section(self, title: str, *beside: QWidget) -> None:
        """Add a rule and a heading."""
        self.rule()
        self.add(Label(title, "heading"), None, *beside)

    def rule(self) -> None:
        line = QFrame()
        line.setProperty("role", "rule")
        self.add(line)
