"""Finding the colours that are close to any of a set."""

import numpy as np

from segmenter.arrays import Bools, Doubles
from segmenter.core.runtime.jit import kernel


@kernel
def _mark_close(colours: Doubles, examples: Doubles, reach: float, close: Bools) -> None:
    """Both lists are sorted by luma, so only a window of the examples can be within reach."""
    first = 0
    for i in range(len(colours)):
        luma, u, v = colours[i, 0], colours[i, 1], colours[i, 2]
        while first < len(examples) and examples[first, 0] < luma - reach:
            first += 1
        j = first
        while j < len(examples) and examples[j, 0] <= luma + reach and not close[i]:
            d_luma, d_u, d_v = examples[j, 0] - luma, examples[j, 1] - u, examples[j, 2] - v
            close[i] = d_luma * d_luma + d_u * d_u + d_v * d_v <= reach * reach
            j += 1


def close_to(colours: Doubles, chosen: Bools, reach: float) -> Bools:
    """Which of the (n, 3) YUV colours are within `reach` of a chosen one."""
    order = np.argsort(colours[:, 0])
    close = chosen[order]
    _mark_close(colours[order], colours[order[close]], reach, close)
    found = np.empty_like(close)
    found[order] = close
    return found
