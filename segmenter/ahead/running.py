"""Running the exercises: on all cores while the user waits, or on one while the user works."""

import multiprocessing
import os
import signal
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from contextlib import suppress

from filelock import FileLock, Timeout

from segmenter.ahead.exercises import Exercise, by_need
from segmenter.ahead.exercises.segmenting import regions
from segmenter.core.runtime.cache import cache_folder
from segmenter.core.runtime.compiling import AHEAD_SWITCH
from segmenter.core.runtime.threads import core_count
from segmenter.errors import OutputError, SegmenterError
from segmenter.progress import Progress

_MOST_PROCESSES = 8  # each takes about 300 MB, and more would only wait for each other


def compile_all(progress: Progress) -> Iterator[str]:
    """Compile every kernel that is not stored yet. Yields a line for each feature that failed."""
    if cache_folder() is None:
        raise OutputError("Can't keep compiled code. Set NUMBA_CACHE_DIR to a writable folder.")
    exercises = by_need()
    processes = min(core_count(), _MOST_PROCESSES)
    # Processes, because Numba compiles one kernel at a time in each. They leave Ctrl+C to this one.
    spawning = multiprocessing.get_context("spawn")
    ignoring = signal.SIGINT, signal.SIG_IGN
    with ProcessPoolExecutor(processes, spawning, signal.signal, ignoring) as pool:
        try:
            attempts = [pool.submit(_attempt, exercise) for exercise in exercises]
            for done, attempt in enumerate(as_completed(attempts), 1):
                progress.report(done / len(attempts))
                if failure := attempt.result():
                    yield failure
        finally:
            for worker in multiprocessing.active_children():
                worker.kill()


def compile_quietly() -> None:
    """Compile every kernel at the lowest priority, unless another process is doing so."""
    if hasattr(os, "nice"):
        os.nice(19)
    if folder := cache_folder():
        with suppress(Timeout), FileLock(folder / "ahead.lock", blocking=False):
            _attempt(regions)  # somebody is waiting for it, and listing the others takes a while
            for exercise in by_need():
                _attempt(exercise)


def _attempt(exercise: Exercise) -> str | None:
    """One feature that can't run, for want of an extra perhaps, must not stop the others."""
    os.environ[AHEAD_SWITCH] = "0"  # this process is doing that work
    try:
        exercise()
    except Exception as error:
        reason = str(error) if isinstance(error, SegmenterError) else repr(error)
        return f"Left out {exercise.__name__.replace('_', ' ')}: {reason}"
    return None
