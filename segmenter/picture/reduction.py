"""A smaller copy of a picture's own values, for previews."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from segmenter.arrays import Bytes
from segmenter.picture.ownership import sealed


def block_means(values: NDArray[Any], alpha: Bytes | None, step: int) -> NDArray[Any]:
    """The mean of the valid pixels in each square of `step`, in the (H, W, B) values' own type."""
    height, width, count = values.shape
    lefts, wide = np.arange(0, width, step), np.result_type(values.dtype, np.float32)
    means = np.empty((-(-height // step), len(lefts), count), values.dtype)
    for row, top in enumerate(range(0, height, step)):
        strip = values[top : top + step]
        valid = np.ones(strip.shape[:2], np.bool_) if alpha is None else alpha[top : top + step] > 0
        if not valid.all():
            strip = np.where(valid[..., None], strip, 0)
        sums = np.add.reduceat(strip.sum(axis=0, dtype=wide), lefts)
        mean = sums / np.maximum(np.add.reduceat(valid.sum(axis=0), lefts), 1)[:, None]
        means[row] = mean if values.dtype.kind == "f" else mean.round()
    return sealed(means)
