"""The open picture, and everything that can be done with it."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from segmenter.atomic import check_outputs
from segmenter.progress import Progress
from segmenter.settings import Level, Settings
from segmenter.workspace.display.frames import Frame, Request
from segmenter.workspace.document import Document, Folder, Snapshot
from segmenter.workspace.events import Events
from segmenter.workspace.exports import Export
from segmenter.workspace.state.edits import Edit
from segmenter.workspace.state.state import Part, SomePart, State
from segmenter.workspace.tasks import engine
from segmenter.workspace.tasks.outputs import THREADS, Outputs
from segmenter.workspace.tasks.pretrained import Forereader
from segmenter.workspace.tasks.worker import Call, Failure, Task, Value, Worker
from segmenter.workspace.views import View


class Workspace:
    """Lives on one thread, to which `post` must pass calls from any other."""

    def __init__(self, post: Callable[[Call], None], view: View) -> None:
        self.events = Events()
        self.document: Document | None = None
        self.frame: Frame | None = None  # the latest, which stays until the next is ready
        self.request: Request | None = None  # what should be shown
        self.view = view
        self._folder = Folder()
        self._post = post
        self._workers: list[Worker] = []
        self._announced: State | None = None
        self.outputs = Outputs(self.worker(threads=THREADS))
        self._painter = self.worker()
        self.downloader = self.worker()
        self._forereader = Forereader(self.worker())
        self.opener = self.worker(self._go_on, self._give_up)
        self._editor = self.worker(self._go_on, self._give_up)
        self._edits: deque[Edit] = deque()
        self._waiting: Call | None = None

    def worker(
        self,
        on_change: Call | None = None,
        on_failure: Callable[[Failure], None] | None = None,
        *,
        threads: int = 1,
    ) -> Worker:
        """A new worker that ends with the workspace."""
        on_change = on_change or self.events.activity.emit
        made = Worker(self._post, on_change, on_failure or self.events.failed.emit, threads=threads)
        self._workers.append(made)
        return made

    def part(self, kind: type[SomePart]) -> SomePart:
        return self.document.state[kind] if self.document else kind()

    def watch(self, kind: type[SomePart], show: Callable[[SomePart], object]) -> None:
        """Call `show` with this part now, whenever it changes, and for each new picture."""
        shown = self.document, self.part(kind)

        def look() -> None:
            nonlocal shown
            if shown != (self.document, self.part(kind)):
                shown = self.document, self.part(kind)
                show(shown[1])

        self.events.parts.connect(look)
        show(shown[1])

    def snapshot(self) -> Snapshot:
        assert self.document
        return Snapshot(self.document, self.document.state, self._folder)

    @property
    def activity(self) -> Task | None:
        """The task that the user is most likely waiting for: the last that was asked for."""
        workers = [self.outputs.worker, self.opener, self._painter, self._editor]
        workers += self.downloader, self._forereader.worker
        tasks = (task for worker in workers for task in worker.live_tasks)
        return max(tasks, key=lambda task: task.asked, default=None)

    @property
    def editing(self) -> bool:
        return bool(self._edits or self._editor.live_tasks)

    @property
    def idle(self) -> bool:
        return not self._edits and not any(worker.tasks for worker in self._workers)

    @property
    def up_to_date(self) -> bool:
        """Whether the frame is the full picture for the present settings."""
        return bool(self.frame and self.frame.result and self.frame.request == self.request)

    def warm_up(self) -> None:
        self._painter.add("Starting", lambda task: engine.warm_up(task.progress), lambda _: None)

    def open(self, name: str, read: Callable[[Task], Value], done: Callable[[Value], None]) -> None:
        """Read something in place of whatever was being opened. `done` then calls `adopt`."""
        self._waiting = None
        self.opener.abandon()
        self.opener.add(f"Opening {name}", read, done)

    def adopt(self, document: Document | None, folder: Folder) -> None:
        """Show this picture. No event tells of there being none."""
        self._drop_edits()
        self._painter.abandon()
        self._forereader.follow(None)
        self.document, self._folder = document, folder
        self.frame = self.request = self._announced = None
        if document:
            self.events.picture.emit()
            self._update()
            self.events.frame.emit()

    def swap(self, title: str, change: Callable[[Document, Progress], Document]) -> None:
        """Show another plane, part or choice of bands of this picture, with its work and undo.

        `change` runs on a worker. The latest request wins.
        """
        if (old := self.document) is None:
            return

        def swapped(document: Document) -> None:
            document.history, document.exported = old.history, old.exported
            document.frames.results.inherit(old.frames.results)
            document.history.rewrite(
                lambda state: replace(state, settings=document.taken_over(state.settings, old))
            )
            self.adopt(document, self._folder)

        self.opener.abandon()
        self.opener.add(title, lambda task: change(old, task.progress), swapped)

    def show(self, view: View) -> None:
        self.view = view
        self._update()
        self.events.view.emit()

    def change(self, name: str, *parts: Part, gesture: object = None) -> None:
        """Replace parts of the state, as one step to undo."""
        if self.document:
            self._record(self.document.state.with_parts(*parts), name, gesture)

    def amend(self, *parts: Part) -> None:
        """Replace parts that merely follow from the user's work, with no step to undo."""
        if self.document:
            self.document.history.present = self.document.state.with_parts(*parts)
            self._update()

    def tune(self, name: str, settings: Settings, gesture: object = None) -> None:
        if self.document:
            state = replace(self.document.state, settings=self.document.stated(settings))
            self._record(state, name, gesture)

    def set_level(self, name: str, level: Level | None, gesture: object = None) -> None:
        if self.document:
            self._record(replace(self.document.state, level=level), name, gesture)

    def tune_automatically(self) -> None:
        if self.document:
            settings = self.document.state.settings
            automatic = self.document.automatic[settings.kernel]
            self.tune("Auto", replace(automatic, exact=settings.exact, models=settings.models))

    def edit(self, edit: Edit) -> None:
        if not self.opener.live_tasks:  # or it would vanish, unasked, with the old picture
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

    def bookmark(self) -> Call:
        """What takes back the changes from now on, and leaves nothing to undo or redo of them."""
        assert self.document
        go_back = self.document.history.bookmark()

        def cancel() -> None:
            go_back()
            self._update()

        return cancel

    def redo(self) -> None:
        if self.document:
            self._drop_edits()
            self.document.history.redo()
            self._update()

    def export(
        self, export: Export, snapshot: Snapshot, path: Path, done: Callable[[int], None]
    ) -> None:
        """Write a file, and pass its size to `done`. Opening another picture doesn't stop it."""

        def write(progress: Progress) -> int:
            check_outputs([path], [snapshot.picture.path])
            return export.write(snapshot, path, progress)

        def written(size: int) -> None:
            snapshot.document.files[path.absolute()] = export, snapshot.state
            snapshot.document.exported += [snapshot.state[kind] for kind in export.holds]
            done(size)

        self.outputs.write(f"Exporting {path.name}", path, write, written)

    def stop(self) -> None:
        """Cancel the one task that `activity` names."""
        task, self._waiting = self.activity, None
        if task in self._editor.tasks:
            self._drop_edits()
        elif task in self._painter.tasks:
            self._painter.abandon()
        elif task:
            task.abandon()
        self.events.activity.emit()

    def retry(self) -> None:
        """Make the frame that was stopped or that failed."""
        self.request = None
        self._forereader.forget_failure()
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

    def _record(self, state: State, name: str, gesture: object) -> None:
        if self.document and state != self.document.state:
            self.document.history.record(state, name, gesture)
            self._update()

    def _update(self) -> None:
        """Ask for the frame that the state calls for, and announce what has changed."""
        if self.document is None:
            return
        state, frames = self.document.state, self.document.frames
        request = Request(state.settings, state.level, self.view.rendering(self.snapshot()))
        reading = self._forereader.follow(self.document.picture if state.settings.models else None)

        def make(task: Task) -> None:
            for frame in frames.make(request, task, reading):
                task.send(partial(self._present, frame))

        if request != self.request:
            self.request = request
            self._painter.replace("Segmenting", make, lambda _: None)
        before, self._announced = self._announced, state
        if before is None or (before.settings, before.level) != (state.settings, state.level):
            self.events.settings.emit()
        if before is None or before.parts != state.parts:
            self.events.parts.emit()

    def _present(self, frame: Frame) -> None:
        self.frame = frame
        self.events.frame.emit()

    def _go_on(self) -> None:
        self._start_next_edit()
        self.events.activity.emit()
        if self._waiting and not self.opener.live_tasks and not self.editing:
            call, self._waiting = self._waiting, None
            call()

    def _give_up(self, failure: Failure) -> None:
        self._waiting = None
        self.events.failed.emit(failure)

    def _start_next_edit(self) -> None:
        """Edits run one at a time, since each builds on the one before."""
        if self._edits and self.document and not self._editor.tasks:
            edit, results = self._edits.popleft(), self.document.frames.results
            state, shown = self.document.state, self.frame.regions if self.frame else None
            if shown and shown.models != state.settings.models:
                shown = None

            def apply(task: Task) -> tuple[Part, ...]:
                result = shown or results.get(state.settings, state.level, task.progress)
                parts = edit.apply(state, result, task.progress)
                return parts if isinstance(parts, tuple) else (parts,)

            self._editor.add(
                edit.name, apply, lambda parts: self.change(edit.name, *parts, gesture=edit.gesture)
            )

    def _drop_edits(self) -> None:
        self._edits.clear()
        self._editor.abandon()
