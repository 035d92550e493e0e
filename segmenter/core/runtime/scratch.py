"""Room for a task's temporary arrays, which each thread keeps from task to task.

Kernels ask for the worst case and touch little of it. Fresh memory would cost a page fault for
each touch, and giving it back would stop the other threads.
"""

import math
import threading
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import lower_builtin, type_callable
from numpy.typing import NDArray

from segmenter.arrays import Bytes, Longs
from segmenter.core.runtime.jit import inner_routine
from segmenter.core.runtime.substitutes import array_in, array_type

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


def _bytes_in(room: Scratch, count: int) -> Bytes:
    start = room.wanted[0]
    room.wanted[0] += -(-count // _LINE) * _LINE
    if start + count > len(room.memory):
        return np.empty(count, np.uint8)
    return room.memory[start : start + count]


def empty(room: Scratch, shape: tuple[int, ...], kind: type[np.generic]) -> NDArray[Any]:
    """As NumPy's, for Python and for routines."""
    return np.ndarray(shape, kind, _bytes_in(room, math.prod(shape) * np.dtype(kind).itemsize))


_compiled_bytes_in: Any = inner_routine(_bytes_in)
type_callable(empty)(lambda _: lambda room, shape, kind: array_type(shape, kind))


@lower_builtin(empty, types.Any, types.Any, types.Any)  # type: ignore[untyped-decorator]
def _emit_empty(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """One compiled function then serves every shape and kind."""

    def place(size: Any) -> tuple[Any, Any]:
        function = _compiled_bytes_in._numba_type_
        wanted = function.get_call_type(context.typing_context, (signature.args[0], types.intp), {})
        found = context.get_function(function, wanted)(builder, (values[0], size))
        fields = context.make_array(wanted.return_type)(context, builder, found)
        return fields.meminfo, fields.data

    return array_in(context, builder, signature, values, place)
