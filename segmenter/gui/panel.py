"""The settings beside the pictures."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from segmenter.editing.parameters import BLUR, DEFAULT_TOLERANCE, FEATHER, RADIUS, TOLERANCE
from segmenter.gui.commands import Commands
from segmenter.gui.labels import Label, share_text, tooltip
from segmenter.gui.sliders import NumberBox, NumberControl
from segmenter.settings import (
    DETAIL,
    EXACT_HELP,
    KERNEL_HELP,
    KERNELS,
    MIN_SIZE,
    RANGE,
    SEGMENTS,
    SPATIAL,
    Level,
)
from segmenter.workspace.state import EFFECTS
from segmenter.workspace.workspace import Workspace

_BRUSH_RADIUS, _LARGEST_BRUSH_RADIUS = 12, 200


class Panel(QScrollArea):
    export_asked = Signal(str)  # the kind

    def __init__(self, workspace: Workspace, commands: Commands) -> None:
        super().__init__()
        self._workspace = workspace
        body = QWidget()
        self._column = QVBoxLayout(body)
        self._column.setContentsMargins(14, 8, 14, 8)
        self._column.setSpacing(6)
        self._add_mean_shift(commands)
        self._add_objects()
        self._add_selection(commands)
        self._column.addStretch()
        self.setWidget(body)
        self.setWidgetResizable(True)
        self.setProperty("role", "side")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedWidth(max(292, 42 * self.fontMetrics().averageCharWidth()))

    def commit(self) -> None:
        """Take in a number that is typed but not yet entered."""
        for box in self.findChildren(NumberBox):
            if box.hasFocus():
                box.interpretText()

    def refresh(self) -> None:
        document, frame, view = (
            self._workspace.document,
            self._workspace.frame,
            self._workspace.view,
        )
        self.setEnabled(document is not None)
        if document is None:
            return
        state, size = document.state, (document.picture.width, document.picture.height)
        for control in self._settings:
            control.show_value(getattr(state.settings, control.number.name), *size)
        for widget in (self._kernel, self._exact):
            widget.blockSignals(True)
        self._kernel.setCurrentIndex(KERNELS.index(state.settings.kernel))
        self._exact.setChecked(state.settings.exact)
        for widget in (self._kernel, self._exact):
            widget.blockSignals(False)

        detail, count = (state.level.detail, state.level.count) if state.level else (1, None)
        self._detail.show_value((frame.detail if frame else 1) if detail is None else detail, *size)
        self._count.show_value(
            count or (frame.count if frame else None), SEGMENTS.slider_end(*size)
        )
        notes = frame.result.notes if frame and frame.result else ()
        self._note.setText(" ".join(notes))
        self._note.setVisible(bool(notes))

        selection = state.marks.selection
        area = selection.area if selection else 0
        share = share_text(area, size[0] * size[1])
        self._selected.setText(f"{area:,} px · {share}" if selection else "none yet")
        for name, button in self._effects.items():
            button.setChecked(view == name)
        self._feather.show_value(state.feather, *size)
        self._feather.setVisible(view == "cutout")
        self._blur.show_value(state.blur, *size)
        self._blur.setVisible(view == "blurred")
        self._export.setVisible(view in EFFECTS)
        self._export.setEnabled(selection is not None)
        self._export.setText("Export cut-out…" if view == "cutout" else "Export blurred picture…")

    def _add_mean_shift(self, commands: Commands) -> None:
        workspace = self._workspace
        self._row(Label("Mean shift", "heading"), None, commands.button("auto", "Auto"))
        self._settings = [NumberControl(number) for number in (SPATIAL, RANGE, MIN_SIZE)]
        for control in self._settings:
            control.changed.connect(partial(self._tune, control))
            self._column.addWidget(control)
        self._kernel = QComboBox()
        self._kernel.addItems([kernel.title() for kernel in KERNELS])
        self._kernel.setAccessibleName("Kernel")
        self._kernel.setToolTip(tooltip(KERNEL_HELP))
        self._kernel.currentIndexChanged.connect(
            lambda index: workspace.tune("Kernel", kernel=KERNELS[index])
        )
        self._exact = QCheckBox("Exact")
        self._exact.setAccessibleName("Exact mode")
        self._exact.setToolTip(tooltip(EXACT_HELP))
        self._exact.toggled.connect(lambda exact: workspace.tune("Exact", exact=exact))
        self._row(Label("Kernel"), self._kernel, None, self._exact)

    def _add_objects(self) -> None:
        workspace = self._workspace
        self._section("Objects")
        self._detail = NumberControl(DETAIL)
        self._detail.changed.connect(workspace.set_detail)
        self._column.addWidget(self._detail)
        self._count = NumberBox(SEGMENTS)
        self._count.valueChanged.connect(
            lambda count: workspace.change(SEGMENTS.label, level=Level(count=round(count)))
        )
        self._row(Label(SEGMENTS.label), None, self._count)
        self._note = Label(role="badge", wrap=True)
        self._note.hide()
        self._column.addWidget(self._note)

    def _add_selection(self, commands: Commands) -> None:
        workspace = self._workspace
        self._selected = Label(role="muted")
        self._section("Selection", self._selected)
        buttons = (("similar", "Similar"), ("invert", "Invert"), ("none", "Clear"))
        self._row(*(commands.button(name, text) for name, text in buttons))
        self.tolerance = NumberBox(TOLERANCE)
        self.tolerance.show_value(DEFAULT_TOLERANCE, TOLERANCE.slider_end(0, 0))
        self._row(Label(TOLERANCE.label), None, self.tolerance)
        self.radius = NumberBox(RADIUS)
        self.radius.setToolTip(tooltip(f"{RADIUS.help} The keys [ and ] change it."))
        self.radius.show_value(_BRUSH_RADIUS, _LARGEST_BRUSH_RADIUS)
        QShortcut("[", self, lambda: self.radius.setValue(self.radius.value() - 2))
        QShortcut("]", self, lambda: self.radius.setValue(self.radius.value() + 2))
        label = Label(RADIUS.label)
        self._row(label, None, self.radius)
        for part in (label, self.radius):
            part.hide()
            commands["tool:brush"].toggled.connect(part.setVisible)
        self._effects = {"cutout": QPushButton("Remove"), "blurred": QPushButton("Blur")}
        for name, button in self._effects.items():
            button.setCheckable(True)
            button.setAccessibleName(f"{button.text()} background")
            button.clicked.connect(partial(self._toggle_effect, name))
        self._row(Label("Background"), *self._effects.values())
        self._feather, self._blur = NumberControl(FEATHER), NumberControl(BLUR)
        self._feather.changed.connect(
            lambda value, drag: workspace.change(FEATHER.label, drag, feather=value)
        )
        self._blur.changed.connect(
            lambda value, drag: workspace.change(BLUR.label, drag, blur=value)
        )
        self._export = QPushButton()
        self._export.setProperty("role", "primary")
        self._export.clicked.connect(lambda: self.export_asked.emit(workspace.view))
        for widget in (self._feather, self._blur, self._export):
            widget.hide()
            self._column.addWidget(widget)

    def _tune(self, control: NumberControl, value: float, drag: object) -> None:
        self._workspace.tune(control.number.label, drag, **{control.number.name: value})

    def _toggle_effect(self, view: str) -> None:
        self._workspace.show("colors" if self._workspace.view == view else view)

    def _section(self, title: str, *beside: QWidget) -> None:
        rule = QFrame()
        rule.setProperty("role", "rule")
        self._column.addSpacing(3)
        self._column.addWidget(rule)
        self._row(Label(title, "heading"), None, *beside)

    def _row(self, *widgets: QWidget | None) -> None:
        """None stretches."""
        row = QHBoxLayout()
        self._column.addLayout(row)
        for widget in widgets:
            if widget is None:
                row.addStretch()
            else:
                row.addWidget(widget)
