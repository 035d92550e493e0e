"""Room for a task's temporary arrays, which each thread keeps from task to task.

Kernels ask for the worst case and touch little of it. Fresh memory would cost a page fault for
each touch, and giving it back would stop the other threads.
"""

import math
import threading
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_LINE = 64  # bytes
_MOST_KEPT = 1 << 26
_kept = threading.local()


class Scratch:
    """Its arrays last until the same thread makes the next `Scratch`."""

    def __init__(self) -> None:
        wanted = min(getattr(_kept, "wanted", 0), _MOST_KEPT)
        if len(getattr(_kept, "room", ())) <= wanted:
            _kept.room = np.empty(wanted + 1, np.uint8)
        self._room, self._used = _kept.room, 0

    def empty(self, shape: tuple[int, ...], kind: DTypeLike) -> NDArray[Any]:
        start = self._used
        self._used += -(-math.prod(shape) * np.dtype(kind).itemsize // _LINE) * _LINE
        if self._used < len(self._room):
            return np.ndarray(shape, kind, self._room, start)
        _kept.wanted = self._used
        return np.empty(shape, kind)
