"""The range over which each band is shown by default.

It depends only on the picture's sample and on each band's least and greatest valid value, so a
scene that is read in tiles gets the very same one.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segmenter.arrays import Bools, Doubles, Longs
from segmenter.picture.sampling import sample_places

Span = tuple[float, float]

_LEFT_OUT = 0.005  # the share of the sample at each end, which hot pixels and glints fall in


def type_span(dtype: np.dtype[Any]) -> Span:
    """The least and greatest value of an integer type; 0 and 1 for any other."""
    return (np.iinfo(dtype).min, np.iinfo(dtype).max) if dtype.kind in "iu" else (0, 1)


def sampled_pixels(height: int, width: int) -> tuple[Longs, Longs]:
    """The row and column of each pixel of the sample, once each, in reading order."""
    rows, columns = sample_places(height, width)
    places = np.sort(rows * width + columns, axis=None)  # np.unique is twenty times slower
    return np.divmod(places[np.diff(places, prepend=-1) > 0], width)


def default_ranges(values: NDArray[Any], valid: Bools | None, span: Span | None = None) -> Doubles:
    """The (B, 2) ranges of (H, W, B) values. `span` is their type's, if the array's is wider."""
    places = sampled_pixels(*values.shape[:2])
    sample = values[places] if valid is None else values[places][valid[places]]
    return ranges_from(sample, lambda: extremes(values, valid), span or type_span(values.dtype))


def extremes(values: NDArray[Any], valid: Bools | None) -> Doubles:
    """Each band's least and greatest valid value, as (B, 2); infinite if there is none."""
    found = np.tile([np.inf, -np.inf], (values.shape[2], 1))
    for band in range(values.shape[2]):
        present = values[..., band] if valid is None else values[..., band][valid]
        if present.size:
            found[band] = present.min(), present.max()
    return found


def ranges_from(sample: NDArray[Any], find_extremes: Callable[[], Doubles], span: Span) -> Doubles:
    """The type's `span` if the values fill over half of it, else each band's robust range.

    `sample` has the (N, B) valid ones of `sampled_pixels`. `find_extremes` has to look at every
    pixel, so it is called only if the sample of some band is flat.
    """
    find_extremes = cache(find_extremes)
    bands = np.sort(sample.T.astype(np.float64, order="C"))
    ranges = np.array([_robust(ordered) for ordered in bands])
    low, high = ranges.min(), ranges.max()
    if span[0] <= low and high <= span[1] and high - low > (span[1] - span[0]) / 2:
        return np.tile(np.array(span, np.float64), (len(bands), 1))
    for band in np.flatnonzero(ranges[:, 0] == ranges[:, 1]):
        level, ordered = ranges[band, 0], bands[band]
        if len(others := ordered[ordered != level]):  # a few things on a flat background
            low, high = min(level, _robust(others)[0]), max(level, _robust(others)[1])
        else:
            low, high = np.nan_to_num(find_extremes()[band], posinf=0, neginf=0)
        ranges[band] = (low, high) if low < high else _around_constant(low, span)
    return ranges


def _robust(ordered: Doubles) -> Span:
    left_out = round(_LEFT_OUT * len(ordered))
    return (ordered[left_out], ordered[-1 - left_out]) if len(ordered) else (0.0, 0.0)


def _around_constant(value: float, span: Span) -> Span:
    return span if span[0] <= value <= span[1] else (value - abs(value), value + abs(value))
