"""The side panel: the job switcher, the settings, and the job's own controls."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QHBoxLayout,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QWidget,
)

from segmenter.gui.jobs.job import Job, Shell
from segmenter.gui.pages.bands import PictureControls
from segmenter.gui.widgets.column import Column
from segmenter.gui.widgets.labels import ElidedLabel, Label, tooltip
from segmenter.gui.widgets.sliders import NumberBox, NumberControl
from segmenter.segmentation.survey import Units
from segmenter.settings import (
    DETAIL,
    EXACT_HELP,
    KERNEL_HELP,
    KERNELS,
    MIN_SIZE,
    MODELS_HELP,
    RANGE,
    SEGMENTS,
    SMOOTHING,
    SPATIAL,
    VALUE,
    Level,
)
from segmenter.workspace.document import Snapshot
from segmenter.workspace.inspection import number_text

_DIM_LEVELS = 4
_LARGEST_VALUE = 1e12
# Controls for the picture itself, which hide when it has no use for them.
PICTURE_CONTROLS: tuple[Callable[[Shell], QWidget], ...] = (PictureControls,)


class Panel(QScrollArea):
    def __init__(self, shell: Shell, jobs: Sequence[Job]) -> None:
        super().__init__()
        self._body = body = Column()
        body.rows.setContentsMargins(14, 6, 14, 6)
        self._tabs = _switcher(shell, jobs)
        body.add(self._tabs)
        for controls in PICTURE_CONTROLS:
            body.add(controls(shell))
        self._mean_shift, self._detail = _MeanShift(shell), _Detail(shell)
        body.add(self._mean_shift)
        body.add(self._detail)
        body.rows.addStretch(1)
        self._panels: dict[Job, QWidget] = {}
        self.setWidget(body)
        self.setWidgetResizable(True)
        self.setProperty("role", "side")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedWidth(max(292, 42 * self.fontMetrics().averageCharWidth()))
        self.setEnabled(False)
        shell.workspace.events.picture.connect(lambda: self.setEnabled(True))

    def show_job(self, job: Job) -> None:
        if job not in self._panels:
            self._panels[job] = job.panel()
            self._body.rows.insertWidget(self._body.rows.count() - 1, self._panels[job])
        for owner, panel in self._panels.items():
            panel.setVisible(owner is job)
        self._tabs.setVisible(not job.is_for_scenes)
        self._mean_shift.setVisible(job.sliders != "none")
        self._detail.setVisible(job.sliders != "none" and not job.is_for_scenes)
        self._mean_shift.fold.setChecked(job.sliders == "open")

    def commit(self) -> None:
        """Take in a number that is typed but not yet entered."""
        for box in self.findChildren(NumberBox):
            if box.hasFocus():
                box.interpretText()


def _switcher(shell: Shell, jobs: Sequence[Job]) -> QWidget:
    tabs = QWidget()
    row = QHBoxLayout(tabs)
    row.setContentsMargins(0, 0, 0, 0)
    row.setSpacing(0)
    for job in jobs:
        button = QToolButton()
        button.setDefaultAction(shell.commands[f"job:{job.name}"])
        button.setProperty("role", "tab")
        button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        row.addWidget(button)
    return tabs


def _models_switch(action: QAction) -> QCheckBox:
    box = QCheckBox("Use pretrained models")
    box.setToolTip(tooltip(MODELS_HELP))
    box.setChecked(action.isChecked())
    box.clicked.connect(action.trigger)
    action.toggled.connect(box.setChecked)
    return box


def _range_travel(snapshot: Snapshot) -> tuple[float, float]:
    """Levels say little about a measured or dim picture, so its own contrast is the guide."""
    picture, automatic = snapshot.picture, snapshot.document.automatic["flat"].range_bandwidth
    if picture.measured or automatic < (RANGE.low if picture.deep_rgb is None else _DIM_LEVELS):
        return automatic / 10, automatic * 8
    return RANGE.low, RANGE.slider_end(picture.width, picture.height)


class _ValueBandwidth(Column):
    """The range bandwidth of a measured picture, in its file's units."""

    def __init__(self) -> None:
        super().__init__()
        self._text, self.box = ElidedLabel(role="muted"), NumberBox(VALUE)
        self.box.setToolTip(tooltip("Type one bandwidth for all bands, in the file's own units."))
        self.add(self._text, self.box)
        self.hide()

    def show_for(self, snapshot: Snapshot) -> None:
        bands = snapshot.picture.measured
        self.setVisible(bands is not None)
        if bands is None:
            return
        values = Units.of(snapshot.picture).bandwidths(snapshot.state.settings).tolist()
        units = {bands.unit(band) for band in bands.chosen}
        unit = (units.pop() if len(units) == 1 else "") or "in the file"
        ends = dict.fromkeys(number_text(float(f"{end:.3g}")) for end in (min(values), max(values)))
        span = "–".join(end.removesuffix(".0") for end in ends)
        self._text.setText(f"= {span} {unit}")
        each = (
            f"{bands.names[band]}: {number_text(value)} {bands.unit(band)}".strip()
            for band, value in zip(bands.chosen, values, strict=True)
        )
        self._text.setToolTip(tooltip(", ".join(each)))
        same = float(f"{values[0]:.4g}") if len(set(values)) == 1 else None
        self.box.show_value(same, _LARGEST_VALUE)


