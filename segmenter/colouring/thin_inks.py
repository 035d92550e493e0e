"""The inks of lines and lettering that are too thin to have a flat area.

A stroke is purest along its crest, and even there it may be its ink thinned with the ground. So an
ink explains the crests whose colours lie between it and their ground, and the best new ink is the
one that explains most of the rest.
"""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bools, Bytes, Doubles, Longs
from segmenter.colouring.sampling import norms, premultiplied, rgba_at
from segmenter.core.tracing.unmixing import Sheet

_SAMPLE, _CANDIDATES, _MOST = 5_000, 48, 12
_REACH = 4  # px to each side of a crest, within which the ground shows
_LEAST_CONTRAST = 45
_LEAST_CRESTS, _LEAST_SHARE = 10, 0.025
_OVERSHOOT = 1.12  # resizing with a sharp filter takes a stroke past its ink
_LUMA = np.array([0.299, 0.587, 0.114, 0])


class _Crests(NamedTuple):
    colours: Doubles  # premultiplied RGBA
    grounds: Doubles
    is_broad: Bools  # whether the stroke is wide enough to show its ink unmixed

    def where(self, chosen: Bools) -> "_Crests":
        return _Crests(self.colours[chosen], self.grounds[chosen], self.is_broad[chosen])


def thin_inks(sheet: Sheet, solid: Bytes, closest: Bytes, *, is_lossy: bool) -> Bytes:
    """(n, 4) RGBA. `closest` has the index of each pixel's closest solid ink."""
    known, limit = premultiplied(solid), 42 if is_lossy else 8
    crests = _crests(sheet, known, closest, is_lossy=is_lossy)
    # Where three colours meet, or JPEG rings, a few crests always fit no ink.
    least = _LEAST_CRESTS + is_lossy * max(_LEAST_CRESTS, _LEAST_SHARE * len(crests.colours))
    is_open: Bools = _misses(crests, known).min(axis=0) > limit
    found: list[Doubles] = []
    while is_open.sum() >= least and len(found) < _MOST:
        rest = crests.where(is_open)
        misses = _misses(rest, rest.colours[:: 1 + len(rest.colours) // _CANDIDATES])
        members = misses[np.maximum(1 - (misses / limit) ** 2, 0).sum(axis=1).argmax()] <= limit
        if members.sum() < least:
            break
        ink = _ink_of(rest.where(members), is_lossy=is_lossy)
        is_open[is_open] = ~members & (_misses(rest, ink[None])[0] > limit)
        offsets = np.vstack([known, *found]) - ink
        # JPEG bleeds hues across edges, so a new ink must differ by more than that.
        if np.hypot(offsets @ _LUMA, (0.3 if is_lossy else 1) * norms(offsets)).min() > 0.7 * limit:
            found.append(ink)
    inks = np.reshape(found, (-1, 4))
    inks[:, :3] *= 255 / np.maximum(inks[:, 3:], 1)
    return inks.clip(0, 255).round().astype(np.uint8)


def _misses(crests: _Crests, inks: Doubles) -> Doubles:
    """(inks, crests): how far each crest is from the mixes of an ink with its ground."""
    spans, offsets = inks[:, None] - crests.grounds, crests.colours - crests.grounds
    shares = (spans * offsets).sum(axis=2) / ((spans**2).sum(axis=2) + 1e-9)
    shares = shares.clip(0.9 * crests.is_broad, _OVERSHOOT)[:, :, None]
    return norms((crests.grounds + shares * spans).clip(0, 255) - crests.colours)


def _ink_of(crests: _Crests, *, is_lossy: bool) -> Doubles:
    """The colour of the purest of these crests."""
    colours = crests.colours
    if crests.is_broad.sum() >= _LEAST_CRESTS:
        return np.median(colours[crests.is_broad], axis=0)
    reach = norms(colours - np.median(crests.grounds, axis=0))
    if is_lossy:
        return np.median(colours[reach >= np.quantile(reach, 0.7)], axis=0)
    kinds, counts = np.unique(colours[reach >= 0.9 * reach.max()], axis=0, return_counts=True)
    purest: Doubles = kinds[counts.argmax()] if counts.max() > 3 else colours[reach.argmax()]
    return purest


def _crests(sheet: Sheet, known: Doubles, closest: Bytes, *, is_lossy: bool) -> _Crests:
    height, width = sheet.ranges.shape
    places = np.flatnonzero(sheet.ranges > sheet.noise / 8)
    places = places[:: 1 + len(places) // (3 * _SAMPLE)]
    own = premultiplied(rgba_at(sheet, places))
    places = places[norms(own - known[closest.ravel()[places]]) > sheet.noise]
    y, x = np.divmod(places[:: 1 + len(places) // _SAMPLE], width)
    steps, each = np.arange(-_REACH, _REACH + 1), np.arange(len(y))
    rows, columns = (
        (y[:, None] + steps).clip(0, height - 1),
        (x[:, None] + steps).clip(0, width - 1),
    )
    own = premultiplied(rgba_at(sheet, y * width + x))
    is_broad = (sheet.ranges[y, x] <= sheet.noise) & is_lossy
    is_crest, is_alone, grounds = is_broad.copy(), np.zeros(len(y), np.bool_), known[closest[y, x]]
    for line in (rows * width + x[:, None], y[:, None] * width + columns):
        profile = premultiplied(rgba_at(sheet, line))
        contrasts = norms(profile - own[:, None])
        left, right = contrasts[:, :_REACH].argmax(1), _REACH + contrasts[:, _REACH:].argmax(1)
        far = np.where(contrasts[each, left] > contrasts[each, right], left, right)
        ground = known[closest.ravel()[line[each, far]]]
        rises = ((own - profile[each, left]) * (own - profile[each, right])).sum(axis=1)
        heights = norms(profile[:, _REACH - 1 : _REACH + 2] - ground[:, None])
        here = (rises > _LEAST_CONTRAST**2) & (heights[:, 1] >= heights.max(axis=1)) & ~is_broad
        here &= norms(profile[each, far] - ground) < 2 * sheet.noise
        is_alone |= here & (norms(profile[each, left] - profile[each, right]) < 3 * sheet.noise)
        grounds[here] = ground[here]
        is_crest |= here
    if is_lossy:
        squares = rows[is_alone, 1:-1, None] * width + columns[is_alone, None, 1:-1]
        own[is_alone] = _with_own_hue(sheet, own[is_alone], grounds[is_alone], squares)
    return _Crests(own[is_crest], grounds[is_crest], is_broad[is_crest])


def _with_own_hue(sheet: Sheet, crests: Doubles, grounds: Doubles, squares: Longs) -> Doubles:
    """JPEG keeps a stroke's lightness but smears its hue. This gathers the hue from around it."""
    smears = premultiplied(rgba_at(sheet, squares)).mean(axis=(1, 2)) - grounds
    lumas, spread = crests @ _LUMA, smears @ _LUMA
    gains = ((lumas - grounds @ _LUMA) * spread / (spread**2 + 1)).clip(1, 8)
    restored = grounds + gains[:, None] * smears
    hues = restored[:, :3] - (restored @ _LUMA)[:, None]
    room = np.where(hues > 0, 255 - lumas[:, None], lumas[:, None]) / (np.abs(hues) + 1e-9)
    rgb = lumas[:, None] + hues * room.min(axis=1, keepdims=True, initial=1)
    return np.column_stack([rgb, crests[:, 3]])
