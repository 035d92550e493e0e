"""The steps from a kernel's Python to its machine code: those of Numba's that kernels need.

Numba would optimise each function three times and make machine code for it, and then do it all
again within each caller. Here only what Python calls is optimised, once, with all that it calls.
"""

from types import SimpleNamespace
from typing import Any

from numba.core import typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase
from numba.core.compiler_machinery import FunctionPass, PassManager, register_pass

from segmenter.core.runtime.contexts import BriefContext, RecallingTyping
from segmenter.core.runtime.lowering import BriefLower
from segmenter.core.runtime.substitutes import substitute


class _KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    def add_ir_module(self, module: Any) -> None:
        """What unpacks Python's arguments is long, and quick enough as it is."""
        if module.name == "wrapper":
            for function in module.functions:
                if function.blocks:
                    function.attributes.update(("noinline", "optnone"))
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _LinkedLibrary(_KernelLibrary):
    codegen = SimpleNamespace(set_env=lambda *_: None)  # there is no machine code to set it in

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


@register_pass(mutates_CFG=False, analysis_only=False)
class _Substitution(FunctionPass):  # type: ignore[misc]
    _name = "segmenter_substitution"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        substitute(state.func_ir)
        return True


@register_pass(mutates_CFG=False, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):  # type: ignore[misc]
    _name, lowering_class = "segmenter_lowering", BriefLower


class KernelCompiler(CompilerBase):  # type: ignore[misc]
    """For a function that Python calls. It may hold no closure, comprehension, `try` or `with`."""

    library_class = _KernelLibrary

    def define_pipelines(self) -> list[Any]:
        state, passes = self.state, PassManager("segmenter")
        state.library = self.library_class(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        state.targetctx.__class__ = BriefContext  # of a copy that only this compile uses
        state.typingctx = RecallingTyping(state.typingctx)
        releases = [typed_passes.IRLegalization] if state.flags.nrt else []
        for step in (
            untyped_passes.TranslateByteCode,
            untyped_passes.FixupArgs,
            _Substitution,
            untyped_passes.GenericRewrites,
            untyped_passes.ReconstructSSA,
            typed_passes.NopythonTypeInference,
            typed_passes.PreLowerStripPhis,
            *releases,
            _Lowering,
            typed_passes.NoPythonBackend,
        ):
            passes.add_pass(step)
        passes.finalize()
        return [passes]


class LinkingCompiler(KernelCompiler):
    """For a function that only compiled code calls."""

    library_class = _LinkedLibrary
