"""The controls for what goes behind a cut-out, and for its edge and frame."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QCheckBox, QColorDialog, QComboBox

from segmenter.editing.framing import as_rgb
from segmenter.editing.parameters import BLUR, FADE, FEATHER, LENS_HELP, PADDING, SIZE, SMOOTH
from segmenter.gui.widgets.column import Column
from segmenter.gui.widgets.labels import Label, tooltip
from segmenter.gui.widgets.sliders import NumberBox, NumberControl
from segmenter.workspace.jobs.cutout import Finish
from segmenter.workspace.workspace import Workspace

_COLOURS = {"Transparent": None, "White": (255, 255, 255), "Black": (0, 0, 0)}
_OTHER_COLOUR = "Colour…"
_SIZES = ("As it is", "Longer side", "Fit into")
_USUAL_SIDE = 2000


def _tick(box: QCheckBox, *, checked: bool) -> None:
    with QSignalBlocker(box):
        box.setChecked(checked)


class EdgeControls(Column):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        help = "Fades the object's edge further than the picture has it."
        self._feather, self._hard = (
            NumberControl(replace(FEATHER, help=help)),
            QCheckBox("Hard edge"),
        )
        self._hard.setToolTip(
            tooltip("Cut exactly along the selection, with no hair and no soft pixels.")
        )
        self._smooth = NumberControl(SMOOTH)
        self._smooth.changed.connect(self._set_smooth)
        self.add(self._smooth)
        self.add(self._feather)
        self.add(self._hard)
        self._feather.changed.connect(lambda feather, drag: self._set(feather or None, drag))
        self._hard.toggled.connect(lambda hard: self._set(0 if hard else None, None))
        workspace.watch(Finish, self._show)

    def _set_smooth(self, smooth: float, drag: object) -> None:
        finish = replace(self._workspace.part(Finish), smooth=smooth)
        self._workspace.change(SMOOTH.label, finish, gesture=drag)

    def _set(self, feather: float | None, drag: object) -> None:
        finish = replace(self._workspace.part(Finish), feather=feather)
        self._workspace.change(FEATHER.label, finish, gesture=drag)

    def _show(self, finish: Finish) -> None:
        if document := self._workspace.document:
            size = document.picture.width, document.picture.height
            self._smooth.show_value(finish.smooth, *size)
            self._feather.show_value(finish.feather or 0, *size)
        _tick(self._hard, checked=finish.feather == 0)


class BlurControls(Column):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._amount, self._fade = NumberControl(BLUR), NumberControl(FADE)
        self._lens = QCheckBox("Like a lens")
        self._lens.setToolTip(tooltip(LENS_HELP))
        for widget in (self._amount, self._fade, self._lens):
            self.add(widget)
        self._amount.changed.connect(
            lambda amount, drag: self._set(BLUR.label, drag, amount=amount)
        )
        self._fade.changed.connect(lambda fade, drag: self._set(FADE.label, drag, fade=fade))
        self._lens.toggled.connect(lambda lens: self._set("Lens", None, lens=lens))
        workspace.watch(Finish, self._show)

    def _set(self, name: str, drag: object, **changes: Any) -> None:
        finish = self._workspace.part(Finish)
        self._workspace.change(
            name, replace(finish, blur=replace(finish.blur, **changes)), gesture=drag
        )

    def _show(self, finish: Finish) -> None:
        self._amount.show_value(finish.blur.amount, 0, 0)
        self._fade.show_value(finish.blur.fade, 0, 0)
        _tick(self._lens, checked=finish.blur.lens)


class FramingControls(Column):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._colours, self._sizes = QComboBox(), QComboBox()
        self._colours.addItems([*_COLOURS, _OTHER_COLOUR])
        self._colours.setAccessibleName("Background colour")
        self._sizes.addItems(_SIZES)
        self._sizes.setAccessibleName(SIZE.label)
        self._sizes.setToolTip(tooltip(SIZE.help))
        self._crop, self._padding = QCheckBox("Crop"), NumberBox(PADDING)
        self._crop.setToolTip(tooltip("Trim the export to the object."))
        self._width, self._height = (
            NumberBox(replace(SIZE, label=side)) for side in ("Width", "Height")
        )
        self._by = Label("×")
        self.add(Label("Put it on"), None, self._colours)
        self.add(self._crop, None, Label(PADDING.label), self._padding)
        self.add(Label(SIZE.label), None, self._sizes)
        self.add(None, self._width, self._by, self._height)
        self._colours.textActivated.connect(self._choose_colour)
        self._crop.toggled.connect(lambda crop: self._set("Crop", crop=crop))
        self._padding.valueChanged.connect(
            lambda padding: self._set(PADDING.label, padding=padding)
        )
        for signal in (self._sizes.activated, self._width.valueChanged, self._height.valueChanged):
            signal.connect(self._choose_size)
        workspace.watch(Finish, self._show)

    def _set(self, name: str, **changes: Any) -> None:
        finish = self._workspace.part(Finish)
        self._workspace.change(name, replace(finish, framing=replace(finish.framing, **changes)))

    def _choose_colour(self, choice: str) -> None:
        color, present = _COLOURS.get(choice), self._workspace.part(Finish).framing.color
        if choice == _OTHER_COLOUR:
            picked = QColorDialog.getColor(QColor(*as_rgb(present or "white")), self, "Background")
            color = as_rgb(picked.name() if picked.isValid() else present or "white")
            color = color if picked.isValid() or present else None
        self._set("Background Colour", color=color)
        self._show(self._workspace.part(Finish))

    def _choose_size(self) -> None:
        width, height = int(self._width.value()), int(self._height.value())
        self._set(SIZE.label, size=(None, width, (width, height))[self._sizes.currentIndex()])

    def _show(self, finish: Finish) -> None:
        framing, size = finish.framing, finish.framing.size
        named = (name for name, color in _COLOURS.items() if color == framing.color)
        self._colours.setCurrentText(next(named, _OTHER_COLOUR))
        _tick(self._crop, checked=framing.crop)
        self._padding.show_value(framing.padding, PADDING.high)
        has_two = isinstance(size, tuple)
        self._sizes.setCurrentIndex(2 if has_two else 1 if size else 0)
        width, height = size if isinstance(size, tuple) else (size or _USUAL_SIDE,) * 2
        self._width.show_value(width, SIZE.high)
        self._height.show_value(height, SIZE.high)
        self._width.setVisible(size is not None)
        self._by.setVisible(has_two)
        self._height.setVisible(has_two)
