"""Segmenting many pictures into a folder."""

import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QTextCursor
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QGridLayout,
    QLineEdit,
    QListWidget,
    QMessageBox,
    QPlainTextEdit,
    QProgressBar,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from segmenter.batch.folders import pictures_in
from segmenter.errors import OutputError
from segmenter.gui.files.batch_choices import BatchChoices
from segmenter.gui.preferences import Preferences
from segmenter.gui.widgets.file_dialogs import PICTURE_FILTER, ask_for_folder
from segmenter.gui.widgets.file_names import local_paths, path_from
from segmenter.gui.widgets.labels import Label, confirmed, readable
from segmenter.phrases import counted, size_text
from segmenter.workspace.tasks import engine
from segmenter.workspace.tasks.worker import Task
from segmenter.workspace.workspace import Workspace

if TYPE_CHECKING:
    from segmenter.batch import planning
    from segmenter.batch import running as batch


class BatchDialog(QDialog):
    browsed = Signal(Path)  # the folder that the user would rather go through

    def __init__(self, parent: QWidget, workspace: Workspace, preferences: Preferences) -> None:
        super().__init__(parent)
        self._workspace, self._preferences = workspace, preferences
        self._worker = workspace.worker(self._refresh, lambda failure: self._say(failure.message))
        self._paths: list[Path] = []
        self.setWindowTitle("Batch")
        self.setAcceptDrops(True)
        self.choices = BatchChoices(workspace)
        self._form = self._make_form()
        self._progress = QProgressBar(textVisible=False)
        self._progress.setAccessibleName("Progress")
        self.log = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.log.setAccessibleName("Report")
        self.log.setPlaceholderText("A bad file is reported here, and the rest go on.")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.go = buttons.addButton("Start", QDialogButtonBox.ButtonRole.ActionRole)
        self.go.setDefault(True)
        self._browse = buttons.addButton(
            "&Open in the Window", QDialogButtonBox.ButtonRole.ResetRole
        )
        self._browse.setAutoDefault(False)
        self._browse.clicked.connect(self._open_folder)
        self.go.clicked.connect(self._start_or_stop)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        layout.setSpacing(10)
        for widget in (self._form, self._progress, self.log, buttons):
            layout.addWidget(widget)
        self.resize(660, 560)
        self._poll = QTimer(self, interval=100)
        self._poll.timeout.connect(self._refresh)
        self.folder.textChanged.connect(self._refresh)

    def offer(self, paths: list[Path]) -> None:
        self._add(paths)
        self.choices.follow_window()
        self.open()

    def done(self, result: int) -> None:
        if self._worker.live_tasks:
            self._start_or_stop()
        self._paths = []
        self.inputs.clear()
        self.log.clear()
        self._progress.reset()
        super().done(result)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if self._form.isEnabled() and local_paths(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        self._add(local_paths(event.mimeData()))

    def _make_form(self) -> QWidget:
        self.inputs = QListWidget()
        self.inputs.setAccessibleName("Pictures and folders")
        self.inputs.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.inputs.setTextElideMode(Qt.TextElideMode.ElideLeft)
        self.inputs.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.folder = QLineEdit()
        self.folder.setAccessibleName("Output folder")
        form = QWidget()
        grid = QGridLayout(form)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.addWidget(Label("Pictures"), 0, 0)
        grid.addWidget(self.inputs, 0, 1, 4, 1)
        for row, text, action in (
            (0, "Add &Pictures…", self._add_pictures),
            (1, "Add &Folder…", self._add_folder),
            (2, "&Remove", self._remove),
            (4, "C&hoose…", self._choose_output),
        ):
            button = QPushButton(text, autoDefault=False)
            button.clicked.connect(action)
            grid.addWidget(button, row, 2)
        fields = {"Save in": self.folder, **self.choices.fields}
        for row, (text, field) in enumerate(fields.items(), start=4):
            grid.addWidget(Label(text), row, 0)
            grid.addWidget(field, row, 1)
        return form

    def _add_pictures(self) -> None:
        folder = str(self._preferences.folder("open"))
        names, _ = QFileDialog.getOpenFileNames(self, "Add Pictures", folder, PICTURE_FILTER)
        self._add([path_from(name) for name in names])

    def _add_folder(self) -> None:
        if folder := ask_for_folder(self, "Add Folder", self._preferences.folder("open")):
            self._add([folder])

    def _choose_output(self) -> None:
        if folder := ask_for_folder(self, "Save In", self._preferences.folder("batch")):
            self.folder.setText(readable(str(folder)))
            self.folder.setModified(True)  # so that no suggestion replaces it

    def _add(self, paths: list[Path]) -> None:
        if paths and not self.inputs.count() and not self.folder.isModified():
            home = paths[0] if os.path.isdir(paths[0]) else paths[0].parent  # noqa: PTH112
            self.folder.setText(readable(str(home.absolute() / "segmented")))
        self._paths += paths
        self.inputs.addItems([readable(str(path)) for path in paths])
        self._refresh()

    def _remove(self) -> None:
        for item in self.inputs.selectedItems():
            del self._paths[self.inputs.row(item)]
            self.inputs.takeItem(self.inputs.row(item))
        self._refresh()

    def _open_folder(self) -> None:
        folder = self._paths[0]
        self.reject()
        self.browsed.emit(folder)

    def _start_or_stop(self) -> None:
        if self._worker.live_tasks:
            for task in self._worker.tasks:
                task.replace()  # not abandoned, so that the files already written are reported
            self._say("Stopped.")
            self._refresh()
            return
        paths = list(self._paths)
        folder = path_from(os.path.expanduser(self.folder.text().strip()))  # noqa: PTH111
        order = self.choices.order(folder)

        def plan(task: Task) -> "tuple[list[planning.Task], list[Path]]":
            engine.load()
            from segmenter.writing.guard import is_own

            files = order.tasks(pictures_in(paths))
            task.progress.check()
            outputs = [path for file in files for path in file.outputs.named().values()]
            outputs += [order.table] if order.table else []
            existing = [path for path in outputs if os.path.lexists(path)]
            if foreign := [path for path in existing if not is_own(path)]:
                more = f" and {len(foreign) - 1:,} more" if foreign[1:] else ""
                raise OutputError(
                    f"Nothing was saved: {folder} has {foreign[0].name}{more}, which Segmenter "
                    "didn't write and won't replace. Choose another folder."
                )
            return files, existing

        def work(files: "list[planning.Task]", task: Task) -> "list[batch.Outcome]":
            def report(outcome: "batch.Outcome") -> None:
                task.send(partial(self._report, outcome))

            return order.batch().run(files, task.progress, report)

        def start(planned: "tuple[list[planning.Task], list[Path]]") -> None:
            files, existing = planned
            if self._worker.live_tasks and (not existing or self._may_replace(existing)):
                self._worker.add("The batch", partial(work, files), finish)

        def finish(outcomes: "list[batch.Outcome]") -> None:
            self._preferences.set_folder("batch", folder)
            self._progress.setValue(100)
            failures = [outcome.error for outcome in outcomes if outcome.error]
            done = len(outcomes) - len(failures)
            self._say(f"\n{done} of {len(outcomes)} pictures were saved in {folder}.")
            if order.table and done:
                self._say(f"Their table is {order.table.name}.")
            if failures:
                self._say(f"{len(failures)} failed; the reasons are above.")

        self.log.clear()
        self._progress.setValue(0)
        self._worker.add("The batch", plan, start)

    def _may_replace(self, existing: list[Path]) -> bool:
        first, more = existing[0], len(existing) - 1
        question = (
            f"{first.name} and {more:,} more already exist in {first.parent}. Replace them?"
            if more
            else f"{first.name} already exists in {first.parent}. Replace it?"
        )
        return confirmed(self, question, QMessageBox.StandardButton.Yes)

    def _report(self, outcome: "batch.Outcome") -> None:
        if outcome.error:
            self._say(f"✗ {outcome.error}")
            return
        things = counted(outcome.count, "shape" if outcome.is_traced else "segment")
        facts = f"{things}, {size_text(outcome.size)}"
        self._say(" ".join([f"✓ {outcome.output.name}: {facts}.", *outcome.notes]))

    def _say(self, line: str) -> None:
        self.log.appendPlainText(readable(line))
        self.log.moveCursor(QTextCursor.MoveOperation.End)  # which scrolls to it

    def _refresh(self) -> None:
        running = self._worker.live_tasks
        self.go.setText("Stop" if running else "Start")
        self.go.setEnabled(bool(running or (self.inputs.count() and self.folder.text().strip())))
        self._form.setEnabled(not running)
        one_folder = len(self._paths) == 1 and os.path.isdir(self._paths[0])  # noqa: PTH112
        self._browse.setVisible(one_folder and not running)
        if running:
            self._progress.setValue(round(100 * running[0].fraction))
            self._poll.start()
        else:
            self._poll.stop()
