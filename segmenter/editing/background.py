"""Removing and blurring the background."""

import numpy as np

from segmenter.arrays import Bytes
from segmenter.core.effects.defocus import defocus
from segmenter.core.effects.matte import Matte, cut_out, soft_edge
from segmenter.core.runtime.jit import frozen
from segmenter.core.runtime.threads import ThreadPool
from segmenter.editing.masks import as_selection
from segmenter.editing.parameters import BLUR, DEFAULT_BLUR, FEATHER, default_feather
from segmenter.editing.selection import Points, Selection, as_points
from segmenter.editing.strokes import picture_of, select_object
from segmenter.errors import InputError
from segmenter.picture import Picture
from segmenter.progress import Progress
from segmenter.reading.sources import Source
from segmenter.segmentation.result import Result

_SIGMA_PER_AMOUNT = 1 / 1500  # of the longer side


def remove_background(
    picture: Source | Result,
    mask: Selection | Source | None = None,
    *,
    points: Points = (),
    background: Points = (),
    feather: float | None = None,
    progress: Progress | None = None,
) -> Bytes:
    """The object alone, as (H, W, 4) RGBA: the original's pixels, with a soft edge.

    The object is either `mask` (a `Selection`, an array or a file) or what `select_object` finds
    from `points` and `background`. `feather` is the edge's softness in pixels: it suits the
    picture's size if left out, and 0 is hard. The picture's own transparency is kept.

    For a quick preview, pass a reduced picture and `selection.resized(...)`.
    """
    pool = ThreadPool(progress=progress or Progress())
    source, matte = _matte(picture, mask, points, background, feather, pool.part(0, 0.6))
    opacity = matte.opacity
    if source.alpha is not None:
        opacity = ((opacity.astype(np.uint16) * source.alpha + 127) // 255).astype(np.uint8)
    return cut_out(frozen(source.rgb), opacity, pool.part(0.6, 1))


def blur_background(
    picture: Source | Result,
    mask: Selection | Source | None = None,
    *,
    points: Points = (),
    background: Points = (),
    amount: float = DEFAULT_BLUR,
    feather: float | None = None,
    progress: Progress | None = None,
) -> Bytes:
    """The sharp object on a blurred background: RGB, or RGBA if the picture has alpha.

    `amount` goes from 0 to 100 and is relative to the picture's size, so a reduced copy previews
    it faithfully. The other arguments are those of `remove_background`.
    """
    amount, pool = BLUR.check(amount), ThreadPool(progress=progress or Progress())
    source, matte = _matte(picture, mask, points, background, feather, pool.part(0, 0.3))
    sigma = amount * _SIGMA_PER_AMOUNT * max(source.width, source.height)
    return defocus(frozen(source.rgb), source.alpha, matte, sigma, pool.part(0.3, 1))


def _matte(
    picture: Source | Result,
    mask: Selection | Source | None,
    points: Points,
    background: Points,
    feather: float | None,
    pool: ThreadPool,
) -> tuple[Picture, Matte]:
    source = picture_of(picture)
    if feather is None:
        feather = default_feather(source.width, source.height)
    feather = FEATHER.check(feather)
    if mask is None:
        chosen = select_object(
            picture if isinstance(picture, Result) else source, points, background
        )
    elif len(as_points(points)) or len(as_points(background)):
        raise InputError("Give the object either by points or by a mask, not both.")
    else:
        chosen = as_selection(mask, source)
    return source, soft_edge(frozen(source.rgb), source.alpha, chosen.spans, feather, pool)
