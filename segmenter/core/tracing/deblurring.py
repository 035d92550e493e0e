"""Flat artwork with the sharpness of hue that JPEG took from it.

JPEG blurs hue but not lightness, so a thin stroke seems to cover less of its pixels than it does.
The mixes are put through the same blur, and what they lose by it is given back to the picture: one
step of Van Cittert's deconvolution. The shares are then read again.
"""

import numpy as np

from segmenter.arrays import Bytes, Floats, Longs
from segmenter.core.colour import from_yuv, to_yuv
from segmenter.core.filters import gaussian_blur, gaussian_weights
from segmenter.core.runtime.jit import flat, frozen, inline, kernel
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.scale import TO_YUV
from segmenter.core.tracing.mixing import Sheet, index_in, mix_of, row_of
from segmenter.core.tracing.unmixing import Mixes, set_mix

# The weight of hue in placing an edge. Even a step of ten levels in lightness places it better.
EDGE_CHROMA = 0.01
_BAND_PIXELS, _LEAST_ROWS = 1 << 15, 32
_SAMPLE = 20_000  # pixels
_WIDEST, _REACH = 1.3, 3  # px: the blur of halved hue, and how far it goes
_PER_SOFTNESS = 3  # clipping copies some of the lightness's detail into the hue, and hides the blur


def deblurred(sheet: Sheet, inks: Floats, mixes: Mixes, pool: ThreadPool) -> tuple[Bytes, Mixes]:
    """An opaque sheet's pixels, and their mixes."""
    (height, width), out, sigma = sheet.ranges.shape, sheet.rgb.copy(), _hue_blur(sheet.rgb)
    corrected = Mixes(*(each.copy() for each in mixes))

    def sharpen(top: int, bottom: int) -> None:
        first = max(top - _REACH, 0)
        hues = np.empty((min(bottom + _REACH, height) - first, width, 2), np.float32)
        _fill_hues(inks, mixes, first * width, hues)
        blurred = gaussian_blur(hues, sigma, reach=_REACH)[top - first : bottom - first]
        _give_back(inks, blurred, top * width, corrected, out)

    pool.spans(sharpen, height, max(_LEAST_ROWS, _BAND_PIXELS // width))
    return frozen(out), corrected


def covers_at(sheet: Sheet, mixes: Mixes, places: Longs, inks: int) -> Floats:
    """(2, places, inks): each ink's share of these pixels' lightness, and of their blurred hue."""
    out = np.zeros((2, len(places), inks), np.float32)
    _add_covers(mixes, places, gaussian_weights(_hue_blur(sheet.rgb), _REACH), out[0], out[1])
    return out


@kernel
def _add_covers(mixes: Mixes, places: Longs, weights: Floats, sharp: Floats, soft: Floats) -> None:
    for i, place in enumerate(places):
        y, x = divmod(place, mixes.major.shape[1])
        _add_cover(mixes, place, 1.0, sharp, i)
        for row in range(len(weights)):
            for column in range(len(weights)):
                at = index_in(mixes.major, x + column - _REACH, y + row - _REACH)
                _add_cover(mixes, at, weights[row] * weights[column], soft, i)


@inline
def _add_cover(mixes: Mixes, at: int, weight: float, covers: Floats, row: int) -> None:
    share = weight * flat(mixes.share)[at] / 255
    covers[row, flat(mixes.major)[at]] += weight - share
    covers[row, flat(mixes.minor)[at]] += share


def _hue_blur(rgb: Bytes) -> float:
    """The Gaussian by which hue is softer than lightness: next to none if it was not halved.

    Across a blurred edge, squared slopes add up to twice the variance times the squared bends.
    """
    rows = TO_YUV.T @ rgb[:: 1 + rgb.size // 3 // _SAMPLE].reshape(-1, 3).T
    slopes, bends = (np.square(np.diff(rows, order)).sum(axis=1) for order in (1, 2))
    softness = slopes[1:].sum() / (bends[1:].sum() + 1) - slopes[0] / (bends[0] + 1)
    return float(min(_WIDEST, _PER_SOFTNESS * (max(softness, 0) / 2) ** 0.5))


@kernel
def _fill_hues(inks: Floats, mixes: Mixes, start: int, out: Floats) -> None:
    """The U and V of the mixes, from this flat index on."""
    ink, hue = flat(inks), flat(out)
    for i in range(out.size // 2):
        major, minor = 4 * flat(mixes.major)[start + i], 4 * flat(mixes.minor)[start + i]
        share = flat(mixes.share)[start + i] * np.float32(1 / 255)
        hue[2 * i] = ink[major + 1] + share * (ink[minor + 1] - ink[major + 1])
        hue[2 * i + 1] = ink[major + 2] + share * (ink[minor + 2] - ink[major + 2])


@kernel
def _give_back(inks: Floats, blurred: Floats, start: int, mixes: Mixes, pixels: Bytes) -> None:
    level, hue = flat(pixels), flat(blurred)
    for i in range(blurred.size // 2):
        at = start + i
        major, minor = flat(mixes.major)[at], flat(mixes.minor)[at]
        if major == minor:
            continue
        one, other, share = row_of(inks, major), row_of(inks, minor), flat(mixes.share)[at] / 255
        luma = one[0] + share * (other[0] - one[0])
        u, v = one[1] + share * (other[1] - one[1]), one[2] + share * (other[2] - one[2])
        sharp, soft = from_yuv(luma, u, v), from_yuv(luma, hue[2 * i], hue[2 * i + 1])
        for channel in range(3):  # decoding clips, which changes the lightness too
            lost = sharp[channel] - min(max(soft[channel], 0.0), 255.0)
            level[3 * at + channel] = min(max(level[3 * at + channel] + lost + 0.5, 0.0), 255.0)
        pixel = to_yuv(level[3 * at], level[3 * at + 1], level[3 * at + 2])
        set_mix(mixes, at, major, minor, mix_of((*pixel, 255.0), one, other, EDGE_CHROMA)[0])
