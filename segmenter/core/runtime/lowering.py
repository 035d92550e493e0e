"""Has Numba write less LLVM code for the same statements, since compiling follows its length."""

import operator
from collections import Counter
from functools import cached_property
from typing import Any

from numba import types
from numba.core import cgutils, ir
from numba.core.ir_utils import get_definition, guard
from numba.core.lowering import Lower

from segmenter.core.runtime.contexts import call_signature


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
                        assigned[variable.name] = 2  # it is read before its code is written
        self._singly_assigned_vars = {name for name, count in assigned.items() if count == 1}

    def lower_binop(self, result: Any, expression: Any, function: Any) -> Any:
        """Numba would first look for a version for constants, which only powers have."""
        if function in (operator.pow, operator.ipow):
            return super().lower_binop(result, expression, function)
        signature, typing = self.fndesc.calltypes[expression], self.context.typing_context
        operands = [*map(self._cast_var, (expression.lhs, expression.rhs), signature.args)]
        function = typing.resolve_value_type(function)
        emit = self.context.get_function(function, call_signature(typing, function, signature.args))
        value = emit(self.builder, operands)
        return self.context.cast(self.builder, value, signature.return_type, result)

    def lower_expr(self, result: Any, expression: Any) -> Any:
        """The parts of a `for` loop over a range need no structures in memory."""
        if expression.op in ("getiter", "iternext", "pair_first", "pair_second"):
            kind = self.typeof(expression.value.name)
            if isinstance(kind, types.RangeType) and self._has_no_step(expression.value):
                return self._start_counting(*self._fields(expression.value))
            if isinstance(kind, types.RangeIteratorType):
                return self._count_on(*self._fields(expression.value))
            if isinstance(kind, types.Pair):
                value = self._fields(expression.value)[expression.op == "pair_second"]
                self.incref(result, value)
                return value
        return super().lower_expr(result, expression)

    def _fields(self, variable: Any) -> Any:
        return cgutils.unpack_tuple(self.builder, self.loadvar(variable.name))

    def _has_no_step(self, numbers: Any) -> bool:
        made = guard(get_definition, self.func_ir, numbers)
        is_call = isinstance(made, ir.Expr) and made.op == "call"
        called = is_call and guard(get_definition, self.func_ir, made.func)
        return isinstance(called, ir.Global) and called.value is range and len(made.args) < 3

    def _start_counting(self, start: Any, stop: Any, step: Any) -> Any:
        place = cgutils.alloca_once_value(self.builder, start)
        left = cgutils.alloca_once_value(self.builder, self.builder.sub(stop, start))
        return cgutils.make_anonymous_struct(self.builder, [place, stop, step, left])

    def _count_on(self, place: Any, _: Any, step: Any, left: Any) -> Any:
        builder = self.builder
        value, count = builder.load(place), builder.load(left)
        builder.store(builder.add(value, step), place)
        builder.store(builder.sub(count, step.type(1), flags=["nsw"]), left)
        goes_on = builder.icmp_signed(">", count, step.type(0))
        return cgutils.make_anonymous_struct(builder, [value, goes_on])

    def post_block(self, block: Any) -> None:
        """Unrolled, a loop of unknown length is several times the code, and seldom quicker."""
        self.builder.block.terminator.set_metadata("llvm.loop", self._loop_hints)

    @cached_property
    def _loop_hints(self) -> Any:
        hint = self.module.add_metadata(["llvm.loop.unroll.runtime.disable"])
        hints = self.module.add_metadata([hint])
        hints.operands = hints, hint  # LLVM wants a loop's hints to begin with themselves
        return hints
