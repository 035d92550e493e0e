"""What routines need of NumPy, in forms that compile in a fraction of the time of Numba's own."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from segmenter.arrays import Ints
from segmenter.core.runtime.jit import flat, inline, routine


@inline
def _take(items: NDArray[Any], places: Ints, size: int, out: NDArray[Any]) -> None:
    for i in range(len(places)):
        for j in range(size):
            flat(out)[i * size + j] = flat(items)[flat(places)[i] * size + j]


@routine
def taken(items: NDArray[Any], places: Ints) -> NDArray[Any]:
    """items[places]"""
    out = np.empty(len(places), items.dtype)
    _take(items, places, 1, out)
    return out


@routine
def rows_taken(rows: NDArray[Any], places: Ints) -> NDArray[Any]:
    """rows[places]"""
    out = np.empty((len(places), rows.shape[1]), rows.dtype)
    _take(rows, places, rows.shape[1], out)
    return out


@routine
def counting_up(count: int) -> Ints:
    numbers = np.empty(count, np.int32)
    for i in range(count):
        numbers[i] = i
    return numbers
