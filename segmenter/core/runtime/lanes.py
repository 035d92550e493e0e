"""Explicit float32 vectors for inner loops that LLVM does not vectorise well by itself.

A `Lanes` value supports + - * and /, with another or with a number. `<` gives a mask for `where`.
LLVM lowers the same code to AVX-512, AVX2, SSE or NEON.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from segmenter.arrays import Floats
from segmenter.core.runtime.bounds import check_span

_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
WIDTH = 16 if "+avx512f" in _FEATURES else 8  # wider would spill the sums out of the registers

Lanes = Any  # exists only in compiled code

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_VECTOR, _INDICES = ir.VectorType(_FLOAT, WIDTH), ir.VectorType(_INT, WIDTH)
_MASK = ir.VectorType(ir.IntType(1), WIDTH)


def aligned(*shape: int) -> Floats:
    """Zeros that begin on a cache line, since loads that straddle two take twice as long."""
    count = math.prod(shape)
    spare = np.zeros(count + 16, np.float32)
    return spare[-spare.ctypes.data % 64 // 4 :][:count].reshape(shape)


class _VectorType(types.Type):  # type: ignore[misc]
    pass


_lanes, _mask = _VectorType("lanes"), _VectorType("lane_mask")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR if kind == _lanes else _MASK)


def _broadcast(builder: Any, scalar: Any) -> Any:
    single = builder.insert_element(ir.VectorType(scalar.type, WIDTH)(None), scalar, _INT(0))
    return builder.shuffle_vector(single, single, _INDICES(None))


def _generator(emit: Callable[..., Any], *wanted: Any) -> Callable[..., Any]:
    """A code generator that converts its arguments to the `wanted` types and calls `emit`."""

    def convert(context: Any, builder: Any, value: Any, given: Any, kind: Any) -> Any:
        if kind is types.Array:
            return context.make_array(given)(context, builder, value)
        if kind == _lanes and given != _lanes:
            return _broadcast(builder, context.cast(builder, value, given, types.float32))
        return context.cast(builder, value, given, kind)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arguments = zip(values, signature.args, wanted, strict=True)
        converted = [convert(context, builder, *each) for each in arguments]
        if wanted[0] is types.Array:
            check_span(context, builder, converted[1], WIDTH, converted[0].nitems)
        return emit(builder, *converted)

    return generate


def _instruction(result: Any, emit: Callable[..., Any], *wanted: Any) -> Callable[..., Any]:
    generate = _generator(emit, *wanted)
    by_arity = {
        1: lambda _, a: (result(a), generate),
        2: lambda _, a, b: (result(a, b), generate),
        3: lambda _, a, b, c: (result(a, b, c), generate),
    }
    instruction: Callable[..., Any] = intrinsic(by_arity[len(wanted)])
    return instruction


def _address(builder: Any, array: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(array.data, [index]), _VECTOR.as_pointer())


def _store(builder: Any, array: Any, index: Any, value: Any) -> None:
    builder.store(value, _address(builder, array, index), align=4)


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32")
    return builder.call(function, arguments, fastmath=("fast",))


def _first(builder: Any, count: Any) -> Any:
    return builder.icmp_signed("<", _INDICES(list(range(WIDTH))), _broadcast(builder, count))


def _power_of_two(builder: Any, exponent: Any) -> Any:
    biased = builder.add(builder.fptosi(exponent, _INDICES), _INDICES([127] * WIDTH))
    return builder.bitcast(builder.shl(biased, _INDICES([23] * WIDTH)), _VECTOR)


splat = _instruction(_lanes, lambda builder, value: value, _lanes)
"""splat(number): the number in every lane."""

load = _instruction(
    _lanes, lambda b, array, at: b.load(_address(b, array, at), align=4), types.Array, types.intp
)
"""load(array, index): WIDTH values from a flat index into a float32 array, which must be padded."""

store = _instruction(types.none, _store, types.Array, types.intp, _lanes)
"""store(array, index, lanes): the reverse of `load`."""

first = _instruction(_mask, _first, types.int32)
"""first(count): a mask of the first `count` lanes."""

where = _instruction(_lanes, lambda b, *values: b.select(*values), _mask, _lanes, _lanes)
"""where(mask, a, b): like NumPy's."""

total = _instruction(
    types.float32, lambda b, v: _call(b, "vector.reduce.fadd", _FLOAT, _FLOAT(-0.0), v), _lanes
)
"""total(lanes): their sum."""

least = _instruction(types.float32, lambda b, v: _call(b, "vector.reduce.fmin", _FLOAT, v), _lanes)
"""least(lanes): their minimum."""


counting = _instruction(
    _lanes, lambda b, start: b.fadd(start, _VECTOR([float(i) for i in range(WIDTH)])), _lanes
)
"""counting(start): start, start + 1, and so on."""

power_of_two = _instruction(_lanes, _power_of_two, _lanes)
"""power_of_two(lanes): 2 to the power of whole numbers from -127, which gives 0, to 127."""


def _operator(symbol: Any, operand: Any, result: Any, emit: Callable[..., Any]) -> None:
    type_callable(symbol)(lambda _: lambda a, b: result if operand in (a, b) else None)
    generate = _generator(emit, operand, operand)
    for pair in (
        (_VectorType, _VectorType),
        (_VectorType, types.Number),
        (types.Number, _VectorType),
    ):
        lower_builtin(symbol, *pair)(generate)


def _arithmetic(name: str) -> Callable[..., Any]:
    return lambda builder, a, b: getattr(builder, name)(a, b, flags=("contract", "nsz"))


for _name, _symbols in {
    "fadd": (operator.add, operator.iadd),
    "fsub": (operator.sub, operator.isub),
    "fmul": (operator.mul, operator.imul),
    "fdiv": (operator.truediv,),
}.items():
    for _symbol in _symbols:
        _operator(_symbol, _lanes, _lanes, _arithmetic(_name))
_operator(operator.lt, _lanes, _mask, lambda builder, a, b: builder.fcmp_ordered("<", a, b))
_operator(operator.and_, _mask, _mask, lambda builder, a, b: builder.and_(a, b))
