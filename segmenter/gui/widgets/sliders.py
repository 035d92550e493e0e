"""A setting's slider and number box."""

import math
import re

from PySide6.QtCore import QEvent, QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QMouseEvent, QValidator
from PySide6.QtWidgets import (
    QDoubleSpinBox,
    QGridLayout,
    QSlider,
    QStyle,
    QStyleOptionSlider,
    QWidget,
)

from segmenter.gui.widgets.labels import Label, tooltip
from segmenter.settings import Number

_PLACES = 10_000
_STEPS = 100  # key presses from end to end, where the values are that fine
_BEND = 3  # keeps the first few values from taking up most of the travel
_TEXT_KEYS = [QKeySequence.StandardKey[name] for name in ("Copy", "Cut", "Paste", "SelectAll")]


class Slider(QSlider):
    """Its value is in the setting's own unit, but a curved one's travel is logarithmic."""

    def __init__(self, curved: bool) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._curved = curved
        self._dead = 0  # values above the least that do the same, and so get no travel
        self._grip = 0
        self._press = object()
        self._keying = False
        self.sliderPressed.connect(self._begin_gesture)

    @property
    def gesture(self) -> object:
        """A token that stays the same throughout one drag, or while one key is held."""
        return self._press if self.isSliderDown() or self._keying else None

    def skip_to(self, value: int) -> None:
        """Begin the travel at this value. Its very end still gives the least."""
        self._dead = max(0, min(value, self.maximum() - 1) - self.minimum())
        self.update()

    def share_of(self, value: float) -> float:
        offset, span = value - self.minimum(), max(1, self.maximum() - self.minimum())
        if self._curved:
            return math.log1p(offset / _BEND) / math.log1p(span / _BEND)
        return max(0, offset - self._dead) / (span - self._dead)

    def value_at(self, share: float) -> int:
        span = self.maximum() - self.minimum()
        offset = _BEND * math.expm1(share * math.log1p(span / _BEND))
        if not self._curved:
            offset = self._dead + share * (span - self._dead) if share else 0
        return self.minimum() + round(offset)

    def initStyleOption(self, option: QStyleOptionSlider) -> None:
        super().initStyleOption(option)
        option.minimum, option.maximum = 0, _PLACES
        option.sliderPosition = round(_PLACES * self.share_of(self.sliderPosition()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = self.value_at(self.share_of(self.value()) + 1 / _STEPS) - self.value()
        step = step if self._curved else (self.maximum() - self.minimum()) // _STEPS
        self.setSingleStep(max(1, step))
        self.setPageStep(max(2, 10 * step))
        if not event.isAutoRepeat():
            self._begin_gesture()
        self._keying = True
        super().keyPressEvent(event)
        self._keying = False

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            centre, width = self.handle()
            offset = round(event.position().x()) - centre.x()
            on_handle = abs(offset) <= width / 2
            self._grip = offset if on_handle else 0
            self.setSliderDown(True)
            if not on_handle:
                self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            width = self.handle()[1]
            share = (event.position().x() - self._grip - width / 2) / (self.width() - width)
            share = min(1.0, max(0.0, share))
            self.setSliderPosition(self.value_at(1 - share if self.isRightToLeft() else share))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)

    def handle(self) -> tuple[QPoint, int]:
        """The handle's centre and width."""
        option = QStyleOptionSlider()
        self.initStyleOption(option)
        rect = self.style().subControlRect(
            QStyle.ComplexControl.CC_Slider, option, QStyle.SubControl.SC_SliderHandle, self
        )
        return rect.center(), rect.width()

    def _begin_gesture(self) -> None:
        self._press = object()


class NumberBox(QDoubleSpinBox):
    """Takes a typed number only once it is whole, and shows no trailing zeros."""

    def __init__(self, number: Number) -> None:
        super().__init__()
        self.setDecimals(0 if number.whole else 6 if number.any_positive else 3)
        self.setMinimum(10 ** -self.decimals() if number.any_positive else number.low)
        self.setSuffix(f" {number.unit}".rstrip())
        self.setKeyboardTracking(False)
        self.setCorrectionMode(QDoubleSpinBox.CorrectionMode.CorrectToNearestValue)
        self.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.setAccessibleName(number.label)
        self.setToolTip(tooltip(number.help))
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("000.0 levels") + 28)
        self._shown: float | None = math.nan
        self.valueChanged.connect(self._forget)

    def textFromValue(self, value: float) -> str:
        text = super().textFromValue(value)
        return text.rstrip("0").rstrip(self.locale().decimalPoint()) if self.decimals() else text

    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        """Either mark is the decimal one: Qt would read 12,5 or 12.5 as 125, by the locale."""
        if self.decimals():
            text = re.sub("[.,]", self.locale().decimalPoint(), text)
        return super().validate(text, position)

    def fixup(self, text: str) -> str:
        """An emptied box keeps its value, where Qt would take the smallest."""
        return super().fixup(text) if self.cleanText() else self.textFromValue(self.value())

    def event(self, event: QEvent) -> bool:
        # A text field claims Ctrl+Z, Ctrl+E on X11, and letters, which are the tools' keys.
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            control = event.modifiers() & Qt.KeyboardModifier.ControlModifier
            letter = event.text().isalpha() or event.text() in ("[", "]")
            if (control or letter) and not any(map(event.matches, _TEXT_KEYS)):
                return False
        return super().event(event)

    def show_value(self, value: float | None, largest: float) -> None:
        """Set the value without a signal, and without disturbing typing if it is no news."""
        if (value, largest) != (self._shown, self.maximum()):
            self.blockSignals(True)
            self.setMaximum(largest)
            if value is None:
                self.clear()
            else:
                self.setValue(value)
            self.blockSignals(False)
            self._shown = value

    def _forget(self) -> None:
        self._shown = math.nan


