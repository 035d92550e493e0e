"""What the network that spreads a mark is told about each cell of a window.

No cue is a colour as such: they compare a cell with what was marked, or with the rest of the
window, so that a few hundred photographs are enough to fit on.
"""

import math

import numpy as np

from segmenter.arrays import Bools, Floats, Ints
from segmenter.core.merging.cues import find_cues
from segmenter.core.merging.reduced import cell_planes
from segmenter.core.regions.windows import Window, colours_in, shares_in
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.selection.geodesic import distances_from
from segmenter.core.selection.scene import Request, Scene

SIDE = 64  # cells
GRID = SIDE, SIDE
CUES = 44
_PROTOTYPES = 32  # typical appearances in a window
_MARK, _OWN_MARKS, _OTHER_MARKS, _OWN, _FRAME = range(5)  # where distances are measured from


def cues_in(scene: Scene, request: Request, window: Window, guess: Ints | None) -> Floats:
    """(SIDE, SIDE, CUES). `guess` is the mark's side as an earlier look at it found it."""

    def shares(pixels: Ints) -> Floats:
        return shares_in(pixels, scene.shape[1], window, GRID).clip(max=1)  # against rounding

    regions = scene.regions_in(window, GRID)
    shown = (regions[0] > 0).repeat(2, axis=0).repeat(2, axis=1)
    pixels = colours_in(scene.guide, window, (2 * SIDE, 2 * SIDE))
    planes, _ = cell_planes(pixels if shown.all() else pixels * shown[:, :, None])
    learned = find_cues(planes, ThreadPool(1)).swapaxes(0, 1)
    colours, outline, texture = planes[:3], (1 + np.tanh(learned[0] / 2)) / 2, learned[1:]
    own, mark = shares(request.own), shares(request.mark) > 0
    guessed = own if guess is None else shares(guess)
    others = shares(request.other_marks) > 0
    if request.is_box:
        mark, others = _middle_of(mark), others | ~mark
    frame = window.sides(GRID, Window.whole(scene.shape), on_frame=True)
    sources = np.stack([mark, shares(request.own_marks) > 0, others, own > 0.5, frame])

    borders, no_colours = _borders(regions), np.zeros((*GRID, 3), np.float32)
    lengths = distances_from(sources, np.ones(GRID, np.float32), no_colours, sweeps=2)
    by_outline = distances_from(sources, outline**2 + borders**2 + 0.003, no_colours, sweeps=4)
    level_ground = np.full(GRID, 0.005, np.float32)
    by_colour = distances_from(sources[:_FRAME], level_ground, np.dstack(list(colours)), sweeps=4)
    # People mark the middle of what is wrong, so the gap to their side hints at its size.
    gap = min(float(lengths[_OWN][mark].max(initial=0)), SIDE) + 0.5
    near_mark = _fading(2 * by_outline[_MARK] + lengths[_MARK] / 4)
    near_others = _fading(2 * by_outline[_OTHER_MARKS] + lengths[_OTHER_MARKS] / 8)
    samples = np.stack([near_mark, near_others, guessed, (1 - guessed) * (1 - near_mark)])
    appearances = 2.5 * colours, np.concatenate([texture, colours])
    zoom = math.log(window.side / math.sqrt(math.prod(scene.shape)))
    constants = request.removes, request.is_box, guess is not None, max(zoom, -3) / 2
    cues = [
        *np.log(lengths.clip(max=SIDE) + 1) / 1.5 - 2,
        *np.log(by_outline.clip(max=12) + 0.05) / 1.5,
        *np.log(by_colour.clip(max=12) + 0.05) / 1.5,
        *(plane for each in appearances for plane in _likelihoods(each, samples)),
        *(_distance_from_mean(each, near_mark) for each in appearances),
        *(_kinship(regions, source) for source in sources[:_OWN]),
        *(_region_means(regions[level], guessed) for level in (2, 4)),
        3 * outline - 1,
        3 * borders,
        colours[0] / 2,
        2 * own - 1,
        2 * guessed - 1,
        np.tanh(2 - 2 * lengths[_MARK] / gap),
        *(np.full(GRID, value, np.float32) for value in constants),
        np.full(GRID, math.log(min(request.earlier, 12) + 1) - 1, np.float32),
        *colours[1:] / 2,
        np.log(np.abs(planes[3:]).sum(axis=0) + 0.05) / 1.5,  # what is in focus has fine detail
        np.full(GRID, math.log(min(window.side / SIDE, 4)), np.float32),
    ]
    return np.ascontiguousarray(np.array(cues, np.float32).transpose(1, 2, 0))


