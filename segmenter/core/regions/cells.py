"""Sets of cells on a grid."""

import numpy as np
from scipy import ndimage

from segmenter.arrays import Bools


def grown(cells: Bools, reach: int) -> Bools:
    """The cells at most `reach` rows and columns away."""
    near: Bools = ndimage.maximum_filter(cells, 2 * reach + 1)
    return near


def flooded(cells: Bools, seeds: Bools, *, at_corners: bool = False) -> Bools:
    """The connected parts that hold a seed. With `at_corners`, cells also connect by those."""
    areas, count = ndimage.label(cells, np.ones((3, 3)) if at_corners else None)
    seeded = np.zeros(count + 1, np.bool_)
    seeded[areas[seeds & cells]] = True
    reached: Bools = seeded[areas]
    return reached