class NumberControl(QWidget):
    """A label and a number box above a slider."""

    changed = Signal(float, object)  # the value, and the slider's gesture

    def __init__(self, number: Number) -> None:
        super().__init__()
        self.number = number
        self._ticks = 100 if number.high == 1 else 1  # slider values to one of the setting's
        self.box = NumberBox(number)
        self.box.setAccessibleName(f"{number.label} value")
        self.box.setSingleStep(1 / self._ticks)
        self.slider = Slider(curved=number.high == math.inf)
        self.slider.setAccessibleName(number.label)
        self.slider.setAccessibleDescription(number.help)
        self.setToolTip(tooltip(number.help))
        self.slider.setToolTip(self.toolTip())
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(Label(number.label), 0, 0)
        layout.addWidget(self.box, 0, 1)
        layout.addWidget(self.slider, 1, 0, 1, 2)
        self.slider.valueChanged.connect(self._slid)
        self.box.valueChanged.connect(self._typed)

    def show_value(self, value: float, width: int, height: int) -> None:
        """Show a value for a picture of this size. The box reaches further than the slider."""
        self.show_between(value, self.number.low, self.number.slider_end(width, height))

    def show_between(self, value: float, start: float, end: float) -> None:
        """A slider that starts between 0 and 1 counts in tenths or finer."""
        if self.number.any_positive:
            self._ticks = 10 ** max(0, math.ceil(-math.log10(start)))
            self.box.setSingleStep(1 / self._ticks)
        self.box.show_value(value, min(self.number.high, max(100 * end, value)))
        self.slider.blockSignals(True)
        self.slider.setRange(round(start * self._ticks), round(end * self._ticks))
        self.slider.setValue(round(min(value, end) * self._ticks))
        self.slider.blockSignals(False)

    def _slid(self, ticks: int) -> None:
        self.changed.emit(ticks / self._ticks, self.slider.gesture)

    def _typed(self, value: float) -> None:
        self.changed.emit(value, None)
