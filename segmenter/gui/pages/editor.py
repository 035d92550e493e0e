"""The page that shows an open picture: captions, panes, table and settings."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QComboBox,
    QHBoxLayout,
    QPushButton,
    QSizePolicy,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

from segmenter.gui.commands import Commands
from segmenter.gui.jobs.job import Job, Shell
from segmenter.gui.pages.panel import Panel
from segmenter.gui.pages.table import SegmentTable
from segmenter.gui.widgets.labels import ElidedLabel, Label
from segmenter.workspace.display.viewport import Viewport
from segmenter.workspace.excerpt import FIRST_ZOOM
from segmenter.workspace.inspection import Inspector
from segmenter.workspace.tasks import engine
from segmenter.workspace.views import View

_FIRST_COMPILE = (
    "Compiling the engine for this computer.\n\n"
    "This takes a few seconds, and only the first time. From then on, the result follows the "
    "sliders live."
)


class Editor(QWidget):
    inspected = Signal()

    def __init__(self, shell: Shell, jobs: Sequence[Job], folder_bar: QWidget) -> None:
        super().__init__()
        self._workspace = workspace = shell.workspace
        self._table_command = shell.commands["table"]
        self._offered: Sequence[View] = ()
        self._history: object = None
        self._compiled = False
        self.inspector = Inspector(workspace, self.inspect)
        self.canvas, self.table = shell.canvas, SegmentTable()
        self._notes = Label(role="badge", wrap=True)
        self._notes.hide()
        self.table.hide()
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=1)
        splitter.addWidget(self.canvas)
        splitter.addWidget(self.table)
        splitter.setSizes([650, 350])
        pictures = QVBoxLayout()
        pictures.addLayout(self._captions(shell.commands, folder_bar))
        pictures.addWidget(self._notes)
        pictures.addWidget(splitter, 1)
        self.panel = Panel(shell, jobs)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(pictures, 1)
        layout.addWidget(self.panel)

        self.canvas.pointed.connect(self.inspect)
        self.canvas.viewport_changed.connect(self._show_zoom)
        self.table.sorted.connect(self.inspect)
        self.table.edited.connect(workspace.edit)
        self.table.visited.connect(
            lambda x, y: self.canvas.look(self.canvas.viewport.revealing(x, y))
        )
        self._wait = QTimer(self, interval=200, singleShot=True)  # until the first frame is there
        self._wait.timeout.connect(self._show_frame)
        events = workspace.events
        events.picture.connect(self._show_picture)
        events.view.connect(self._show_view)
        events.parts.connect(self.canvas.update)
        for event in (events.frame, events.activity):
            event.connect(self._show_frame)
        for event in (events.frame, events.parts, events.view):
            event.connect(self.inspect)
        events.activity.connect(self._follow_edits)

    def show_job(self, job: Job) -> None:
        self._offered = job.views
        with QSignalBlocker(self._views):
            self._views.clear()
            self._views.addItems([view.title for view in job.views])
        self.panel.show_job(job)
        if job.is_for_scenes and self._table_command.isChecked():
            self._table_command.setChecked(False)
            self.show_table(False)

    def show_table(self, shown: bool) -> None:
        if self.table.hasFocus():
            self.canvas.setFocus()  # or it would go to Auto, which Space presses
        self.table.setVisible(shown)
        self.inspect()

    def _follow_edits(self) -> None:
        """The table's rows wait until the last edit is made."""
        if not self.table.isHidden():
            self.inspect()

    def _show_picture(self) -> None:
        document = self._workspace.snapshot().document
        picture = document.picture
        name = None if self._workspace.snapshot().folder.paths else document.name
        self._name.setText("  ·  ".join(filter(None, [name, document.credit])))
        self._notes.setText(" ".join(picture.notes))
        self._notes.setVisible(bool(picture.notes))
        size, seen, excerpt = (
            (picture.width, picture.height),
            self.canvas.viewport,
            document.excerpt,
        )
        is_new = document.history is not self._history
        if excerpt and is_new:
            middle = size[0] / 2, size[1] / 2
            self.canvas.look(
                Viewport(size, seen.pane, FIRST_ZOOM, middle, excerpt.size, excerpt.corner)
            )
        elif excerpt:
            self.canvas.look(seen.of_part(size, excerpt.corner))
        elif is_new or size != seen.picture or seen.scene:
            self.canvas.fit(*size)
        self._history = document.history  # which another plane of the same picture shares

    def _show_view(self) -> None:
        with QSignalBlocker(self._views):
            self._views.setCurrentText(self._workspace.view.title)
        self.canvas.update()

    def _show_frame(self) -> None:
        workspace = self._workspace
        document, frame = workspace.document, workspace.frame
        self._compiled &= frame is None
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

    def inspect(self) -> None:
        inspector = self.inspector
        inspector.follow(self.canvas.pointer, None if self.table.isHidden() else self.table.sorting)
        tool = self.canvas.tool
        # Beside a selection that ignores segments, a segment's outline looks like a hole in it.
        distracts = self._workspace.view.bare and tool is not None and tool.shape != "click"
        hovered = inspector.segment.pixels if inspector.segment and not distracts else None
        self.canvas.show_hovered(hovered, in_both_panes=not self._workspace.view.bare)
        self.table.show_table(inspector.table, settled=inspector.settled)
        self.inspected.emit()

    def _captions(self, commands: Commands, folder_bar: QWidget) -> QHBoxLayout:
        self._name, self._zoom = ElidedLabel(role="muted"), Label(role="muted")
        self._badge = Label(role="badge")
        self._retry = QPushButton("Update")
        self._retry.clicked.connect(self._workspace.retry)
        self._views = QComboBox()
        self._views.setAccessibleName("View")
        self._views.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self._views.currentIndexChanged.connect(
            lambda index: self._workspace.show(self._offered[index])
        )
        zooming = map(commands.icon_button, ("zoom out", "zoom in", "fit", "actual size"))
        captions = QHBoxLayout()
        for widgets in (
            (Label("Original", "heading"), folder_bar, self._name, self._zoom, *zooming),
            (Label("Result", "heading"), self._views, ElidedLabel(), self._badge, self._retry),
        ):
            half = QWidget()
            half.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            row = QHBoxLayout(half)
            row.setContentsMargins(10, 5, 10, 5)
            row.setSpacing(6)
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
            return "Preview, without the models" if frame.is_stand_in else "Preview"
        if not workspace.activity and not workspace.up_to_date:
            return "Out of date"
        return frame.drawing.badge

    def _waiting_text(self) -> str:
        task = self._workspace.activity
        # Between two kernels nothing is being compiled, but the explanation must not flicker.
        self._compiled = task is not None and (self._compiled or engine.is_compiling())
        if task is None:
            return "No result yet."
        self._wait.start()
        return _FIRST_COMPILE if self._compiled and self._workspace.document else f"{task.title}…"
