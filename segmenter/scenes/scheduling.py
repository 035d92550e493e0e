"""Running a pass's tasks with Dask, on this machine's threads or on a cluster."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Any, Protocol, TypeVar

import dask

from segmenter.core.runtime.threads import ThreadPool
from segmenter.progress import Progress

Value = TypeVar("Value")
Work = Callable[[Any, ThreadPool], Value]


class Workers(Protocol):
    @property
    def threads(self) -> int: ...

    def at_most(self, threads: int) -> "Workers":
        """With fewer of this machine's threads, to save its memory."""

    def map(self, work: Work[Value], items: Sequence[Any], progress: Progress) -> list[Value]:
        """`work(item, pool)` for each item. Dask first computes any delayed parts of an item."""


def tasks_for(work: Work[Any], items: Sequence[Any], stop: Progress | None = None) -> list[Any]:
    # Inside a partial, what all tasks share is neither searched nor hashed by Dask.
    task = dask.delayed(partial(_on_one_thread, work, stop), pure=False)
    return [task(item) for item in items]


def _on_one_thread(work: Work[Value], stop: Progress | None, item: Any) -> Value:
    pool = ThreadPool(1, stop or Progress())
    with pool.progress.heeded():
        return work(item, pool)


@dataclass(frozen=True)
class Threads:
    threads: int

    def at_most(self, threads: int) -> "Threads":
        return replace(self, threads=min(self.threads, threads))

    def map(self, work: Work[Value], items: Sequence[Any], progress: Progress) -> list[Value]:
        stop, done = Progress(), count(1)
        tasks = tasks_for(work, items, stop)
        keys = {task.key for task in tasks}

        def after_task(key: object, *_: object) -> None:
            if key in keys:
                progress.report(next(done) / len(keys))

        # On leaving, the pool waits for its tasks, so that none outlives the scratch files.
        with ThreadPoolExecutor(self.threads, thread_name_prefix="segmenter-tiles") as pool:
            try:
                callbacks = [(None, None, None, after_task, None)]
                return [*dask.compute(*tasks, scheduler="threads", pool=pool, callbacks=callbacks)]
            finally:
                stop.cancel()
