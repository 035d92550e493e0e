"""A picture's pixels, checked once so that kernels can trust them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from segmenter.arrays import Bytes
from segmenter.errors import InputError
from segmenter.picture.bands import Bands, default_ranges
from segmenter.picture.metadata import Calibration, Georeference
from segmenter.picture.ownership import owned, sealed


@dataclass(frozen=True, eq=False)
class Picture:
    """An upright picture. Its arrays are read-only, and copied if their owner could change them.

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
    plane : int or None
        Which plane of a stack it is, from 1.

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
    plane: int | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        size = np.shape(self.rgb)[:2]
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
    def from_bands(cls, array: ArrayLike) -> "Picture":
        """A measured picture.

        Parameters
        ----------
        array : (H, W) or (H, W, B), of any real type
            Pixels that are NaN, infinite or masked in any band are no-data.
        """
        values = np.asarray(array)
        if values.ndim not in (2, 3) or values.dtype.kind not in "biuf" or not values.size:
            raise InputError(
                "Bands must be real numbers of shape (H, W) or (H, W, B), "
                f"not {values.dtype} of shape {values.shape}."
            )
        values = owned(np.atleast_3d(values))
        missing = np.atleast_3d(getattr(array, "mask", False) | ~np.isfinite(np.asarray(array)))
        valid = np.asarray(~missing.any(axis=2)) if missing.any() else None
        count = values.shape[2]
        names = tuple(str(band + 1) for band in range(count))
        shown = (0, 1, 2) if count > 2 else tuple(range(count))
        bands = Bands(values, names, default_ranges(values, valid), tuple(range(count)), shown)
        alpha = None if valid is None else sealed(valid * np.uint8(255))
        return cls(bands.levels(values), alpha, measured=bands)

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
        return self.measured.names if self.measured else ("r", "g", "b")

    def pixels(self) -> Bytes:
        """`rgb` itself, or a new RGBA array if there is alpha."""
        return self.rgb if self.alpha is None else np.dstack([self.rgb, self.alpha])
