"""Explicit float32 vectors for inner loops that LLVM does not vectorise well by itself.

A vector supports + - * and /, with another or with a number. `<` gives a mask, which supports & |
and ~. LLVM lowers the same code to AVX-512, AVX2, SSE or NEON. `lanes` and `quads` name the
instructions for the two widths that most kernels use.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from segmenter.core.runtime.bounds import check_span, field_of

Instruction = Callable[..., Any]

FLOAT, INT = ir.FloatType(), ir.IntType(32)


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, width: int, *, is_mask: bool = False) -> None:
        super().__init__(f"{'mask' if is_mask else 'vector'}{width}")
        self.width, self.is_mask = width, is_mask


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Vector) -> None:
        item = ir.IntType(1) if kind.is_mask else FLOAT
        super().__init__(manager, kind, ir.VectorType(item, kind.width))


def broadcast(builder: Any, scalar: Any, width: int) -> Any:
    single = builder.insert_element(ir.VectorType(scalar.type, width)(None), scalar, INT(0))
    return builder.shuffle_vector(single, single, ir.VectorType(INT, width)(None))


def equal_items(builder: Any, address: Any, number: Any) -> Any:
    """The mask of those whole numbers at a span's address that equal this one."""
    items = builder.load(address, align=4)
    return builder.icmp_signed("==", items, broadcast(builder, number, items.type.count))


class Span(tuple[Any, int]):
    """An item type and a count. As an argument, it is given as an array and a flat index."""


def _convert(context: Any, builder: Any, given: Any, values: Any, wanted: Any) -> list[Any]:
    arguments, converted = zip(given, values, strict=True), []
    for kind in wanted:
        own, value = next(arguments)
        if isinstance(kind, Span):
            index_type, index = next(arguments)
            index = context.cast(builder, index, index_type, types.intp)
            check_span(
                context, builder, index, kind[1], field_of(context, builder, own, value, "nitems")
            )
            address = builder.gep(field_of(context, builder, own, value, "data"), [index])
            converted.append(builder.bitcast(address, ir.VectorType(*kind).as_pointer()))
        elif isinstance(kind, Vector) and own != kind:
            number = context.cast(builder, value, own, types.float32)
            converted.append(broadcast(builder, number, kind.width))
        else:
            converted.append(context.cast(builder, value, own, kind))
    return converted


def instruction(result: Any, emit: Callable[..., Any], *wanted: Any) -> Instruction:
    """A function for kernels, which converts its arguments to the `wanted` types for `emit`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *_convert(context, builder, signature.args, values, wanted))

    by_arity = {
        1: lambda _, a: (result(a), generate),
        2: lambda _, a, b: (result(a, b), generate),
        3: lambda _, a, b, c: (result(a, b, c), generate),
        4: lambda _, a, b, c, d: (result(a, b, c, d), generate),
    }
    arity = len(wanted) + sum(isinstance(kind, Span) for kind in wanted)
    made: Instruction = intrinsic(by_arity[arity])
    return made


def _store(builder: Any, address: Any, value: Any) -> None:
    builder.store(value, address, align=4)


def _store_whole(builder: Any, address: Any, value: Any) -> None:
    _store(builder, address, builder.fptosi(value, ir.VectorType(INT, value.type.count)))


class Instructions:
    """What vectors of any width can do."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.vector = vector = Vector(width)
        self.mask = mask = Vector(width, is_mask=True)
        floats = Span((FLOAT, width))
        steps = ir.VectorType(FLOAT, width)([float(i) for i in range(width)])
        self.splat = instruction(vector, lambda _, value: value, vector)
        self.load = instruction(vector, lambda b, address: b.load(address, align=4), floats)
        self.store = instruction(types.none, _store, floats, vector)
        self.store_whole = instruction(types.none, _store_whole, Span((INT, width)), vector)
        self.where = instruction(vector, lambda b, *values: b.select(*values), mask, vector, vector)
        self.counting = instruction(vector, lambda b, start: b.fadd(start, steps), vector)
        self.total = instruction(
            types.float32, lambda b, v: self._reduce(b, "fadd", FLOAT(-0.0), v), vector
        )
        self.least = instruction(types.float32, lambda b, v: self._reduce(b, "fmin", v), vector)

    def stack(self, size: int) -> Instruction:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            item = ir.VectorType(FLOAT, self.width)
            with builder.goto_block(builder.function.entry_basic_block):
                builder.position_at_start(builder.block)
                room = builder.alloca(ir.ArrayType(item, size))
            return builder.bitcast(room, item.as_pointer())

        made: Instruction = intrinsic(lambda _: (types.CPointer(self.vector)(), generate))
        return made

    def _reduce(self, builder: Any, name: str, *arguments: Any) -> Any:
        kind = ir.FunctionType(FLOAT, [argument.type for argument in arguments])
        name = f"llvm.vector.reduce.{name}.v{self.width}f32"
        function = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(function, arguments, fastmath=("fast",))


def _operand(*given: Any) -> Vector | None:
    return next((kind for kind in given if isinstance(kind, Vector)), None)


def _operator(symbol: Any, emit: Callable[..., Any], *, compares: bool = False) -> None:
    def result(a: Any, b: Any) -> Vector | None:
        kind = _operand(a, b)
        return Vector(kind.width, is_mask=True) if kind and compares else kind

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        wanted = [_operand(*signature.args)] * 2
        return emit(builder, *_convert(context, builder, signature.args, values, wanted))

    type_callable(symbol)(lambda _: result)
    for pair in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
        lower_builtin(symbol, *pair)(generate)


def _arithmetic(name: str) -> Callable[..., Any]:
    return lambda builder, a, b: getattr(builder, name)(a, b, flags=("contract", "nsz"))


for _symbols, _emit in {
    (operator.add, operator.iadd): _arithmetic("fadd"),
    (operator.sub, operator.isub): _arithmetic("fsub"),
    (operator.mul, operator.imul): _arithmetic("fmul"),
    (operator.truediv,): _arithmetic("fdiv"),
    (operator.and_, operator.iand): lambda builder, a, b: builder.and_(a, b),
    (operator.or_, operator.ior): lambda builder, a, b: builder.or_(a, b),
}.items():
    for _symbol in _symbols:
        _operator(_symbol, _emit)
_operator(operator.lt, lambda builder, a, b: builder.fcmp_ordered("<", a, b), compares=True)
type_callable(operator.invert)(lambda _: lambda a: _operand(a))
lower_builtin(operator.invert, Vector)(lambda _, builder, __, values: builder.not_(values[0]))
