"""Removing and blurring the background."""

from dataclasses import dataclass

import numpy as np

from segmenter.arrays import Bytes
from segmenter.core.effects.compositing import cut_out, with_alpha
from segmenter.core.effects.defocus import defocus
from segmenter.core.effects.healing import healed
from segmenter.core.matting.matte import Matte, find_matte, hard_matte
from segmenter.core.matting.opacity import Subject, outline_of
from segmenter.core.regions import spans
from segmenter.core.runtime.threads import ThreadPool, pool_for
from segmenter.editing.framing import Color, Framing, Size
from segmenter.editing.marks import Corners
from segmenter.editing.masks import as_selection
from segmenter.editing.parameters import BLUR, DEFAULT_BLUR, FADE, FEATHER, SMOOTH
from segmenter.editing.selection import Points, Selection, as_points
from segmenter.editing.strokes import picture_of, select_object
from segmenter.errors import InputError
from segmenter.picture import Picture
from segmenter.progress import Progress
from segmenter.reading.sources import Source
from segmenter.segmentation.result import Result

Mask = Selection | Source
_SIGMA_PER_AMOUNT = 1 / 1500  # of the longer side
_SOFT_RIM = 2  # px each side of a healed outline


def remove_background(
    picture: Source | Result,
    mask: Mask | None = None,
    *,
    points: Points = (),
    background: Points = (),
    box: Corners | None = None,
    feather: float | None = None,
    smooth: float = 0,
    wide: Mask | None = None,
    exact: Mask | None = None,
    heal: Mask | None = None,
    color: Color | None = None,
    crop: bool = False,
    padding: float = 0,
    size: Size | None = None,
    progress: Progress | None = None,
) -> Bytes:
    """The object alone: RGBA, or RGB if it is put on a colour.

    Hair and soft edges get their own opacity and the object's own colour. Solid pixels are the
    original's, and the picture's own transparency is kept.

    Parameters
    ----------
    picture : Result, Picture, path, PIL image or array
    mask : Selection, path, PIL image or array, optional
        The object: the light part of a mask, or all but 0 of a label picture.
    points, background, box
        Instead of a mask, as in `select_object`.
    feather : float, optional
        Fades the edge over so many more pixels. 0 cuts exactly along the selection.
    smooth : float
        Evens the edge out over so many pixels and drops hair, for a thing with a clean outline.
    wide, exact : masks, optional
        Where hair reaches far from the selection's outline, and where the selection is to stand.
    heal : mask, optional
        What lies in front of the object, such as grass. The object's own texture replaces it.
    color : str or (red, green, blue), optional
        The new background, such as "white" or "#f4f0e8".
    crop : bool
        Whether to trim the picture to the object.
    padding : float
        Room to add, in percent of the longer side, except where the picture cuts the object off.
    size : int or (width, height), optional
        The longer side, or the exact size, into which the object is fitted without stretching.
    progress : Progress, optional

    Examples
    --------
    >>> remove_background("rocket.jpg", points=[(322, 250)], color="white", size=(300, 400)).shape
    (400, 300, 3)
    """
    framing, (finding, framing_pool) = (
        Framing(color, crop, padding, size),
        pool_for(None, progress).stages(4, 1),
    )
    source, chosen = _object(picture, mask, points, background, box)
    return Cutout.of(source, chosen, feather, smooth, wide, exact, heal, finding).alone(
        framing, framing_pool
    )


