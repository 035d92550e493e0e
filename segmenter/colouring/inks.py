"""Flat artwork's own colours, its inks, without the tints that anti-aliasing and JPEG add.

A picture counts as artwork if a few inks explain it: its calm areas are those inks, and the rest
are steep edges that mix them. Photographs and gradients fail that test.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from segmenter.arrays import Bytes, Longs
from segmenter.colouring.artwork import Artwork, sorted_into
from segmenter.colouring.sampling import (
    LUMA,
    alpha_of,
    distances,
    from_mixes,
    mixed,
    norms,
    premultiplied,
)
from segmenter.colouring.small_inks import APART, is_new, small_ink
from segmenter.colouring.smears import refitted
from segmenter.colouring.thin_inks import distinct_inks, thin_inks
from segmenter.colouring.tints import without_tints
from segmenter.core.runtime.jit import frozen
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.tracing.closest import closest_inks
from segmenter.core.tracing.mixing import Sheet, mixable, rgba_at
from segmenter.core.tracing.neighbourhood import local_ranges, widened
from segmenter.core.tracing.unmixing import Mixes
from segmenter.picture import Picture

MOST_INKS = 64
_CALM, _STEEP = 4, 32  # levels, across 3 × 3 pixels
_LEAST_CALM = 0.05  # of the picture
_MOST_STRAY, _MOST_BETWEEN = 0.08, 0.2  # of the pixels that aren't background; they add up
_JUDGED = 8_000  # pixels
_LARGE, _STRIPS, _STRIP_ROWS = 2_000_000, 8, 24
_PROBE_ROWS = 20, 48  # the fewest and the most
_MOST_RIPPLING = 0.75  # of the pixels beside edges; anti-aliasing alone touches a fifth
_MOST_SMALL = 12  # inks of small things
# A small shape of a JPEG: its ripples, and its calm pixels.
_RIPPLE, _RIPPLED_PIXELS = 30, 8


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
    smear: float  # the share of an edge's step by which the pixels near it may be off


_LOSSLESS = _Medium(flat=0, margin=0, pure=0, apart=3, off_peak=0.15, noise=4, chroma=1.0, smear=0)
_LOSSY = _Medium(
    flat=5, margin=2, pure=3.5, apart=15, off_peak=0.45, noise=24, chroma=0.12, smear=0.08
)


def find_artwork(picture: Picture, pool: ThreadPool) -> Artwork | None:
    """The picture's inks and where they lie, or None if it is not flat artwork."""
    if picture.measured and len(picture.measured.names) > 1:  # one band may be grey of 16 bits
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
    wide_ranges = widened(ranges, medium.margin)
    if (inks := _solid_inks(sheet, wide_ranges, medium)) is None:
        return None
    if is_lossy := medium is _LOSSY:
        inks = np.vstack([inks, _rippled_inks(sheet, wide_ranges, inks)])
    closest = closest_inks(sheet, mixable(inks), pool.part(0.1, 0.2))
    thin = thin_inks(sheet, inks, closest, pool.part(0.2, 0.3), is_lossy=is_lossy)
    known = None if len(thin) else closest
    artwork, mixes = sorted_into(sheet, inks, thin, known, pool.part(0.3, 1), is_lossy=is_lossy)
    if is_lossy and len(thin) and not len(alpha):
        better = refitted(sheet, mixes, artwork.inks, len(inks))
        if np.abs(better - thin.astype(int)).max() > _LOSSY.apart:
            thin = distinct_inks(better, inks)
            artwork, mixes = sorted_into(sheet, inks, thin, None, pool.part(1, 1), is_lossy=True)
    if not _is_explained(sheet, wide_ranges, medium, artwork.inks, mixes):
        return None
    return without_tints(_completed(artwork, pool.part(1, 1)), pool.part(1, 1))


