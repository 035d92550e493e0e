"""The two ways that code here is compiled.

Compiled code has no reference counting, so it can't allocate: callers pass in every array. That
keeps counting out of inner loops, shortens the first compile, and makes running out of memory an
ordinary MemoryError in Python.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

from segmenter.core.runtime.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])
Scalar = TypeVar("Scalar", bound=np.generic)

_OPTIONS = {
    "_nrt": False,
    "error_model": "numpy",
    "fastmath": {"contract", "nsz", "arcp"},
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)


def inline(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(
        Function, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    )


def frozen(array: NDArray[Scalar]) -> NDArray[Scalar]:
    """A contiguous read-only view, so that users' arrays all share one compiled signature."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def _flat(_: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.make_array(array)(context, builder, values[0]).data

    return numba.types.CPointer(array.dtype)(array), generate


flat: Callable[[NDArray[Any]], Any] = intrinsic(_flat)
"""flat(array): its items by flat index, without the test for negative indices. Kernels only."""
