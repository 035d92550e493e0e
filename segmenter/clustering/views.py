"""The ways of looking at a sample, in each of which its modes are followed."""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Doubles, Numbers
from segmenter.clustering.gaps import gappiness
from segmenter.clustering.parameters import ClusterSettings
from segmenter.clustering.projection import (
    FARTHEST,
    decorrelated,
    projection_for,
    rescaling,
    rotated,
    rounding_steps,
)
from segmenter.clustering.sampling import sample_of
from segmenter.clustering.stability import Level, Plateau, plateaus, sweep
from segmenter.core.runtime.threads import ThreadPool

_COMPONENTS = (2, 3, 5, 20)  # are tried, as far as there are columns
_DECORRELATED = (2, 3)  # components that are tried as well, with the clusters made round
_ALONE = 2  # columns that are tried by themselves


class View(NamedTuple):
    """The sweep of the sample in some of its principal components, or in one column."""

    components: int | None  # None if the columns aren't reduced
    decorrelate: bool
    column: int | None
    dimensions: int
    levels: list[Level]
    plateaus: list[Plateau]


def sweep_views(
    points: Numbers, weights: Doubles | None, given: ClusterSettings, pool: ThreadPool
) -> list[View]:
    """Few components shed the noise of many columns, and more keep many clusters apart.

    Where clusters line up along one column, its spread spans several of them. Rescaled, they are
    thin slices that the other columns' noise draws out, so such columns are also looked at alone.
    """
    sample = sample_of(points, weights)
    scaling, columns = rescaling(sample), points.shape[1]
    assert scaling.scales is not None
    steps = rounding_steps(sample) / scaling.scales
    rotation = rotated(scaling, sample, given.components)
    tried: list[tuple[int | None, bool, int | None]]
    if given.components:
        projection_for(points, weights, given)  # refuses too many
        tried = [(given.components, given.decorrelate, None)]
    else:
        plain: list[int | None] = [n for n in _COMPONENTS if n < min(columns, len(points))]
        plain += [None] * (columns <= _COMPONENTS[-1] or not plain)
        tried = [(count, given.decorrelate, None) for count in plain]
        if not given.decorrelate and min(columns, len(points)) > 2:
            tried += [(count, True, None) for count in _DECORRELATED]
        if not given.decorrelate and 1 < columns <= _COMPONENTS[-1]:
            gappiest = np.argsort([-gappiness(column) for column in sample.T], kind="stable")
            tried += [(None, False, int(column)) for column in gappiest[:_ALONE]]
    is_needed = any(decorrelate for _, decorrelate, _ in tried)
    whitening = decorrelated(rotation, sample, given.components) if is_needed else rotation

    def view(index: int) -> View:
        count, decorrelate, column = tried[index]
        projection = whitening if decorrelate else rotation if count else scaling
        projection = projection.leading(int(count)) if count else projection
        stretches = np.linalg.norm(np.asarray(projection.axes), axis=0) if decorrelate else 1
        kept = slice(None) if column is None else [column]
        seen = np.nan_to_num(projection.apply(sample)[:, kept]).clip(-FARTHEST, FARTHEST)
        step = float((steps * stretches)[kept].max())
        levels = sweep(seen, step, pool.progress)
        return View(*tried[index], seen.shape[1], levels, list(plateaus(levels, seen, step)))

    return pool.map(view, len(tried))
