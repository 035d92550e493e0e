"""What a stroke asks of the matte, when the selection is already as the stroke says."""

import numpy as np

from segmenter.arrays import Bytes
from segmenter.core.regions import spans
from segmenter.core.regions.windows import Window
from segmenter.editing.marks import Stroke
from segmenter.editing.selection import Selection

_SOFT_EDGE = 2  # px from the outline, in which any matte differs from the selection
_NOTICEABLE = 32  # of 255
_AIM = 1 / 8  # of the reach, by which a stroke may miss its patch
_HALO = 3  # px round a patch, in which it fades out


def overruled(opacity: Bytes, selection: Selection, stroke: Stroke, reach: float) -> Selection:
    """The patch under a stroke where the matte departs from the selection, which is to stand there.

    That is a ghost beside the object for a stroke on the background, and a see-through part for one
    on the object. Hair may join patches all round the outline, so one ends at `reach` px.
    """
    shape, under = selection.shape, stroke.pixels(selection.shape)
    if not under:
        return under
    window = Window.round(under.spans, shape[1]).widened(reach).within(Window.whole(shape))
    other = selection if stroke.background else Selection(shape, window.pixels(shape)) - selection
    departure = opacity[window.slices] if stroke.background else 255 - opacity[window.slices]
    apart = under.grown(reach) - other.grown(_SOFT_EDGE)

    def departing(least: int) -> Selection:
        return Selection(shape, window.placed(np.greater(departure, least), shape)) & apart

    seeds = departing(_NOTICEABLE) & under.grown(_AIM * reach)
    patch = spans.joined_to(departing(_NOTICEABLE // 2).spans, seeds.spans, shape[1])
    return Selection(shape, patch).grown(_HALO) - other
