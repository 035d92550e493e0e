"""Kernels are compiled in fewer steps than Numba's, and must still do what their Python does."""

from typing import NamedTuple

import numpy as np
import pytest
from numba.core.runtime import _nrt_python, rtsys

from segmenter.core.runtime.jit import kernel, routine
from segmenter.core.runtime.scratch import empty, new_scratch


class Pair(NamedTuple):
    numbers: np.ndarray
    is_odd: bool


@kernel
def picked(pair, at):
    return pair.numbers[at] * (2 if pair.is_odd else 3)


@kernel
def looped(pair, start, stop, step):
    total = 0
    for i in range(start, stop):
        for j in range(i):
            total += min(i, j, step) + max(pair.numbers.shape) + int(j / 2)
    for place, i in enumerate(range(start, stop, step)):
        total += place * picked(pair, i % 5) ** 2
    return total


@routine
def made(rows, room):
    kept, cleared = empty(room, (rows, 3), np.int16), np.zeros((2, rows, 4), np.float32)
    for place, pair in enumerate((Pair(np.zeros(rows, np.int64), True),)):
        kept[:] = len(pair.numbers) + place
    return kept, cleared[1:]


def test_loops_and_numbers_are_pythons():
    random = np.random.default_rng(0)
    for start, stop, step in random.integers(-9, 10, (300, 3)).tolist():
        given = Pair(random.integers(0, 9, 5), start % 2 == 1), start, stop, step or 1
        assert looped(*given) == looped.py_func(*given)


@pytest.mark.parametrize("rows", [0, 1, 1000])
def test_new_arrays_are_numpys(rows):
    for _ in range(2):  # the second time, they fit in the scratch space
        room = new_scratch()
        for ours, theirs in zip(made(rows, room), made.py_func(rows, room), strict=True):
            np.testing.assert_array_equal(ours, theirs, strict=True)


def test_routines_free_what_they_make():
    made(1, new_scratch())
    _nrt_python.memsys_enable_stats()
    try:
        before = rtsys.get_allocation_stats()
        made(10, new_scratch())
        after = rtsys.get_allocation_stats()
    finally:
        _nrt_python.memsys_disable_stats()
    assert after.mi_alloc - before.mi_alloc == after.mi_free - before.mi_free > 0


def test_too_large_an_array_is_a_memory_error():
    with pytest.raises(MemoryError):
        made(1 << 50, new_scratch())
