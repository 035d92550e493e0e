"""How far points are from their neighbours."""

import numpy as np

from segmenter.arrays import Doubles
from segmenter.core.runtime.jit import flat, kernel
from segmenter.core.runtime.threads import ThreadPool

_BLOCK = 32


@kernel
def _add_squares(queries: Doubles, axes: Doubles, squares: Doubles) -> None:
    dimensions, count = axes.shape
    square, value = flat(squares), flat(axes)
    for axis in range(dimensions):
        for query in range(len(queries)):
            here = queries[query, axis]
            for point in range(count):
                apart = value[axis * count + point] - here
                square[query * count + point] += apart * apart


def neighbour_distances(queries: Doubles, points: Doubles, rank: int, pool: ThreadPool) -> Doubles:
    """The distance from each query to the point that is `rank` places beyond its nearest."""
    axes = np.ascontiguousarray(points.T)

    def work(start: int, stop: int) -> Doubles:
        squares = np.zeros((stop - start, len(points)))
        _add_squares(queries[start:stop], axes, squares)
        squares.partition(rank)
        distances: Doubles = np.sqrt(squares[:, rank])
        return distances

    return np.concatenate(pool.spans(work, len(queries), _BLOCK))
