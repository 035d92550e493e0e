"""Has Numba write less LLVM code for the same function, since a compile's time follows its length.

Most of that code would only take tuples of arrays apart, store them and put them together again.
"""

import operator
from collections import Counter
from functools import cache, cached_property
from typing import Any

from numba import types
from numba.core import cgutils, ir
from numba.core.callconv import CPUCallConv
from numba.core.cpu import CPUContext
from numba.core.datamodel import ArgPacker
from numba.core.datamodel.models import PrimitiveModel
from numba.core.lowering import Lower
from numba.core.runtime.context import NRTContext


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
    """Only our own functions take named tuples, so Numba's are still called as they expect."""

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
    call_conv = property(_BriefCalls)
    nrt = property(lambda self: _BriefCounts(self, self.enable_nrt))


class Recalling:
    """Numba's typing context, which would work out each `a + b` anew in each round of inference."""

    def __init__(self, typing: Any) -> None:
        self._typing = typing

    def __getattr__(self, name: str) -> Any:
        return getattr(self._typing, name)

    def resolve_function_type(self, function: Any, kinds: Any, named: Any) -> Any:
        return _call_type(self._typing, function, tuple(kinds), tuple(dict(named or ()).items()))


@cache
def _call_type(typing: Any, function: Any, kinds: Any, named: Any) -> Any:
    return typing.resolve_function_type(function, kinds, dict(named))


class BriefLower(Lower):  # type: ignore[misc]
    def _find_singly_assigned_variable(self) -> None:
        """Those need no place in memory, unless they hold counted references."""
        super()._find_singly_assigned_variable()
        if self.context.enable_nrt:
            return
        assigned: Counter[str] = Counter()
        for block in self.blocks.values():
            for statement in block.body:
                if isinstance(statement, ir.Assign):
                    assigned[statement.target.name] += 1
                for variable in statement.list_vars():
                    if not assigned[variable.name]:
                        assigned[variable.name] = 2  # its use is lowered before it
        self._singly_assigned_vars = {name for name, count in assigned.items() if count == 1}

    def lower_binop(self, result: Any, expression: Any, function: Any) -> Any:
        """Numba would first look for a version for constants, which only powers have."""
        if function in (operator.pow, operator.ipow):
            return super().lower_binop(result, expression, function)
        signature = self.fndesc.calltypes[expression]
        operands = [*map(self._cast_var, (expression.lhs, expression.rhs), signature.args)]
        typing = self.context.typing_context
        function = typing.resolve_value_type(function)
        exact = _call_type(typing, function, signature.args, ())
        value = self.context.get_function(function, exact)(self.builder, operands)
        return self.context.cast(self.builder, value, signature.return_type, result)

    def lower_expr(self, result: Any, expression: Any) -> Any:
        """The steps of a loop over a range, with no structure in memory."""
        is_step = expression.op in ("getiter", "iternext", "pair_first", "pair_second")
        kind, builder = is_step and self.typeof(expression.value.name), self.builder
        if not isinstance(kind, types.RangeType | types.RangeIteratorType | types.Pair):
            return super().lower_expr(result, expression)
        fields = cgutils.unpack_tuple(builder, self.loadvar(expression.value.name))
        if isinstance(kind, types.Pair):
            value = fields[expression.op == "pair_second"]
            self.incref(result, value)
            return value
        if isinstance(kind, types.RangeType):
            start, stop, step = fields
            one = step.type(1)
            away = builder.select(builder.icmp_signed("<", step, one), builder.neg(one), one)
            length = builder.add(builder.sub(stop, start), builder.sub(step, away))
            divisor = builder.select(cgutils.is_null(builder, step), one, step)
            place, left = (cgutils.alloca_once(builder, step.type) for _ in range(2))
            builder.store(start, place)
            builder.store(builder.sdiv(length, divisor), left)
            return cgutils.make_anonymous_struct(builder, [place, stop, step, left])
        place, _, step, left = fields
        value, count = builder.load(place), builder.load(left)
        builder.store(builder.add(value, step), place)
        builder.store(builder.sub(count, step.type(1), flags=["nsw"]), left)
        return cgutils.make_anonymous_struct(builder, [value, builder.icmp_signed(">", count, step.type(0))])

    def post_block(self, block: Any) -> None:
        """Unrolled, a loop of unknown length is several times the code, and seldom quicker."""
        self.builder.block.terminator.set_metadata("llvm.loop", self._loop_hints)

    @cached_property
    def _loop_hints(self) -> Any:
        hints = self.module.add_metadata([self.module.add_metadata(["llvm.loop.unroll.runtime.disable"])])
        hints.operands = (hints, *hints.operands)  # LLVM knows a loop's by this
        return hints
