"""Numba's contexts for typing and for code, without the work that kernels don't need."""

from functools import cache
from typing import Any

from numba import types
from numba.core.callconv import CPUCallConv
from numba.core.cpu import CPUContext
from numba.core.datamodel import ArgPacker
from numba.core.datamodel.models import PrimitiveModel
from numba.core.runtime.context import NRTContext


@cache
def call_signature(typing: Any, function: Any, kinds: Any, named: Any = ()) -> Any:
    """Numba would work out each `a + b` anew, in each round of inference."""
    return typing.resolve_function_type(function, kinds, dict(named))


class RecallingTyping:
    """A typing context that remembers the signatures of calls."""

    def __init__(self, typing: Any) -> None:
        self._typing = typing

    def __getattr__(self, name: str) -> Any:
        return getattr(self._typing, name)

    def resolve_function_type(self, function: Any, kinds: Any, named: Any) -> Any:
        return call_signature(self._typing, function, (*kinds,), (*dict(named or ()).items(),))


class _WholeTuples:
    """Numba's data models, but a named tuple is one argument and not one for each number in it."""

    def __init__(self, models: Any) -> None:
        self._models = models

    def lookup(self, kind: Any) -> Any:
        model = self._models.lookup(kind)
        if isinstance(kind, types.BaseNamedTuple):
            return PrimitiveModel(self._models, kind, model.get_value_type())
        return model


class _BriefCalls(CPUCallConv):  # type: ignore[misc]
    def _get_arg_packer(self, argtypes: Any) -> Any:
        return ArgPacker(_WholeTuples(self.context.data_model_manager), argtypes)

    def return_status_propagate(self, builder: Any, status: Any) -> None:
        """No kernel catches an exception."""
        builder.store(status.excinfoptr, self._get_excinfo_argument(builder.function))
        builder.ret(status.code)


class _BriefCounts(NRTContext):  # type: ignore[misc]
    def get_meminfos(self, builder: Any, kind: Any, value: Any) -> list[Any]:
        """The counted references in a value, with no look at the parts that hold none."""
        models = self._context.data_model_manager
        if models[kind].has_nrt_meminfo():
            return [(kind, models[kind].get_nrt_meminfo(builder, value))]
        return [
            found
            for part, take in models[kind].traverse(builder)
            if models[part].contains_nrt_meminfo()
            for found in self.get_meminfos(builder, part, take(value))
        ]


class BriefContext(CPUContext):  # type: ignore[misc]
    """Writes little code for taking tuples of arrays apart and putting them together again."""

    call_conv = property(_BriefCalls)
    nrt = property(lambda self: _BriefCounts(self, self.enable_nrt))

    def declare_function(self, module: Any, described: Any) -> Any:
        takes_whole = any(isinstance(kind, types.BaseNamedTuple) for kind in described.argtypes)
        if takes_whole and described.modname.startswith("numba."):
            raise TypeError(f"Numba's {described.qualname} would expect a named tuple in parts.")
        return super().declare_function(module, described)
