"""Reading a mask that was made here or in another program."""

import numpy as np

from segmenter.editing.selection import Selection
from segmenter.errors import InputError
from segmenter.picture import Picture
from segmenter.reading.sources import Source, as_picture

_NEARLY = 16  # levels from black or white


def as_selection(mask: Selection | Source, picture: Picture) -> Selection:
    """The light part of a mask, or the opaque part of a cut-out. It must match the picture."""
    name = "The mask"
    if isinstance(mask, Selection):
        selection = mask
    else:
        if isinstance(mask, np.ndarray) and mask.ndim == 2:
            levels = mask
        else:
            drawn = as_picture(mask)
            name = f"The mask {drawn.path}" if drawn.path else name
            levels = np.maximum.reduce([drawn.rgb[:, :, channel] for channel in range(3)])
            if drawn.alpha is not None:
                shown = levels[drawn.alpha > 127]
                dark, light = (shown < _NEARLY).sum(), (shown > 255 - _NEARLY).sum()
                black_and_white = dark and light and dark + light > 0.95 * len(shown)
                levels = np.minimum(levels, drawn.alpha) if black_and_white else drawn.alpha
        # Half of the highest level reads masks of 0 and 1 as well as those of 0 and 255.
        hard = levels if levels.dtype == np.bool_ else levels > np.nanmax(levels, initial=0) / 2
        selection = Selection.from_mask(hard)
    height, width = selection.shape
    if (height, width) != (picture.height, picture.width):
        raise InputError(
            f"{name} is {width}×{height} pixels, but {picture.path or 'the picture'} is "
            f"{picture.width}×{picture.height}."
        )
    if not selection and selection is not mask:
        raise InputError(f"{name} is empty: the object must be white, and the background black.")
    return selection
