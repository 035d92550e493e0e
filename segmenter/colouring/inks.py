"""Flat artwork's own colours, its inks, without the tints that anti-aliasing and JPEG add.

A picture counts as artwork if a few inks explain it: its calm areas are those inks, and the rest
are steep edges that mix them. Photographs and gradients fail that test.
"""

from dataclasses import dataclass

import numpy as np

from segmenter.arrays import Bytes, Doubles, Longs
from segmenter.colouring.sampling import alpha_of, norms, premultiplied, rgba_at
from segmenter.colouring.thin_inks import thin_inks
from segmenter.core.runtime.jit import frozen
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.tracing.mixing import Sheet, mixable
from segmenter.core.tracing.neighbourhood import local_ranges, widened
from segmenter.core.tracing.unmixing import Mixes, closest_inks, ink_map, unmix
from segmenter.picture import Picture

MOST_INKS = 64
_CALM, _STEEP = 4, 32  # levels, across 3 × 3 pixels
_LEAST_CALM = 0.15  # of the picture
_MOST_STRAY, _MOST_BETWEEN = 0.08, 0.2  # of the pixels that aren't background
_JUDGED = 16_000  # pixels
_LARGE, _STRIPS, _STRIP_ROWS = 2_000_000, 8, 24
_PROBE_ROWS = 48


@dataclass(frozen=True)
class _Medium:
    """What saving did to the inks. Distances are in levels of RGB."""

    flat: int  # the range of a flat area's pixels
    margin: int  # px from an edge at which an ink is pure
    pure: float  # how far most such pixels are from their ink
    apart: float  # how far two inks are at least
    off_peak: float  # the share of flat pixels that may be impure
    noise: float
    chroma: float


_LOSSLESS = _Medium(flat=0, margin=0, pure=0, apart=3, off_peak=0.15, noise=4, chroma=1.0)
_LOSSY = _Medium(flat=5, margin=2, pure=3.5, apart=15, off_peak=0.45, noise=24, chroma=0.12)


@dataclass(frozen=True, eq=False)
class Artwork:
    inks: Bytes  # (n, 4) RGBA
    indices: Bytes  # (H, W): each pixel's ink
    fringe: Bytes  # (H, W): the other ink in each pixel
    chroma: float  # the weight of colour beside lightness, in reading its edges
    is_lossy: bool


