"""Distances along paths that pay for what they cross."""

import numpy as np

from segmenter.arrays import Bools, Floats
from segmenter.core.runtime.jit import flat, kernel
from segmenter.core.runtime.lanes import WIDTH, aligned, load, store, where

FAR = 1e3
_NOISE = np.float32(0.12)  # a change of colour that costs nothing


@kernel
def _sweep(tolls: Floats, colours: Floats, sweeps: int, distances: Floats) -> None:
    """Chamfer sweeps, to and fro. Each lane holds the distance from another source."""
    rows, columns = tolls.shape
    toll, colour = flat(tolls), flat(colours)
    for sweep in range(sweeps):
        way = 1 - 2 * (sweep % 2)
        for i in range(rows):
            for j in range(columns):
                here = i * columns + j if way > 0 else (rows - i) * columns - j - 1
                least = load(distances, here * WIDTH)
                for down, across, length in ((1, 1, 1.41), (1, 0, 1.0), (1, -1, 1.41), (0, 1, 1.0)):
                    if i >= down and 0 <= j - across < columns:
                        there = here - way * (down * columns + across)
                        change = -_NOISE
                        for channel in range(3):
                            change += abs(colour[3 * here + channel] - colour[3 * there + channel])
                        cost = np.float32(length / 2) * (toll[here] + toll[there])
                        through = load(distances, there * WIDTH) + (
                            cost + max(change, np.float32(0))
                        )
                        least = where(through < least, through, least)
                store(distances, here * WIDTH, least)


def distances_from(sources: Bools, tolls: Floats, colours: Floats, *, sweeps: int) -> Floats:
    """(n, rows, columns) distances from up to eight sets of cells, given in the same shape.

    A path pays each cell's toll, and for each change in the (rows, columns, 3) colours. Paths that
    turn back more often than there are sweeps are not found.
    """
    distances = aligned(*tolls.shape, WIDTH)
    by_source = distances.transpose(2, 0, 1)[: len(sources)]
    by_source[:] = ~sources * np.float32(FAR)
    _sweep(tolls, colours, sweeps, distances)
    return np.ascontiguousarray(by_source)
