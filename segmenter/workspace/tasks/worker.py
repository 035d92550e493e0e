"""Background work whose outcome comes back on the thread that asked for it."""

import time
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event
from typing import NamedTuple, TypeVar

from segmenter.errors import ModelError, SegmenterError
from segmenter.progress import Cancelled, Progress

Value = TypeVar("Value")
Call = Callable[[], None]


class Failure(NamedTuple):
    """An error as text, which keeps none of the failed work's arrays alive."""

    message: str
    details: str = ""
    lacks_models: bool = False  # so that a download, or another folder, may mend it

    @classmethod
    def of(cls, error: BaseException, title: str) -> "Failure":
        if isinstance(error, SegmenterError):
            return cls(str(error), lacks_models=isinstance(error, ModelError))
        if isinstance(error, MemoryError):
            return cls(
                f"{title} ran out of memory. Larger bandwidths need less, "
                "as does a smaller picture; closing other programs may help too."
            )
        return cls(
            f"{title} failed unexpectedly: {type(error).__name__}: {error}",
            "".join(traceback.format_exception(error)),
        )


class Task:
    """One request. Once a newer one replaces it, it is cancelled as soon as its grace is over."""

    def __init__(self, title: str, post: Callable[[Call], None]) -> None:
        self.title = title
        self.fraction = 0.0
        self.asked = time.monotonic()
        self.progress = Progress(self._report)
        self.over = Event()
        self._post = post
        self._replaced = Event()
        self._abandoned = False
        self._grace_ends = 0.0

    @property
    def wanted(self) -> bool:
        return not self._replaced.is_set()

    def grant_grace(self, seconds: float) -> None:
        """Let quick work finish: a steady stream of requests would otherwise cancel them all."""
        self._grace_ends = time.monotonic() + seconds

    def rest(self, seconds: float) -> None:
        """Wait, and give up at once if a newer request comes."""
        self._grace_ends = 0
        if self._replaced.wait(seconds):
            raise Cancelled

    def follow(self, earlier: "Task") -> None:
        """Wait until a task on another thread is over."""
        while not earlier.over.wait(0.02):
            self.progress.check()

    def send(self, call: Call) -> None:
        """Make the call on the asking thread, unless the task has been abandoned by then."""
        self._post(lambda: None if self._abandoned else call())

    def replace(self) -> None:
        self._replaced.set()
        self._report(self.fraction)

    def abandon(self) -> None:
        self._abandoned, self._grace_ends = True, 0
        self.replace()

    def _report(self, fraction: float) -> None:
        self.fraction = fraction
        if self._replaced.is_set() and time.monotonic() >= self._grace_ends:
            self.progress.cancel()


class Worker:
    """Runs tasks in order, or on several `threads` at once. `post` reaches the asking thread."""

    def __init__(
        self,
        post: Callable[[Call], None],
        on_change: Call,
        on_failure: Callable[[Failure], None],
        *,
        threads: int = 1,
    ) -> None:
        self.tasks: list[Task] = []  # those not yet over, oldest first
        self._post, self._on_change, self._on_failure = post, on_change, on_failure
        self._thread = ThreadPoolExecutor(threads, thread_name_prefix="workspace")

    @property
    def live_tasks(self) -> list[Task]:
        return [task for task in self.tasks if task.wanted]

    def add(self, title: str, work: Callable[[Task], Value], done: Callable[[Value], None]) -> Task:
        """Run `work` after the earlier tasks, and pass its value to `done`."""
        task = Task(title, self._post)
        self.tasks.append(task)
        self._thread.submit(self._run, task, work, done)
        self._on_change()
        return task

    def replace(
        self, title: str, work: Callable[[Task], Value], done: Callable[[Value], None]
    ) -> None:
        """Run `work` instead of the earlier tasks: the latest request wins."""
        for task in self.tasks:
            task.replace()
        self.add(title, work, done)

    def abandon(self) -> None:
        """Cancel every task and drop whatever they have yet to deliver."""
        for task in self.tasks:
            task.abandon()

    def join(self) -> None:
        self._thread.shutdown()

    def _run(
        self, task: Task, work: Callable[[Task], Value], done: Callable[[Value], None]
    ) -> None:
        try:
            task.progress.check()
            with task.progress.heeded():
                task.send(partial(done, work(task)))
        except Exception as error:
            traceback.clear_frames(error.__traceback__)  # frees its arrays without a collection
            if not isinstance(error, Cancelled):
                task.send(partial(self._on_failure, Failure.of(error, task.title)))
        finally:
            task.over.set()
            self._post(partial(self._retire, task))

    def _retire(self, task: Task) -> None:
        self.tasks.remove(task)
        self._on_change()
