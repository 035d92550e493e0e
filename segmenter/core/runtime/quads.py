"""Vectors of four, for the features of one point. A row of features is a whole number of them."""

from typing import Any

from llvmlite import ir
from numba import types

from segmenter.core.runtime.vectors import FLOAT, INT, Instructions, instruction

Quad = Any  # exists only in compiled code

_basic = Instructions(4)


def _pack(builder: Any, *numbers: Any) -> Any:
    packed = ir.VectorType(FLOAT, 4)(None)
    for place, number in enumerate(numbers):
        packed = builder.insert_element(packed, number, INT(place))
    return packed


quad = instruction(_basic.vector, _pack, *[types.float32] * 4)
"""quad(a, b, c, d)"""

load_quad, store_quad, quad_total = _basic.load, _basic.store, _basic.total
