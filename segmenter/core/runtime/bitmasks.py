"""Sets of up to 64 neighbouring pixels as the bits of a number, the first being the lowest."""

from typing import Any

from llvmlite import ir
from numba import types

from segmenter.core.runtime.vectors import INT, Instruction, Span, equal_items, instruction

WORD = 64


def _differing(builder: Any, one: Any, other: Any) -> Any:
    unlike = builder.icmp_signed("!=", builder.load(one, align=4), builder.load(other, align=4))
    return builder.bitcast(unlike, ir.IntType(WORD))


differing = instruction(types.int64, _differing, Span((INT, WORD)), Span((INT, WORD)))
"""differing(one, index, other, index): where 64 items of two int32 arrays differ."""


def matching(count: int) -> Instruction:
    """A function (array, index, number): which of `count` items of an int32 array equal it."""

    def emit(builder: Any, address: Any, number: Any) -> Any:
        alike = equal_items(builder, address, number)
        return builder.zext(builder.bitcast(alike, ir.IntType(count)), ir.IntType(WORD))

    return instruction(types.int64, emit, Span((INT, count)), types.int32)


lowest = instruction(types.int64, lambda b, bits: b.cttz(bits, ir.IntType(1)(0)), types.int64)
"""lowest(bits): the place of the lowest bit that is set."""

bit_count = instruction(types.int64, lambda b, bits: b.ctpop(bits), types.int64)
"""bit_count(bits): how many are set."""


def _chosen(builder: Any, condition: Any, one: Any, other: Any) -> Any:
    choice = builder.select(condition, one, other)
    choice.set_metadata("unpredictable", builder.module.add_metadata([]))
    return choice


chosen = instruction(types.int64, _chosen, types.boolean, types.int64, types.int64)
"""chosen(condition, one, other): `one if condition else other`, never compiled to a branch."""


def _opaque(builder: Any, number: Any) -> Any:
    return builder.asm(ir.FunctionType(number.type, [number.type]), "", "=r,0", [number], False)


opaque = instruction(types.int64, _opaque, types.int64)
"""opaque(number): the same, but a loop that counts with it is not unrolled.

Unrolled, a loop of a few turns would have two ends for the processor to guess wrongly.
"""
