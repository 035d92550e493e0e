"""Colours as points that mix by plain averaging."""

import numpy as np

from segmenter.arrays import Bytes, Doubles, Longs
from segmenter.core.runtime.jit import frozen
from segmenter.core.scale import TO_YUV
from segmenter.core.tracing.unmixing import Mixes
from segmenter.picture import Picture

LUMA = np.append(TO_YUV[:, 0], 0)  # of RGBA
_SAMPLE = 3000  # pixels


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


def from_mixes(colours: Bytes, inks: Bytes) -> Doubles:
    """How far each RGBA colour is from the closest mix of two inks."""
    ends = premultiplied(inks)
    steps, offsets = ends[:, None] - ends, premultiplied(colours)[:, None, None] - ends
    shares = ((offsets * steps).sum(axis=3) / (norms(steps) ** 2 + 1)).clip(0, 1)
    gaps: Doubles = norms(offsets - shares[..., None] * steps).min((1, 2))
    return gaps


def spaced(places: Longs) -> Longs:
    """Enough of these to judge an ink by, in even steps."""
    return places[:: 1 + len(places) // _SAMPLE].copy()


def mixed(inks: Bytes, mixes: Mixes, places: Longs) -> Doubles:
    """What the mixes say that the pixels at these flat indices are."""
    colours = premultiplied(inks)
    major, minor = (colours.take(each.ravel()[places], axis=0) for each in mixes[:2])
    pixels: Doubles = major + (minor - major) * (mixes.share.ravel()[places, None] / 255)
    return pixels
