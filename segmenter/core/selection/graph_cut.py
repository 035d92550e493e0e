"""From each piece's odds to a tidy object: a short outline along real borders, and no specks."""

import numpy as np

from segmenter.arrays import Bools, Doubles, Floats, Ints
from segmenter.core.runtime.jit import kernel
from segmenter.core.selection.pieces import Pieces
from segmenter.core.union_find import join_pairs, number_sets

_TENSION = 0.15  # the price of cutting bonds, against that of overruling the odds on an area
_SWEEPS = 30
_SEE_THROUGH = 0.6  # a hole stays open if this share of all that looks like it is background
_SPECK = 2e-4  # of the picture: a smaller hole is always filled


@kernel
def _level(pairs: Ints, limits: Doubles, yields: Doubles, flows: Doubles, levels: Doubles) -> None:
    """Let the levels of neighbours even out, by a limited flow across each border.

    This solves total-variation smoothing by dual ascent; its positive levels are a minimum cut.
    """
    for _ in range(_SWEEPS):
        for edge in range(len(pairs)):
            one, other = pairs[edge, 0], pairs[edge, 1]
            wanted = flows[edge] + (levels[one] - levels[other]) / (yields[one] + yields[other])
            change = min(max(wanted, -limits[edge]), limits[edge]) - flows[edge]
            flows[edge] += change
            levels[one] -= change * yields[one]
            levels[other] += change * yields[other]


def _patches(pieces: Pieces, chosen: Bools) -> Ints:
    """Number the connected parts of the object and of the background."""
    patches = np.arange(len(chosen), dtype=np.int32)
    join_pairs(patches, pieces.pairs[np.equal(*chosen[pieces.pairs.T])])
    number_sets(patches)
    return patches


def settle(pieces: Pieces, bonds: Floats, looks: Floats, odds: Floats, marks: Doubles) -> Bools:
    """The object's pieces. `marks` is positive on the object's marks, negative on the others."""
    levels = np.where(marks == 0, odds.clip(-4, 4), 4 * np.sign(marks))
    yields = np.where(marks == 0, 1 / pieces.areas, 1e-3)
    _level(pieces.pairs, _TENSION * bonds.astype(np.float64), yields, np.zeros(len(bonds)), levels)
    chosen = levels > 0
    patches = _patches(pieces, chosen)
    chosen &= np.bincount(patches, marks > 0)[patches] > 0
    return chosen | _false_holes(pieces, looks, chosen, marks)


def _false_holes(pieces: Pieces, looks: Floats, chosen: Bools, marks: Doubles) -> Bools:
    """The unmarked patches within the object that the background doesn't show through."""
    patches = _patches(pieces, chosen)
    areas, ends = np.bincount(patches, pieces.areas), patches[pieces.pairs]
    # A patch that transparency sets apart has no neighbour, and is no hole.
    holes = np.bincount(ends[ends[:, 0] != ends[:, 1]].ravel(), minlength=len(areas)) > 0
    holes &= np.bincount(patches, chosen | (marks < 0) | (pieces.on_frame > 0)) == 0
    behind = pieces.areas * ~(chosen | holes[patches])
    likeness = looks @ (behind @ looks / (pieces.areas @ looks))
    open_ = np.bincount(patches, pieces.areas * likeness) > _SEE_THROUGH * areas
    filled: Bools = (holes & (~open_ | (areas < _SPECK)))[patches]
    return filled
