"""Counting the objects that lie on a plain ground."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segmenter.arrays import Bools
from segmenter.classes.criteria import SHADES, Criteria, Shade
from segmenter.core.counting.scale import Subject, find_objects
from segmenter.core.regions.runs import relabelled
from segmenter.core.runtime.threads import ThreadPool, pool_for
from segmenter.errors import InputError, SegmenterError
from segmenter.picture import Picture
from segmenter.progress import Progress
from segmenter.reading.sources import Source, as_picture
from segmenter.segmentation.result import Result
from segmenter.settings import Settings

NO_SETTINGS = Settings(1, 1, 1)  # a result must have some, but no mean shift of colours made these
_SPECK = 1 / 25  # of the typical area: a fifth as wide


@dataclass(frozen=True, eq=False)
class Candidates:
    """All that stands out from the ground, specks too."""

    result: Result
    typical_area: float  # 0 if there is nothing

    def least_area(self, criteria: Criteria) -> int:
        return criteria.min_area or max(1, math.ceil(_SPECK * self.typical_area))

    def fitting(self, criteria: Criteria) -> Bools:
        """For each, whether it is of the right size and in the right place."""
        areas = self.result.sizes[1:]
        fits = (areas >= self.least_area(criteria)) & (areas <= (criteria.max_area or math.inf))
        return fits if criteria.at_frame else fits & ~touching_frame(self.result)


def count_objects(
    picture: Source,
    *,
    channel: int | str | None = None,
    shade: Shade = "auto",
    min_area: int | None = None,
    max_area: int | None = None,
    at_frame: bool = True,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Result:
    """A result whose segments are the objects, such as nuclei, seeds or coins. The ground is 0.

    Objects that touch are split. They may be of any size and of unequal brightness, and the light
    may be uneven.

    Parameters
    ----------
    picture : Picture, path, PIL image or array
    channel : name, or number from 1, optional
        Where to look. By default, an object may stand out in any of the chosen bands.
    shade : "auto", "bright" or "dark"
        Whether the objects are brighter or darker than the ground.
    min_area, max_area : int, optional
        In pixels. By default only specks are left out: under 1/25 of the typical area.
    at_frame : bool
        Whether objects that touch the picture's frame count.
    threads, progress
        As in `segment`.

    Examples
    --------
    >>> nuclei = count_objects("cells.tif", channel="DAPI", at_frame=False)
    >>> nuclei.count, measure(nuclei)["area"].mean()
    """
    criteria = Criteria(channel, shade, min_area, max_area, at_frame)
    found = candidates_in(as_picture(picture), criteria, pool_for(threads, progress))
    return only(found.result, found.fitting(criteria))


def candidates_in(picture: Picture, criteria: Criteria, pool: ThreadPool) -> Candidates:
    """They depend on the criteria's channel and shade alone."""
    subject = subject_of(picture, criteria)
    labels, typical_area = find_objects(subject, pool.part(0, 0.8))
    result = Result.from_labels(picture, labels, NO_SETTINGS)
    if picture.measured and subject.values.shape[2] > 1:
        names = ", ".join(picture.band_names[band] for band in picture.measured.chosen)
        note = f"Counted in the channels {names} together. Choose one to count only what it shows."
        result = replace(result, notes=(*result.notes, note))
    pool.progress.report(1)
    return Candidates(result, typical_area)


def subject_of(picture: Picture, criteria: Criteria) -> Subject:
    """The values in which objects are looked for."""
    if criteria.channel is not None:
        try:
            picture = picture.choosing([criteria.channel])
        except SegmenterError as error:
            raise InputError(f"Can't count in {picture.path or 'this picture'}. {error}") from error
    if measured := picture.measured:
        is_all = len(measured.chosen) == len(measured.names)
        values = measured.values if is_all else measured.values[:, :, list(measured.chosen)]
    else:
        values = picture.rgb if picture.deep_rgb is None else picture.deep_rgb
        values = values[:, :, :1] if _is_grey(values[::16]) and _is_grey(values) else values
    valid = None if picture.alpha is None else picture.alpha > 0
    return Subject(values, valid, SHADES[criteria.shade], alike=not measured)


def _is_grey(rgb: NDArray[Any]) -> bool:
    rows = rgb.reshape(len(rgb), -1)  # along which NumPy compares quickly
    within_pixel = np.arange(1, rows.shape[1]) % 3 > 0
    return not ((rows[:, 1:] != rows[:, :-1]) & within_pixel).any()


def touching_frame(result: Result) -> Bools:
    """For each segment, whether it has a pixel in the picture's outermost rows or columns."""
    _, indices, rows = result.runs
    outermost = indices[: rows[1]], indices[rows[-2] :], indices[rows[:-1]], indices[rows[1:] - 1]
    return np.bincount(np.concatenate(outermost) + 1, minlength=result.count + 1)[1:] > 0


def only(result: Result, kept: Bools) -> Result:
    """The result with just these segments, numbered from 1 again."""
    indices = np.cumsum(kept, dtype=np.int32) * kept - np.int32(1)
    return result.with_runs(relabelled(result.runs, indices), int(kept.sum()))