def _fading(distances: Floats) -> Floats:
    weights: Floats = np.exp(-np.minimum(distances, 40))  # tinier numbers are slow to multiply
    return weights


def _middle_of(box: Bools) -> Bools:
    middle = np.zeros_like(box)
    middle[tuple(int(places.mean()) for places in np.nonzero(box))] = True
    return middle


def _borders(regions: Ints) -> Floats:
    """The share of the levels at which a region ends at each cell."""
    ends = np.zeros(regions.shape, np.bool_)
    across, down = regions[:, :, 1:] != regions[:, :, :-1], regions[:, 1:] != regions[:, :-1]
    for side in np.s_[1:], np.s_[:-1]:
        ends[:, :, side] |= across
        ends[:, side] |= down
    borders: Floats = ends.mean(axis=0, dtype=np.float32)
    return borders


def _kinship(regions: Ints, marked: Bools) -> Floats:
    """From -1 to 1: at how many levels each cell is in a region that is marked."""
    levels = np.zeros(GRID, np.float32)
    if marked.any():
        for level in regions:
            is_marked = np.zeros(level.max() + 1, np.float32)
            is_marked[level[marked]] = 2 / len(regions)
            levels += is_marked.take(level)
    return levels - 1


def _region_means(regions: Ints, values: Floats) -> Floats:
    sums, counts = np.bincount(regions.ravel(), values.ravel()), np.bincount(regions.ravel())
    means: Floats = (2 * sums / counts.clip(1) - 1).astype(np.float32).take(regions)
    return means


def _distance_from_mean(features: Floats, weights: Floats) -> Floats:
    mean = (features * weights).sum(axis=(1, 2), keepdims=True) / (weights.sum() + 1e-9)
    distance: Floats = np.log(np.square(features - mean).sum(axis=0) + 0.1) / 2
    return distance


def _likelihoods(features: Floats, samples: Floats) -> Floats:
    """The log of how much commoner each cell's appearance is in each sample than in the window.

    Appearances are soft k-means memberships, and a sample gives each cell a weight.
    """
    points, weights = features.reshape(len(features), -1), samples.reshape(len(samples), -1)
    # Steps of the golden ratio spread the first centres evenly, and one starts on the mark.
    starts = (np.arange(_PROTOTYPES) * 0.618034 % 1 * points.shape[1]).astype(np.int64)
    starts[0] = weights[0].argmax()
    centres = points[:, starts].T
    for cells in points[:, ::3], points:
        closeness = _product(2 * centres, cells)
        closeness -= np.square(centres).sum(axis=1, keepdims=True)
        closeness -= closeness.max(axis=0)
        members = np.exp(np.maximum(closeness, -25, out=closeness), out=closeness)
        members /= members.sum(axis=0)
        centres = _product(members, cells.T) / members.sum(axis=1, keepdims=True)
    weights = weights / (weights.sum(axis=1, keepdims=True) + np.float32(1e-6))
    ratios = _product(weights, members.T) / (members.mean(axis=1) + np.float32(1e-6))
    likelihoods: Floats = np.log(_product(ratios, members) + np.float32(0.03)) / 1.5
    return likelihoods.reshape(samples.shape)


def _product(left: Floats, right: Floats) -> Floats:
    """A row at a time, for which BLAS wakes no threads: on a busy machine, they take 20 ms."""
    product: Floats = (left[:, None] @ right)[:, 0]
    return product
