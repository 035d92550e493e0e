"""The values of a measured picture, and how they are shown."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segmenter.arrays import Bools, Bytes, Doubles
from segmenter.picture.ownership import owned, sealed
from segmenter.picture.sampling import sample_of

_ROBUST_PERCENTILES = 0.5, 99.5


@dataclass(frozen=True, eq=False)
class Bands:
    """A file's own values. Bands count from 0 here."""

    values: NDArray[Any] = field(repr=False)  # (H, W, B)
    names: tuple[str, ...]
    ranges: Doubles  # (B, 2): the values shown as black and white by default; a level is 1/255
    chosen: tuple[int, ...]  # those that are segmented
    shown: tuple[int, ...]  # those in the picture's `rgb`: one as grey, or red, green and blue
    nodata: float | None = None  # the value that the file declares for missing pixels

    def __post_init__(self) -> None:
        object.__setattr__(self, "values", owned(self.values))

    def levels(self, values: NDArray[Any]) -> Bytes:
        """How (..., B) values of these bands are shown, as (..., 3) colours."""
        rgb = np.empty((*values.shape[:-1], 3), np.uint8)
        for channel in range(3):
            band = self.shown[channel % len(self.shown)]
            low, high = self.ranges[band]
            with np.errstate(all="ignore"):
                levels = (values[..., band] - low) * (255 / (high - low)) + 0.5
            rgb[..., channel] = np.fmin(np.fmax(levels, 0), 255)
        return sealed(rgb)


def default_ranges(values: NDArray[Any], valid: Bools | None) -> Doubles:
    """Each band's range: its type's if the values span over half of that, else a robust one."""
    sample = sample_of(values)
    sample = sample.reshape(-1, values.shape[2]) if valid is None else sample[sample_of(valid)]
    if not len(sample):
        sample = values[valid] if valid is not None and valid.any() else np.zeros_like(values[0])
    ranges: Doubles = np.percentile(sample.astype(np.float64), _ROBUST_PERCENTILES, axis=0).T
    for band in np.flatnonzero(ranges[:, 0] == ranges[:, 1]):
        present = values[..., band] if valid is None or not valid.any() else values[valid, band]
        low, high = np.nan_to_num([float(present.min()), float(present.max())])
        ranges[band] = low, high if high > low else low + 1
    if values.dtype.kind in "iu":
        low, high = np.iinfo(values.dtype).min, np.iinfo(values.dtype).max
        if ranges.max() - ranges.min() > (high - low) / 2:
            ranges[:] = low, high
    return ranges
