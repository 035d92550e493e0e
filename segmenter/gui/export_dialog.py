"""Choosing what to export, with a preview of the real file and its size."""

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QHBoxLayout,
    QListWidget,
    QWidget,
)

from segmenter.arrays import Bytes
from segmenter.gui.images import checks, image_over
from segmenter.gui.labels import Label, share_text
from segmenter.gui.sliders import NumberBox
from segmenter.phrases import size_text
from segmenter.settings import COLORS
from segmenter.workspace.exports import FORMATS, KINDS, OF_SELECTION, WITH_PALETTE, Trial
from segmenter.workspace.worker import Failure, Job
from segmenter.workspace.workspace import Workspace

_DEFAULT_COLORS = 32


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
    chosen = Signal(str, str, object)  # the kind, the suffix, and the number of colours or None

    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._worker = workspace.worker(lambda: None, self._refused)
        self.setWindowTitle("Export As")
        self.kinds = QListWidget()
        self.kinds.setAccessibleName("What to export")
        self.kinds.addItems([kind.title for kind in KINDS.values()])
        self.kinds.setFixedWidth(self.kinds.sizeHintForColumn(0) + 40)
        self._help, self._thumbnail = Label(role="muted", wrap=True), _Thumbnail()
        self.formats = QComboBox()
        self.formats.setAccessibleName("Format")
        self.formats.setMinimumWidth(90)
        self.reduce = QCheckBox("&Reduce colours to")
        self.colors = NumberBox(COLORS)
        self.colors.show_value(_DEFAULT_COLORS, COLORS.high)
        self.outcome = Label(wrap=True)
        self.outcome.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.go = buttons.addButton("Export…", QDialogButtonBox.ButtonRole.AcceptRole)
        self.go.setDefault(True)

        options = QHBoxLayout()
        options.addWidget(Label("Format"))
        options.addWidget(self.formats)
        options.addStretch()
        options.addWidget(self.reduce)
        options.addWidget(self.colors)
        layout = QGridLayout(self)
        layout.setSpacing(10)
        layout.addWidget(self.kinds, 0, 0, 4, 1)
        layout.addWidget(self._thumbnail, 0, 1)
        layout.addWidget(self._help, 1, 1)
        layout.addLayout(options, 2, 1)
        layout.addWidget(self.outcome, 3, 1)
        layout.addWidget(buttons, 4, 0, 1, 2)
        layout.setRowStretch(0, 1)
        self.resize(780, 520)

        self.kinds.currentRowChanged.connect(self._kind_chosen)
        self.formats.currentIndexChanged.connect(self._try)
        self.reduce.toggled.connect(self._try)
        self.colors.valueChanged.connect(self._try)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)

    def offer(self, kind: str) -> None:
        self.kinds.setCurrentRow(list(KINDS).index(kind))
        self.kinds.setFocus()
        self._kind_chosen()
        self.open()

    def done(self, result: int) -> None:
        self.colors.interpretText()
        self._worker.abandon()
        self._thumbnail.show_pixels(None)
        super().done(result)
        if result == QDialog.DialogCode.Accepted:
            self.chosen.emit(*self._choice())

    def _choice(self) -> tuple[str, str, int | None]:
        kind = list(KINDS)[self.kinds.currentRow()]
        reduces = self.reduce.isChecked() and kind in WITH_PALETTE
        return kind, self.formats.currentData(), round(self.colors.value()) if reduces else None

    def _kind_chosen(self) -> None:
        name = list(KINDS)[self.kinds.currentRow()]
        self._help.setText(KINDS[name].help)
        self.reduce.setEnabled(name in WITH_PALETTE)
        self.formats.blockSignals(True)
        self.formats.clear()
        for suffix in KINDS[name].suffixes:
            self.formats.addItem(FORMATS[suffix], suffix)
        self.formats.blockSignals(False)
        self._thumbnail.show_pixels(None)
        self._try()

    def _try(self) -> None:
        kind, suffix, colors = self._choice()
        export = self._workspace.exporting(kind, colors)
        self.colors.setEnabled(colors is not None)
        self.go.setEnabled(kind not in OF_SELECTION or bool(export.state.marks.selection))
        self.outcome.setText("File size: working it out…")

        def work(job: Job) -> Trial:
            job.rest(0.1)  # the user may only be passing through the list
            return export.trial(suffix, job.progress)

        def show(trial: Trial) -> None:
            self._thumbnail.show_pixels(trial.thumbnail)
            size = size_beside_original(trial.size, export.document.file_size)
            self.outcome.setText(f"File size: {size}")

        self._worker.abandon()
        self._worker.add("Working out the size", work, show)

    def _refused(self, failure: Failure) -> None:
        self._thumbnail.show_pixels(None)
        self.outcome.setText(failure.message)