def blur_background(
    picture: Source | Result,
    mask: Mask | None = None,
    *,
    points: Points = (),
    background: Points = (),
    box: Corners | None = None,
    amount: float = DEFAULT_BLUR,
    lens: bool = False,
    fade: float = 0,
    feather: float | None = None,
    smooth: float = 0,
    wide: Mask | None = None,
    exact: Mask | None = None,
    heal: Mask | None = None,
    progress: Progress | None = None,
) -> Bytes:
    """The sharp object on a blurred background: RGB, or RGBA if the picture has alpha.

    Parameters
    ----------
    picture, mask, points, background, box, feather, smooth, wide, exact, heal, progress
        As in `remove_background`.
    amount : float
        From 0 to 100. It is relative to the picture's size, so a reduced copy previews it.
    lens : bool
        Spread each point into a disc, as a lens does, rather than by a Gaussian.
    fade : float
        Keeps the row of the object's foot sharp, and reaches the full blur this far above and below
        it, in percent of the picture's height. 0 blurs evenly.

    Examples
    --------
    >>> blur_background("rocket.jpg", points=[(322, 250)], amount=30, lens=True, fade=40).shape
    (427, 640, 3)
    """
    amount, fade = BLUR.check(amount), FADE.check(fade)
    finding, blurring = pool_for(None, progress).stages(2, 1)
    source, chosen = _object(picture, mask, points, background, box)
    cutout = Cutout.of(source, chosen, feather, smooth, wide, exact, heal, finding)
    return cutout.on_blur(amount, fade, blurring, lens=lens)


@dataclass(frozen=True, eq=False)
class Cutout:
    """An object and its matte, which can be put on one background after another."""

    picture: Picture
    selection: Selection
    matte: Matte

    @classmethod
    def of(
        cls,
        picture: Picture,
        selection: Selection,
        feather: float | None,
        smooth: float,
        wide: Mask | None,
        exact: Mask | None,
        heal: Mask | None,
        pool: ThreadPool,
    ) -> "Cutout":
        alpha, shape, smooth = picture.alpha, selection.shape, SMOOTH.check(smooth)
        visible = spans.everything(shape) if alpha is None else spans.of_mask(alpha > 0)
        inside = spans.intersection(selection.spans, visible)
        widened, imposed, covered = (
            inside[:0] if mask is None else as_selection(mask, picture).spans
            for mask in (wide, exact, heal)
        )
        if feather is not None and FEATHER.check(feather) == 0:
            matte = hard_matte(inside, shape)
        else:
            if len(covered):  # the matte would take what is to be painted over for gaps
                rim = outline_of(inside, visible, shape, _SOFT_RIM)
                imposed = spans.union(imposed, spans.difference(covered, rim))
            subject = Subject(picture.rgb, inside, visible, widened)
            matte = find_matte(subject, alpha, imposed, smooth, feather or 0, pool)
        if len(covered):
            matte = healed(matte, picture.rgb, alpha, covered, pool.progress)
        return cls(picture, selection, matte)

    def alone(self, framing: Framing, pool: ThreadPool) -> Bytes:
        cutting, framing_pool = pool.stages(1, 1)
        return framing.apply(
            cut_out(self.picture.rgb, self.picture.alpha, self.matte, cutting), framing_pool
        )

    def on_blur(self, amount: float, fade: float, pool: ThreadPool, *, lens: bool) -> Bytes:
        picture = self.picture
        sigma = amount * _SIGMA_PER_AMOUNT * max(picture.width, picture.height)
        strengths = np.ones(picture.height, np.float32)
        if fade and self.selection:
            # On level ground, a lens's blur grows in step with the rows from the one in focus.
            foot = self.selection.spans[-1, 0] // (picture.width + 1)
            rows = np.abs(np.arange(picture.height) - foot)
            strengths[:] = np.minimum(rows / (fade / 100 * picture.height), 1)
        rgb = defocus(
            picture.rgb, picture.alpha, self.matte, sigma, strengths, pool, lens=bool(lens)
        )
        return rgb if picture.alpha is None else with_alpha(rgb, picture.alpha, pool.part(1, 1))


def _object(
    picture: Source | Result,
    mask: Mask | None,
    points: Points,
    background: Points,
    box: Corners | None,
) -> tuple[Picture, Selection]:
    source = picture_of(picture)
    if mask is None:
        given = picture if isinstance(picture, Result) else source
        return source, select_object(given, points, background, box=box)
    if len(as_points(points)) or len(as_points(background)) or box is not None:
        raise InputError("Give the object either by points and a box or by a mask, not both.")
    return source, as_selection(mask, source)