def find_artwork(picture: Picture, pool: ThreadPool) -> Artwork | None:
    """The picture's inks and where they lie, or None if it is not flat artwork."""
    if picture.measured:
        return None
    rgb, alpha = frozen(picture.rgb), alpha_of(picture)
    if not _might_be_artwork(rgb, alpha, pool.part(0, 0)):
        return None
    is_jpeg = picture.path is not None and picture.path.suffix.lower() in (".jpg", ".jpeg")
    if picture.width * picture.height > _LARGE:  # a few strips tell, at a fraction of the cost
        strips = _strips(
            rgb, alpha, _STRIPS, max(_STRIP_ROWS, _LARGE // 8 // _STRIPS // picture.width)
        )
        if _unmixed(*strips, pool.part(0, 0), is_jpeg=is_jpeg) is None:
            return None
    return _unmixed(rgb, alpha, pool, is_jpeg=is_jpeg)


def _unmixed(rgb: Bytes, alpha: Bytes, pool: ThreadPool, *, is_jpeg: bool) -> Artwork | None:
    ranges = local_ranges(rgb, alpha, pool.part(0, 0.1))
    medium = _LOSSY if is_jpeg else _medium(ranges)
    sheet = Sheet(rgb, alpha, ranges, medium.chroma, float(medium.noise))
    if (inks := _solid_inks(sheet, medium)) is None:
        return None
    closest = closest_inks(sheet, mixable(inks), pool.part(0.1, 0.2))
    if len(thin := thin_inks(sheet, inks, closest, is_lossy=medium is _LOSSY)):
        inks = np.vstack([inks, thin])
        closest = closest_inks(sheet, mixable(inks), pool.part(0.2, 0.3))
    mixes = unmix(sheet, mixable(inks), closest, pool.part(0.3, 1))
    if not _is_explained(sheet, medium, inks, mixes):
        return None
    return Artwork(inks, ink_map(mixes), mixes.minor, medium.chroma, medium is _LOSSY)


def _strips(rgb: Bytes, alpha: Bytes, count: int, rows: int) -> tuple[Bytes, Bytes]:
    """Strips from all down the picture, one below the other."""
    tops = np.linspace(0, len(rgb) - rows, count + 2)[1:-1].astype(int)
    chosen = (tops[:, None] + np.arange(rows)).clip(0, len(rgb) - 1).ravel()
    return frozen(rgb[chosen]), frozen(alpha[chosen] if len(alpha) else alpha)


def _might_be_artwork(rgb: Bytes, alpha: Bytes, pool: ThreadPool) -> bool:
    """From a few rows, which spares most photographs the rest: do few colours fill calm areas?"""
    probe = Sheet(*_strips(rgb, alpha, _PROBE_ROWS, 3), np.empty(0, np.uint8), 1, 0)
    is_calm = local_ranges(probe.rgb, probe.alpha, pool) <= _CALM
    is_calm[::3] = is_calm[2::3] = False
    counts = _tally(probe, np.flatnonzero(is_calm))[1]
    commonest = np.sort(counts)[-MOST_INKS:].sum()
    return bool(commonest >= max(_LEAST_CALM * is_calm.size / 3, 0.7 * counts.sum()))


def _medium(ranges: Bytes) -> _Medium:
    """Pixels that have been through a lossy format ripple beside their edges."""
    counts = np.bincount(ranges[:: 1 + ranges.size // 150_000].ravel(), minlength=256)
    return _LOSSY if counts[1 : 2 * _CALM].sum() > 0.25 * counts[2 * _CALM :].sum() else _LOSSLESS


def _tally(sheet: Sheet, places: Longs) -> tuple[Bytes, Longs]:
    """The different RGBA colours at these flat indices, and their counts."""
    words, counts = np.unique(rgba_at(sheet, places).view(np.uint32), return_counts=True)
    return words.view(np.uint8).reshape(-1, 4), counts


def _solid_inks(sheet: Sheet, medium: _Medium) -> Bytes | None:
    """The peaks among the colours of flat areas; None if those colours don't gather in peaks."""
    is_flat = widened(sheet.ranges, medium.margin) <= medium.flat
    # One pixel in eight stands for the rest, but none of the small areas is skipped.
    is_first = is_flat.copy()
    is_first[:, 1:] &= ~is_flat[:, :-1]
    is_first[:, ::8] = is_flat[:, ::8]
    colours, counts = _tally(sheet, np.flatnonzero(is_first))
    inks: list[Doubles] = []
    shown, impure, members = premultiplied(colours), [], []
    while counts.any():
        near = (norms(shown - shown[counts.argmax()]) <= medium.apart) & (counts > 0)
        if counts[near].sum() < (6 if medium.margin else 1):
            break
        if len(inks) == MOST_INKS:
            return None
        ink = np.quantile(colours[near], 0.5, 0, method="inverted_cdf", weights=counts[near])
        inks.append(ink)
        impure.append(counts[near & (norms(colours - ink.astype(float)) > medium.pure)].sum())
        members.append(counts[near].sum())
        counts[near] = 0
    # The first ink is the background, which a photograph can have too.
    slack = np.count_nonzero(sheet.ranges > _STEEP) / 100
    if not inks or sum(impure[1:]) > medium.off_peak * (sum(members[1:]) + slack):
        return None
    return np.array(inks, np.uint8)


def _mixed(inks: Bytes, mixes: Mixes, places: Longs) -> Doubles:
    """What the mixes say that the pixels at these flat indices are."""
    colours = premultiplied(inks)
    major, minor = (colours.take(each.ravel()[places], axis=0) for each in mixes[:2])
    mixed: Doubles = major + (minor - major) * (mixes.share.ravel()[places, None] / 255)
    return mixed


def _is_explained(sheet: Sheet, medium: _Medium, inks: Bytes, mixes: Mixes) -> bool:
    """Whether, the background apart, nearly all pixels are an ink or lie on a steep edge."""
    height, width = sheet.ranges.shape
    step = 1 + height * width // _JUDGED
    places = np.arange(0, height * width, step + (width % step == 0 < step - 1))
    colours, pixels = premultiplied(inks), premultiplied(rgba_at(sheet, places))
    major, ranges = mixes.major.ravel()[places], sheet.ranges.ravel()[places]
    from_ink = norms(pixels - colours.take(major, axis=0))
    from_mix = norms(pixels - _mixed(inks, mixes, places))
    allowed = 3 + medium.noise / 2.5
    is_stray = (from_ink > allowed + 2.0 * ranges) | (from_mix > allowed + 0.6 * ranges)
    if is_stray.sum() > _MOST_STRAY * (is_stray | (major != 0) | (ranges > _STEEP)).sum():
        return False
    # Inks can be laid close along any gradient, but then its pixels are spread between them.
    is_inner = ranges < _STEEP
    for offset in (-width, -1, 1, width):
        is_inner &= mixes.major.take(places + offset, mode="clip") == major
    gaps = (norms(colours[:, None] - colours) + 255 * np.eye(len(inks))).min(axis=1)
    is_between = is_inner & (from_ink > 0.2 * gaps[major])
    judged = (is_between | (is_inner & (major != 0))).sum() + 0.2 * (~is_inner).sum()
    return bool(is_between.sum() <= _MOST_BETWEEN * judged)
