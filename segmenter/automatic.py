"""Settings picked from the picture."""

import math

from segmenter.picture import Picture
from segmenter.settings import Kernel, Settings


def automatic_settings(picture: Picture, kernel: Kernel = "flat") -> Settings:
    side = math.sqrt(picture.width * picture.height)
    narrowing = 2 if kernel == "gaussian" else 1
    return Settings(
        max(1, round(side / 50 / narrowing)), 12 / narrowing, max(1, round(side**2 / 5000)), kernel
    )
