"""Arrays that nobody can change, so that a result never follows its caller's later edits."""

from typing import Any, TypeVar
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

Scalar = TypeVar("Scalar", bound=np.generic)

# By their ids. A read-only flag proves nothing: its owner can lift it, or hold an older view.
_sealed: WeakValueDictionary[int, NDArray[Any]] = WeakValueDictionary()


def sealed(array: NDArray[Scalar]) -> NDArray[Scalar]:
    """Make an array that we have just filled read-only, which spares `owned` its copy."""
    holder = _holder(array)
    array.flags.writeable = holder.flags.writeable = False
    _sealed[id(holder)] = holder
    return array


def owned(array: NDArray[Scalar]) -> NDArray[Scalar]:
    """The array itself if it is plain and sealed, else a sealed copy that is plain."""
    flags = array.flags
    is_plain = type(array) is np.ndarray and flags.c_contiguous and flags.aligned
    holder = _holder(array)
    is_fixed = id(holder) in _sealed or isinstance(holder.base, bytes)  # as Pillow's arrays are
    if is_plain and array.dtype.isnative and not flags.writeable and is_fixed:
        return array
    return sealed(np.array(array, array.dtype.newbyteorder("="), order="C"))


def _holder(array: NDArray[Any]) -> NDArray[Any]:
    """The array whose memory a view shows."""
    while isinstance(array.base, np.ndarray):
        array = array.base
    return array
