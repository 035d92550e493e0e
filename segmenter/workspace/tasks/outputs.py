"""Files and copies in the making. None waits for another, unless both go to the same place."""

from collections.abc import Callable
from pathlib import Path

from segmenter.progress import Progress
from segmenter.workspace.tasks import engine
from segmenter.workspace.tasks.worker import Task, Value, Worker

THREADS = 16


class Outputs:
    def __init__(self, worker: Worker) -> None:
        self.worker = worker
        self._latest: dict[Path | None, Task] = {}  # None is the clipboard

    def is_writing(self, path: Path) -> bool:
        return self._latest.get(path.absolute()) in self.worker.tasks

    def write(
        self,
        title: str,
        path: Path,
        work: Callable[[Progress], Value],
        done: Callable[[Value], None],
    ) -> None:
        earlier = self._latest.get(path.absolute())

        def run(task: Task) -> Value:
            if earlier:
                task.follow(earlier)
            engine.load()
            return work(task.progress)

        self._latest[path.absolute()] = self.worker.add(title, run, done)

    def copy(self, work: Callable[[Progress], Value], done: Callable[[Value], None]) -> None:
        """The clipboard holds one thing, so an unfinished copy is dropped."""
        if earlier := self._latest.get(None):
            earlier.abandon()

        def run(task: Task) -> Value:
            engine.load()
            return work(task.progress)

        self._latest[None] = self.worker.add("Copying", run, done)
