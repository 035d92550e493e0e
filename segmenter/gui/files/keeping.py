"""Saving the project, and asking before work is lost."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMessageBox

from segmenter.gui.jobs.job import Shell
from segmenter.gui.widgets.file_dialogs import ask_where_to_save
from segmenter.gui.widgets.labels import confirmed, message_box
from segmenter.projects import SUFFIX
from segmenter.workspace.project.album import Album, time_of
from segmenter.workspace.project.navigator import Navigator
from segmenter.workspace.project.saving import save
from segmenter.workspace.samples import FOLDER as SAMPLES
from segmenter.workspace.tasks.worker import Call

_Button = QMessageBox.StandardButton


class Keeper:
    def __init__(self, shell: Shell, navigator: Navigator, job: Callable[[], str]) -> None:
        self._shell, self._navigator, self._job = shell, navigator, job

    @property
    def is_work_at_stake(self) -> bool:
        """True also of work that is still being made, or whose export may yet fail."""
        album = self._navigator.album
        return self._shell.workspace.editing or bool(album and album.is_precious)

    def may_discard(self, once_saved: Call) -> bool:
        """If the user chooses to save first, the answer is no, and `once_saved` is called later."""
        if not self.is_work_at_stake:
            return True
        question = "Your work has not been saved. Save it as a project?"
        if self._navigator.album and (file := self._navigator.album.file):
            question = f"Save the changes to {file.name}?"
        box = message_box(self._shell.window, QMessageBox.Icon.Question, question)
        box.setStandardButtons(_Button.Save | _Button.Discard | _Button.Cancel)
        box.setDefaultButton(_Button.Save)
        answer = box.exec()
        if answer == _Button.Save:
            self.save(then=once_saved)
        return answer == _Button.Discard

    def save(self, *, under_new_name: bool = False, then: Call = lambda: None) -> None:
        workspace = self._shell.workspace
        if workspace.editing or workspace.opener.live_tasks:
            workspace.when_settled(partial(self.save, under_new_name=under_new_name, then=then))
        elif (album := self._navigator.album) and (path := self._path(album, under_new_name)):

            def saved() -> None:
                self._shell.preferences.note_opened(path)
                self._shell.tell(f"Saved {path.name}.")
                then()

            save(workspace, self._navigator, path, self._job(), saved)

    def _path(self, album: Album, under_new_name: bool) -> Path | None:
        window, file = self._shell.window, album.file
        if under_new_name or file is None or not os.path.isdir(file.parent):  # noqa: PTH112
            suggestion = file or self._suggestion(album)
            return ask_where_to_save(window, "Save Project", suggestion, "Project", (SUFFIX,))
        ours = self._shell.workspace.outputs.is_writing(file)
        if ours or time_of(file) in (None, album.file_time):
            return file
        question = f"{file.name} was changed by another window or program. Replace it?"
        return file if confirmed(window, question, _Button.Yes) else None

    def _suggestion(self, album: Album) -> Path:
        """Beside the pictures, so that they move together."""
        source = album.sheet.source
        beside = source.parent if isinstance(source, Path) else None
        stem = source.stem if isinstance(source, Path) else "picture"
        if album.folder:
            beside, stem = album.folder, album.folder.name or "pictures"
        if beside is None or beside == SAMPLES or not os.access(beside, os.W_OK):
            beside = self._shell.preferences.folder("export")
        return beside / f"{stem}{SUFFIX}"
