"""Sets of cells on a grid."""

import numpy as np
from scipy import ndimage

from segmenter.arrays import Bools


def grown(cells: Bools, reach: int) -> Bools:
    """The cells at most `reach` rows and columns away."""
    near: Bools = ndimage.maximum_filter(cells, 2 * reach + 1)
    return near


def flooded(cells: Bools, seeds: Bools) -> Bools:
    """The connected parts that hold a seed."""
    areas, count = ndimage.label(cells)
    seeded = np.zeros(count + 1, np.bool_)
    seeded[areas[seeds & cells]] = True
    reached: Bools = seeded[areas]
    return reached
