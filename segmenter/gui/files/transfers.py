"""Pictures in and out of the window: files, drops and the clipboard."""

import os
from functools import partial
from pathlib import Path

from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QApplication, QMenu

from segmenter.gui.files import clipboard
from segmenter.gui.files.batch_dialog import BatchDialog
from segmenter.gui.files.export_dialog import ExportDialog, size_beside_original
from segmenter.gui.files.keeping import Keeper
from segmenter.gui.jobs.job import Shell
from segmenter.gui.panes.images import picture_from
from segmenter.gui.widgets.file_dialogs import (
    OPEN_FILTER,
    ask_for_file,
    ask_for_folder,
    ask_where_to_save,
)
from segmenter.gui.widgets.file_names import local_paths
from segmenter.gui.widgets.labels import readable
from segmenter.workspace.exports import FORMATS, Export, spellings
from segmenter.workspace.project.navigator import Navigator, is_table
from segmenter.workspace.samples import samples
from segmenter.workspace.tasks.worker import Failure

_NAMED_MISSING = 8


class Transfers:
    def __init__(self, shell: Shell, navigator: Navigator, keeper: Keeper) -> None:
        self._window, self._workspace = shell.window, shell.workspace
        self._preferences, self._tell = shell.preferences, shell.tell
        self._navigator, self._keeper = navigator, keeper
        self.export_dialog = ExportDialog(shell.window, shell.workspace)
        self.export_dialog.chosen.connect(self.export)
        self.batch_dialog = BatchDialog(shell.window, shell.workspace, shell.preferences)
        self.batch_dialog.browsed.connect(self.open)

    def browse(self) -> None:
        if path := ask_for_file(
            self._window, "Open", self._preferences.folder("open"), OPEN_FILTER
        ):
            self.open(path)

    def browse_folders(self) -> None:
        if path := ask_for_folder(self._window, "Open Folder", self._preferences.folder("open")):
            self.open(path)

    def open(self, path: Path) -> None:
        """Open a picture, a folder or a project."""

        def opened() -> None:
            self._preferences.note_opened(path)
            self._name_the_missing()

        if self._keeper.may_discard(partial(self.open, path)):
            self._navigator.open(path, opened)

    def _name_the_missing(self) -> None:
        album = self._navigator.album
        names = [sheet.name for sheet in album.worked if sheet.is_missing] if album else []
        if album and names and names != [album.sheet.name]:  # that one has a page to say so
            more = len(names) - _NAMED_MISSING
            listed = ", ".join(names[:_NAMED_MISSING]) + (f" and {more:,} more" if more > 0 else "")
            advice = "Their work is kept. Go to one and relink it; those beside it are found too."
            self._workspace.events.failed.emit(Failure(f"Pictures are missing: {listed}. {advice}"))

    def receive(self, paths: list[Path], image: object = None) -> None:
        """Take what was dropped or pasted. Several files, or a folder, make a batch."""
        is_one = len(paths) == 1 or (paths and all(map(is_table, paths)))  # one message will do
        if is_one and not os.path.isdir(paths[0]):  # noqa: PTH112 (it never raises)
            self.open(paths[0])
        elif paths:
            self.batch_dialog.offer(paths)
        elif isinstance(image, QImage | QPixmap) and not image.isNull():
            pasted = image.toImage() if isinstance(image, QPixmap) else image
            if self._keeper.may_discard(partial(self.receive, [], pasted)):
                self._navigator.paste(partial(picture_from, pasted))
        else:
            self._tell("The clipboard holds no picture.")

    def paste(self) -> None:
        data = QApplication.clipboard().mimeData()
        paths = local_paths(data) if data else []
        self.receive(paths, None if paths else QApplication.clipboard().image())

    def fill_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in self._preferences.recent:
            text = readable(f"{path.name}  ({path.parent})").replace("&", "&&")
            menu.addAction(text, partial(self.open, path))
        menu.addSeparator()
        clear = menu.addAction("&Clear List", lambda: setattr(self._preferences, "recent", []))
        clear.setEnabled(bool(self._preferences.recent))

    def fill_samples(self, menu: QMenu) -> None:
        for sample in samples():
            menu.addAction(sample.title, partial(self.open, sample.path))

    def export(self, export: Export, suffix: str | None = None) -> None:
        if self._is_obstructed(export):
            return
        snapshot = self._workspace.snapshot()
        suggestion = self._preferences.folder("export") / export.file_name(snapshot, suffix)
        kind, suffixes = FORMATS[suggestion.suffix], spellings(export.suffixes)
        path = ask_where_to_save(
            self._window, f"Export: {export.title}", suggestion, kind, suffixes
        )
        if path is None:
            return
        original = snapshot.document.file_size

        def written(size: int) -> None:
            self._preferences.set_folder("export", path.parent)
            self._navigator.changed.emit()
            self._tell(f"Exported {path.name}: {size_beside_original(size, original)}")

        self._workspace.export(export, snapshot, path, written)

    def copy(self) -> None:
        export, snapshot = self._workspace.view.export, self._workspace.snapshot()

        def copied(copy: clipboard.Copy) -> None:
            copy.offer()
            self._tell("Copied the result.")

        if not self._is_obstructed(export):
            self._workspace.outputs.copy(
                lambda progress: clipboard.Copy.of(export.pixels(snapshot, progress)), copied
            )

    def copy_command(self) -> None:
        export, snapshot = self._workspace.view.export, self._workspace.snapshot()
        target = self._preferences.folder("export") / export.file_name(snapshot)

        def copied(command: str) -> None:
            QApplication.clipboard().setText(readable(command))
            self._tell(f"Copied: {command}")

        if not self._is_obstructed(export):
            self._workspace.outputs.copy(partial(export.command_line, snapshot, target), copied)

    def _is_obstructed(self, export: Export) -> bool:
        if obstacle := export.obstacle(self._workspace.snapshot().state):
            self._workspace.events.failed.emit(Failure(obstacle))
        return obstacle is not None
