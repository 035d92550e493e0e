"""Loading the engine, which takes too long for the window's own thread."""

from collections.abc import Callable
from importlib import import_module
from threading import Event, Lock

import numpy as np

from segmenter.progress import Progress

_lock, _warm = Lock(), Event()
_compiling: Callable[[], bool] | None = None


def load() -> None:
    """Call this before importing kernels: two threads that import Numba at once can deadlock."""
    global _compiling
    with _lock:
        import_module("segmenter.api.segmenting")
        _compiling = import_module("segmenter.core.runtime.compiling").is_compiling


def warm_up(progress: Progress) -> None:
    """Get the usual kernels ready, so that a picture's time is that of segmenting it."""
    if not _warm.is_set():
        load()
        from segmenter.api.segmenting import segment

        noise = np.random.default_rng(0).integers(0, 256, (96, 96, 3), np.uint8)
        segment(noise, progress=progress).image()
        _warm.set()


def is_compiling() -> bool:
    return _compiling is not None and _compiling()
