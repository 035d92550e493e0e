"""Small uses of the public features, which between them reach every kernel.

Each module here covers one subject. An exercise must pass the dtypes and layouts that real use
does, because a kernel is compiled for each. It writes only in a temporary folder of its own.
"""

import pkgutil
from collections.abc import Callable
from enum import IntEnum
from functools import cache
from importlib import import_module

import numpy as np

import segmenter
from segmenter.arrays import Bytes

Exercise = Callable[[], None]


class Need(IntEnum):
    """How soon a new user is likely to want a feature."""

    AT_ONCE = 0  # opening a picture
    SOON = 1  # the sliders, and exporting
    LATER = 2  # the other jobs
    RARELY = 3  # options that most leave alone


_needs: dict[Exercise, Need] = {}


def exercise(need: Need) -> Callable[[Exercise], Exercise]:
    """Put a function on the list."""

    def register(function: Exercise) -> Exercise:
        _needs[function] = need
        return function

    return register


def by_need() -> list[Exercise]:
    """All exercises, the most needed first."""
    for module in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    return sorted(_needs, key=_needs.__getitem__)


def photograph() -> Bytes:
    """Noisy squares of 16 px, in a picture of 128 × 96."""
    random = np.random.default_rng(0)
    squares = random.integers(0, 240, (6, 8, 3), np.uint8).repeat(16, axis=0).repeat(16, axis=1)
    squares += random.integers(0, 16, squares.shape, np.uint8)
    return squares


@cache
def segmented() -> "segmenter.Result":
    """The photograph's segments."""
    return segmenter.segment(photograph(), spatial_bandwidth=8)
