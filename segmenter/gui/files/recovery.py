"""A copy of unsaved work, which the next start offers if this one never ends properly."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QLockFile, QTimer
from PySide6.QtWidgets import QMessageBox

from segmenter.errors import SegmenterError
from segmenter.gui.jobs.job import Shell
from segmenter.gui.widgets.labels import message_box
from segmenter.progress import Progress
from segmenter.projects import SUFFIX
from segmenter.workspace.project.album import time_of
from segmenter.workspace.project.navigator import Navigator
from segmenter.workspace.project.saving import Contents
from segmenter.workspace.tasks.worker import Failure

_DELAY_MILLISECONDS = 700
_Role = QMessageBox.ButtonRole


class _Copy:
    """A recovery file. Its lock tells other windows that its owner is still running."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = QLockFile(str(path.with_suffix(".lock")))
        self._lock.setStaleLockTime(0)  # stale only once its process is gone

    def claim(self) -> bool:
        return self._lock.isLocked() or self._lock.tryLock(0)

    def release(self) -> None:
        self._lock.unlock()

    def remove(self) -> None:
        with suppress(OSError):
            self.path.unlink()


class Recovery:
    def __init__(self, shell: Shell, navigator: Navigator, job: Callable[[], str]) -> None:
        self._shell, self._navigator, self._job = shell, navigator, job
        self._folder = shell.preferences.recovery_folder
        self._copy = _Copy(self._folder / f"{os.urandom(8).hex()}{SUFFIX}")
        self._worker = shell.workspace.worker(lambda: None, self._failed)
        self._timer = QTimer(shell.window, interval=_DELAY_MILLISECONDS, singleShot=True)
        self._timer.timeout.connect(self._update)
        self._ended = False
        navigator.changed.connect(self._schedule)

    def offer(self) -> None:
        """Ask about the newest copy that no running window owns."""
        paths = sorted(self._folder.glob(f"*{SUFFIX}"), key=lambda path: -(time_of(path) or 0))
        others = (_Copy(path) for path in paths if path != self._copy.path)
        if (copy := next(filter(_Copy.claim, others), None)) is None:
            return
        when = time.strftime("%d %B at %H:%M", time.localtime((time_of(copy.path) or 0) / 1e9))
        question = f"Segmenter ended with unsaved work, last changed on {when}. Recover it?"
        box = message_box(self._shell.window, QMessageBox.Icon.Question, question)
        recover = box.addButton("Recover", _Role.AcceptRole)
        discard = box.addButton(QMessageBox.StandardButton.Discard)
        box.addButton("Not Now", _Role.RejectRole)
        box.setDefaultButton(recover)

        def answered() -> None:
            if box.clickedButton() == recover:
                self._navigator.recover(copy.path, lambda: self._take_over(copy))
            elif box.clickedButton() == discard:
                copy.remove()
                copy.release()
                self.offer()
            else:
                copy.release()

        box.finished.connect(answered)
        box.open()

    def end(self, *, keep: bool) -> None:
        """Remove the copy, or bring it up to date for the next start. This blocks briefly."""
        if self._ended:
            return
        self._ended = True
        self._timer.stop()
        self._worker.abandon()
        self._worker.join()
        if not keep:
            self._copy.remove()
        elif write := self._writer():
            with suppress(SegmenterError, OSError):
                write(Progress())
        self._copy.release()

    def _take_over(self, copy: _Copy) -> None:
        self._worker.abandon()
        earlier, self._copy = self._copy, copy
        self._worker.add("Keeping a copy", lambda _: earlier.remove(), lambda _: earlier.release())

    def _schedule(self) -> None:
        album = self._navigator.album
        if self._ended:
            return
        if album and not album.differs_from_file:
            self._update()  # at once, or a kill would offer what was saved or discarded
        elif not self._timer.isActive():
            self._timer.start()

    def _update(self) -> None:
        copy, write = self._copy, self._writer()
        if write is None:
            self._timer.stop()
            self._worker.replace("Keeping a copy", lambda _: copy.remove(), lambda _: None)
        elif self._worker.tasks:
            self._timer.start()
        else:
            self._worker.add("Keeping a copy", lambda task: write(task.progress), lambda _: None)

    def _writer(self) -> Callable[[Progress], None] | None:
        """What writes the copy, if there is unsaved work."""
        album, copy = self._navigator.album, self._copy
        if album is None or not album.differs_from_file:
            return None
        view, origin = self._shell.workspace.view.name, album.file
        contents = Contents.of(album, self._job(), view, with_current=self._navigator.work_in_hand)
        with suppress(OSError):  # writing will say what is wrong
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
        copy.claim()
        return lambda progress: contents.write(copy.path, progress, origin=origin)

    def _failed(self, failure: Failure) -> None:
        self._shell.tell(f"No recovery copy could be kept, so save your work. {failure.message}")
