"""The one switch for the pretrained models, and their download."""

import os
from collections.abc import Callable

from PySide6.QtWidgets import QMessageBox

from segmenter.errors import ModelError
from segmenter.gui.jobs.job import Shell
from segmenter.gui.widgets.file_dialogs import ask_for_folder
from segmenter.gui.widgets.labels import message_box
from segmenter.models import catalogue, store
from segmenter.phrases import size_text
from segmenter.workspace.project.navigator import Navigator
from segmenter.workspace.tasks.worker import Call, Failure, Task, Value

_Role = QMessageBox.ButtonRole


class ModelsSwitch:
    """It shows the open picture's setting, and its last use decides for pictures with no work."""

    def __init__(self, shell: Shell, navigator: Navigator) -> None:
        self._shell, self._navigator, self._workspace = shell, navigator, shell.workspace
        self._action = shell.commands["models"]
        self._is_asking = False
        self._action.setCheckable(True)
        self._action.triggered.connect(self._toggle)
        self._workspace.events.settings.connect(self._show)
        shell.with_models.connect(self.then)
        navigator.uses_models = shell.preferences.uses_models
        if folder := shell.preferences.models_folder:
            os.environ.setdefault(store.FOLDER_VARIABLE, str(folder))
        self._show()

    def then(self, call: Call) -> None:
        """Call once the models are on, which may take the user's consent and a download."""
        if self._action.isChecked():
            call()
        elif not catalogue.is_installed():
            self._workspace.events.failed.emit(Failure(catalogue.HOW_TO_INSTALL))
        else:
            self._look(call)

    def offer_again(self, problem: str) -> None:
        """Say why the models can't be had, and offer the ways to get them."""
        if not self._is_asking:  # several tasks may fail for the one reason
            self._offer(_lacking(), lambda: None, problem)

    def _look(self, call: Call) -> None:
        title = "Looking for the models"
        self._in_background(title, lambda _: _lacking(), lambda lack: self._offer(lack, call))

    def _toggle(self, on: bool) -> None:
        self._show()  # until they are really there
        if on:
            self.then(lambda: None)
        else:
            self._set(on=False)

    def _show(self) -> None:
        document = self._workspace.document
        self._action.setChecked(
            document.state.settings.models if document else self._navigator.uses_models
        )

    def _set(self, *, on: bool) -> None:
        self._shell.preferences.uses_models = self._navigator.uses_models = on
        if document := self._workspace.document:
            self._workspace.tune("Pretrained Models", document.state.settings.changed(models=on))
        self._show()

    def _offer(self, lack: list[catalogue.Model] | str, call: Call, problem: str = "") -> None:
        def ready(_: object = None) -> None:
            self._set(on=True)
            self._workspace.retry()  # they may have been on, and missing
            call()

        missing, problem = ([], lack) if isinstance(lack, str) else (lack, problem)
        if not missing and not problem:
            ready()
            return
        size = size_text(sum(model.size for model in missing or catalogue.MODELS))
        text = (
            f"Download the pretrained models ({size}) from the Hugging Face Hub? It is done once. "
            f"They run on this computer, and your pictures never leave it. {catalogue.CREDIT}"
        )
        text = f"{problem}\n\n{text}" if problem else text
        box = message_box(self._shell.window, QMessageBox.Icon.Question, text)
        download = box.addButton(f"Download {size}", _Role.AcceptRole)
        download.clicked.connect(lambda: self._download(size, ready))
        browse = box.addButton("Use a Folder…", _Role.ActionRole)
        browse.clicked.connect(lambda: self._browse(call))
        box.addButton(QMessageBox.StandardButton.Cancel)
        box.finished.connect(lambda: setattr(self, "_is_asking", False))
        self._is_asking = True
        box.open()

    def _download(self, size: str, ready: Callable[[None], None]) -> None:
        os.environ.pop(store.FOLDER_VARIABLE, None)
        self._shell.preferences.models_folder = None
        title = f"Downloading the models ({size})"
        self._in_background(title, lambda task: store.download_models(task.progress), ready)

    def _browse(self, call: Call) -> None:
        shell, names = self._shell, " and ".join(model.folder_name for model in catalogue.MODELS)
        title = f"The Folder That Holds {names}"
        if folder := ask_for_folder(shell.window, title, shell.preferences.folder("open")):
            os.environ[store.FOLDER_VARIABLE] = str(folder)
            shell.preferences.models_folder = folder
            self._look(call)

    def _in_background(
        self, title: str, work: Callable[[Task], Value], done: Callable[[Value], None]
    ) -> None:
        if not self._workspace.downloader.live_tasks:
            self._workspace.downloader.add(title, work, done)


def _lacking() -> list[catalogue.Model] | str:
    """The models that are missing, or what is wrong with the chosen folder."""
    try:
        return store.missing()
    except ModelError as error:
        return str(error)