def _completed(artwork: Artwork, pool: ThreadPool) -> Artwork:
    """With the inks of things so small that the samples missed them. Every pixel is checked."""
    sheet, is_lossy = artwork.sheet, artwork.is_lossy
    for _ in range(_MOST_SMALL):
        known, (solid, thin) = artwork.inks, np.split(artwork.inks, [artwork.solid])
        ink = small_ink(sheet._replace(rgb=artwork.pixels), known, artwork.mixes, pool)
        if ink is not None and is_lossy and not len(sheet.alpha):
            more = np.vstack([thin, ink])
            tried, mixes = sorted_into(sheet, solid, more, None, pool, is_lossy=True)
            ink = refitted(sheet, mixes, tried.inks, len(known))
        if ink is None or not is_new(ink, known):
            break
        more = np.vstack([thin, ink])
        artwork = sorted_into(sheet, solid, more, None, pool, is_lossy=is_lossy)[0]
    return artwork


def _strips(rgb: Bytes, alpha: Bytes, count: int, rows: int) -> tuple[Bytes, Bytes]:
    """Strips from all down the picture, one below the other."""
    tops = np.linspace(0, len(rgb) - rows, count + 2)[1:-1].astype(int)
    chosen = (tops[:, None] + np.arange(rows)).clip(0, len(rgb) - 1).ravel()
    return frozen(rgb[chosen]), frozen(alpha[chosen] if len(alpha) else alpha)


