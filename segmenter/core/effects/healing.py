"""Painting over what lies in front of the object, such as grass, with the object's own texture.

The hole is filled from its rim inwards with the patches that fit best, as in Criminisi, Pérez and
Toyama's exemplar-based inpainting (2004). Each is tinted to meet what is already there.
"""

import hashlib
from functools import lru_cache

import numpy as np
from PIL import Image
from scipy import ndimage

from segmenter.arrays import Bools, Bytes, Floats, Ints, Longs
from segmenter.core.filters import gaussian_blur
from segmenter.core.matting.matte import Matte
from segmenter.core.regions import spans
from segmenter.core.regions.cells import flooded, grown
from segmenter.core.regions.windows import Window
from segmenter.core.runtime.jit import kernel
from segmenter.progress import Progress

_LEAST, _MOST = 6, 56  # px from a patch's middle to its side
_SEARCH = 5  # such reaches round the hole, from which patches are taken
_SAMPLES = 7  # of a patch, each way from its middle, that are compared
_TRIES = 1000  # patches, before the best one's neighbours are tried
_NEIGHBOURS = np.argwhere(np.ones((5, 5))) - 2
_DARK = 16  # levels added before the logarithm, in which a tint is a sum
_TINT = 0.3  # what is left of a difference in mean colour, which tinting mends, in a patch's cost
_PLAIN = 0.3  # the weight of a patch's part over the hole, which should bring nothing new


def healed(
    matte: Matte, rgb: Bytes, alpha: Bytes | None, marked: Ints, progress: Progress
) -> Matte:
    """The matte, with new colours for those of the marked pixels that it shows."""
    shape, width = (len(rgb), rgb.shape[1]), rgb.shape[1]
    brushed, parts = spans.painted(marked, 1, shape).view(np.bool_), spans.parts(marked, width)
    places, colours = [matte.places], [matte.colours]  # of two for one place, the later counts
    for part in (marked[parts == number] for number in np.unique(parts)):
        window = Window.round(part, width).widened(2).within(Window.whole(shape))
        mine = spans.painted(part, 1, shape).view(np.bool_)
        depth = ndimage.distance_transform_cdt(np.pad(mine[window.slices], 1)).max()
        reach = int(np.clip(1.5 * depth, _LEAST, _MOST))
        window = window.widened(_SEARCH * reach).within(Window.whole(shape))
        opacity = matte.opacity[window.slices]
        if alpha is not None:
            opacity = opacity * (alpha[window.slices] > 0)
        hole, rest = mine[window.slices] & (opacity > 0), ~brushed[window.slices] & (opacity > 0)
        # What the brush just missed would spread its colour.
        pieces, _ = ndimage.label(rest)
        scraps = rest & (np.bincount(pieces.ravel()) < reach**2 / 4)[pieces]
        hole |= flooded(scraps, grown(hole, 1))
        rows, columns = np.nonzero(hole)
        places.append((rows + window.top) * width + columns + window.left)
        whole = rest & ~scraps & (opacity == 255)
        colours.append(_remembered(rgb[window.slices], hole, whole, reach, progress))
    return Matte(matte.opacity, np.concatenate(places), np.concatenate(colours))


@lru_cache(maxsize=64)
def _place_for(digest: bytes) -> list[Bytes]:
    return []


def _remembered(rgb: Bytes, hole: Bools, whole: Bools, reach: int, progress: Progress) -> Bytes:
    """The hole's colours. Work elsewhere on the object needn't wait for them again."""
    digest = hashlib.sha256(repr((rgb.shape, reach)).encode())
    for array in rgb, hole, whole:
        digest.update(array.tobytes())
    if not (place := _place_for(digest.digest())):
        place.append(_filled(rgb, hole, whole, reach, progress)[hole])
    return place[0]


