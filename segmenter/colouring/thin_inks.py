"""The inks of lines and lettering that are too thin to have a flat area.

A stroke is purest along its crest, and even there it may be its ink thinned with the ground. So an
ink explains the crests whose colours lie between it and their ground, and the best new ink is the
one that explains most of the rest.
"""

import numpy as np

from segmenter.arrays import Bools, Bytes, Doubles, Longs
from segmenter.colouring.sampling import LUMA, norms, premultiplied
from segmenter.colouring.smears import as_seen, unclipped, with_own_hue
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.tracing.closest import Closest
from segmenter.core.tracing.crests import BROAD, Crests, find_crests, misses
from segmenter.core.tracing.mixing import Sheet
from segmenter.core.tracing.unmixing import THINNEST

_SAMPLE, _CANDIDATES, _MOST = 18_000, 32, 12
_LEAST_CRESTS, _LEAST_SHARE = 10, 0.01
_SMEAR = 0.26  # of its contrast, by which a JPEG's stroke is off at most
_APART = 22  # levels from any other ink
_LEAST_WIDTHS, _PLATEAU_APART = 10, 70  # strokes; and levels, since small black type is near black
_TILE, _TILE_SHARE = 32, 0.4  # px a side; and the share of its crests that must be in a new ink
_KEPT_HUES = (0.35, 0.7, 1, 1.3)  # shares of its hue on a JPEG stroke's crest; ringing overshoots
_HUE_BLUR, _OWN_HUE = 2, 3  # px: the width of a JPEG's blur, and of a stroke whose crest escapes it
_STEADY, _STEADY_SHARE = 1.7, 0.8  # a line this wide, at that share of a tile's crests, is broad