class _MeanShift(Column):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._workspace = shell.workspace
        self.fold = QToolButton()
        self.fold.setAccessibleName("Mean shift")
        self.fold.setProperty("role", "fold")
        self.fold.setCheckable(True)
        self.fold.toggled.connect(self._unfold)
        self.add(self.fold, None, shell.commands.button("auto", "Auto"))
        self._body = Column()
        self.add(self._body)
        self._controls = [NumberControl(number) for number in (SPATIAL, RANGE, MIN_SIZE, SMOOTHING)]
        self._values = _ValueBandwidth()
        self._values.box.valueChanged.connect(partial(self._tune, VALUE.label, VALUE.name))
        for control in self._controls:
            number = control.number
            control.changed.connect(partial(self._tune, number.label, number.name))
            control.slider.sliderPressed.connect(partial(shell.dragging.emit, number))
            control.slider.sliderReleased.connect(partial(shell.dragging.emit, None))
            self._body.add(control)
            if number is RANGE:
                self._body.add(self._values)
        self._kernel = QComboBox()
        self._kernel.addItems([kernel.title() for kernel in KERNELS])
        self._kernel.setAccessibleName("Kernel")
        self._kernel.setToolTip(tooltip(KERNEL_HELP))
        self._kernel.currentIndexChanged.connect(
            lambda index: self._tune("Kernel", "kernel", KERNELS[index])
        )
        self._exact = QCheckBox("Exact")
        self._exact.setAccessibleName("Exact mode")
        self._exact.setToolTip(tooltip(EXACT_HELP))
        self._exact.toggled.connect(lambda exact: self._tune("Exact", "exact", exact))
        self._body.add(Label("Kernel"), self._kernel, None, self._exact)
        self._unfold(False)
        shell.workspace.events.settings.connect(self._show)

    def _unfold(self, shown: bool) -> None:
        self.fold.setText(f"{'▾' if shown else '▸'} Mean shift")
        self._body.setVisible(shown)

    def _tune(self, label: str, name: str, value: Any, drag: object = None) -> None:
        if document := self._workspace.document:
            self._workspace.tune(label, document.state.settings.changed(**{name: value}), drag)

    def _show(self) -> None:
        snapshot = self._workspace.snapshot()
        settings = snapshot.state.settings
        for control in self._controls:
            value = getattr(settings, control.number.name)
            if control.number is RANGE:
                control.show_between(value, *_range_travel(snapshot))
            else:
                control.show_value(value, *snapshot.document.size)
        self._values.show_for(snapshot)
        with QSignalBlocker(self._kernel), QSignalBlocker(self._exact):
            self._kernel.setCurrentIndex(KERNELS.index(settings.kernel))
            self._exact.setChecked(settings.exact)


class _Detail(Column):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._workspace = workspace = shell.workspace
        self._detail, self._count = NumberControl(DETAIL), NumberBox(SEGMENTS)
        self._detail.changed.connect(
            lambda detail, drag: workspace.set_level(
                DETAIL.label, None if detail == 1 else Level(detail=detail), drag
            )
        )
        self._count.valueChanged.connect(
            lambda count: workspace.set_level(SEGMENTS.label, Level(count=round(count)))
        )
        self._note = Label(role="badge", wrap=True)
        self._note.hide()
        self.rule()
        self.add(self._detail)
        self.add(Label(SEGMENTS.label), None, self._count)
        self.add(_models_switch(shell.commands["models"]))
        self.add(self._note)
        workspace.events.settings.connect(self._show)
        workspace.events.frame.connect(self._show)

    def _show(self) -> None:
        snapshot, frame = self._workspace.snapshot(), self._workspace.frame
        level, picture = snapshot.state.level, snapshot.picture
        size = picture.width, picture.height
        detail, count = (level.detail, level.count) if level else (1, None)
        self._detail.show_value((frame.detail if frame else 1) if detail is None else detail, *size)
        if frame is None or frame.coarsest is not None:
            self._detail.slider.skip_to(
                int(100 * frame.coarsest) if frame and frame.coarsest else 0
            )
        self._count.show_value(
            count or (frame.count if frame else None), SEGMENTS.slider_end(*size)
        )
        notes = frame.result.notes if frame and frame.result else ()
        notes = tuple(note for note in notes if note not in picture.notes)
        self._note.setText(" ".join(notes))
        self._note.setVisible(bool(notes))
