"""Room for a task's temporary arrays, which each thread keeps from task to task.

Kernels ask for the worst case and touch little of it. Fresh memory would cost a page fault for
each touch, and giving it back would stop the other threads.
"""

import threading
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from segmenter.arrays import Bytes, Longs
from segmenter.core.runtime.jit import jitable

_LINE = 64  # bytes
_MOST_KEPT = 1 << 26
_kept = threading.local()


class Scratch(NamedTuple):
    memory: Bytes
    wanted: Longs  # (1,): the bytes asked for so far


def new_scratch() -> Scratch:
    """Its arrays last until the same thread asks for the next."""
    if not hasattr(_kept, "room"):
        _kept.room = Scratch(np.empty(_LINE, np.uint8), np.zeros(1, np.int64))
    room: Scratch = _kept.room
    if len(room.memory) < (wanted := min(int(room.wanted[0]), _MOST_KEPT)):
        memory = np.empty(wanted + _LINE, np.uint8)  # vectors that straddle two lines are slow
        room = _kept.room = room._replace(memory=memory[-memory.ctypes.data % _LINE :][:wanted])
    room.wanted[0] = 0
    return room


@jitable
def empty(room: Scratch, shape: tuple[int, ...], kind: type[np.generic]) -> NDArray[Any]:
    """As NumPy's, for Python and for routines."""
    items, count = room.memory.view(kind), 1
    for length in shape:
        count *= length
    start = room.wanted[0] // items.itemsize
    room.wanted[0] += -(-count * items.itemsize // _LINE) * _LINE
    if start + count > len(items):
        return np.empty(shape, kind)
    return items[start : start + count].reshape(shape)
