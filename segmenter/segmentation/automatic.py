"""Settings picked from a picture's size, contrast and noise."""

import math
from functools import cache

import numpy as np

from segmenter.arrays import Doubles
from segmenter.picture import Picture
from segmenter.settings import Kernel, Settings

_PATCHES = 600
_WINDOWS_ACROSS = 50  # spatial bandwidths in the side of a square of the picture's area
_SMALLEST_SHARE = 1 / 8000  # of the pixels, for a segment
_PER_CONTRAST, _PER_NOISE = 0.2, 1.8
_MOST_CONTRAST = 70  # a stark picture has faint details too
_LEAST_RANGE = 3  # any less, and the steps between 8-bit levels become edges
_TO_YUV = np.array([[0.299, -0.147, 0.615], [0.587, -0.289, -0.515], [0.114, 0.436, -0.100]])


def automatic_settings(picture: Picture, kernel: Kernel = "flat") -> Settings:
    """Whole numbers, so that the window and the command line can show them exactly."""
    area = picture.width * picture.height
    contrast, noise = _contrast_and_noise(picture)
    contrast = min(contrast, _MOST_CONTRAST)
    spatial = max(2, math.sqrt(area) / _WINDOWS_ACROSS)
    colour = max(_LEAST_RANGE, math.hypot(_PER_CONTRAST * contrast, _PER_NOISE * noise))
    narrowing = 2 if kernel == "gaussian" else 1  # a Gaussian smooths like a disc twice as wide
    min_size = max(1, round(area * _SMALLEST_SHARE))
    return Settings(round(spatial / narrowing), round(colour / narrowing), min_size, kernel)


@cache
def _places() -> Doubles:
    """Points spread evenly over a unit square, on no grid (Roberts' R2 sequence)."""
    places: Doubles = (0.5 + np.arange(_PATCHES) * 1.3247179572 ** -np.array([[1.0], [2.0]])) % 1
    return places


def _contrast_and_noise(picture: Picture) -> tuple[float, float]:
    """How far colours are from their mean, and from a plane through their neighbours, in levels."""
    width, height = picture.width, picture.height
    y, x = (_places() * [[height], [width]]).astype(np.int64)[:, None, None]
    # Pixels of a patch are two apart, since cameras and JPEG blur noise between neighbours.
    steps = np.arange(0, 8, 2)[:, None]
    patches = np.minimum(y + steps[:, None], height - 1) * width + np.minimum(x + steps, width - 1)
    if picture.alpha is not None:
        patches = patches[:, :, picture.alpha[np.divmod(patches, width)].all(axis=(0, 1))]
    if patches.size == 0:
        return 64, 0  # too little is visible to tell, so assume an ordinary photograph
    yuv = picture.rgb.reshape(-1, 3).take(patches, axis=0) @ _TO_YUV
    twists = (yuv[::2, ::2] - yuv[::2, 1::2] - yuv[1::2, ::2] + yuv[1::2, 1::2]) / 2
    # Noise is everywhere and texture is not, so the calmer patches tell the noise.
    energies = np.sort(np.einsum("ijpc,ijpc->p", twists, twists)) / 4
    return math.sqrt(yuv[0, 0].var(axis=0).sum()), math.sqrt(energies[len(energies) // 5])
