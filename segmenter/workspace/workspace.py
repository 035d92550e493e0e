"""The open picture, and everything that can be done with it."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from segmenter.picture import Picture
from segmenter.progress import Progress
from segmenter.settings import Level
from segmenter.workspace import engine
from segmenter.workspace.document import Document
from segmenter.workspace.edits import Edit
from segmenter.workspace.exports import OF_SELECTION, Export
from segmenter.workspace.frames import Frame, Request
from segmenter.workspace.state import EFFECTS, Marks, State
from segmenter.workspace.worker import Call, Failure, Job, Worker


class Workspace:
    """Lives on one thread, to which `post` must pass calls from any other.

    `on_change` is called whenever something that can be read here may have changed.
    """

    def __init__(
        self, post: Callable[[Call], None], on_change: Call, on_failure: Callable[[Failure], None]
    ) -> None:
        self.document: Document | None = None
        self.frame: Frame | None = None  # the latest, which stays until the next is ready
        self.request: Request | None = None  # what should be shown
        self.view = "colors"
        self._post, self._on_change, self._on_failure = post, on_change, on_failure
        self._workers: list[Worker] = []
        self.writer, self._painter = self.worker(), self.worker()
        self.opener = self.worker(self._go_on, self._give_up)
        self._editor = self.worker(self._go_on, self._give_up)
        self._edits: deque[Edit] = deque()
        self._waiting: Call | None = None

    def worker(
        self, on_change: Call | None = None, on_failure: Callable[[Failure], None] | None = None
    ) -> Worker:
        """A new worker that ends with the workspace."""
        made = Worker(self._post, on_change or self._on_change, on_failure or self._on_failure)
        self._workers.append(made)
        return made

    @property
    def activity(self) -> Job | None:
        """The job that the user is most likely waiting for."""
        workers = (self.writer, self.opener, self._painter, self._editor)
        return next((job for worker in workers for job in worker.live_jobs), None)

    @property
    def editing(self) -> bool:
        return bool(self._edits or self._editor.live_jobs)

    @property
    def idle(self) -> bool:
        return not self._edits and not any(worker.jobs for worker in self._workers)

    @property
    def up_to_date(self) -> bool:
        """Whether the frame is the full picture for the present settings."""
        return bool(self.frame and self.frame.result and self.frame.request == self.request)

    @property
    def selection_unexported(self) -> bool:
        """True also of one that is still being made, or whose export may yet fail."""
        if not self.document or not (selection := self.document.state.marks.selection):
            return self.editing
        return self.editing or selection not in self.document.exported

    def warm_up(self) -> None:
        self._painter.add("Starting", lambda job: engine.warm_up(job.progress), lambda _: None)

    def open(self, read: Callable[[Progress], Picture], name: str, done: Call) -> None:
        """Replace the picture with the one that `read` returns. If that fails, nothing changes."""

        def adopt(document: Document) -> None:
            self._drop_edits()
            self._painter.abandon()
            self.document, self.frame, self.request = document, None, None
            self.show("colors" if self.view in EFFECTS else self.view)
            done()

        def prepare(job: Job) -> Document:
            return Document(read(job.progress.part(0, 0.8)), job.progress.part(0.8, 1))

        self._waiting = None
        self.opener.abandon()
        self.opener.add(f"Opening {name}", prepare, adopt)

    def show(self, view: str) -> None:
        self.view = view
        self._update()

    def change(self, name: str, gesture: object = None, **fields: Any) -> None:
        """Change fields of the state, as one step to undo."""
        if self.document:
            state = replace(self.document.state, **fields)
            if state != self.document.state:
                self.document.history.record(state, name, gesture)
            self._update()

    def tune(self, name: str, gesture: object = None, **settings: Any) -> None:
        if self.document:
            self.change(name, gesture, settings=replace(self.document.state.settings, **settings))

    def set_detail(self, detail: float, gesture: object = None) -> None:
        self.change("Detail", gesture, level=None if detail == 1 else Level(detail=detail))

    def tune_automatically(self) -> None:
        if self.document:
            settings = self.document.state.settings
            automatic = self.document.automatic[settings.kernel]
            self.change("Auto", settings=replace(automatic, exact=settings.exact))

    def edit(self, edit: Edit) -> None:
        if not self.opener.live_jobs:  # or it would vanish, unasked, with the old picture
            self._edits.append(edit)
            self._go_on()

    def when_settled(self, call: Call) -> None:
        """Call once the picture being opened and the edits being made are there, if they arrive."""
        self._waiting = call
        self._go_on()

    def undo(self) -> None:
        if self.editing:
            self._drop_edits()  # the user's last step, though not yet recorded
        elif self.document:
            self.document.history.undo()
        self._update()

    def redo(self) -> None:
        if self.document:
            self._drop_edits()
            self.document.history.redo()
            self._update()

    def exporting(self, kind: str = "colors", colors: int | None = None) -> Export:
        assert self.document
        return Export(self.document, self.document.state, kind, colors)

    def export(self, export: Export, path: Path, done: Callable[[int], None]) -> None:
        """Write a file, and pass its size to `done`. Opening another picture doesn't stop it."""
        selection = export.state.marks.selection if export.kind in OF_SELECTION else None

        def written(size: int) -> None:
            export.document.masks.pop(path.absolute(), None)
            if selection:
                export.document.exported.add(selection)
                if export.kind == "mask":
                    export.document.masks[path.absolute()] = selection
            done(size)

        title = f"Exporting {path.name}"
        self.writer.add(title, lambda job: export.write(path, job.progress), written)

    def stop(self) -> None:
        """Cancel the work that `activity` stands for."""
        activity, self._waiting = self.activity, None
        for worker in self._workers:
            if activity in worker.jobs:
                worker.abandon()
        self._drop_edits()
        self._on_change()

    def retry(self) -> None:
        """Make the frame that was stopped or that failed."""
        self.request = None
        self._update()

    def abandon(self) -> None:
        self._edits.clear()
        self._waiting = None
        for worker in self._workers:
            worker.abandon()

    def close(self) -> None:
        """Cancel all work, and wait until it has ended. This alone blocks."""
        self.abandon()
        for worker in self._workers:
            worker.join()

    def _update(self) -> None:
        if self.document:
            state, frames = self.document.state, self.document.frames
            request = Request(state.settings, state.level, self.view, state.effect(self.view))

            def make(job: Job) -> None:
                for frame in frames.make(request, job):
                    job.send(partial(self._present, frame))

            if request != self.request:
                self.request = request
                self._painter.replace("Segmenting", make, lambda _: None)
        self._on_change()

    def _present(self, frame: Frame) -> None:
        self.frame = frame
        self._on_change()

    def _go_on(self) -> None:
        self._start_next_edit()
        self._on_change()
        if self._waiting and not self.opener.live_jobs and not self.editing:
            call, self._waiting = self._waiting, None
            if self.document:
                call()

    def _give_up(self, failure: Failure) -> None:
        self._waiting = None
        self._on_failure(failure)

    def _start_next_edit(self) -> None:
        """Edits run one at a time, since each builds on the one before."""
        if self._edits and self.document and not self._editor.jobs:
            edit, results = self._edits.popleft(), self.document.frames.results
            state: State = self.document.state
            shown = self.frame.result if self.frame else None

            def apply(job: Job) -> Marks:
                result = shown or results.get(state.settings, state.level, job.progress)
                return edit.apply(state.marks, result)

            self._editor.add(
                "Selecting", apply, lambda marks: self.change(edit.name, edit.gesture, marks=marks)
            )

    def _drop_edits(self) -> None:
        self._edits.clear()
        self._editor.abandon()
