"""The inks of dots and short strokes: what is left when all the other inks are in their places."""

import numpy as np

from segmenter.arrays import Bytes
from segmenter.colouring.sampling import from_mixes, mixed, norms, premultiplied
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.tracing.misfits import misfits
from segmenter.core.tracing.mixing import Sheet, rgba_at
from segmenter.core.tracing.unmixing import Mixes

APART = 55  # levels from any other ink, at which a small thing's colour is sure to be its own
_TRIES = 8
_PUREST = 0.85  # of the worst misfit
_OWN_SHARE = 0.75  # of the pixels nearby that aren't the ground
_AROUND = np.arange(-5, 6)  # px


def small_ink(sheet: Sheet, known: Bytes, mixes: Mixes, pool: ThreadPool) -> Bytes | None:
    """(1, 4) RGBA, from the pixels that the mixes of the `known` inks miss most."""
    misses = misfits(sheet, premultiplied(known), mixes, APART, pool).ravel()
    places = np.flatnonzero(misses != 0)
    for _ in range(_TRIES):
        if not len(places):
            break
        worst, colours = misses[places].argmax(), rgba_at(sheet, places)
        is_like = norms(premultiplied(colours) - premultiplied(colours[worst])) <= APART
        purest = colours[is_like & (misses[places] >= _PUREST * misses[places[worst]])]
        ink: Bytes = np.quantile(purest, [0.5], axis=0, method="nearest")
        if is_new(ink, known) and _stands_alone(sheet, known, mixes, places[worst]):
            return ink
        places = places[~is_like]
    return None


def is_new(ink: Bytes, known: Bytes) -> bool:
    """Whether it is more than one of these inks, or a tint where two of them meet."""
    gap = norms(premultiplied(known) - premultiplied(ink)).min()
    return bool(gap > APART and from_mixes(ink, known)[0] > APART / 2)


def _stands_alone(sheet: Sheet, known: Bytes, mixes: Mixes, place: int) -> bool:
    """Whether most of what lies on the ground here is unexplained. Of a smeared edge, less is."""
    near = place + (_AROUND[:, None] * sheet.ranges.shape[1] + _AROUND).ravel()
    near = near.clip(0, sheet.ranges.size - 1)
    is_stray = norms(premultiplied(rgba_at(sheet, near)) - mixed(known, mixes, near)) > APART / 2
    explained = np.bincount(mixes.major.take(near[~is_stray]), minlength=1)
    return bool(is_stray.sum() >= _OWN_SHARE * (len(near) - explained.max()))
