"""The ways that code here is compiled.

Kernels have no reference counting, so they can't allocate: callers pass in every array. That keeps
counting out of inner loops, and shortens the first compile.
"""

from collections.abc import Callable
from contextlib import nullcontext
from functools import cached_property, partial
from typing import Any, TypeVar, cast

import numpy as np
from numba import types
from numba.core.registry import CPUDispatcher
from numba.extending import intrinsic, register_jitable
from numpy.typing import NDArray

from segmenter.core.runtime.bounds import pointer_to
from segmenter.core.runtime.cache import KernelCache, unique_name
from segmenter.core.runtime.compiling import compiling, interruptibly
from segmenter.core.runtime.pipeline import KernelCompiler, LinkingCompiler

Function = TypeVar("Function", bound=Callable[..., Any])
Scalar = TypeVar("Scalar", bound=np.generic)

_OPTIONS = {
    "_nrt": False,
    "error_model": "numpy",
    "fastmath": {"contract", "nsz", "arcp"},
    "no_cfunc_wrapper": True,
}


class _Linked(CPUDispatcher):  # type: ignore[misc]
    """A function that only compiled code calls."""

    def __init__(self, function: Callable[..., Any], **options: object) -> None:
        options = {**options, "nopython": True, "no_cpython_wrapper": True}
        super().__init__(function, targetoptions=options, pipeline_class=LinkingCompiler)

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """One version serves every constant and width of a signed number."""
        kinds = [types.unliteral(kind) for kind in args]
        widened = [types.int64 if kind in types.signed_domain else kind for kind in kinds]
        return super().get_call_template(tuple(widened), kws)


class Kernel(CPUDispatcher):  # type: ignore[misc]
    """Numba's compiled function, with our own cache and a compile that can be interrupted."""

    def __init__(self, function: Callable[..., Any], **options: object) -> None:
        function.__qualname__ = unique_name(function)
        options = {"nopython": True, "nogil": True, **_OPTIONS, **options}
        super().__init__(function, targetoptions=options, pipeline_class=KernelCompiler)
        self._cache = KernelCache(function, self.targetctx.codegen())

    @cached_property
    def _numba_type_(self) -> Any:
        """What compiled callers see in its place."""
        options = {**_OPTIONS, "_nrt": self.targetoptions["_nrt"]}
        self._twin = _Linked(self.py_func, **options)  # its type holds it only weakly
        return self._twin._numba_type_

    def _compile_for_args(self, *arguments: Any) -> Any:
        return interruptibly(partial(super()._compile_for_args, *arguments))

    def compile(self, signature: Any) -> Any:
        with nullcontext() if self._cache.stored(signature) else compiling(self._cache):
            return super().compile(signature)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    return cast(Function, Kernel(function))


def routine(function: Function) -> Function:
    """Compile a function that makes arrays and calls kernels on them, all without the GIL.

    Two threads that took the GIL back after each of many brief kernels would queue for it.
    """
    return cast(Function, Kernel(function, _nrt=True))


def inline(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, _Linked(function, forceinline=True, **_OPTIONS))


def inner_routine(function: Function) -> Function:
    """Compile a routine that only compiled code calls."""
    return cast(Function, _Linked(function, **{**_OPTIONS, "_nrt": True}))


def jitable(function: Function) -> Function:
    """A brief function that stays Python's, and is compiled into any routine that calls it."""
    return cast(
        Function, register_jitable(pipeline_class=LinkingCompiler, no_cfunc_wrapper=True)(function)
    )


def frozen(array: NDArray[Scalar]) -> NDArray[Scalar]:
    """A contiguous read-only view, so that users' arrays all share one compiled signature."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


flat: Callable[[NDArray[Any]], Any] = intrinsic(pointer_to)
"""flat(array): its items by flat index, without the test for negative indices. Kernels only."""
