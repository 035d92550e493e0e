"""Functions whose code is written straight into a kernel.

Numba would compile its own `min`, `max`, `int` and `np.empty` apart, for each mix of types.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils, ir
from numba.core.ir_utils import get_definition, guard
from numba.cpython.builtins import cast_int, do_minmax
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array


def _extreme(beats: Callable[[Any, Any], Any]) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kinds, numbers = signature.args[0], cgutils.unpack_tuple(builder, values[0])
        if len(kinds) == 1:
            kinds, numbers = kinds[0], cgutils.unpack_tuple(builder, numbers[0])
        return do_minmax(context, builder, [*kinds], numbers, beats)

    def extreme(typing: Any, *given: Any) -> Any:
        """Of several numbers, or of one tuple of them."""
        kinds = given[0].types if len(given) == 1 else given
        return typing.unify_types(*kinds)(types.StarArgTuple.from_types(given)), generate

    return intrinsic(extreme)


def array_type(shape: Any, kind: Any) -> Any:
    return types.Array(kind.dtype, len(shape) if isinstance(shape, types.BaseTuple) else 1, "C")


def array_in(context: Any, builder: Any, signature: Any, values: Any, place: Any) -> Any:
    """Emit the array of a call that ends in shape and kind. `place(size)` finds it memory."""
    kind, shape = signature.return_type, signature.args[-2]
    given = [(values[-2], shape)]
    if isinstance(shape, types.BaseTuple):
        given = [*zip(cgutils.unpack_tuple(builder, values[-2]), shape, strict=True)]
    lengths = [context.cast(builder, *length, types.intp) for length in given]
    strides = [
        context.get_constant(types.intp, context.get_abi_sizeof(context.get_data_type(kind.dtype)))
    ]
    for length in reversed(lengths):
        strides.insert(0, builder.mul(strides[0], length))
    owner, address = place(strides[0])
    array = context.make_array(kind)(context, builder)
    data = builder.bitcast(address, array.data.type)
    return populate_array(array, data, lengths, strides[1:], strides[-1], owner)._getvalue()


def _allocator(*, clears: bool) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def place(size: Any) -> tuple[Any, Any]:
            owner = context.nrt.meminfo_alloc_aligned(builder, size, 32)
            address = context.nrt.meminfo_data(builder, owner)
            if clears:
                cgutils.memset(builder, address, size, 0)
            return owner, address

        return array_in(context, builder, signature, values, place)

    def allocate(_: Any, shape: Any, kind: Any) -> Any:
        return array_type(shape, kind)(shape, kind), generate

    return intrinsic(allocate)


_SUBSTITUTES = {
    min: _extreme(operator.lt),
    max: _extreme(operator.gt),
    int: cast_int,
    np.empty: _allocator(clears=False),
    np.zeros: _allocator(clears=True),
}


def substitute(function: Any) -> None:
    """In Numba's untyped form of a function."""
    for block in function.blocks.values():
        for assignment in block.find_insts(ir.Assign):
            value, named = assignment.value, None
            if isinstance(value, ir.Global):
                named = value.value
            elif isinstance(value, ir.Expr) and value.op == "getattr":
                owner = guard(get_definition, function, value.value)
                if isinstance(owner, ir.Global) and owner.value is np:
                    named = getattr(np, value.attr)
            if callable(named) and named in _SUBSTITUTES:
                assignment.value = ir.Global(named.__name__, _SUBSTITUTES[named], value.loc)
