"""Vectors of four, for the features of one point. A row of features is a whole number of them."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from segmenter.arrays import Floats, Ints
from segmenter.core.runtime.jit import flat, inline
from segmenter.core.runtime.lanes import WIDTH, Lanes, transposed
from segmenter.core.runtime.vectors import FLOAT, INT, Instructions, Span, instruction

Quad = Any  # exists only in compiled code

_basic = Instructions(4)


def _pack(builder: Any, *numbers: Any) -> Any:
    packed = ir.VectorType(FLOAT, 4)(None)
    for place, number in enumerate(numbers):
        packed = builder.insert_element(packed, number, INT(place))
    return packed


def _clamped(builder: Any, quad: Any, low: Any, high: Any) -> Any:
    quad = builder.select(builder.fcmp_ordered(">", quad, low), quad, low)
    return builder.select(builder.fcmp_ordered("<", quad, high), quad, high)


def _load_triple(builder: Any, address: Any) -> Any:
    triple = builder.load(address, align=1)
    padded = builder.shuffle_vector(triple, triple.type(None), ir.VectorType(INT, 4)([0, 1, 2, 3]))
    return builder.sitofp(builder.zext(padded, ir.VectorType(INT, 4)), ir.VectorType(FLOAT, 4))


def _words(builder: Any, quad: Any) -> Any:
    words = builder.bitcast(quad, ir.VectorType(ir.IntType(64), 2))
    return cgutils.pack_array(builder, [builder.extract_element(words, INT(i)) for i in range(2)])


quad = instruction(_basic.vector, _pack, *[types.float32] * 4)
"""quad(a, b, c, d)"""

clamped = instruction(_basic.vector, _clamped, *[_basic.vector] * 3)
"""clamped(quad, low, high); NaN becomes `low`."""

quad_item = instruction(
    types.float32, lambda b, *v: b.extract_element(*v), _basic.vector, types.int32
)
"""quad_item(quad, place)"""

load_triple = instruction(_basic.vector, _load_triple, Span((ir.IntType(8), 3)))
"""load_triple(array, index): three items of a uint8 array, and a zero."""

quad_words = instruction(types.UniTuple(types.int64, 2), _words, _basic.vector)
"""quad_words(quad): its bits, as two numbers."""

store_whole_quad = _basic.store_whole
load_quad, store_quad, quad_total = _basic.load, _basic.store, _basic.total
_quad_stack = _basic.stack(WIDTH)


@inline
def gathered(rows: Floats, indices: Ints, start: int, column: int) -> tuple[Lanes, ...]:
    """Four columns of the WIDTH rows that are listed from `start` on."""
    quads = _quad_stack()
    for i in range(WIDTH):
        quads[i] = load_quad(rows, flat(indices)[start + i] * rows.shape[1] + column)
    columns: tuple[Lanes, ...] = transposed(quads)
    return columns


@inline
def columns_at(rows: Floats, start: int, column: int) -> tuple[Lanes, ...]:
    """Four columns of the WIDTH rows from `start` on."""
    quads = _quad_stack()
    for i in range(WIDTH):
        quads[i] = load_quad(rows, (start + i) * rows.shape[1] + column)
    columns: tuple[Lanes, ...] = transposed(quads)
    return columns
