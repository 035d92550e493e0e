"""Reading a mask that was made here or in another program."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from segmenter.arrays import Bools, Bytes
from segmenter.editing.selection import Selection
from segmenter.errors import InputError
from segmenter.picture import Picture
from segmenter.reading.sources import Source, as_picture

_NEARLY = 16  # levels from black or white
_FEW = 32  # so few values, or so small, are no grey scale


def as_selection(mask: Selection | Source, picture: Picture) -> Selection:
    """The light part of a mask, all but 0 of a label picture, or the opaque part of a cut-out."""
    name = "The mask"
    if isinstance(mask, Selection):
        selection = mask
    elif isinstance(mask, np.ndarray) and mask.ndim == 2 and mask.dtype.kind in "biuf":
        selection = Selection.from_mask(_chosen(mask))
    else:
        drawn = as_picture(mask)
        name = f"The mask {drawn.path}" if drawn.path else name
        selection = Selection.from_mask(_chosen_in(drawn, mask))
    height, width = selection.shape
    if (height, width) != (picture.height, picture.width):
        raise InputError(
            f"{name} is {width}×{height} pixels, but {picture.path or 'the picture'} is "
            f"{picture.width}×{picture.height}."
        )
    if not selection and selection is not mask:
        raise InputError(f"{name} is empty: the object must be white, and the background black.")
    return selection


def _chosen_in(drawn: Picture, source: Source) -> Bools:
    if drawn.measured:
        values = drawn.bands.max(axis=2)
        return _chosen(values if drawn.alpha is None else np.where(drawn.alpha, values, 0))
    red, green, blue = drawn.rgb.transpose(2, 0, 1)
    levels = np.maximum(np.maximum(red, green), blue)
    if drawn.alpha is not None:
        shown = levels[drawn.alpha > 127]
        dark, light = (shown < _NEARLY).sum(), (shown > 255 - _NEARLY).sum()
        black_and_white = dark and light and dark + light > 0.95 * len(shown)
        return _upper_half(np.minimum(levels, drawn.alpha) if black_and_white else drawn.alpha)
    # Programs that shrink files give a grey mask a palette too, in any order.
    is_grey = np.array_equal(red, green) and np.array_equal(red, blue)
    if not is_grey and (first := _first_of_palette(source, drawn)) is not None:
        labelled: Bools = (drawn.rgb != first).any(axis=2)
        return labelled
    return _chosen(levels)


def _first_of_palette(source: Source, drawn: Picture) -> Bytes | None:
    """The colour that stands for 0, if there is a palette."""
    palette = source.getpalette() if isinstance(source, Image.Image) else None
    if drawn.path and not isinstance(source, Image.Image):
        # A file that Pillow can't open is in none of the formats that have palettes.
        with suppress(OSError, ValueError), Image.open(drawn.path) as image:
            palette = image.getpalette() if image.mode == "P" else None
    if not palette:
        return None
    used = np.array([colour for _, colour in Image.fromarray(drawn.rgb).getcolors() or []])
    if not len(used):
        return None
    first: Bytes = used[np.abs(used - palette[:3]).sum(axis=1).argmin()]  # a profile may move it
    return first


def _chosen(values: NDArray[Any]) -> Bools:
    if values.dtype == np.bool_:
        return values
    upper, positive = _upper_half(values), values > 0
    disputed = positive & ~upper
    return positive if disputed.any() and _are_labels(values, disputed) else upper


def _upper_half(values: NDArray[Any]) -> Bools:
    """Half of the highest level reads masks of 0 and 1 as well as those of 0 and 255."""
    upper: Bools = values > np.nanmax(values, initial=0) / 2
    return upper


def _are_labels(values: NDArray[Any], disputed: Bools) -> bool:
    """Whether the low values are flat areas of small numbers, and no part of a soft edge."""
    numbers = np.unique(values[values > 0])
    if (numbers % 1).any() or (values > 0).all():
        return False
    white = 255 if numbers[-1] <= 255 and values.itemsize != 2 else 65535
    highest = numbers[numbers != white][-1]  # label pictures use white for "unsure"
    small = numbers[-1] < white / 2 or numbers[-1] > white or highest <= max(_FEW, 2 * len(numbers))
    here, right, below = values[:-1, :-1], values[:-1, 1:], values[1:, :-1]
    flat = ((here == right) & (here == below))[disputed[:-1, :-1]].sum() > disputed.sum() / 4
    steps = np.concatenate(
        [np.abs(here[here != n].astype(float) - n[here != n]) for n in (right, below)]
    )
    fades = len(numbers) > _FEW and (steps <= 2).sum() > len(steps) / 2
    return bool(small and flat and not fades)
