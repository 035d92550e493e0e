"""The number of colours, the palette, and the ways to change it."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QCheckBox, QColorDialog, QListWidget, QListWidgetItem, QMenu

from segmenter.colouring.coloring import RGB, Coloring, hex_of
from segmenter.gui.jobs.job import Shell
from segmenter.gui.widgets.column import Column
from segmenter.gui.widgets.labels import Label, tooltip
from segmenter.gui.widgets.sliders import NumberBox, Slider
from segmenter.phrases import counted
from segmenter.settings import COLORS
from segmenter.workspace.jobs import segment
from segmenter.workspace.jobs.colours import Colours, Recolouring, painting_selection
from segmenter.workspace.jobs.segment import Palette
from segmenter.workspace.jobs.selection import Marks
from segmenter.workspace.workspace import Workspace

if TYPE_CHECKING:
    from segmenter.colouring.poster import Swatch

USUAL_COUNT = 16
_SWATCH, _CELL, _MOST_ROWS = 20, 28, 3


class ColourCount(Column):
    """A tick for having a palette, and its size. Moving the slider sets the tick."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._limit, self._box = QCheckBox(COLORS.label), NumberBox(COLORS)
        self._slider = Slider(curved=True)
        self._limit.setAccessibleName("Limit the colours")
        self._box.setAccessibleName(f"{COLORS.label} value")
        self._slider.setAccessibleName(COLORS.label)
        self._slider.setAccessibleDescription(COLORS.help)
        self._slider.setRange(round(COLORS.low), round(COLORS.high))
        self.setToolTip(tooltip(COLORS.help))
        self.rows.setSpacing(0)
        self.add(self._limit, None, self._box)
        self.add(self._slider)
        self._last = USUAL_COUNT
        self._limit.toggled.connect(lambda is_on: self._choose(self._last if is_on else None))
        self._box.valueChanged.connect(lambda count: self._choose(round(count)))
        self._slider.valueChanged.connect(lambda count: self._choose(count, self._slider.gesture))
        workspace.watch(Colours, self._show)

    def _choose(self, count: int | None, gesture: object = None) -> None:
        self._workspace.change(COLORS.label, Colours(count), gesture=gesture)
        show_colours(self._workspace)

    def _show(self, colours: Colours) -> None:
        self._last = colours.count or self._last
        with QSignalBlocker(self._limit), QSignalBlocker(self._slider):
            self._limit.setChecked(colours.count is not None)
            self._slider.setValue(colours.count or self._slider.maximum())
        self._box.show_value(colours.count, COLORS.high)


