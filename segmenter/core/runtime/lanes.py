"""Vectors as wide as the processor's, with one item for each of several points or pixels."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features

from segmenter.arrays import Floats
from segmenter.core.runtime.vectors import (
    FLOAT,
    INT,
    Instructions,
    Span,
    Vector,
    broadcast,
    equal_items,
    instruction,
)

_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
WIDTH = 16 if "+avx512f" in _FEATURES else 8  # wider would spill the sums out of the registers

Lanes = Any  # exists only in compiled code

_basic = Instructions(WIDTH)
_lanes, _mask = _basic.vector, _basic.mask
_VECTOR, _INDICES = ir.VectorType(FLOAT, WIDTH), ir.VectorType(INT, WIDTH)
_INTS = Span((INT, WIDTH))


def aligned(*shape: int) -> Floats:
    """Zeros that begin on a cache line, since loads that straddle two take twice as long."""
    count = math.prod(shape)
    spare = np.zeros(count + 16, np.float32)
    return spare[-spare.ctypes.data % 64 // 4 :][:count].reshape(shape)


def _first(builder: Any, count: Any) -> Any:
    return builder.icmp_signed("<", _INDICES(list(range(WIDTH))), broadcast(builder, count, WIDTH))


def _power_of_two(builder: Any, exponent: Any) -> Any:
    biased = builder.add(builder.fptosi(exponent, _INDICES), _INDICES([127] * WIDTH))
    return builder.bitcast(builder.shl(biased, _INDICES([23] * WIDTH)), _VECTOR)


def _bits(builder: Any, mask: Any) -> Any:
    return builder.zext(builder.bitcast(mask, ir.IntType(WIDTH)), ir.IntType(64))


def _fill_where(builder: Any, address: Any, mask: Any, number: Any) -> None:
    numbers = broadcast(builder, number, WIDTH)
    builder.store(builder.select(mask, numbers, builder.load(address, align=4)), address, align=4)


def _fill_counting(builder: Any, address: Any, start: Any) -> None:
    numbers = builder.add(broadcast(builder, start, WIDTH), _INDICES(list(range(WIDTH))))
    builder.store(numbers, address, align=4)


def _load_triples(builder: Any, address: Any) -> Any:
    triples = builder.load(address, align=1)
    picks = [_INDICES(list(range(channel, 3 * WIDTH, 3))) for channel in range(3)]
    planes = [
        builder.zext(builder.shuffle_vector(triples, triples, each), _INDICES) for each in picks
    ]
    return cgutils.pack_array(builder, [builder.sitofp(plane, _VECTOR) for plane in planes])


def _interleaved(builder: Any, pair: Sequence[Any], together: int) -> list[Any]:
    """The lower halves of two vectors' quads, and the upper, `together` items of each in turn."""
    picks = [0, WIDTH, 1, WIDTH + 1] if together == 1 else [0, 1, WIDTH, WIDTH + 1]
    lower = [start + pick for start in range(0, WIDTH, 4) for pick in picks]
    halves = _INDICES(lower), _INDICES([pick + 2 for pick in lower])
    return [builder.shuffle_vector(*pair, half) for half in halves]


def _totals(builder: Any, *vectors: Any) -> Any:
    pairs = (
        builder.fadd(*_interleaved(builder, vectors[i : i + 2], 1), flags=("nsz",)) for i in (0, 2)
    )
    summed = builder.fadd(*_interleaved(builder, [*pairs], 2))
    while (half := summed.type.count // 2) >= 4:
        halves = (ir.VectorType(INT, half)([*range(start, start + half)]) for start in (0, half))
        summed = builder.fadd(*(builder.shuffle_vector(summed, summed, each) for each in halves))
    return summed


def _transposed(builder: Any, quads: Any) -> Any:
    parts = [
        builder.load(builder.gep(quads, [INT(i + j)])) for i in range(4) for j in range(0, WIDTH, 4)
    ]
    while len(parts) > 4:
        both = ir.VectorType(INT, 2 * parts[0].type.count)([*range(2 * parts[0].type.count)])
        parts = [builder.shuffle_vector(*parts[i : i + 2], both) for i in range(0, len(parts), 2)]
    halves = zip(*(_interleaved(builder, parts[i : i + 2], 1) for i in (0, 2)), strict=True)
    columns = [column for half in halves for column in _interleaved(builder, half, 2)]
    return cgutils.pack_array(builder, columns)


lane_stack = _basic.stack
"""lane_stack(size): a function that gives room for vectors, in registers where it can."""

splat = _basic.splat
"""splat(number): the number in every lane."""

load = _basic.load
"""load(array, index): WIDTH values from a flat index into a float32 array, which must be padded."""

store = _basic.store
"""store(array, index, lanes): the reverse of `load`."""

where = _basic.where
"""where(mask, a, b): like NumPy's."""

total = _basic.total
"""total(lanes): their sum."""

totals = instruction(Vector(4), _totals, *[_lanes] * 4)
"""totals(a, b, c, d): the sum of each, as a quad."""

transposed = instruction(types.UniTuple(_lanes, 4), _transposed, types.CPointer(Vector(4)))
"""transposed(quads): the first items of a stack of WIDTH quads, their second, and so on."""

least = _basic.least
"""least(lanes): their minimum."""

counting = _basic.counting
"""counting(start): start, start + 1, and so on."""

first = instruction(_mask, _first, types.int32)
"""first(count): a mask of the first `count` lanes."""

bits = instruction(types.int64, _bits, _mask)
"""bits(mask): a number with a bit set for each true lane, the first being the lowest."""

power_of_two = instruction(_lanes, _power_of_two, _lanes)
"""power_of_two(lanes): 2 to the power of whole numbers from -127, which gives 0, to 127."""

equal_to = instruction(_mask, equal_items, _INTS, types.int32)
"""equal_to(array, index, number): which of WIDTH items of an int32 array are this number."""

fill_where = instruction(types.none, _fill_where, _INTS, _mask, types.int32)
"""fill_where(array, index, mask, number): set the masked ones of WIDTH items of an int32 array."""

fill_counting = instruction(types.none, _fill_counting, _INTS, types.int32)
"""fill_counting(array, index, start): set WIDTH items of an int32 array to start, start + 1…"""

store_whole = _basic.store_whole
"""store_whole(array, index, lanes): as `store`, for whole numbers and an int32 array."""

load_triples = instruction(
    types.UniTuple(_lanes, 3), _load_triples, Span((ir.IntType(8), 3 * WIDTH))
)
"""load_triples(array, index): the red, green and blue of WIDTH pixels of a uint8 array."""
