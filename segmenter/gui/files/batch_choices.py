"""What a batch does with each picture, and which files it makes of it."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

from segmenter.api.options import Options
from segmenter.colouring.coloring import Coloring
from segmenter.colouring.style import Style
from segmenter.gui.widgets.column import Column
from segmenter.gui.widgets.labels import tooltip
from segmenter.gui.widgets.sliders import NumberBox
from segmenter.settings import COLORS, VIEWS
from segmenter.workspace.exports import FORMATS
from segmenter.workspace.jobs.colours import Colours, Outlining, PictureOutlining, Recolouring
from segmenter.workspace.jobs.segment import PAINTINGS
from segmenter.workspace.workspace import Workspace

if TYPE_CHECKING:
    from segmenter.batch.planning import Planes, Task
    from segmenter.batch.running import Batch

_SETTINGS = (
    "Automatic for each picture",
    "Automatic, at the window's detail",
    "Exactly as in the window",
)
_AUTOMATIC, _, _EXACT = range(3)


class Order(NamedTuple):
    """The choices as they were at the start. Its methods import the engine: call them in a task."""

    folder: Path
    suffix: str
    names: dict[str, Path]  # of each picture's other outputs, by their kind
    table: Path | None
    plane: "Planes"
    reading: dict[str, Any]
    options: Options
    view: str
    colours: Coloring
    style: Style

    def tasks(self, pictures: list[Path]) -> "list[Task]":
        from segmenter.batch.planning import Outputs, plan

        outputs = Outputs(**self.names)
        self.batch().saver.check(outputs)  # a missing extra is said once, and not for each picture
        return plan(pictures, self.folder, self.suffix, outputs, self.plane)

    def batch(self) -> "Batch":
        from segmenter.batch.running import Batch
        from segmenter.batch.saving import Saver
        from segmenter.batch.scenes import Scenes
        from segmenter.scenes.tiling import Tiling

        is_automatic = self.options.is_automatic
        saver = Saver(self.view, self.colours, style=self.style, is_automatic=is_automatic)
        scenes = Scenes.segmenting(Tiling(), self.options, saver)
        return Batch(
            self.options.segment, saver, combined_table=self.table, scenes=scenes, **self.reading
        )


class BatchChoices:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.settings, self._views, self._formats = QComboBox(), QComboBox(), QComboBox()
        self.settings.setAccessibleName("Settings")
        self.settings.addItems(_SETTINGS)
        self._views.setAccessibleName("View")
        self._views.addItems(list(VIEWS.values()))
        self._formats.setAccessibleName("Format")
        self._colours = NumberBox(COLORS)
        self._colours.setMinimum(0)
        self._colours.setSpecialValueText("All")
        self._colours.show_value(0, COLORS.high)
        self._views.currentIndexChanged.connect(self._list_formats)
        self._list_formats()
        self._labels = _tick("Labels", "A TIFF for each picture, with its place or pixel size.")
        self._polygons = _tick("Polygons", "A GeoPackage for each picture, with its measurements.")
        self._table = _tick("One table for all", "segments.csv, with a file and a plane column.")
        others = Column()
        others.add(self._labels, self._polygons, self._table, None)
        self.fields: dict[str, QWidget] = {
            "Settings": self.settings,
            "View": self._views,
            "Colours": self._colours,
            "Format": self._formats,
            "Also save": others,
        }

    def follow_window(self) -> None:
        self.settings.setEnabled(self._workspace.document is not None)
        self._colours.show_value(self._workspace.part(Colours).count or 0, COLORS.high)

    def order(self, folder: Path) -> Order:
        names = {"labels": folder / "labels.tif"} if self._labels.isChecked() else {}
        if self._polygons.isChecked():
            names["polygons"] = folder / "polygons.gpkg"
        table = folder / "segments.csv" if self._table.isChecked() else None
        reading, suffix = self._reading(), self._formats.currentData()
        plane, look = reading.pop("plane", "all"), self._look(suffix)
        return Order(
            folder, suffix, names, table, plane, reading, self._options(), self._view, *look
        )

    @property
    def _view(self) -> str:
        return list(VIEWS)[self._views.currentIndex()]

    def _list_formats(self) -> None:
        self._formats.clear()
        for suffix in PAINTINGS[self._view].suffixes:
            self._formats.addItem(FORMATS[suffix], suffix)

    def _options(self) -> Options:
        document, choice = self._workspace.document, self.settings.currentIndex()
        if document is None or choice == _AUTOMATIC:
            return Options(models=bool(document and document.state.settings.models))
        level = asdict(document.state.level) if document.state.level else {}
        settings = document.state.settings
        chosen = asdict(settings) if choice == _EXACT else {"models": settings.models}
        return Options(**level, **chosen)

    def _reading(self) -> dict[str, Any]:
        """The window's bands and plane come with its exact settings."""
        document = self._workspace.document
        if document is None or self.settings.currentIndex() != _EXACT:
            return {}
        from segmenter.writing.recipe import reading_choices

        return reading_choices(document.picture)

    def _look(self, suffix: str) -> tuple[Coloring, Style]:
        """With the window's exact settings come its locked colours and Export As's options."""
        self._colours.interpretText()
        count = round(self._colours.value()) or None
        if self.settings.currentIndex() != _EXACT or self._view != "colors":
            return Coloring(count), Style()
        locks = self._workspace.part(Recolouring).coloring.locks
        kind = Outlining if suffix == ".svg" else PictureOutlining
        return Coloring(count, locks), self._workspace.part(kind).style


def _tick(text: str, help: str) -> QCheckBox:
    tick = QCheckBox(text)
    tick.setAccessibleName(text)
    tick.setToolTip(tooltip(help))
    return tick
