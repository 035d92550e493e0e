"""Compiles a function only as far as the kernels that call it need.

Numba would optimise it and make machine code for it, and then do both again within each caller.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher


class _LinkedLibrary(JITCodeLibrary):  # type: ignore[misc]
    codegen = SimpleNamespace(set_env=lambda *_: None)  # there is no machine code to set it in

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class LinkingCompiler(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        name = self.state.func_id.func_qualname
        self.state.library = _LinkedLibrary(self.state.targetctx.codegen(), name)
        return super().define_pipelines()


class Linked(CPUDispatcher):  # type: ignore[misc]
    """A function that only compiled code calls."""

    def __init__(self, function: Callable[..., Any], **options: object) -> None:
        options = {**options, "nopython": True, "no_cpython_wrapper": True}
        super().__init__(function, targetoptions=options, pipeline_class=LinkingCompiler)

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """One version serves every constant and width of a signed number."""
        kinds = [types.unliteral(kind) for kind in args]
        widened = [types.int64 if kind in types.signed_domain else kind for kind in kinds]
        return super().get_call_template(tuple(widened), kws)
