"""Settings picked from a picture's size, contrast and noise."""

import math

import numpy as np

from segmenter.arrays import Doubles
from segmenter.core.scale import TO_YUV
from segmenter.picture import Picture
from segmenter.segmentation.survey import Survey
from segmenter.segmentation.texture import STARK, texture_of
from segmenter.settings import Kernel, Settings

_WINDOWS_ACROSS = 50  # spatial bandwidths in the side of a square of the picture's area
_SMALLEST_SHARE = 1 / 8000  # of the pixels, for a segment
# Pixels. A larger scene, slide or panorama has more things in it, not larger ones.
_LARGEST_MEASURED, _LARGEST_COLOUR = 1600**2, 8000**2
_PER_CONTRAST, _PER_NOISE = 0.2, 1.8
# Noise counts in full where it is most of the variance. Under half, noisy regions would break up.
_NOISE_SHARES, _NOISE_WEIGHTS = (0.4, 0.8), (0.5, 1)
_MOST_CONTRAST = 70  # levels: a stark picture has faint details too
_LEAST_RANGE = 3  # steps of the picture's type; any less, and those steps become edges
_NOISE_SPECK = 10  # pixels
_LEAST_SMOOTHED = 4  # a narrower spatial bandwidth gets no automatic smoothing


def automatic_settings(picture: Picture, kernel: Kernel = "flat") -> Settings:
    return settings_from(Survey.of(picture), kernel)


def settings_from(survey: Survey, kernel: Kernel = "flat") -> Settings:
    """Short numbers, so that they can be shown exactly; but value bandwidths follow any gain."""
    area = min(
        survey.width * survey.height,
        _LARGEST_COLOUR if survey.units.is_colour else _LARGEST_MEASURED,
    )
    narrowing = 2 if kernel == "gaussian" else 1  # a Gaussian smooths like a disc twice as wide
    patches, values = _whole_patches(survey), None
    if survey.units.is_colour:
        patches = np.tensordot(TO_YUV.T, patches, 1)
        widths = np.full(3, _colour_bandwidth(patches, survey))
        levels = widths[0] / narrowing
        levels = round(levels) if widths[0] >= _LEAST_RANGE else float(f"{levels:.2g}")
        least_spatial, usual_size = 2, area * _SMALLEST_SHARE
    else:
        levels, widths = 1, _band_bandwidths(patches, survey)
        values = tuple((widths / narrowing).tolist())
        least_spatial = 5  # a sensor's noise needs a window of many pixels to average out
        usual_size = max(area * _SMALLEST_SHARE, min(_NOISE_SPECK, area / 200))
    texture = texture_of(patches / widths[:, None, None, None])
    min_size = max(1, round(usual_size**texture))
    if survey.units.is_colour and widths[0] * STARK > 255:  # in such noise no lone pixel stands out
        min_size = max(min_size, round(min(usual_size, _NOISE_SPECK)))
    if min_size < round(usual_size):  # faint specks are then left to smoothing
        least_spatial = max(least_spatial, _LEAST_SMOOTHED)
    spatial = round(max(least_spatial, math.sqrt(area) / _WINDOWS_ACROSS) / narrowing)
    return survey.units.stated(Settings(spatial, levels, min_size, kernel, value_bandwidth=values))


def _whole_patches(survey: Survey) -> Doubles:
    """(chosen bands, patches, side, side), without those that are partly transparent."""
    patches = survey.patches if survey.valid is None else survey.patches[survey.valid.all((1, 2))]
    return survey.chosen_of(patches)


def _twist_energies(patches: Doubles) -> Doubles:
    """(bands, patches): how far pixels are from a plane through their neighbours, squared."""
    even, odd = patches[:, :, ::2], patches[:, :, 1::2]
    twists = (even[..., ::2] - even[..., 1::2] - odd[..., ::2] + odd[..., 1::2]) / 2
    energies: Doubles = np.einsum("bpij,bpij->bp", twists, twists) / twists[0, 0].size
    return energies


def _calm(energies: Doubles) -> Doubles:
    """Noise is everywhere and texture is not, so the calmer patches tell the noise."""
    noise: Doubles = np.sqrt(np.sort(energies)[..., energies.shape[-1] // 5])
    return noise


def _colour_bandwidth(yuv: Doubles, survey: Survey) -> float:
    if not yuv.size:
        return 13  # too little is visible to tell, so assume an ordinary photograph
    contrast = min(math.sqrt(yuv[:, :, 0, 0].var(axis=1).sum()), _MOST_CONTRAST)
    noise = float(_calm(_twist_energies(yuv).sum(axis=0)))
    step = 1 if survey.patches.dtype == np.uint8 else 1 / 257
    # A mask of zeros and ones has only one step, and that is its edge.
    least = min(_LEAST_RANGE * step, max(survey.values.max(), step) / 2)
    return max(least, math.hypot(_PER_CONTRAST * contrast, _PER_NOISE * noise))


def _noise_weights(patches: Doubles, energies: Doubles) -> Doubles:
    """How much each band's noise counts, by its share of a usual patch's variance.

    Blending all the noise would also blend fine things that are hardly stronger, such as membranes.
    """
    noise, variance = np.median(energies, axis=1), np.median(patches.var(axis=(2, 3)), axis=1)
    shares = np.divide(noise, variance, out=np.ones_like(noise), where=variance > noise)
    return np.asarray(np.interp(shares, _NOISE_SHARES, _NOISE_WEIGHTS))


def _band_bandwidths(patches: Doubles, survey: Survey) -> Doubles:
    """As for colour, with each band's own spread and noise, and √B because B distances add up."""
    low, _, high = survey.quantiles[:, :, None]
    count, values = len(patches), survey.values
    spreads = noises = np.zeros(count)
    if values.size:
        spreads = np.where(high > low, values.clip(low, high), values).std(axis=1)
    if patches.size:
        energies = _twist_energies(patches)
        noises = _calm(energies) * _noise_weights(patches, energies)
    # Distances scatter more in few dimensions, so noise needs more room there.
    widths = np.hypot(_PER_CONTRAST * spreads, (_PER_NOISE + 1 / count) * noises) * math.sqrt(count)
    return np.where(widths > 0, widths, np.multiply(survey.units.levels, 13))
