"""Asking for memory early. A block's rows are too short for the processor to foresee them."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from segmenter.core.runtime.jit import inline

_LINE = 64  # bytes


def _hint(_: Any, array: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        byte, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        data = context.make_array(array)(context, builder, values[0]).data
        kind = ir.FunctionType(ir.VoidType(), [byte, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        address = builder.gep(builder.bitcast(data, byte), [values[1]])
        builder.call(function, [address, word(0), word(2), word(1)])  # to read, into L2, as data

    return types.none(array, types.intp), generate


_prefetch_line = intrinsic(_hint)


@inline
def prefetch(array: NDArray[Any], start: int, count: int) -> None:
    """Of items by flat index. Those outside the array do no harm."""
    for offset in range(start * array.itemsize, (start + count) * array.itemsize + _LINE, _LINE):
        _prefetch_line(array, offset)
