"""The values of a measured picture, and how they are shown."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segmenter.arrays import Bytes, Doubles
from segmenter.errors import InputError
from segmenter.picture.naming import default_shown
from segmenter.picture.ownership import owned, sealed

# Calls work(start, stop) on each span of `step` items out of `total`, as a thread pool does.
Spans = Callable[[Callable[[int, int], None], int, int], object]

_MOST_CHANNELS_SHOWN = 7  # as in ImageJ's composites
_CHUNK = 1 << 16  # pixels, which stay in the cache


def _in_turn(work: Callable[[int, int], None], total: int, step: int) -> None:
    for start in range(0, total, step):
        work(start, min(start + step, total))


@dataclass(frozen=True, eq=False)
class Bands:
    """A file's own values. Bands count from 0 here."""

    values: NDArray[Any] = field(repr=False)  # (H, W, B): integers, float32 or float64
    names: tuple[str, ...]
    ranges: Doubles  # (B, 2): the values shown as black and white by default; a level is 1/255
    chosen: tuple[int, ...]  # those that are segmented
    # Those in the picture's `rgb`: one as grey, two as magenta and green, or red, green and blue.
    shown: tuple[int, ...]
    nodata: float | None = None  # the value that the file declares for missing pixels
    units: tuple[str, ...] = ()  # each band's, or "", if the file states any
    # (B, 256, 3): a micrograph's own colours for each band, in which the shown ones are added up.
    colormaps: Bytes | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        values = real_bands(self.values)
        count, ranges = values.shape[2], owned(np.asarray(self.ranges, np.float64))
        if len(self.names) != count or ranges.shape != (count, 2):
            raise InputError(f"There must be a name and a range for each of the {count} bands.")
        if not (np.isfinite(ranges).all() and (ranges[:, 0] < ranges[:, 1]).all()):
            raise InputError("Each band's range must run from one number to a greater one.")
        if not (self.chosen and self.shown and {*self.chosen, *self.shown} <= set(range(count))):
            raise InputError(f"The chosen and the shown bands must be among 0 to {count - 1}.")
        if len(self.shown) > 3 and self.colormaps is None:
            raise InputError("At most three bands can be shown: as red, green and blue.")
        object.__setattr__(self, "values", values)
        object.__setattr__(self, "ranges", ranges)

    def shown_by_default(self, among: Sequence[int]) -> tuple[int, ...]:
        if self.colormaps is None:
            return default_shown(self.names, among)
        return tuple(among[:_MOST_CHANNELS_SHOWN])

    def shown_on_loading(self, *, were_chosen: bool) -> tuple[int, ...]:
        """Up to three bands that a user chose keep their order, as for a false-colour picture."""
        are_in_order = were_chosen and len(self.chosen) <= 3
        return self.chosen if are_in_order else self.shown_by_default(self.chosen)

    def unit(self, band: int) -> str:
        return self.units[band] if self.units else ""

    def levels(self, values: NDArray[Any], spans: Spans = _in_turn) -> Bytes:
        """How (..., B) values of these bands are shown, as (..., 3) colours."""
        pixels = values.reshape(-1, values.shape[-1])
        rgb = np.empty((len(pixels), 3), np.uint8)

        def show(start: int, stop: int) -> None:
            levels = [self._stretched(pixels[start:stop, band], band) for band in self.shown]
            if self.colormaps is None:
                for channel in range(3):
                    rgb[start:stop, channel] = levels[channel % len(levels)]
                return
            light = np.zeros((stop - start, 3), np.uint16)
            for band, level in zip(self.shown, levels, strict=True):
                light += self.colormaps[band].take(level, axis=0)
            rgb[start:stop] = np.minimum(light, 255)

        spans(show, len(pixels), _CHUNK)
        return sealed(rgb.reshape(*values.shape[:-1], 3))

    def _stretched(self, values: NDArray[Any], band: int) -> Bytes:
        """From 0 to 255 over the band's range. NaN becomes 0."""
        low, high = map(float, self.ranges[band])
        levels = values.astype(np.result_type(values.dtype, np.float32))
        with np.errstate(all="ignore"):
            levels -= low
            levels *= 255 / (high - low)
            levels += 0.5
            if values.dtype.kind == "f":
                levels[np.isnan(levels)] = 0
            return levels.clip(0, 255, out=levels).astype(np.uint8)


def real_bands(array: NDArray[Any]) -> NDArray[Any]:
    """The array as our own (H, W, B) values, in a type that kernels can read."""
    values = np.asarray(array)
    if values.ndim not in (2, 3) or values.dtype.kind not in "biuf" or not values.size:
        raise InputError(
            "Bands must be real numbers of shape (H, W) or (H, W, B), "
            f"not {values.dtype} of shape {values.shape}."
        )
    if values.dtype.kind == "b":
        values = sealed(values.astype(np.uint8))
    elif values.dtype.char in "eg":
        values = sealed(values.astype(np.float32 if values.dtype.char == "e" else np.float64))
    return owned(np.atleast_3d(values))
