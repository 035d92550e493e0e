"""The first half of the engine: from pixels to modes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from segmenter.arrays import Bytes, Floats
from segmenter.core.climb import Climb, climb_to_modes
from segmenter.core.jit import Scalar
from segmenter.core.summary import LARGEST_CELL, Summary, summarise
from segmenter.core.team import Team
from segmenter.core.tune import T
from segmenter.settings import Settings

_WIDEST = 1e9  # a bandwidth that takes in everything, and whose square fits float32


class Modes(NamedTuple):
    summary: Summary
    modes: Floats  # (n, 5), for each summary point
    bandwidth: float  # the range bandwidth of the flat kernel that smooths as much


def find_point_modes(rgb: Bytes, alpha: Bytes, settings: Settings, team: Team) -> Modes:
    gaussian = settings.kernel == "gaussian"
    spatial = min(settings.spatial_bandwidth, _WIDEST)
    colour = min(settings.range_bandwidth, _WIDEST)
    flat_width = 2 if gaussian else 1  # a disc of radius 2σ has a Gaussian's variance
    if settings.exact:
        cell = 1
        climb = Climb(spatial, colour, gaussian, 1e-3, 500, 1.0)
    else:
        cell = min(LARGEST_CELL, max(1, round(spatial * flat_width * T.cell)))
        climb = Climb(
            spatial,
            colour,
            gaussian,
            T.stop * (T.gstop if gaussian else 1),
            30,
            float(T.over),
            T.qs / flat_width,
            T.qc / flat_width,
            float(T.mom),
            float(T.pstep),
        )
    summary = summarise(rgb, alpha, cell, colour * flat_width, team.part(0, 0.1))
    return Modes(summary, climb_to_modes(summary, climb, team.part(0.1, 1)), colour * flat_width)


def spread_to_pixels(summary: Summary, values: NDArray[Scalar], team: Team) -> NDArray[Scalar]:
    """Give each pixel its point's row of `values`, whose extra last row is for transparent ones."""
    height, width = summary.owners.shape
    out = np.empty((height, width, values.shape[1]), values.dtype)

    def spread(top: int, bottom: int) -> None:
        owners = summary.owners[top:bottom]
        points = np.where(owners < 0, -1, owners + summary.row_bases[top:bottom, None])
        values.take(points, axis=0, out=out[top:bottom], mode="wrap")

    team.spans(spread, height, max(1, (1 << 17) // width))
    return out
