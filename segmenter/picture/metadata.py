"""Where a picture lies, how large its pixels are, and which stack it is from."""

import math
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

Plane: TypeAlias = int | Literal["max"]  # counted from 1, or each pixel's maximum over all planes


@dataclass(frozen=True)
class Georeference:
    """A picture's place on a map."""

    crs: str | None  # the coordinate system, as WKT
    # (a, b, c, d, e, f): the pixel corner (x, y) lies at (a x + b y + c, d x + e y + f).
    transform: tuple[float, float, float, float, float, float]

    def place(self, x: float, y: float) -> tuple[float, float]:
        """The map coordinates of a pixel corner."""
        a, b, c, d, e, f = self.transform
        return a * x + b * y + c, d * x + e * y + f

    def moved_to(self, x: int, y: int) -> "Georeference":
        """That of a window whose top left pixel is (x, y)."""
        (a, b, _, d, e, _), (c, f) = self.transform, self.place(x, y)
        return replace(self, transform=(a, b, c, d, e, f))


@dataclass(frozen=True)
class Calibration:
    """The size of a micrograph's pixels, in micrometres."""

    pixel_width: float
    pixel_height: float


@dataclass(frozen=True)
class Stack:
    """The planes of a file. They are numbered in the file's order, the last axis changing first."""

    axes: tuple[str, ...]  # such as ("time", "z")
    shape: tuple[int, ...]

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    @property
    def middle(self) -> int:
        """The plane in the middle of every axis."""
        return 1 + int(np.ravel_multi_index([(size - 1) // 2 for size in self.shape], self.shape))

    def position(self, plane: int) -> str:
        """Where a plane lies, such as "time 2 of 30, z 5 of 17"."""
        places = zip(self.axes, np.unravel_index(plane - 1, self.shape), self.shape, strict=True)
        return ", ".join(f"{axis} {index + 1} of {size}" for axis, index, size in places)
