"""Three 8-bit channels that stand for a picture's features, for merging and for strokes."""

import numpy as np

from segmenter.arrays import Bytes, Doubles
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.scale import TO_RGB, level_of
from segmenter.picture import Picture
from segmenter.picture.ownership import sealed
from segmenter.segmentation.survey import Survey, segmented_values

_CONTRAST = 55  # levels: as in an ordinary photograph, which the merge cost was fitted on
_LEAST_SIGNAL = 0.05  # of any band, since the sample may have missed a small object in it
_CHUNK = 1 << 15  # pixels, which stay in the cache


def guide_of(picture: Picture, pool: ThreadPool) -> Bytes:
    """A colour picture's own colours, brightened if they are dim and deep.

    A measured picture's chosen bands each count by their spread, less if that is noise, and their
    three principal components become Y, U and V. So the bands that are shown make no difference.
    """
    if not picture.measured and picture.deep_rgb is None:
        return picture.rgb
    survey = Survey.of(picture)
    _, median, high = survey.quantiles
    if survey.units.is_colour:
        white = max(high.max(), 1e-3)
        if white > 64:
            return picture.rgb
        median, weights, middle = (
            np.zeros(3),
            np.eye(3) * 200 / white / level_of(survey.patches.dtype),
            0,
        )
    else:
        weights, middle = _principal_colours(survey), 128
    values, chosen = segmented_values(picture), list(survey.units.chosen)
    pixels = values.reshape(-1, values.shape[2])
    guide = np.empty((len(pixels), 3), np.uint8)

    def convert(start: int, stop: int) -> None:
        with np.errstate(all="ignore"):
            levels = np.einsum("bp,bc->cp", pixels[start:stop].T[chosen] - median[:, None], weights)
            guide[start:stop] = np.fmin(np.fmax(levels + (middle + 0.5), 0), 255).T

    pool.spans(convert, len(pixels), _CHUNK)
    return sealed(guide.reshape(picture.height, picture.width, 3))


def _principal_colours(survey: Survey) -> Doubles:
    """(chosen bands, 3): the red, green and blue that one unit of each band adds."""
    low, median, high = survey.quantiles[:, :, None]
    values = np.where(high > low, survey.values.clip(low, high), survey.values) - median
    spreads = values.std(axis=1) if values.size else np.zeros(len(values))
    spreads = np.where(spreads > 0, spreads, np.multiply(survey.units.levels, _CONTRAST))
    shares = _signal_shares(values)
    spreads /= shares
    standard = values / spreads[:, None]
    axes = np.linalg.eigh(standard @ standard.T)[1][:, ::-1][:, :3]
    # An axis has no sign of its own, so a fixed rule keeps rounding from choosing one.
    axes *= np.where(np.sqrt(np.arange(2, len(axes) + 2)) @ axes < 0, -1, 1)
    to_rgb = TO_RGB[: axes.shape[1]]
    weights: Doubles = axes / spreads[:, None] @ to_rgb * (_CONTRAST / np.linalg.norm(shares))
    return weights


def _signal_shares(values: Doubles) -> Doubles:
    """How much of each band's variance a pixel shares with the next, which in noise is none."""
    if values.shape[1] < 2:
        return np.ones(len(values))
    variances, noise = values.var(axis=1), np.square(np.diff(values)).mean(axis=1) / 2
    shares: Doubles = 1 - np.divide(noise, variances, out=np.zeros_like(noise), where=variances > 0)
    return shares.clip(min=_LEAST_SIGNAL)
