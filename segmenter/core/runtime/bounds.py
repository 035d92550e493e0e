"""Raw access to arrays, which NUMBA_BOUNDSCHECK=1 checks as it does ordinary indexing.

Without that variable, none of the checks is compiled in.
"""

import operator
from typing import Any

from numba import types
from numba.core import cgutils, config
from numba.extending import lower_builtin, models, register_model


def check_span(context: Any, builder: Any, first: Any, length: int, size: Any) -> None:
    """Emit code that raises IndexError unless `length` items from `first` lie within `size`."""
    if config.BOUNDSCHECK:
        for index in first, builder.add(first, first.type(length - 1)):
            cgutils.do_boundscheck(context, builder, index, size)


def field_of(context: Any, builder: Any, kind: Any, array: Any, name: str) -> Any:
    return context.data_model_manager[kind].get(builder, array, name)


def pointer_to(_: Any, array: Any) -> Any:
    """The signature and the code of `flat`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = field_of(context, builder, array, values[0], "data")
        if config.BOUNDSCHECK:
            size = field_of(context, builder, array, values[0], "nitems")
            return cgutils.make_anonymous_struct(builder, [data, size])
        return data

    pointer = _CheckedPointer if config.BOUNDSCHECK else types.CPointer
    return pointer(array.dtype)(array), generate


class _CheckedPointer(types.CPointer):  # type: ignore[misc]
    """A pointer that carries the number of items behind it."""


@register_model(_CheckedPointer)
class _CheckedPointerModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        fields = [("data", types.CPointer(kind.dtype)), ("size", types.intp)]
        super().__init__(manager, kind, fields)


def _checked_address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    pointer = context.make_helper(builder, signature.args[0], values[0])
    index = context.cast(builder, values[1], signature.args[1], types.intp)
    check_span(context, builder, index, 1, pointer.size)
    return builder.gep(pointer.data, [index])


def _get(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_checked_address(context, builder, signature, values))


def _set(context: Any, builder: Any, signature: Any, values: Any) -> None:
    builder.store(values[2], _checked_address(context, builder, signature, values))


lower_builtin(operator.getitem, _CheckedPointer, types.Integer)(_get)
lower_builtin(operator.setitem, _CheckedPointer, types.Integer, types.Any)(_set)
