"""Decoded samples of any depth and colour space, and their way to a `Picture`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segmenter.arrays import Bools, Bytes
from segmenter.core.runtime.threads import ThreadPool
from segmenter.picture import Picture
from segmenter.picture.ownership import sealed
from segmenter.progress import Progress
from segmenter.reading.profiles import converter

Samples = NDArray[Any]

MAX_PIXELS = 300_000_000
_TILE_PIXELS = 1 << 18
_OVERSHOOT = 0.25  # resampling and sharpening ring a little past black and white
_FILL_FROM = 1e30  # GIS and netCDF fill gaps with floats near the largest
_USUAL_NO_DATA = -9999

# For each EXIF orientation, the steps along stored rows and columns; 5 to 8 then swap the two.
_STEPS = {2: (1, -1), 3: (-1, -1), 4: (-1, 1), 6: (-1, 1), 7: (-1, -1), 8: (1, -1)}


class Refusal(Exception):
    """Why a picture can't be used, as a clause to follow its name."""


def check_size(width: int, height: int) -> None:
    if width < 1 or height < 1:
        raise Refusal("it has no pixels")
    if width * height > MAX_PIXELS:
        raise Refusal(
            f"it is too large: {width} × {height} pixels, "
            f"and the limit is {MAX_PIXELS // 10**6} megapixels"
        )


def full_scale(samples: Samples) -> float:
    return float(np.iinfo(samples.dtype).max) if samples.dtype.kind in "iu" else 1.0