def _filled(rgb: Bytes, hole: Bools, whole: Bools, reach: int, progress: Progress) -> Bytes:
    """Patches come from the `whole` pixels. With none of those, the hole stays as it is."""
    while not (fits := ndimage.minimum_filter(whole, 2 * reach + 1, mode="constant")).any():
        if not reach:
            return rgb
        reach //= 2
    levels = np.pad(np.log(rgb + np.float32(_DARK)), ((reach, reach), (reach, reach), (0, 0)))
    hole, known, fits = (np.pad(cells, reach) for cells in (hole, whole, fits))
    sources, targets = np.argwhere(fits), np.argwhere(hole)
    tries = np.random.default_rng(0).choice(sources, _TRIES)
    wear = np.zeros(len(tries), np.float32)
    targets = targets[np.argsort(ndimage.distance_transform_cdt(~known)[hole], kind="stable")]
    shading, rim = _shading(levels, known, reach), reach // 3
    middle = np.pad(np.ones((2 * (reach - rim) + 1,) * 2, np.bool_), rim)
    while len(targets):
        progress.check()
        source = _best_source(levels, known, fits, targets[0], tries, wear, reach)
        wear += np.abs(tries - source).max(axis=1) < reach  # the eye is quick to see a repeat
        here, there = (
            np.s_[y - reach : y + reach + 1, x - reach : x + reach + 1]
            for y, x in (targets[0], source)
        )
        patch = levels[there] - shading[there] + shading[here]
        # It is tinted to meet the picture, and fades into earlier patches.
        patch += _spread(levels[here] - patch, known[here] & ~hole[here], (1, 3), 0.01)
        new = hole[here] & ~known[here] & middle
        share = (2 * gaussian_blur(new.astype(np.float32), rim / 2)).clip(new, 1) * hole[here]
        levels[here] += share[:, :, None] * (patch - levels[here])
        known[here] |= new
        targets = targets[~known[targets[:, 0], targets[:, 1]]]
    inside = levels[reach : reach + len(rgb), reach : reach + rgb.shape[1]]
    filled: Bytes = (np.exp(inside) - (_DARK - 0.5)).clip(0, 255).astype(np.uint8)
    return filled


def _best_source(
    levels: Floats, known: Bools, fits: Bools, target: Longs, tries: Longs, wear: Floats, reach: int
) -> Longs:
    handicaps = 1 + wear / 5 + np.hypot(*(tries - target).T) / (_SEARCH * reach)
    for step in 5, 2, 1, 0:
        costs = np.empty(len(tries), np.float32)
        _compare(levels, known, target, tries, reach, costs)
        best: Longs = tries[(costs * handicaps).argmin()]
        handicaps = 1
        tries = (best + step * _NEIGHBOURS).clip(0, np.subtract(fits.shape, 1))
        tries = tries[fits[tries[:, 0], tries[:, 1]]]
    return best


@kernel
def _compare(
    levels: Floats, known: Bools, target: Longs, sources: Longs, reach: int, costs: Floats
) -> None:
    """How badly each source's patch fits what is known of the target's."""
    step = max(reach // _SAMPLES, 1)
    for i in range(len(sources)):
        cost = 0.0
        for channel in range(3):
            count = total = squares = seen = others = fresh = fresh_squares = 1e-9
            for down in range(-reach, reach + 1, step):
                for across in range(-reach, reach + 1, step):
                    y, x = target[0] + down, target[1] + across
                    level = levels[sources[i, 0] + down, sources[i, 1] + across, channel]
                    if known[y, x]:
                        gap = level - levels[y, x, channel]
                        count, total, squares = count + 1, total + gap, squares + gap * gap
                        seen += level
                    else:
                        others, fresh = others + 1, fresh + level
                        fresh_squares += level * level
            mean = seen / count
            cost += squares / count - (1 - _TINT) * (total / count) ** 2
            cost += _PLAIN * (fresh_squares - 2 * mean * fresh + others * mean * mean) / others
        costs[i] = cost


def _spread(values: Floats, known: Bools, sigmas: tuple[float, ...], least: float) -> Floats:
    """The mean of the nearest known values, which fades to 0 where they weigh less than `least`."""
    weighted = np.dstack([values * known[:, :, None], known])
    sums = np.sum([gaussian_blur(weighted, each, extend=False) / each**3 for each in sigmas], 0)
    spread: Floats = sums[:, :, :3] / (sums[:, :, 3:] + least)
    return spread


def _shading(levels: Floats, known: Bools, reach: int) -> Floats:
    """The colours without their texture, carried smoothly across the hole."""
    step, mean = max(reach // 6, 1), levels[known].mean(axis=0)
    cells = np.s_[step // 2 :: step, step // 2 :: step]
    coarse = mean + _spread(levels[cells] - mean, known[cells], (3, 7, 16), 1e-7)
    size = levels.shape[1], levels.shape[0]
    planes = (Image.fromarray(plane) for plane in np.moveaxis(coarse, 2, 0))
    return np.dstack(
        [np.asarray(plane.resize(size, Image.Resampling.BILINEAR)) for plane in planes]
    )
