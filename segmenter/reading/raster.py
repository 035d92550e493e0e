"""What a decoder gives: samples as they are stored, and what the file says of them."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from segmenter.arrays import Bools, Bytes
from segmenter.core.runtime.threads import ThreadPool
from segmenter.picture import Calibration, Georeference, Plane, Stack
from segmenter.picture.picture import MAX_PIXELS
from segmenter.picture.ranges import Span

Samples = NDArray[Any]
Window = tuple[slice, slice]  # rows and columns, each with a start and a stop
Model = Literal["grey", "rgb", "cmyk", "lab", "palette", "bands"]

COLOUR_SAMPLES: dict[Model, int] = {"grey": 1, "palette": 1, "rgb": 3, "lab": 3, "cmyk": 4}
MAX_BYTES = 16 * MAX_PIXELS


class Refusal(Exception):
    """Why a picture can't be used, as a clause to follow its name."""


class Cicp(NamedTuple):
    """A colour space, by its code points in ITU-T H.273."""

    primaries: int
    transfer: int


@dataclass
class Description:
    """What is known of a picture before its pixels are read."""

    width: int
    height: int
    dtype: np.dtype[Any]
    count: int  # samples in a pixel, alpha included
    model: Model
    alpha: int | None = None  # which sample it is
    premultiplied: bool = False
    span: Span | None = None  # the values of black and white, if they are not the type's
    palette: Bytes | None = None  # a row of RGB for each value
    profile: bytes | Cicp | None = None
    orientation: int = 1  # as in EXIF
    names: tuple[str, ...] = ()  # each sample's, or "", if the file gives any
    units: tuple[str, ...] = ()  # likewise
    colormaps: Bytes | None = None  # (count, 256, 3): the colours in which channels are shown
    nodata: float | None = None
    is_tiff: bool = False  # where programs put measurements without saying so
    is_mapped: bool = False  # it has a place on a map, even if we can't read which
    georeference: Georeference | None = None
    calibration: Calibration | None = None
    dpi: tuple[float, float] | None = None
    stack: Stack | None = None
    plane: Plane | None = None
    piece: tuple[int, int] | None = None  # the rows and columns decoded at once; None for all
    stamp: tuple[int, int] | None = None  # the file's size and time, when it was opened
    notes: list[str] = field(default_factory=list)

    @property
    def whole(self) -> Window:
        return slice(0, self.height), slice(0, self.width)

    @property
    def pixel_bytes(self) -> int:
        return self.count * self.dtype.itemsize

    @property
    def is_deep(self) -> bool:
        return self.dtype not in (np.uint8, np.bool_)

    @property
    def is_measured(self) -> bool:
        """Whether its values are not colours for a screen."""
        if self.model == "grey":
            return self.is_deep and not self.profile
        if self.model == "rgb":
            return self.is_deep and bool(
                self.dtype.kind == "i" or self.is_mapped or self.calibration
            )
        return self.model == "bands"

    @property
    def band_samples(self) -> list[int]:
        """The samples that are not alpha."""
        return [sample for sample in range(self.count) if sample != self.alpha]

    def note_first_of(self, count: int, things: str) -> None:
        if count > 1:
            self.notes.append(f"The file has {count} {things}; the first was used.")


@dataclass
class Raster:
    samples: Samples  # (H, W, count)
    description: Description
    valid: Bools | None = None  # (H, W): the file's own mask, if it has one

    @classmethod
    def of(cls, samples: Samples, model: Model | None = None) -> "Raster":
        """From samples in this model, else grey or RGB. One more than the model has is alpha."""
        samples = np.atleast_3d(samples)
        height, width, count = samples.shape
        model = model or ("grey" if count < 3 else "rgb")
        alpha = count - 1 if model != "bands" and count > COLOUR_SAMPLES[model] else None
        return cls(samples, Description(width, height, samples.dtype, count, model, alpha))


class Reader(Protocol):
    """An open file that can be read in parts. Planes count from 0 here."""

    plane_count: int  # the planes of its stack, or else its pages

    def describe(self, plane: int) -> Description: ...

    def read(self, plane: int, window: Window, pool: ThreadPool) -> tuple[Samples, Bools | None]:
        """The window's (H, W, count) samples, and its part of the file's mask if there is one."""

    def overview(
        self, plane: int, window: Window, step: int, pool: ThreadPool
    ) -> tuple[Samples, Bools | None] | None:
        """As `read`, but `step` times smaller, from the file's own reduced copies if it has any."""


def check_size(width: int, height: int, pixel_bytes: int = 1) -> None:
    if width < 1 or height < 1:
        raise Refusal("it has no pixels")
    if width * height > MAX_PIXELS:
        raise Refusal(
            f"it is too large: {width} × {height} pixels, "
            f"and the limit is {MAX_PIXELS // 10**6} megapixels"
        )
    if width * height * pixel_bytes > MAX_BYTES:
        raise Refusal(f"it is too large: its bands take over {MAX_BYTES / 1e9:g} GB")


def size_of(window: Window, step: int = 1) -> tuple[int, int]:
    rows, columns = (len(range(side.start, side.stop, step)) for side in window)
    return rows, columns
