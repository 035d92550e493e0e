"""Where a picture lies, and how large its pixels are."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Georeference:
    """A picture's place on a map."""

    crs: str | None  # the coordinate system, as WKT
    # (a, b, c, d, e, f): the pixel corner (x, y) lies at (a x + b y + c, d x + e y + f).
    transform: tuple[float, float, float, float, float, float]


@dataclass(frozen=True)
class Calibration:
    """The size of a micrograph's pixels, in micrometres."""

    pixel_width: float
    pixel_height: float
