"""A picture's pixels, checked once so that kernels can trust them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from segmenter.arrays import Bytes
from segmenter.errors import InputError
from segmenter.picture.bands import Bands, real_bands
from segmenter.picture.metadata import Calibration, Georeference, Plane, Stack
from segmenter.picture.naming import (
    COLOUR_NAMES,
    BandChoice,
    band_indices,
    default_shown,
    distinct_names,
)
from segmenter.picture.ownership import owned, sealed
from segmenter.picture.ranges import default_ranges, type_span
from segmenter.picture.reduction import block_means

MAX_PIXELS = 300_000_000


@dataclass(frozen=True, eq=False)
class Picture:
    """An upright picture. Its arrays are read-only, and copies of those that it is given.

    Attributes
    ----------
    rgb : (H, W, 3) uint8
        How it is shown: sRGB, not premultiplied.
    alpha : (H, W) uint8 or None
        None when all is opaque. Pixels where it is 0, such as no-data, are in no segment.
    path : Path or None
        Its file.
    notes : tuple of str
        What the user should be told about how it was read.
    measured : Bands or None
        The values that are segmented, if they are not colours for a screen.
    deep_rgb : (H, W, 3) uint16 or float32, or None
        A colour picture's sRGB up to 65535 or 1, where `rgb` loses some of its precision.
    georeference, calibration, dpi
        Its place on a map, its pixels' size under a microscope, and its printing resolution.
    plane : int, "max" or None
        Which plane of its file it is, from 1, or that it is their maximum projection.
    stack : Stack or None
        The planes that its file declares.

    Examples
    --------
    >>> Picture.from_bands(np.zeros((40, 60, 4), np.uint16)).band_names
    ('1', '2', '3', '4')
    """

    rgb: Bytes = field(repr=False)
    alpha: Bytes | None = field(default=None, repr=False)
    path: Path | None = None
    notes: tuple[str, ...] = ()
    measured: Bands | None = field(default=None, repr=False, kw_only=True)
    deep_rgb: NDArray[Any] | None = field(default=None, repr=False, kw_only=True)
    georeference: Georeference | None = field(default=None, repr=False, kw_only=True)
    calibration: Calibration | None = field(default=None, kw_only=True)
    dpi: tuple[float, float] | None = field(default=None, kw_only=True)
    plane: Plane | None = field(default=None, kw_only=True)
    stack: Stack | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        size = np.shape(self.rgb)[:2]
        _check_size(size)
        self._own("rgb", "(H, W, 3)", (*size, 3), ("uint8",))
        if self.alpha is not None:
            self._own("alpha", str(size), size, ("uint8",))
        if self.deep_rgb is not None:
            self._own("deep_rgb", str((*size, 3)), (*size, 3), ("uint16", "float32"))
        if self.measured and self.measured.values.shape[:2] != size:
            raise InputError("A picture's bands must be as high and as wide as its rgb.")

    def _own(self, name: str, wanted: str, shape: tuple[int, ...], types: tuple[str, ...]) -> None:
        array = np.asarray(getattr(self, name))
        if array.shape != shape or array.dtype.name not in types or not array.size:
            raise InputError(
                f"A picture's {name} must be {' or '.join(types)} of shape {wanted}, not "
                f"{array.dtype} of shape {array.shape}. For measurements, use Picture.from_bands."
            )
        object.__setattr__(self, name, owned(array))

    @classmethod
    def from_bands(cls, array: ArrayLike, names: Sequence[str] | None = None) -> "Picture":
        """A measured picture, whose values are segmented and measured as they are.

        Parameters
        ----------
        array : (H, W) or (H, W, B), of any real type
            Pixels that are NaN, infinite or masked in any band are no-data.
        names : sequence of str, optional
            One for each band. The default is "1", "2" and so on.

        Examples
        --------
        >>> Picture.from_bands(np.ones((40, 60, 2)), ["VV", "VH"]).bands.shape
        (40, 60, 2)
        """
        given = np.asarray(array)
        _check_size(given.shape[:2])
        values = real_bands(given)
        missing = np.zeros(values.shape[:2], np.bool_)
        if values.dtype.kind == "f" and not (finite := np.isfinite(values)).all():
            missing |= ~finite.all(axis=2)
        if np.ndim(mask := getattr(array, "_mask", False)):
            missing |= np.atleast_3d(mask).any(axis=2)
        valid = ~missing if missing.any() else None
        every = tuple(range(values.shape[2]))
        names = distinct_names([""] * len(every) if names is None else names)
        if len(names) != len(every):
            raise InputError(f"There are {len(every)} bands, but {len(names)} names.")
        ranges = default_ranges(values, valid)
        bands = Bands(values, names, ranges, every, default_shown(names, every))
        alpha = None if valid is None else sealed(valid * np.uint8(255))
        return cls(bands.levels(values), alpha, measured=bands)

    def choosing(self, bands: BandChoice) -> "Picture":
        """The same picture with only these bands segmented. All are still measured.

        A colour picture becomes a measured one, of its red, green and blue at their full depth.

        Parameters
        ----------
        bands : names, or numbers from 1

        Examples
        --------
        >>> Picture.from_bands(np.ones((40, 60, 4))).choosing([4, 1]).measured.chosen
        (3, 0)
        """
        chosen = tuple(dict.fromkeys(band_indices(bands, self.band_names)))
        return replace(self, measured=replace(self._as_bands(), chosen=chosen), deep_rgb=None)

    def showing(self, bands: BandChoice) -> "Picture":
        """The same measured picture with other bands in its `rgb`. It is segmented the same.

        Parameters
        ----------
        bands : names, or numbers from 1
            One is shown as grey, two as magenta and green, and three as red, green and blue.
            Channels that have colours of their own in the file keep those.

        Examples
        --------
        >>> Picture.from_bands(np.ones((40, 60, 4))).showing([4, 1, 2]).measured.shown
        (3, 0, 1)
        """
        if self.measured is None:
            raise InputError("Only a measured picture can be shown in other bands.")
        shown = replace(self.measured, shown=band_indices(bands, self.band_names))
        return replace(self, rgb=shown.levels(shown.values), measured=shown)

    def reduced(self, step: int, pixels: Bytes) -> "Picture":
        """The picture `step` times smaller each way, given its RGB or RGBA `pixels` at that size.

        Its bands keep their ranges, so that settings mean the same for it.
        """
        alpha = None if self.alpha is None else pixels[..., 3]
        small = Picture(pixels[..., :3], alpha)
        if self.measured:
            values = block_means(self.measured.values, self.alpha, step)
            return replace(small, measured=replace(self.measured, values=values))
        if self.deep_rgb is not None:
            return replace(small, deep_rgb=block_means(self.deep_rgb, self.alpha, step))
        return small

    def _as_bands(self) -> Bands:
        values = self.rgb if self.deep_rgb is None else self.deep_rgb
        ranges = np.tile(type_span(values.dtype), (3, 1))
        return self.measured or Bands(values, self.band_names, ranges, (0, 1, 2), (0, 1, 2))

    @property
    def height(self) -> int:
        return int(self.rgb.shape[0])

    @property
    def width(self) -> int:
        return int(self.rgb.shape[1])

    @property
    def bands(self) -> NDArray[Any]:
        """(H, W, B): the file's own values. A colour picture's are its `rgb`."""
        return self.measured.values if self.measured else self.rgb

    @property
    def band_names(self) -> tuple[str, ...]:
        return self.measured.names if self.measured else COLOUR_NAMES

    def pixels(self) -> Bytes:
        """`rgb` itself, or a new RGBA array if there is alpha."""
        return self.rgb if self.alpha is None else np.dstack([self.rgb, self.alpha])


def _check_size(size: tuple[int, ...]) -> None:
    if len(size) == 2 and size[0] * size[1] > MAX_PIXELS:
        raise InputError(
            f"The picture is too large: {size[1]} × {size[0]} pixels, "
            f"and the limit is {MAX_PIXELS // 10**6} megapixels."
        )
