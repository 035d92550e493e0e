"""The first half of the engine: from pixels to modes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from segmenter.arrays import Bytes, Floats, Ints
from segmenter.core.meanshift.climb import Climb, climb_to_modes
from segmenter.core.meanshift.summary import LARGEST_CELL, Summary, summarise
from segmenter.core.runtime.jit import Scalar
from segmenter.core.runtime.threads import ThreadPool
from segmenter.settings import Settings

_CELL = 2 / 3  # spatial bandwidths
_WIDEST = 1e9  # a bandwidth that takes in everything, and whose square fits float32


class Modes(NamedTuple):
    summary: Summary
    modes: Floats  # (n, 5), for each summary point
    leaders: Ints  # (n,): a point with the same mode, which it followed; else itself
    bandwidth: float  # the range bandwidth of the flat kernel that smooths as much


def find_point_modes(rgb: Bytes, alpha: Bytes, settings: Settings, pool: ThreadPool) -> Modes:
    gaussian = settings.kernel == "gaussian"
    spatial = min(settings.spatial_bandwidth, _WIDEST)
    colour = min(settings.range_bandwidth, _WIDEST)
    flat_width = 2 if gaussian else 1  # the flat kernel of equal variance
    cell = min(LARGEST_CELL, max(2, round(spatial * flat_width * _CELL)))
    if spatial == 1 and not gaussian:  # each pixel's window holds only itself
        cell, climb = 1, Climb(spatial, colour, stop=0.0, most_steps=0)
    elif settings.exact and gaussian:
        cell, climb = 1, Climb(spatial, colour, stop=1e-3, most_steps=1000, usual_steps=20)
    elif settings.exact:
        # Two flat windows over the same pixels lead to the very same spot, and so to the same
        # steps from there on. A trail no wider than rounding errors computes those steps once.
        cell, climb = 1, Climb(spatial, colour, 1e-3, 1000, usual_steps=3, trail_width=1e-4)
    elif gaussian:  # which nears its modes in shorter steps
        climb = Climb(spatial, colour, stop=0.02, most_steps=40, stride=1.9, trail_width=0.7)
    else:
        climb = Climb(spatial, colour, stop=0.05, most_steps=30, stride=1.5, trail_width=0.5)
    summary = summarise(rgb, alpha, cell, colour * flat_width, pool.part(0, 0.1))
    modes, leaders = climb_to_modes(summary, climb, gaussian, pool.part(0.1, 1))
    return Modes(summary, modes, leaders, colour * flat_width)


def spread_to_pixels(
    summary: Summary, values: NDArray[Scalar], pool: ThreadPool
) -> NDArray[Scalar]:
    """Give each pixel its point's row of `values`, whose extra last row is for transparent ones."""
    height, width = summary.owners.shape
    out = np.empty((height, width, values.shape[1]), values.dtype)

    def spread(top: int, bottom: int) -> None:
        owners = summary.owners[top:bottom]
        points = np.where(owners < 0, -1, owners + summary.row_bases[top:bottom, None])
        values.take(points, axis=0, out=out[top:bottom], mode="wrap")

    pool.spans(spread, height, max(1, (1 << 17) // width))
    return out
