"""Colours as points that mix by plain averaging."""

import numpy as np

from segmenter.arrays import Bytes, Doubles
from segmenter.core.runtime.jit import frozen
from segmenter.core.scale import TO_YUV
from segmenter.picture import Picture

LUMA = np.append(TO_YUV[:, 0], 0)  # of RGBA


def alpha_of(picture: Picture) -> Bytes:
    """As kernels take it: with no rows if all is opaque."""
    return frozen(
        np.empty((0, picture.width), np.uint8) if picture.alpha is None else picture.alpha
    )


def opaque(colours: Bytes) -> Bytes:
    """A list of RGB colours as RGBA."""
    return np.column_stack([colours, np.full(len(colours), 255, np.uint8)])


def premultiplied(rgba: Bytes) -> Doubles:
    colours = rgba.astype(np.float64)
    if rgba[..., 3].min(initial=255) < 255:
        colours[..., :3] *= colours[..., 3:] / 255
    return colours


def norms(vectors: Doubles) -> Doubles:
    lengths: Doubles = np.sqrt(np.einsum("...c,...c->...", vectors, vectors))
    return lengths


def distances(ones: Doubles, others: Doubles) -> Doubles:
    """(ones, others): between each two rows."""
    squares = norms(ones)[:, None] ** 2 + norms(others) ** 2 - 2 * ones @ others.T
    lengths: Doubles = np.sqrt(np.maximum(squares, 0))
    return lengths
