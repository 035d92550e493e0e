"""Compiling without holding anyone up: it can be interrupted, and the rest is done ahead of use."""

import atexit
import gc
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from threading import Thread
from typing import TypeVar

from llvmlite.binding import ffi
from numba.core import config

from segmenter.core.runtime.cache import KernelCache, cache_folder
from segmenter.progress import check_heeded

Value = TypeVar("Value")

AHEAD_SWITCH = "SEGMENTER_COMPILE_AHEAD"  # 0 keeps the background process from starting
_POLL_SECONDS = 0.02

_compiling: list[KernelCache] = []
_threads: set[Thread] = set()


def is_compiling() -> bool:
    """Whether a kernel is being compiled, so that the window can explain the wait."""
    return bool(_compiling)


@contextmanager
def compiling(kernel: KernelCache) -> Iterator[None]:
    """Surrounds the compile of a kernel that is not stored. The others will be missing too."""
    _compiling.append(kernel)
    collects = gc.isenabled()
    gc.disable()  # it would go through the compiler's many objects again and again
    try:
        with kernel.turn():
            _compile_the_rest()
            yield
    finally:
        _compiling.remove(kernel)
        if collects:
            gc.enable()


def interruptibly(work: Callable[[], Value]) -> Value:
    """Do the compiler's work on another thread, which Ctrl+C and cancelling leave behind.

    On the main thread, Ctrl+C would wait for LLVM, and be lost if it came in one of its callbacks.
    """
    outcome: Future[Value] = Future()

    def run() -> None:
        _threads.add(thread)
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)
        finally:
            _threads.remove(thread)

    check_heeded()
    thread = Thread(target=run, name="segmenter-compiler", daemon=True)
    try:
        thread.start()
    except RuntimeError:  # Python is ending, or memory is short
        return work()
    while not wait([outcome], _POLL_SECONDS).done:
        check_heeded()
    return outcome.result()


@atexit.register
def _keep_threads_out_of_llvm() -> None:
    """A compile that was left behind would crash if it ran while LLVM is unloaded."""
    if _threads:
        ffi.lib._lock.__enter__()


@cache
def _compile_the_rest() -> None:
    """Start `segmenter.ahead`, in a process that shares nothing with this one and outlives it."""
    # In a program that embeds Python, the executable is that program.
    has_python = Path(sys.executable or "").name.lower().startswith("python")
    folder = cache_folder()
    if os.environ.get(AHEAD_SWITCH) == "0" or not has_python or folder is None:
        return
    paths = os.pathsep.join(str(Path(each).absolute()) for each in sys.path)
    environment = {**os.environ, "PYTHONPATH": paths, AHEAD_SWITCH: "0"}
    if config.CACHE_DIR:
        environment["NUMBA_CACHE_DIR"] = str(Path(config.CACHE_DIR).absolute())
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.BELOW_NORMAL_PRIORITY_CLASS
    with suppress(OSError, RuntimeError):
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "segmenter.ahead"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=folder.anchor,
            env=environment,
            start_new_session=True,
            creationflags=flags,
        )
        Thread(target=process.wait, daemon=True).start()  # or it would end as a zombie