def thin_inks(
    sheet: Sheet, solid: Bytes, closest: Closest, pool: ThreadPool, *, is_lossy: bool
) -> Bytes:
    """(n, 4) RGBA. `closest` is of the solid inks."""
    known, limit = premultiplied(solid), 29 if is_lossy else 8
    crests = _crests(sheet, known, closest, pool, is_lossy=is_lossy)
    # Where three colours meet, or JPEG rings, a few crests always fit no ink.
    least = _LEAST_CRESTS + is_lossy * max(_LEAST_CRESTS, _LEAST_SHARE * len(crests.colours))
    is_open: Bools = ~_fits(crests, known, known, limit, is_lossy=is_lossy)
    found: list[Doubles] = []
    tiles = _tiles(crests, sheet.ranges.shape[1])
    while len(found) < _MOST:
        if is_lossy:  # noise is scattered, but a word or a line is all in its ink
            is_open &= (np.bincount(tiles, is_open) > 1 + _TILE_SHARE * np.bincount(tiles))[tiles]
        if is_open.sum() < least:
            break
        rest = crests.where(is_open)
        gaps = misses(rest, known, rest.colours[:: 1 + len(rest.colours) // _CANDIDATES, None])
        members = gaps[np.maximum(1 - (gaps / limit) ** 2, 0).sum(axis=1).argmax()] <= limit
        if members.sum() < least:
            break
        ink = _ink_of(rest.where(members), known, is_lossy=is_lossy)
        is_open[is_open] = ~members & ~_fits(rest, known, ink[None], limit, is_lossy=is_lossy)
        if _is_new(ink, np.vstack([known, *found]), is_lossy=is_lossy):
            found.append(ink)
    if len(found) > 1:
        found = _revised(found, crests, known, limit, is_lossy=is_lossy)
    if not is_lossy:
        found += _plateaus(crests, np.vstack([known, *found]))
    inks = np.reshape(found, (-1, 4))
    inks[:, :3] *= 255 / np.maximum(inks[:, 3:], 1)
    return inks.clip(0, 255).round().astype(np.uint8)


def distinct_inks(thin: Bytes, solid: Bytes) -> Bytes:
    """Without those of an opaque JPEG's thin inks that repeat an earlier ink."""
    inks = solid
    for ink in thin:
        if _is_new(ink.astype(float), inks.astype(float), is_lossy=True):
            inks = np.vstack([inks, ink])
    return inks[len(solid) :]


def _is_new(ink: Doubles, others: Doubles, *, is_lossy: bool) -> bool:
    """JPEG bleeds hues across edges, so a new ink must differ by more than that."""
    offsets = others - ink
    return bool(np.hypot(offsets @ LUMA, (0.3 if is_lossy else 1) * norms(offsets)).min() > _APART)


def _plateaus(crests: Crests, inks: Doubles) -> list[Doubles]:
    """The colours at which strokes of many widths all stop, such as that of grey lettering.

    Thinned black has the same colours, but a wider stroke of it would be darker.
    """
    peaks = crests.where(crests.is_peak)
    keys = peaks.colours @ 256.0 ** np.arange(4)
    strokes = np.unique(keys + 1j * peaks.strengths.round()).real
    words, kinds = np.unique(strokes, return_counts=True)
    found: list[Doubles] = []
    for index in (-kinds).argsort(stable=True)[: min(_MOST, (kinds >= _LEAST_WIDTHS).sum())]:
        colour = peaks.colours[(keys == words[index]).argmax()]
        if norms(np.vstack([inks, *found]) - colour).min() > _PLATEAU_APART:
            found.append(colour)
    return found


def _revised(
    found: list[Doubles], crests: Crests, known: Doubles, limit: float, *, is_lossy: bool
) -> list[Doubles]:
    """Each ink from the crests that no other explains, since an early one also took later ones'."""
    kept: list[Doubles] = []
    for i, ink in enumerate(found):
        others = np.vstack([known, *kept, *found[i + 1 :]])
        is_own = _fits(crests, known, ink[None], limit, is_lossy=is_lossy)
        is_own[is_own] = ~_fits(crests.where(is_own), known, others, limit, is_lossy=is_lossy)
        if is_own.sum() >= _LEAST_CRESTS:
            kept.append(_ink_of(crests.where(is_own), known, is_lossy=is_lossy))
    return kept


def _fits(crests: Crests, known: Doubles, inks: Doubles, limit: float, *, is_lossy: bool) -> Bools:
    """For each crest, whether a stroke of one of these inks can have it."""
    looks, limits = inks[:, None], np.full(len(crests.places), limit)
    if is_lossy:  # a faint stroke is smeared less, so a grey rule doesn't pass for a pale blue one
        limits = (_SMEAR * norms(crests.colours - known[crests.grounds])).clip(limit / 3, limit)
        looks = np.concatenate(as_seen(looks, known, np.reshape(_KEPT_HUES, (-1, 1, 1, 1))))
    fits: Bools = misses(crests, known, looks).min(axis=0) <= limits
    return fits


def _ink_of(crests: Crests, known: Doubles, *, is_lossy: bool) -> Doubles:
    """The colour of the purest of these crests."""
    colours, is_broad = crests.colours, crests.widths >= BROAD
    ground = known[under := np.bincount(crests.grounds).argmax()]
    if is_broad.sum() >= _LEAST_CRESTS:
        return unclipped(np.median(colours[is_broad], axis=0), ground)
    colours = colours[crests.grounds == under]
    reach = norms(colours - ground)
    reach[THINNEST * reach > np.median(crests.strengths)] = 0  # it could not draw most of them
    if is_lossy:
        return unclipped(np.median(colours[reach >= np.quantile(reach, 0.7)], axis=0), ground)
    colours, reach = (each[reach >= 0.9 * reach.max()] for each in (colours, reach))
    keys = colours @ 256.0 ** np.arange(4)
    _, first, counts = np.unique(keys, return_index=True, return_counts=True)
    purest: Doubles = colours[first[counts.argmax()] if counts.max() > 3 else reach.argmax()]
    return purest


def _crests(
    sheet: Sheet, known: Doubles, closest: Closest, pool: ThreadPool, *, is_lossy: bool
) -> Crests:
    places = np.flatnonzero(sheet.ranges > int(sheet.noise / 8))
    places = places[:: 1 + len(places) // _SAMPLE].copy()
    crests = find_crests(
        sheet, known.astype(np.float32), closest.inks, places, 45 if is_lossy else 20, pool
    )
    if not is_lossy:  # any crest that is pure has its ink exactly, so widths aren't needed
        return crests._replace(widths=np.zeros_like(crests.widths))
    grounds, tiles = known.take(crests.grounds, axis=0), _tiles(crests, sheet.ranges.shape[1])
    # A stroke seems the wider, the more of its contrast is hue.
    steps = crests.colours - grounds
    hues = 1 - 3 * (steps @ LUMA) ** 2 / (norms(steps) ** 2 + 1)
    widths = np.sqrt(np.maximum(crests.widths**2 - _HUE_BLUR**2 * hues.clip(0), 0))
    smears = np.where(widths[:, None] < _OWN_HUE, crests.surroundings - grounds, np.nan)
    colours = with_own_hue(crests.colours, grounds, smears)
    wide, every = np.bincount(tiles, widths >= _STEADY), np.bincount(tiles)
    widths[(wide > 2 + _STEADY_SHARE * every)[tiles]] = np.inf
    return crests._replace(colours=colours, widths=widths)


def _tiles(crests: Crests, width: int) -> Longs:
    y, x = np.divmod(crests.places, width)
    tiles: Longs = y // _TILE * (width // _TILE + 1) + x // _TILE
    return tiles
