"""The button that exports a job's files for every picture of the open folder."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QPushButton

from segmenter.gui.jobs.job import Shell
from segmenter.gui.widgets.file_dialogs import ask_for_folder
from segmenter.gui.widgets.labels import tooltip
from segmenter.phrases import counted
from segmenter.progress import Progress
from segmenter.workspace.document import Snapshot
from segmenter.workspace.tasks.worker import Failure

_NAMED_PROBLEMS = 5


class FolderButton(QPushButton):
    """`export` runs on a worker, and returns what went wrong with single pictures."""

    def __init__(
        self, shell: Shell, export: Callable[[Snapshot, Path, Progress], list[str]], text: str
    ) -> None:
        super().__init__("Export All Pictures…")
        self._shell, self._export = shell, export
        self.setToolTip(tooltip(text))
        self.clicked.connect(lambda: shell.workspace.when_settled(self._ask))
        shell.workspace.events.frame.connect(self.show_if_of_use)

    def show_if_of_use(self) -> None:
        workspace = self._shell.workspace
        self.setVisible(bool(workspace.document) and len(workspace.snapshot().folder.paths) > 1)

    def _ask(self) -> None:
        shell, snapshot = self._shell, self._shell.workspace.snapshot()
        folder = ask_for_folder(shell.window, "Export into", shell.preferences.folder("export"))
        if folder is None:
            return

        def written(problems: list[str]) -> None:
            shell.preferences.set_folder("export", folder)
            shell.tell(f"Exported the folder's pictures to {folder}.")
            if problems:
                lines = (
                    f"Left out {counted(len(problems), 'picture')}:",
                    *problems[:_NAMED_PROBLEMS],
                )
                shell.workspace.events.failed.emit(Failure("\n".join(lines), "\n".join(problems)))

        work = partial(self._export, snapshot, folder)
        shell.workspace.outputs.write(f"Exporting to {folder.name}", folder, work, written)
