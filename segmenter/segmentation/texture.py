"""Whether a picture's small segments would be specks of texture, or things such as letters."""

import numpy as np

from segmenter.arrays import Bools, Doubles, Floats

STARK = 7  # bandwidths from its ground
_SOFT_EDGE = 8  # a ground may vary by this part of a patch's contrast
_GROUND_CANDIDATES = [0, 13, 27, 42, 55, 60]  # pixels spread over a patch
_TEXTURE_RATIOS = 0.08, 0.3  # text and logos are below the first, 98% of photographs above the last
_TELLING_PATCHES = 60  # fewer, as in a mosaic that is mostly no-data, may all be calm by chance
_BLANK, _SAME_PAPER = 0.2, 0.5  # bandwidths, within a patch and between two
_PAPER_SHARE = 0.1  # of all patches, which are blank and of one colour
_PLAIN_EDGE = 12  # pairs of pixels; a mark with a longer outline in a patch is a thin one
_PRINTED_PATCHES = 4, 10  # 98% of photographs have fewer than the first


def texture_of(patches: Doubles) -> float:
    """From 0, for stark things on a calm ground, which should all be kept, to 1 for a photograph.

    A patch has a ground if half its pixels are alike. Those without one would make specks, and
    are weighed against those where something stands out from it, or the blank ones. Print outweighs
    them all, since a page loses more with its text than its photograph does with specks.

    `patches` are (bands, patches, side, side), in bandwidths.
    """
    if not patches.size:
        return 1
    centred = patches - patches[:, :1, :1, :1]  # float32 has no digits to spare for an offset
    pixels = centred.reshape(*patches.shape[:2], -1).astype(np.float32)
    count, is_even = pixels.shape[1], (pixels == pixels[:, :, :1]).all(axis=(0, 2))
    evens, pixels = pixels[:, is_even, 0], pixels.compress(~is_even, axis=1)  # most, in artwork
    candidates = pixels[:, :, _GROUND_CANDIDATES]
    distances = sum(
        np.square(band[:, None] - own[..., None])
        for band, own in zip(pixels, candidates, strict=True)
    )
    farthest = np.max(distances, axis=(1, 2))
    alike = distances < np.maximum(1, farthest / _SOFT_EDGE**2)[:, None, None]
    sizes = alike.sum(axis=2)
    has_ground = 2 * sizes.max(axis=1) >= pixels.shape[2]
    stark = np.flatnonzero(has_ground & (farthest > STARK**2))
    blanks = np.hstack([evens, pixels[:, farthest < _BLANK**2, 0]])
    calm = 1 + max(len(stark), _PAPER_SHARE * blanks.shape[1])
    seen = np.interp(np.count_nonzero(~has_ground) / calm, _TEXTURE_RATIOS, (0, 1))

    best = sizes[stark].argmax(axis=1)
    is_thin = _have_thin_marks(alike[stark, best].reshape(-1, *patches.shape[2:]))
    is_paper = _count_alike(candidates[:, stark, best], blanks) >= _PAPER_SHARE * count
    seen *= np.interp(np.count_nonzero(is_thin & is_paper), _PRINTED_PATCHES, (1, 0))
    return max(float(seen), 1 - count / _TELLING_PATCHES)


def _have_thin_marks(grounds: Bools) -> Bools:
    outlines = sum(np.diff(grounds, axis=axis).sum(axis=(1, 2)) for axis in (1, 2))
    return np.asarray(outlines >= _PLAIN_EDGE)


def _count_alike(colours: Floats, others: Floats) -> Doubles:
    """For each of (bands, n) colours, how many of the others are the same."""
    apart = sum(np.square(own[:, None] - band) for own, band in zip(colours, others, strict=True))
    return np.asarray(np.sum(apart < _SAME_PAPER**2, axis=1))
