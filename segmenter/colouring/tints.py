"""Thin inks that are only mixes of the others: the pixels are sorted without each, and compared."""

from dataclasses import replace

import numpy as np

from segmenter.arrays import Longs
from segmenter.colouring.artwork import Artwork, sorted_into
from segmenter.colouring.perceptual import thinned
from segmenter.colouring.sampling import from_mixes, mixed, norms, premultiplied, spaced
from segmenter.colouring.small_inks import APART
from segmenter.colouring.smears import smeared
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.tracing.mixing import rgba_at
from segmenter.core.tracing.unmixing import Mixes

_LEAST_GAIN = 1.65  # times the RMS misfit, without an ink; any further ink fits some noise


def without_tints(artwork: Artwork, pool: ThreadPool) -> Artwork:
    """Without the thin inks whose pixels the other inks explain about as well."""
    showing: dict[int, float] = {}
    for ink in range(artwork.solid, len(artwork.inks)):
        colour, others = artwork.inks[ink : ink + 1], np.delete(artwork.inks, ink, axis=0)
        if from_mixes(colour, others)[0] > APART:
            continue
        places = spaced(np.flatnonzero(artwork.indices == ink))
        rest = _without(artwork, (ink,), pool)
        before, after = np.array([_misfits(each, places) for each in (artwork, rest)])
        if (after <= _LEAST_GAIN**2 * before).all():
            return without_tints(rest, pool)
        gap = norms(premultiplied(others) - premultiplied(colour)).min()
        loss = float((after - before).max())
        showing[ink] = loss / max(loss, len(places) * gap**2)
    return replace(artwork, showing=showing)


def narrowed(artwork: Artwork, count: int, pool: ThreadPool) -> Artwork:
    """Without the thin inks of a JPEG, if they alone find no room in a palette of `count`.

    They are then likely to be smears of several others, so their pixels are sorted afresh.
    """
    shown = np.flatnonzero(artwork.inks[:, 3])
    if not artwork.is_lossy or len(artwork.inks) == artwork.solid or count >= len(shown):
        return artwork
    colours = artwork.inks[shown, :3]
    areas = artwork.areas[shown] * [artwork.showing.get(ink, 1) for ink in shown.tolist()]
    is_chosen = (colours[:, None] == thinned(colours, areas, count)[0]).all(axis=2)
    dropped = tuple(shown[~is_chosen.any(axis=1)].tolist())
    if min(dropped, default=0) >= artwork.solid and dropped not in artwork.without:
        artwork.without[dropped] = _without(artwork, dropped, pool)
    return artwork.without.get(dropped, artwork)


def _without(artwork: Artwork, dropped: tuple[int, ...], pool: ThreadPool) -> Artwork:
    solid, thin = np.split(np.delete(artwork.inks, dropped, axis=0), [artwork.solid])
    return sorted_into(artwork.sheet, solid, thin, None, pool, is_lossy=artwork.is_lossy)[0]


def _misfits(artwork: Artwork, places: Longs) -> tuple[float, float]:
    """The squared steps from these pixels to their mixes and to their inks, once those are saved.

    Each alone misleads: a grey stroke is a perfect mix of black and white, and thin strokes are
    far from their ink even if it is right.
    """
    sheet, inks, indices = artwork.sheet, artwork.inks, artwork.indices
    pixels = premultiplied(rgba_at(sheet, places))

    def misfit(mixes: Mixes) -> float:
        if artwork.is_lossy and not len(sheet.alpha):
            return float(np.square(pixels[:, :3] - smeared(sheet, mixes, inks, places)).sum())
        return float(np.square(pixels - mixed(inks, mixes, places)).sum())

    return misfit(artwork.mixes), misfit(Mixes(indices, indices, np.zeros_like(indices)))
