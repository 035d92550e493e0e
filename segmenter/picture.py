"""A decoded picture, in the one form that the rest of the program sees."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from segmenter.arrays import Bytes


@dataclass(frozen=True, eq=False)
class Picture:
    """Upright 8-bit sRGB pixels, C-contiguous and not premultiplied."""

    rgb: Bytes = field(repr=False)  # (H, W, 3)
    alpha: Bytes | None = field(default=None, repr=False)  # (H, W); None when all is opaque
    path: Path | None = None
    notes: tuple[str, ...] = ()  # what the user should be told about how it was read

    @property
    def height(self) -> int:
        return int(self.rgb.shape[0])

    @property
    def width(self) -> int:
        return int(self.rgb.shape[1])

    def pixels(self) -> Bytes:
        """`rgb` itself, or a new RGBA array if there is alpha."""
        return self.rgb if self.alpha is None else np.dstack([self.rgb, self.alpha])