@dataclass
class Raster:
    color: Samples  # (H, W, 1) grey, (H, W, 3) RGB or (H, W, 4) CMYK
    alpha: Samples | None = None  # (H, W), over the full scale of its type
    span: tuple[float, float] | None = None  # what stands for 0 and 255, if not the full scale
    premultiplied: bool = False
    profile: bytes | None = None
    orientation: int = 1
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, samples: Samples) -> "Raster":
        """From grey or RGB samples, either of which may be followed by alpha."""
        samples = np.atleast_3d(samples)
        if samples.shape[2] in (2, 4):
            return cls(samples[..., :-1], samples[..., -1])
        return cls(samples)

    def hide(self, missing: Bools | np.bool_) -> None:
        if missing.any():
            self.alpha = np.asarray(~missing if self.alpha is None else self.alpha * ~missing)

    def note_first_of(self, count: int, things: str) -> None:
        if count > 1:
            self.notes.append(f"The file has {count} {things}; the first was used.")

    def check_range(self) -> None:
        """Refuse samples that would be clipped, where nothing may be stretched."""
        top = self.span[1] if self.span else full_scale(self.color)
        low, high = np.fmin.reduce(self.color, axis=None), np.fmax.reduce(self.color, axis=None)
        if low < -_OVERSHOOT * top or high > (1 + _OVERSHOOT) * top:
            raise Refusal(
                f"its {self.color.dtype.name} values must lie in 0–{top:g}, but they run from "
                f"{low:g} to {high:g}. Scale them first (for levels of 0–255, divide by 255)"
            )

    def stretch_if_needed(self) -> None:
        """Fit the span to measurements that would otherwise be clipped or nearly black."""
        if self.color.dtype in (np.uint8, np.bool_):
            return
        self._repair_alpha()
        values = self.color if self.alpha is None else self.color[self.alpha > 0]
        if not values.size:
            return
        black, white = self.span or (0, full_scale(self.color))
        full = max(black, white)
        low, high = float(values.min()), float(values.max())
        slack = full / 510  # rounds to the same level
        if (low >= -slack and full / 16 < high <= full + slack) or low == high == 0:
            return
        # A few hot pixels must not leave all the others black.
        sample = values.flat[:: values.size // 10**6 | 1].astype(np.float64)
        inner_low, inner_high = np.percentile(sample, [0.1, 99.9], method="nearest")
        if 0 < inner_high - inner_low < (high - low) / 4:
            low, high = float(inner_low), float(inner_high)
        if low == high:
            low, high = sorted((0.0, 2 * high))
        self.span = (low, high) if black < white else (high, low)
        self.profile = None
        self.notes.append(f"Values from {low:g} to {high:g} were stretched to the full range.")

    def _repair_alpha(self) -> None:
        """Measurements often come with no-data values undeclared, or a band mistaken for alpha."""
        alpha = self.alpha
        if alpha is not None and alpha.itemsize > 1 and 0 < alpha.max() <= full_scale(alpha) / 16:
            self.alpha, self.premultiplied = alpha > 0, False
            self.notes.append("The alpha band would hide everything, so only its zeros were used.")
        if self.color.dtype.kind == "f":
            self.hide(~(np.abs(self.color) < np.float32(_FILL_FROM)).all(axis=2))
        if self.color.dtype.kind in "if":
            marked = (self.color == _USUAL_NO_DATA).all(axis=2)
            if marked.any() and not (self.color[~marked] < _USUAL_NO_DATA * 0.9).any():
                self.hide(marked)

    def to_picture(self, path: Path | None = None, progress: Progress | None = None) -> Picture:
        pool = ThreadPool(progress=progress or Progress())
        if self.color.dtype.kind == "f":
            self.hide(np.isnan(self.color).any(axis=2))
        notes = list(self.notes)
        channels = self.color.shape[2]
        deep = self.color.dtype != np.uint8
        try:
            convert = converter(self.profile, channels, deep)
        except ValueError:
            convert = converter(None, channels, deep)
            notes.append("The colour profile is damaged or doesn't fit, and was ignored.")
        # Profiles are applied at full depth: 8 bits of linear light would band the shadows.
        depth = np.uint16 if deep and convert else np.uint8

        def srgb(tile: tuple[slice, slice]) -> Bytes:
            color = self.color[tile]
            if self.premultiplied and self.alpha is not None:
                cover = self.alpha[tile][..., None] / np.float32(full_scale(self.alpha))
                span = self.span or (0, full_scale(color))
                color = _scaled(color / np.where(cover > 0, cover, 1), depth, span)
            else:
                color = _scaled(color, depth, self.span)
            return convert(color) if convert else color

        as_stored = not (deep or convert or self.span or self.premultiplied)
        if as_stored and channels == 3 and self.orientation == 1:
            rgb = np.ascontiguousarray(self.color)
        else:
            rgb = self._upright(srgb, 3, pool)
        alpha = None
        if (stored := self.alpha) is not None:
            alpha = self._upright(
                lambda tile: _scaled(stored[tile], np.uint8)[..., None], 1, pool.part(1, 1)
            )
            alpha = alpha[..., 0] if alpha.min() < 255 else None
        return Picture(
            sealed(rgb) if rgb is not self.color or path else rgb, alpha, path, tuple(notes)
        )

    def _upright(
        self, render: Callable[[tuple[slice, slice]], Bytes], channels: int, pool: ThreadPool
    ) -> Bytes:
        """Put rendered tiles together. Tiles keep the work in the cache and the memory small."""
        height, width = self.color.shape[:2]
        swapped = self.orientation in (5, 6, 7, 8)
        upright = np.empty((*((width, height) if swapped else (height, width)), channels), np.uint8)
        down, across = _STEPS.get(self.orientation, (1, 1))
        stored = (upright.swapaxes(0, 1) if swapped else upright)[::down, ::across]
        rows = min(height, 512 if swapped else max(1, _TILE_PIXELS // width))
        columns = _TILE_PIXELS // rows
        tiles = [
            np.s_[top : top + rows, left : left + columns]
            for top in range(0, height, rows)
            for left in range(0, width, columns)
        ]

        def place(index: int) -> None:
            pixels, target = render(tiles[index]), stored[tiles[index]]
            if not swapped and across == 1 and pixels.shape[2] == channels:
                target[...] = pixels
                return
            for channel in range(channels):  # NumPy is slow over a last axis of three
                target[..., channel] = pixels[..., channel % pixels.shape[2]]

        pool.map(place, len(tiles))
        return upright


def _scaled(
    samples: Samples, depth: type[np.unsignedinteger[Any]], span: tuple[float, float] | None = None
) -> Samples:
    """The samples over the full scale of `depth`, rounded and clipped. NaN becomes 0."""
    if span is None and samples.dtype == depth:
        return samples
    if span is None and samples.dtype == np.uint16:
        return ((samples.astype(np.uint32) + 128) // 257).astype(depth)
    low, high = span or (0, full_scale(samples))
    top = np.iinfo(depth).max
    with np.errstate(all="ignore"):
        levels: Samples = (samples.astype(np.float64) - low) * (top / (high - low)) + 0.5
        return np.fmin(np.fmax(levels, 0, out=levels), top, out=levels).astype(depth)
