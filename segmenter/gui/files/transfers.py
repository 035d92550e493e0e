"""Pictures in and out of the window: files, drops and the clipboard."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QApplication, QFileDialog, QMenu, QMessageBox, QWidget

from segmenter.gui.files.batch_dialog import BatchDialog
from segmenter.gui.files.drops import local_paths
from segmenter.gui.files.export_dialog import ExportDialog, size_beside_original
from segmenter.gui.panes.images import image_over, picture_from
from segmenter.gui.preferences import PICTURE_FILTER, Preferences
from segmenter.gui.widgets.labels import confirmed
from segmenter.reading.files import load
from segmenter.workspace.exports import FORMATS, Export
from segmenter.workspace.samples import samples
from segmenter.workspace.tasks.worker import Failure
from segmenter.workspace.workspace import Workspace

_OTHER_SPELLINGS = {".tiff": ".tif", ".jpeg": ".jpg"}


class Transfers:
    def __init__(
        self,
        window: QWidget,
        workspace: Workspace,
        preferences: Preferences,
        tell: Callable[[str], None],
    ) -> None:
        self._window, self._workspace = window, workspace
        self._preferences, self._tell = preferences, tell
        self.export_dialog = ExportDialog(window, workspace)
        self.export_dialog.chosen.connect(self.export)
        self.batch_dialog = BatchDialog(window, workspace, preferences)

    def may_discard(self) -> bool:
        return not self._workspace.work_unsaved or confirmed(
            self._window,
            "Your work on this picture has not been exported. Discard it?",
            QMessageBox.StandardButton.Discard,
        )

    def browse(self) -> None:
        folder = str(self._preferences.folder("open"))
        name, _ = QFileDialog.getOpenFileName(self._window, "Open", folder, PICTURE_FILTER)
        if name:
            self.open(Path(name))

    def open(self, path: Path) -> None:
        if self.may_discard():
            opened = partial(self._preferences.note_opened, path)
            self._workspace.open(lambda progress: load(path, progress=progress), path.name, opened)

    def receive(self, paths: list[Path], image: object = None) -> None:
        """Take what was dropped or pasted. Several files, or a folder, make a batch."""
        if len(paths) == 1 and not os.path.isdir(paths[0]):  # noqa: PTH112 (it never raises)
            self.open(paths[0])
        elif paths:
            self.batch_dialog.offer(paths)
        elif isinstance(image, QImage | QPixmap) and not image.isNull():
            pasted = image.toImage() if isinstance(image, QPixmap) else image
            if self.may_discard():
                self._workspace.open(lambda _: picture_from(pasted), "the picture", lambda: None)
        else:
            self._tell("The clipboard holds no picture.")

    def paste(self) -> None:
        data = QApplication.clipboard().mimeData()
        paths = local_paths(data) if data else []
        self.receive(paths, None if paths else QApplication.clipboard().image())

    def fill_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in self._preferences.recent:
            text = f"{path.name}  ({path.parent})".replace("&", "&&")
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
        path = self._ask_for_path(export.title, suggestion)
        if path is None:
            return
        typed = _OTHER_SPELLINGS.get(path.suffix.lower(), path.suffix.lower())
        if typed not in export.suffixes:
            path = path.with_name(path.name + suggestion.suffix)
            question = f"{path.name} already exists. Replace it?"
            yes = QMessageBox.StandardButton.Yes
            if os.path.lexists(path) and not confirmed(self._window, question, yes):
                return
        original = snapshot.document.file_size

        def written(size: int) -> None:
            self._preferences.set_folder("export", path.parent)
            self._tell(f"Exported {path.name}: {size_beside_original(size, original)}")

        self._workspace.export(export, snapshot, path, written)

    def copy(self) -> None:
        export, snapshot = self._workspace.view.export, self._workspace.snapshot()

        def copied(image: QImage) -> None:
            QApplication.clipboard().setImage(image)
            self._tell("Copied the result.")

        if not self._is_obstructed(export):
            self._workspace.outputs.copy(
                lambda progress: image_over(export.pixels(snapshot, progress)).copy(), copied
            )

    def copy_command(self) -> None:
        export, snapshot = self._workspace.view.export, self._workspace.snapshot()
        target = self._preferences.folder("export") / export.file_name(snapshot)

        def copied(command: str) -> None:
            QApplication.clipboard().setText(command)
            self._tell(f"Copied: {command}")

        if not self._is_obstructed(export):
            self._workspace.outputs.copy(partial(export.command_line, snapshot, target), copied)

    def _is_obstructed(self, export: Export) -> bool:
        if obstacle := export.obstacle(self._workspace.snapshot().state):
            self._workspace.events.failed.emit(Failure(obstacle))
        return obstacle is not None

    def _ask_for_path(self, title: str, suggestion: Path) -> Path | None:
        kinds = f"{FORMATS[suggestion.suffix]} (*{suggestion.suffix})"
        name, _ = QFileDialog.getSaveFileName(
            self._window, f"Export: {title}", str(suggestion), kinds
        )
        return Path(name) if name else None