def _might_be_artwork(rgb: Bytes, alpha: Bytes, pool: ThreadPool) -> bool:
    """From a few rows, which spares most photographs the rest: do few colours fill calm areas?"""
    count = np.clip(len(rgb) // 16, *_PROBE_ROWS)
    probe = Sheet(*_strips(rgb, alpha, count, 3), np.empty(0, np.uint8), 1, 0)
    is_calm = local_ranges(probe.rgb, probe.alpha, pool) <= _CALM
    is_calm[::3] = is_calm[2::3] = False
    counts = _tally(probe, np.flatnonzero(is_calm))[1]
    commonest = np.sort(counts)[-MOST_INKS:].sum()
    share = commonest / (is_calm.size / 3)
    # A busy picture has little calm to judge by, so all of that must be in those colours.
    return bool(share >= _LEAST_CALM and commonest >= max(0.7, 1 - 2 * share) * counts.sum())


def _medium(ranges: Bytes) -> _Medium:
    """Pixels that have been through a lossy format ripple beside their edges."""
    step = 1 + ranges.size // _LARGE
    rows = ranges[np.arange(len(ranges)) // _STRIP_ROWS % step == 0] if step > 1 else ranges
    is_beside = (rows < _STEEP) & (widened(rows, 2) >= _STEEP * (rows.max() >= _STEEP))
    rippling = np.count_nonzero(is_beside & (rows > 0))
    return _LOSSY if rippling > _MOST_RIPPLING * np.count_nonzero(is_beside) else _LOSSLESS


def _tally(sheet: Sheet, places: Longs) -> tuple[Bytes, Longs]:
    """The different RGBA colours at these flat indices, and their counts."""
    words, counts = np.unique(rgba_at(sheet, places).view(np.uint32), return_counts=True)
    return words.view(np.uint8).reshape(-1, 4), counts


def _solid_inks(sheet: Sheet, ranges: Bytes, medium: _Medium) -> Bytes | None:
    """The peaks among the colours of flat areas; None if those colours don't gather in peaks."""
    is_flat = ranges <= medium.flat
    # One pixel in eight stands for the rest, but none of the small areas is skipped.
    is_first = is_flat.copy()
    is_first[:, 1:] &= ~is_flat[:, :-1]
    is_first[:, ::8] = is_flat[:, ::8]
    colours, counts = _tally(sheet, np.flatnonzero(is_first))
    inks, impure, members = [], [], []
    peaks = _peaks(colours, counts, medium.apart, 6 if medium.margin else 1)
    for ink, near in islice(peaks, MOST_INKS + 1):
        inks.append(ink)
        impure.append(counts[near] @ (norms(colours[near] - ink.astype(float)) > medium.pure))
        members.append(counts[near].sum())
    # The first ink is the background, which a photograph can have too.
    slack = np.count_nonzero(sheet.ranges > _STEEP) / 100
    if not inks or sum(impure[1:]) > medium.off_peak * (sum(members[1:]) + slack):
        return None
    return np.array(inks) if len(inks) <= MOST_INKS else None


def _rippled_inks(sheet: Sheet, ranges: Bytes, known: Bytes) -> Bytes:
    """Those of shapes so small that ringing leaves nothing of them flat."""
    colours, counts = _tally(sheet, np.flatnonzero((ranges > _LOSSY.flat) & (ranges <= _RIPPLE)))
    gaps = distances(premultiplied(known), premultiplied(colours)).min(axis=0)
    peaks = _peaks(colours, counts * (gaps > APART), APART, _RIPPLED_PIXELS)
    inks = np.array([ink for ink, _ in islice(peaks, _MOST_SMALL)], np.uint8).reshape(-1, 4)
    # A soft edge is as calm, but it mixes two other inks.
    return inks.compress(from_mixes(inks, known) > _LOSSY.apart, 0)


def _peaks(
    colours: Bytes, counts: Longs, apart: float, fewest: int
) -> Iterator[tuple[Bytes, Longs]]:
    """The commonest colours in turn, each as the median of those near it, and which those are."""
    shown, counts = premultiplied(colours), counts.copy()
    while counts.any():
        near = np.flatnonzero((norms(shown - shown[counts.argmax()]) <= apart) & (counts > 0))
        if counts[near].sum() < fewest:
            return
        yield colours[near[0]] if len(near) == 1 else _median(colours[near], counts[near]), near
        counts[near] = 0


def _median(colours: Bytes, counts: Longs) -> Bytes:
    """Of each channel. Counting levels is quicker than `np.quantile`, which sorts."""
    below = np.cumsum([np.bincount(channel, counts, 256) for channel in colours.T], axis=1)
    median: Bytes = (below < below[:, -1:] / 2).sum(axis=1).astype(np.uint8)
    return median


def _is_explained(
    sheet: Sheet, wide_ranges: Bytes, medium: _Medium, inks: Bytes, mixes: Mixes
) -> bool:
    """Whether, the background apart, nearly all pixels are an ink or lie on a steep edge."""
    height, width = sheet.ranges.shape
    step = 1 + height * width // _JUDGED
    places = np.arange(0, height * width, step + (width % step == 0 < step - 1))
    is_ground = rgba_at(sheet, places).view(np.uint32)[:, 0] == inks[0].view(np.uint32)
    places = places[~is_ground | (sheet.ranges.take(places) > 0)]  # the others count for nothing
    colours, pixels = premultiplied(inks), premultiplied(rgba_at(sheet, places))
    major, ranges = mixes.major.ravel()[places], sheet.ranges.ravel()[places]
    from_ink = norms(pixels - colours.take(major, axis=0))
    from_mix = norms(pixels - mixed(inks, mixes, places))
    smears = medium.smear * wide_ranges.ravel()[places]
    allowed = 3 + medium.noise / 2.5 + smears
    is_stray = (from_ink > allowed + 2.0 * ranges) | (from_mix > allowed + 0.6 * ranges)
    stray = is_stray.sum() / max(1, (is_stray | (major != 0) | (ranges > _STEEP)).sum())
    # Inks can be laid close along any gradient, but then its pixels are spread between them.
    is_inner = ranges < _STEEP
    for offset in (-width, -1, 1, width):
        is_inner &= mixes.major.take(places + offset, mode="clip") == major
    gaps = (norms(colours[:, None] - colours) + 255 * np.eye(len(inks))).min(axis=1)
    # JPEG smears hue well beyond an edge, so there a step must show in the lightness.
    steps = np.abs((pixels - colours.take(major, axis=0)) @ LUMA) / medium.chroma**0.5
    from_ink = np.where(smears > medium.smear * _STEEP, np.minimum(from_ink, steps), from_ink)
    is_between = is_inner & (from_ink > 0.2 * gaps[major])
    judged = (is_between | (is_inner & (major != 0))).sum() + 0.2 * (~is_inner).sum()
    return bool(stray / _MOST_STRAY + is_between.sum() / max(1, judged) / _MOST_BETWEEN <= 1)
