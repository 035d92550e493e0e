"""The inks of lines and lettering that are too thin to have a flat area.

A stroke is purest along its crest, and even there it may be its ink thinned with the ground. So an
ink explains the crests whose colours lie between it and their ground, and the best new ink is the
one that explains most of the rest.
"""

import numpy as np

from segmenter.arrays import Bools, Bytes, Doubles
from segmenter.colouring.sampling import LUMA, norms, premultiplied
from segmenter.core.tracing.crests import Crests, find_crests
from segmenter.core.tracing.mixing import Sheet
from segmenter.core.tracing.unmixing import THINNEST

_SAMPLE, _CANDIDATES, _MOST = 18_000, 32, 12
_LEAST_CRESTS, _LEAST_SHARE = 10, 0.02
_TILE, _TILE_SHARE = 32, 0.4  # px a side; and the share of its crests that must be in a new ink
_CLIPPED_HUE = 1.25  # makes up for the part of a smeared hue that white cannot hold
_OVERSHOOT = 1.12  # resizing with a sharp filter takes a stroke past its ink


def thin_inks(sheet: Sheet, solid: Bytes, closest: Bytes, *, is_lossy: bool) -> Bytes:
    """(n, 4) RGBA. `closest` has the index of each pixel's closest solid ink."""
    known, limit = premultiplied(solid), 29 if is_lossy else 8
    crests = _crests(sheet, known, closest, is_lossy=is_lossy)
    # Where three colours meet, or JPEG rings, a few crests always fit no ink.
    least = _LEAST_CRESTS + is_lossy * max(_LEAST_CRESTS, _LEAST_SHARE * len(crests.colours))
    is_open: Bools = _misses(crests, known).min(axis=0) > limit
    found: list[Doubles] = []
    y, x = np.divmod(crests.places, closest.shape[1])
    tiles = y // _TILE * (closest.shape[1] // _TILE + 1) + x // _TILE
    while len(found) < _MOST:
        if is_lossy:  # noise is scattered, but a word or a line is all in its ink
            is_open &= (np.bincount(tiles, is_open) > 1 + _TILE_SHARE * np.bincount(tiles))[tiles]
        if is_open.sum() < least:
            break
        rest = crests.where(is_open)
        misses = _misses(rest, rest.colours[:: 1 + len(rest.colours) // _CANDIDATES])
        members = misses[np.maximum(1 - (misses / limit) ** 2, 0).sum(axis=1).argmax()] <= limit
        if members.sum() < least:
            break
        ink = _ink_of(rest.where(members), is_lossy=is_lossy)
        is_open[is_open] = ~members & (_misses(rest, ink[None])[0] > limit)
        offsets = np.vstack([known, *found]) - ink
        # JPEG bleeds hues across edges, so a new ink must differ by more than that.
        if np.hypot(offsets @ LUMA, (0.3 if is_lossy else 1) * norms(offsets)).min() > 0.7 * limit:
            found.append(ink)
    if len(found) > 1:
        found = _revised(found, crests, known, limit, is_lossy=is_lossy)
    inks = np.reshape(found, (-1, 4))
    inks[:, :3] *= 255 / np.maximum(inks[:, 3:], 1)
    return inks.clip(0, 255).round().astype(np.uint8)


def _revised(
    found: list[Doubles], crests: Crests, known: Doubles, limit: float, *, is_lossy: bool
) -> list[Doubles]:
    """Each ink from the crests that no other explains, since an early one also took later ones'."""
    kept: list[Doubles] = []
    for i, ink in enumerate(found):
        fits = _misses(crests, np.vstack([ink, known, *kept, *found[i + 1 :]])) <= limit
        if (is_own := fits[0] & ~fits[1:].any(axis=0)).sum() >= _LEAST_CRESTS:
            kept.append(_ink_of(crests.where(is_own), is_lossy=is_lossy))
    return kept


def _misses(crests: Crests, inks: Doubles) -> Doubles:
    """(inks, crests): how far each crest is from the mixes of an ink with its ground."""
    spans, offsets = inks[:, None] - crests.grounds, crests.colours - crests.grounds
    lengths = norms(spans) + 1e-9
    shares = np.einsum("icv,cv->ic", spans, offsets) / lengths**2
    shares = shares.clip(0.9 * crests.is_broad, _OVERSHOOT)
    shares *= crests.strengths >= THINNEST * lengths  # in that ink, it would be too thin to draw
    return norms((crests.grounds + shares[:, :, None] * spans).clip(0, 255) - crests.colours)


def _ink_of(crests: Crests, *, is_lossy: bool) -> Doubles:
    """The colour of the purest of these crests."""
    colours = crests.colours
    if crests.is_broad.sum() >= _LEAST_CRESTS:
        return np.median(colours[crests.is_broad], axis=0)
    ground = crests.grounds[(crests.grounds @ LUMA).argsort()[len(colours) // 2]]
    colours = colours[(crests.grounds == ground).all(axis=1)]
    reach = norms(colours - ground)
    reach[THINNEST * reach > np.median(crests.strengths)] = 0  # it could not draw most of them
    if is_lossy:
        return np.median(colours[reach >= np.quantile(reach, 0.7)], axis=0)
    kinds, counts = np.unique(colours[reach >= 0.9 * reach.max()], axis=0, return_counts=True)
    purest: Doubles = kinds[counts.argmax()] if counts.max() > 3 else colours[reach.argmax()]
    return purest


def _crests(sheet: Sheet, known: Doubles, closest: Bytes, *, is_lossy: bool) -> Crests:
    places = np.flatnonzero(sheet.ranges > int(sheet.noise / 8))
    places = places[:: 1 + len(places) // _SAMPLE].copy()
    crests = find_crests(sheet, known.astype(np.float32), closest, places, 45 if is_lossy else 20)
    if is_lossy:
        return crests._replace(colours=_with_own_hue(crests))
    return crests._replace(is_broad=np.zeros_like(crests.is_broad))


def _with_own_hue(crests: Crests) -> Doubles:
    """JPEG keeps a stroke's lightness but smears its hue. This gathers the hue from around it."""
    colours, grounds = crests.colours, crests.grounds
    smears = crests.surroundings - grounds
    lumas, spread = colours @ LUMA, smears @ LUMA
    gains = ((lumas - grounds @ LUMA) * spread / (spread**2 + 1)).clip(1, 16)
    restored = grounds + gains[:, None] * smears
    hues = restored[:, :3] - (restored @ LUMA)[:, None]
    hues *= np.where(grounds @ LUMA > 245, _CLIPPED_HUE, 1)[:, None]
    room = np.where(hues > 0, 255 - lumas[:, None], lumas[:, None]) / (np.abs(hues) + 1e-9)
    rgb = lumas[:, None] + hues * room.min(axis=1, keepdims=True, initial=1)
    return np.where(np.isnan(smears), colours, np.column_stack([rgb, colours[:, 3]]))
