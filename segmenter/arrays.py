"""Names for the array types that pass between modules."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Numbers = NDArray[Any]  # in the usual type, or in one that takes less memory
Real = float | np.float32  # kernels keep to float32 wherever they mix with vectors

Columns = TypeVar("Columns", bound=tuple[NDArray[Any], ...])


def each_column(columns: Columns, change: Callable[[NDArray[Any]], NDArray[Any]]) -> Columns:
    """A named tuple of arrays, with the same done to each."""
    return type(columns)(*map(change, columns))
