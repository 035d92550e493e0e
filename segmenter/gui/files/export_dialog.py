"""Choosing what to export, with a preview of the real file and its size."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QHBoxLayout,
    QListWidget,
    QVBoxLayout,
    QWidget,
)

from segmenter.arrays import Bytes
from segmenter.gui.jobs.job import Job
from segmenter.gui.panes.images import checks, image_over
from segmenter.gui.widgets.labels import Label, share_text
from segmenter.gui.widgets.sliders import NumberBox
from segmenter.phrases import size_text
from segmenter.workspace.exports import FORMATS, Export, Trial
from segmenter.workspace.tasks.worker import Call, Failure, Task
from segmenter.workspace.workspace import Workspace


def size_beside_original(size: int, original: int | None) -> str:
    if not original:
        return size_text(size)
    return (
        f"{size_text(size)}, {share_text(size, original)} of the original's {size_text(original)}"
    )


class _Thumbnail(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._pixels: Bytes | None = None
        self.setMinimumSize(460, 290)

    def show_pixels(self, pixels: Bytes | None) -> None:
        self._pixels = pixels
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().dark())
            if self._pixels is not None:
                image, area = image_over(self._pixels), QRectF()
                room = self.size() - QSize(16, 16)
                area.setSize(image.size().scaled(room, Qt.AspectRatioMode.KeepAspectRatio))
                area.moveCenter(QRectF(self.rect()).center())
                painter.fillRect(area, checks(self.palette()))
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.drawImage(area, image)


class ExportDialog(QDialog):
    chosen = Signal(object, str)  # the export, and the suffix

    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._worker = workspace.worker(lambda: None, self._refused)
        self.setWindowTitle("Export As")
        self.kinds = QListWidget()
        self.kinds.setAccessibleName("What to export")
        self._exports: list[tuple[Export, Job]] = []
        self._options: dict[Export, QWidget | None] = {}
        self._take_back: Call | None = None  # the options changed since it was opened
        self._help, self._thumbnail = Label(role="muted", wrap=True), _Thumbnail()
        self.formats = QComboBox()
        self.formats.setAccessibleName("Format")
        self.formats.setMinimumWidth(90)
        self.formats.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.outcome = Label(wrap=True)
        self.outcome.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.go = buttons.addButton("Export…", QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.button(QDialogButtonBox.StandardButton.Cancel).setAutoDefault(False)

        options = QHBoxLayout()
        options.addWidget(Label("Format"))
        options.addWidget(self.formats)
        options.addStretch()
        self._below = QVBoxLayout()
        self._below.addLayout(options)
        layout = QGridLayout(self)
        layout.setSpacing(10)
        layout.addWidget(self.kinds, 0, 0, 4, 1)
        layout.addWidget(self._thumbnail, 0, 1)
        layout.addWidget(self._help, 1, 1)
        layout.addLayout(self._below, 2, 1)
        layout.addWidget(self.outcome, 3, 1)
        layout.addWidget(buttons, 4, 0, 1, 2)
        layout.setRowStretch(0, 1)
        self.resize(780, 520)

        self.kinds.currentRowChanged.connect(self._kind_chosen)
        self.formats.currentIndexChanged.connect(self._try)
        workspace.events.parts.connect(self._list_formats)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)

    def offer(self, jobs: Sequence[Job], first: Export) -> None:
        """List the exports of these jobs."""
        owners = {export: job for job in reversed(jobs) for export in job.exports}
        listed = dict.fromkeys(export for job in jobs for export in job.exports)
        self._exports = [(export, owners[export]) for export in listed]
        with QSignalBlocker(self.kinds):
            self.kinds.clear()
            self.kinds.addItems([export.title for export in listed])
            self.kinds.setCurrentRow(list(listed).index(first) if first in listed else 0)
        self.kinds.setFixedWidth(self.kinds.sizeHintForColumn(0) + 40)
        self.kinds.setFocus()
        self._take_back = self._workspace.bookmark()
        self.open()
        self._kind_chosen()

    def done(self, result: int) -> None:
        if isinstance(box := self.focusWidget(), NumberBox):
            box.interpretText()
        self._worker.abandon()
        self._thumbnail.show_pixels(None)
        super().done(result)
        take_back, self._take_back = self._take_back, None
        if result == QDialog.DialogCode.Accepted:
            self.chosen.emit(self._export, self.formats.currentData())
        elif take_back:
            take_back()

    @property
    def _export(self) -> Export:
        return self._exports[self.kinds.currentRow()][0]

    def _kind_chosen(self) -> None:
        export, job = self._exports[self.kinds.currentRow()]
        self._help.setText(export.help)
        if export not in self._options:
            self._options[export] = made = job.export_options(export)
            if made:
                self._below.addWidget(made)
        for owner, options in self._options.items():
            if options:
                options.setVisible(owner == export)
        with QSignalBlocker(self.formats):
            self.formats.clear()
        self._thumbnail.show_pixels(None)
        self._list_formats()

    def _list_formats(self) -> None:
        if not self.isVisible():
            return
        chosen = self.formats.currentData()
        with QSignalBlocker(self.formats):
            self.formats.clear()
            for suffix in self._export.formats(self._workspace.snapshot()):
                self.formats.addItem(FORMATS[suffix], suffix)
            self.formats.setCurrentIndex(max(0, self.formats.findData(chosen)))
        self._try()

    def _try(self) -> None:
        export, suffix = self._export, self.formats.currentData()
        snapshot = self._workspace.snapshot()
        obstacle = export.obstacle(snapshot.state)
        self._worker.abandon()
        self.go.setEnabled(obstacle is None)
        self.go.setDefault(True)
        if obstacle:
            self._refused(Failure(obstacle))
            return
        self.outcome.setText("File size: working it out…")

        def work(task: Task) -> Trial:
            task.rest(0.1)  # the user may only be passing through the list
            return export.trial(snapshot, suffix, task.progress)

        def show(trial: Trial) -> None:
            self._thumbnail.show_pixels(trial.thumbnail)
            size = size_beside_original(trial.size, snapshot.document.file_size)
            self.outcome.setText(f"File size: {'about ' * trial.is_estimate}{size}")

        self._worker.add("Working out the size", work, show)

    def _refused(self, failure: Failure) -> None:
        self._thumbnail.show_pixels(None)
        self.outcome.setText(failure.message)
