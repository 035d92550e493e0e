"""The controls for a stack's plane and a measured picture's bands. Each hides without its use."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QSizePolicy,
    QToolButton,
)

from segmenter.gui.jobs.job import Shell
from segmenter.gui.widgets.column import Column
from segmenter.gui.widgets.labels import ElidedLabel, Label, tooltip
from segmenter.gui.widgets.sliders import Slider
from segmenter.picture import Bands, Plane, Stack
from segmenter.projects.pictures import Reading

_LISTED_BANDS = 6  # more of them scroll
_CHECKS = Qt.CheckState.Unchecked, Qt.CheckState.Checked


class PictureControls(Column):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._workspace = shell.workspace
        self._wanted = Reading()  # ahead of the picture, while the next is being made
        self._plane = _PlaneControls(lambda plane: self._ask(replace(self._wanted, plane=plane)))
        self._bands = _BandControls(
            lambda chosen: self._ask(replace(self._wanted, chosen=chosen)),
            lambda shown: self._ask(replace(self._wanted, shown=shown)),
        )
        self.add(self._plane)
        self.add(self._bands)
        self.rule()
        self.hide()
        shell.workspace.events.picture.connect(self._follow_picture)
        shell.workspace.events.activity.connect(self._follow_failure)

    def _ask(self, wanted: Reading) -> None:
        if wanted != self._wanted:
            title = "Changing bands" if wanted.plane == self._wanted.plane else "Reading the plane"
            self._wanted = wanted
            self._workspace.swap(title, lambda old, progress: old.read_as(wanted, progress))
        self._show()

    def _follow_picture(self) -> None:
        self._wanted = Reading.of(self._workspace.snapshot().picture)
        self._show()

    def _follow_failure(self) -> None:
        document, is_coming = self._workspace.document, self._workspace.opener.tasks
        if document and not is_coming and self._wanted != Reading.of(document.picture):
            self._follow_picture()

    def _show(self) -> None:
        picture = self._workspace.snapshot().picture
        stack, bands = picture.stack, picture.measured
        has_bands = bands is not None and len(bands.names) > 1
        if stack:
            self._plane.show_plane(stack, self._wanted.plane)
        if bands and has_bands:
            self._bands.show_bands(bands, self._wanted)
        self._plane.setVisible(stack is not None)
        self._bands.setVisible(has_bands)
        self.setVisible(stack is not None or has_bands)


class _PlaneControls(Column):
    def __init__(self, ask: Callable[[Plane], None]) -> None:
        super().__init__()
        self.rows.setSpacing(0)
        self._position = ElidedLabel(role="muted")
        self._projected = QCheckBox("Maximum")
        self._projected.setAccessibleName("Maximum projection")
        self._projected.setToolTip(tooltip("Each pixel's greatest value in any plane."))
        self._slider = Slider(curved=False)
        self._slider.setAccessibleName("Plane")
        self._slider.valueChanged.connect(ask)
        self._projected.toggled.connect(lambda on: ask("max" if on else self._slider.value()))
        self.add(Label("Plane  "), self._position, None, self._projected)
        self.add(self._slider)

    def show_plane(self, stack: Stack, plane: Plane | None) -> None:
        with QSignalBlocker(self._slider), QSignalBlocker(self._projected):
            self._slider.setRange(1, stack.count)
            self._projected.setChecked(plane == "max")
            if isinstance(plane, int):
                self._slider.setValue(plane)
        text = stack.position(plane) if isinstance(plane, int) else f"all {stack.count}"
        self._position.setText(text)
        self._slider.setToolTip(tooltip(f"Plane {plane}: {text}"))


class _BandControls(Column):
    def __init__(
        self, choose: Callable[[tuple[int, ...]], None], show: Callable[[tuple[int, ...]], None]
    ) -> None:
        super().__init__()
        self._choose, self._ask_to_show = choose, show
        self._names: tuple[str, ...] = ()
        self._shown: tuple[int, ...] = ()
        self._in_colour: tuple[int, ...] = ()  # those last shown together
        self._fold, self._summary, self._body = QToolButton(), ElidedLabel(role="muted"), Column()
        self._fold.setAccessibleName("Bands")
        self._fold.setProperty("role", "fold")
        self._fold.setCheckable(True)
        self._fold.toggled.connect(self._unfold)
        self.add(self._fold, None, self._summary)
        self.add(self._body)
        self._add_showing()
        self._add_choosing()
        self._unfold(False)

    def _add_showing(self) -> None:
        self._look = _combo("Bands shown", "How the picture looks. The segments stay the same.")
        self._look.activated.connect(
            lambda row: self._ask_to_show((row - 1,) if row else self._in_colour)
        )
        self._channels = [
            _combo(f"{colour.title()} band", f"The band that is shown as {colour}.")
            for colour in ("red", "green", "blue")
        ]
        self._mixer = Column()
        labels = [Label(letter, "muted") for letter in "RGB"]
        self._mixer.add(
            *(each for pair in zip(labels, self._channels, strict=True) for each in pair)
        )
        for combo in self._channels:
            combo.activated.connect(
                lambda: self._ask_to_show(tuple(each.currentIndex() for each in self._channels))
            )
        self._body.add(Label("Show"), self._look)
        self._body.add(self._mixer)

    def _add_choosing(self) -> None:
        every, shown = QPushButton("All"), QPushButton("Those shown")
        every.setAccessibleName("Segment all bands")
        shown.setAccessibleName("Segment the bands shown")
        every.clicked.connect(lambda: self._choose(tuple(range(len(self._names)))))
        shown.clicked.connect(lambda: self._choose(tuple(sorted(set(self._shown)))))
        self._list = QListWidget()
        self._list.setAccessibleName("Bands segmented")
        self._list.setToolTip(tooltip("The bands that decide the segments. All are measured."))
        self._list.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self._list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._list.setStyleSheet("QListWidget::item { padding: 1px 4px; }")
        self._list.itemChanged.connect(self._ticked)
        self._body.add(Label("Segment"), None, every, shown)
        self._body.add(self._list)

    def show_bands(self, bands: Bands, wanted: Reading) -> None:
        count, self._shown = len(bands.names), wanted.shown
        with QSignalBlocker(self._list):
            if bands.names != self._names:
                self._fill(bands)
            for band in range(count):
                self._list.item(band).setCheckState(_CHECKS[band in wanted.chosen])
        is_mixed = len(wanted.shown) > 1
        self._in_colour = wanted.shown if is_mixed else self._in_colour
        self._look.setCurrentIndex(0 if is_mixed else wanted.shown[0] + 1)
        self._mixer.setVisible(len(wanted.shown) == 3 and bands.colormaps is None)
        for combo, band in zip(self._channels, wanted.shown, strict=False):
            combo.setCurrentIndex(band)
        chosen = len(wanted.chosen)
        self._summary.setText(f"{'all' if chosen == count else f'{chosen} of'} {count} segmented")

    def _fill(self, bands: Bands) -> None:
        self._names = bands.names
        self._in_colour = bands.shown_by_default(range(len(bands.names)))
        titles = [f"Band {name}" if name.isdecimal() else name for name in bands.names]
        self._look.clear()
        self._look.addItems(["In colour", *titles])
        for combo in self._channels:
            combo.clear()
            combo.addItems([name.removeprefix("Band ") for name in bands.names])  # they are narrow
            combo.view().setMinimumWidth(combo.view().sizeHintForColumn(0) + 30)
        self._list.clear()
        for title in titles:
            QListWidgetItem(title, self._list).setCheckState(Qt.CheckState.Checked)
        rows = min(len(titles), _LISTED_BANDS + 0.5)  # half a row shows that there are more
        self._list.setFixedHeight(round(rows * self._list.sizeHintForRow(0)) + 4)

    def _ticked(self, item: QListWidgetItem) -> None:
        rows = range(self._list.count())
        if chosen := tuple(row for row in rows if self._list.item(row).checkState() == _CHECKS[1]):
            self._choose(chosen)
        else:
            item.setCheckState(Qt.CheckState.Checked)  # one must stay

    def _unfold(self, shown: bool) -> None:
        self._fold.setText(f"{'▾' if shown else '▸'} Bands")
        self._body.setVisible(shown)


def _combo(name: str, help: str) -> QComboBox:
    combo = QComboBox()
    combo.setAccessibleName(name)
    combo.setToolTip(tooltip(help))
    # Long names must not widen the panel.
    combo.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    combo.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    return combo
