"""Between a picture's own values and the features that the engine climbs."""

import numpy as np

from segmenter.arrays import Doubles, Floats
from segmenter.core.blocks import Box
from segmenter.core.features import Pixels
from segmenter.core.meanshift.modes import flat_width
from segmenter.core.scale import Scale
from segmenter.picture import Picture
from segmenter.segmentation.survey import Survey, Units, segmented_values
from segmenter.settings import Settings

_WIDEST = 1e9  # levels: a bandwidth that takes in everything
_WIDE_FOR_BYTES = 6  # levels: from here on, rounding deep colours to 8 bits makes no difference


def scale_for(units: Units, origins: Doubles, settings: Settings) -> Scale:
    bandwidths = units.bandwidths(settings) * flat_width(settings)
    if units.is_colour:
        bandwidths = np.minimum(bandwidths, _WIDEST)
    return Scale(np.array(units.chosen, np.int32), origins, bandwidths, units.is_colour)


def origins_of(survey: Survey) -> Doubles:
    """Bands count from their medians, so that an offset changes nothing and costs no precision."""
    return np.zeros(3) if survey.units.is_colour else survey.quantiles[1].copy()


def pixels_of(picture: Picture, scale: Scale, top: int = 0, left: int = 0) -> Pixels:
    """`top` and `left` say where the picture lies, if it is a part of a scene."""
    area = Box(top, top + picture.height, left, left + picture.width)
    is_coarse = scale.is_colour and scale.bandwidths[0] >= _WIDE_FOR_BYTES
    values = picture.rgb if is_coarse else segmented_values(picture)
    return Pixels(values, picture.alpha, area, scale)


def in_own_units(features: Floats, scale: Scale) -> Doubles:
    """Rows of features as Y, U and V in 8-bit levels, or as the chosen bands' values."""
    values: Doubles = features[:, : len(scale.chosen)] * scale.bandwidths + scale.origins
    return values