class PalettePanel(Column):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell, self._workspace = shell, shell.workspace
        self._swatches: tuple[Swatch, ...] = ()
        self._list = QListWidget()
        self._list.setAccessibleName("Palette")
        self._list.setViewMode(QListWidget.ViewMode.IconMode)
        self._list.setMovement(QListWidget.Movement.Static)
        self._list.setResizeMode(QListWidget.ResizeMode.Adjust)
        self._list.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self._list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._list.setIconSize(QSize(_SWATCH, _SWATCH))
        self._list.setGridSize(QSize(_CELL, _CELL))
        self._list.setStyleSheet(
            "QListWidget { border: none; background: transparent } QListWidget::item { padding: 0 }"
        )
        self._list.itemClicked.connect(self._offer)
        self._list.itemActivated.connect(self._offer)
        self.menu = QMenu(self)
        self._note = Label(role="muted", wrap=True)
        self.rule()
        self.add(ColourCount(shell.workspace))
        self.add(self._list)
        self.add(self._note)
        buttons = (("recolour", "Recolour…"), ("join", "Join"), ("reset colours", "Reset"))
        self.add(*(shell.commands.button(name, text) for name, text in buttons))
        shell.workspace.events.frame.connect(self._show)
        self._show()

    def _show(self) -> None:
        palette = palette_of(self._workspace)
        own = counted(palette.own_colours, "colour")
        self._note.setText(f"Flat artwork, in {own} of its own. The bandwidths don't change it.")
        self._note.setVisible(palette.own_colours > 0)
        self._list.setVisible(bool(palette.swatches))
        if palette.swatches == self._swatches:
            return
        self._swatches, current = palette.swatches, self._list.currentRow()
        self._list.clear()
        for swatch in palette.swatches:
            item = QListWidgetItem(_icon(swatch, self.devicePixelRatioF()), "")
            words = f"{hex_of(swatch.color)}, {swatch.share:.1%}{', locked' * swatch.is_locked}"
            item.setToolTip(f"{words}. Click to change or lock it.")
            item.setData(Qt.ItemDataRole.AccessibleTextRole, words)
            item.setSizeHint(QSize(_CELL - 2, _CELL - 2))
            self._list.addItem(item)
        self._list.setCurrentRow(min(current, self._list.count() - 1))
        room = self.width() - self._list.verticalScrollBar().sizeHint().width() - 2
        rows = -(-len(palette.swatches) // max(1, room // _CELL))
        self._list.setFixedHeight(_CELL * min(rows, _MOST_ROWS) + 2)

    def _offer(self, item: QListWidgetItem) -> None:
        swatch, workspace = self._swatches[self._list.row(item)], self._workspace
        colour, coloring = swatch.color, workspace.part(Recolouring).coloring

        def change() -> None:
            if (new := ask_for_colour(self._shell, colour)) and new != colour:
                edit = coloring.repainted if swatch.is_added else coloring.changed
                record("Change Colour", edit(colour, new))

        def record(name: str, edited: Coloring) -> None:
            workspace.change(name, Recolouring(edited))

        self.menu.clear()
        self.menu.addAction(f"&Change {hex_of(colour)}…", change)
        if swatch.is_locked:
            self.menu.addAction(
                "&Unlock", lambda: record("Unlock Colour", coloring.unlocked(colour))
            )
        elif not swatch.is_added:
            self.menu.addAction("&Lock", lambda: record("Lock Colour", coloring.locked(colour)))
        paint = self.menu.addAction(
            "&Paint the Selection", lambda: workspace.edit(painting_selection(colour))
        )
        paint.setEnabled(bool(workspace.part(Marks).selection))
        self.menu.popup(self._list.mapToGlobal(self._list.visualItemRect(item).bottomLeft()))


def palette_of(workspace: Workspace) -> Palette:
    facts = workspace.frame.drawing.facts if workspace.frame else None
    return facts if isinstance(facts, Palette) else Palette((), 0)


def show_colours(workspace: Workspace) -> None:
    if workspace.view in segment.VIEWS[1:]:
        workspace.show(segment.VIEWS[0])


def ask_for_colour(shell: Shell, initial: RGB) -> RGB | None:
    """The dialog offers the palette as its custom colours."""
    for place, swatch in enumerate(palette_of(shell.workspace).swatches):
        if place < QColorDialog.customCount():
            QColorDialog.setCustomColor(place, QColor(*swatch.color))
    chosen = QColorDialog.getColor(QColor(*initial), shell.window, "Choose a Colour")
    return (chosen.red(), chosen.green(), chosen.blue()) if chosen.isValid() else None


def _icon(swatch: "Swatch", ratio: float) -> QIcon:
    """A square of the colour, with a padlock if it is locked."""
    colour, square = QColor(*swatch.color), QPixmap(QSize(_SWATCH, _SWATCH) * ratio)
    square.setDevicePixelRatio(ratio)
    square.fill(Qt.GlobalColor.transparent)
    with QPainter(square) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(0.5, 0.5)
        painter.setPen(QColor(128, 128, 128, 160))
        painter.setBrush(colour)
        painter.drawRoundedRect(0, 0, _SWATCH - 1, _SWATCH - 1, 3, 3)
        if swatch.is_locked:
            ink = QColor("black" if colour.lightness() > 120 else "white")
            painter.setPen(QPen(ink, 1.3))
            painter.drawEllipse(QPointF(9.5, 8), 2.4, 3)
            painter.fillRect(5, 8, 9, 7, ink)
    return QIcon(square)
