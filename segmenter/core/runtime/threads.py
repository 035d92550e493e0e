"""Runs chunks of work on several threads, with progress and cancelling.

Numba's `parallel=True` aborts the process when two threads use it at once on some systems, so
kernels release the GIL and run on an ordinary pool instead.
"""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import Context, copy_context
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import count
from typing import TypeVar

from segmenter.progress import Progress
from segmenter.settings import THREADS

Value = TypeVar("Value")


def core_count() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@cache
def _executor() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="segmenter")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_executor.cache_clear)  # a child inherits no threads


def _start(context: Context, task: Callable[[], None], copies: int) -> list[Future[None]]:
    """Start up to `copies` of a task. The pool refuses work once the main thread has ended."""
    started = []
    with suppress(RuntimeError):
        for _ in range(copies):
            started.append(_executor().submit(context.copy().run, task))
    return started


@dataclass(frozen=True)
class ThreadPool:
    """The threads that one job may use, and its progress. Chunks never depend on the threads."""

    threads: int = field(default_factory=core_count)
    progress: Progress = field(default_factory=Progress)

    def part(self, start: float, end: float) -> "ThreadPool":
        return ThreadPool(self.threads, self.progress.part(start, end))

    def stages(self, *weights: float) -> list["ThreadPool"]:
        """A pool for each stage of a job, whose shares of its progress are as the weights."""
        stages = self.progress.stages(*weights)
        return [self if own is self.progress else ThreadPool(self.threads, own) for own in stages]

    def map(self, work: Callable[[int], Value], chunks: int) -> list[Value]:
        """Return `[work(0), work(1), ...]`. The caller works too, so Ctrl+C reaches it at once."""
        values: dict[int, Value] = {}
        tickets = count()
        errors: list[BaseException] = []  # the first is the cause of the others
        stop = Progress()

        def drain(*, reports: bool) -> None:
            try:
                while not errors and (chunk := next(tickets)) < chunks:
                    self.progress.check()
                    values[chunk] = work(chunk)
                    if reports:
                        self.progress.report(len(values) / chunks)
            except BaseException as error:
                errors.append(error)
                stop.cancel()

        context = copy_context()
        context.run(self.progress.heed)
        context.run(stop.heed)
        helpers = _start(context, partial(drain, reports=False), min(self.threads, chunks) - 1)
        try:
            context.run(drain, reports=True)
            for helper in helpers:
                if not helper.cancel():
                    helper.result()
        finally:
            stop.cancel()  # Ctrl+C may have come during the wait
        if errors:
            del errors[1:]
            raise errors.pop()  # left in the list, it would keep its frames' arrays in a cycle
        self.progress.report(1)
        return [values[chunk] for chunk in range(chunks)]

    def spans(self, work: Callable[[int, int], Value], total: int, step: int) -> list[Value]:
        """Call `work(start, stop)` on each span of `step` items out of `total`."""
        return self.map(lambda i: work(i * step, min(total, (i + 1) * step)), -(-total // step))


def pool_for(threads: int | None, progress: Progress | None) -> ThreadPool:
    """From the arguments of a public function, where None means all cores, or no reports."""
    count = core_count() if threads is None else int(THREADS.check(threads))
    return ThreadPool(count, progress or Progress())
