"""The page that shows an open picture: captions, panes, table and settings."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QComboBox,
    QHBoxLayout,
    QPushButton,
    QSizePolicy,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

from segmenter.gui.canvas import Canvas
from segmenter.gui.commands import Commands
from segmenter.gui.labels import ElidedLabel, Label
from segmenter.gui.panel import Panel
from segmenter.gui.table import SegmentTable
from segmenter.workspace import engine
from segmenter.workspace.inspection import Inspector
from segmenter.workspace.state import ALL_VIEWS, EFFECTS
from segmenter.workspace.workspace import Workspace

_FIRST_COMPILE = (
    "Compiling the engine for this computer.\n\n"
    "This takes a few seconds, and only the first time. From then on, the result follows the "
    "sliders live."
)


class Editor(QWidget):
    inspected = Signal()

    def __init__(self, workspace: Workspace, commands: Commands) -> None:
        super().__init__()
        self._workspace = workspace
        self._compiled = False
        self.inspector = Inspector(workspace, self.inspect)
        self.canvas, self.table = Canvas(), SegmentTable()
        self._notes = Label(role="badge", wrap=True)
        self.table.hide()
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=1)
        splitter.addWidget(self.canvas)
        splitter.addWidget(self.table)
        splitter.setSizes([650, 350])
        pictures = QVBoxLayout()
        pictures.addLayout(self._captions())
        pictures.addWidget(self._notes)
        pictures.addWidget(splitter, 1)
        self.panel = Panel(workspace, commands)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(pictures, 1)
        layout.addWidget(self.panel)

        self.panel.radius.valueChanged.connect(self.canvas.set_brush_radius)
        self.canvas.set_brush_radius(self.panel.radius.value())
        self.canvas.edited.connect(workspace.edit)
        self.canvas.pointed.connect(self.inspect)
        self.canvas.viewport_changed.connect(self._show_zoom)
        self.table.horizontalHeader().sortIndicatorChanged.connect(self.inspect)
        self.table.edited.connect(workspace.edit)
        self.table.visited.connect(
            lambda x, y: self.canvas.look(self.canvas.viewport.revealing(x, y))
        )
        self._wait = QTimer(self, interval=200, singleShot=True)  # until the first frame is there
        self._wait.timeout.connect(self.refresh)

    def show_table(self, shown: bool) -> None:
        if self.table.hasFocus():
            self.canvas.setFocus()  # or it would go to Auto, which Space presses
        self.table.setVisible(shown)
        self.inspect()

    def refresh(self) -> None:
        workspace = self._workspace
        document, frame = workspace.document, workspace.frame
        self._compiled &= frame is None
        self.panel.refresh()
        self._name.setText(
            "  ·  ".join(filter(None, [document.name, document.credit])) if document else ""
        )
        notes = document.picture.notes if document else ()
        self._notes.setText(" ".join(notes))
        self._notes.setVisible(bool(notes))
        self._views.blockSignals(True)
        self._views.setCurrentIndex(list(ALL_VIEWS).index(workspace.view))
        self._views.blockSignals(False)
        badge = self._badge_text()
        self._badge.setText(badge)
        self._badge.setVisible(bool(badge))
        self._retry.setVisible(
            bool(document and not workspace.activity and not workspace.up_to_date)
        )

        self.canvas.show_pictures(
            document.frames.original if document else None,
            frame.pyramid if frame else None,
            "" if frame else self._waiting_text(),
        )
        if document:
            marks = document.state.marks
            self.canvas.show_selection(marks.selection, in_both_panes=workspace.view not in EFFECTS)
            self.canvas.show_strokes(marks.strokes)
        self.inspect()

    def inspect(self) -> None:
        inspector = self.inspector
        inspector.follow(self.canvas.pointer, None if self.table.isHidden() else self.table.sorting)
        self.canvas.show_hovered(inspector.segment.pixels if inspector.segment else None)
        self.table.show_table(inspector.table, settled=inspector.settled)
        self.inspected.emit()

    def _captions(self) -> QHBoxLayout:
        self._name, self._zoom = ElidedLabel(role="muted"), Label(role="muted")
        self._badge = Label(role="badge")
        self._retry = QPushButton("Update")
        self._retry.clicked.connect(self._workspace.retry)
        self._views = QComboBox()
        self._views.setAccessibleName("View")
        self._views.addItems(list(ALL_VIEWS.values()))
        self._views.currentIndexChanged.connect(
            lambda index: self._workspace.show(list(ALL_VIEWS)[index])
        )
        captions = QHBoxLayout()
        for widgets in (
            (Label("Original", "heading"), self._name, self._zoom),
            (Label("Result", "heading"), self._views, ElidedLabel(), self._badge, self._retry),
        ):
            half = QWidget()
            half.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            row = QHBoxLayout(half)
            row.setContentsMargins(10, 5, 10, 5)
            row.setSpacing(8)
            for widget in widgets:
                row.addWidget(widget, isinstance(widget, ElidedLabel))
            captions.addWidget(half, 1)
        return captions

    def _show_zoom(self) -> None:
        self._zoom.setText(f"{self.canvas.viewport.zoom:.0%}")

    def _badge_text(self) -> str:
        workspace, frame = self._workspace, self._workspace.frame
        if frame is None:
            return ""
        if frame.result is None:
            return "Preview"
        if not workspace.activity and not workspace.up_to_date:
            return "Out of date"
        unselected = frame.request.view in EFFECTS and frame.request.effect is None
        return "Select an object first" if unselected else ""

    def _waiting_text(self) -> str:
        job = self._workspace.activity
        # Between two kernels nothing is being compiled, but the explanation must not flicker.
        self._compiled = job is not None and (self._compiled or engine.is_compiling())
        if job is None:
            return "No result yet."
        self._wait.start()
        return _FIRST_COMPILE if self._compiled and self._workspace.document else f"{job.title}…"
