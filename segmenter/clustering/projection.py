"""Rescaling points, and reducing them to their principal components."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Doubles, Numbers
from segmenter.clustering.parameters import ClusterSettings
from segmenter.clustering.sampling import sample_of
from segmenter.core.points.places import spans_of
from segmenter.errors import InputError, SettingError

FARTHEST = 1e6  # spreads; outliers are held within it, so that their squares fit
_STEPS_IN_A_SPREAD = 3  # at least, so that a flag or a count doesn't outweigh the measurements
_QUANTILES = 160  # of a column, whose pairs stand for all pairs
_SHORT = 0.1  # a quantile of the distances between a column's values
_NORMALLY = 0.1777  # its value for a standard normal variable
_FEWEST_GRADES = 5
_INLIERS = 0.99
_LARGE = 500  # rows of a matrix, from which finding only some eigenvectors repays SciPy's import
_DECORRELATED = 20  # principal components; the rest would be mostly noise
_NEIGHBOURHOODS, _NEAR = 400, 0.15  # points, and the share of them that is near to each
_ROUNDS = 6
_LEAST_SHRINKAGE = 0.02  # so that no direction is stretched more than sevenfold


class Projection(NamedTuple):
    """The default changes nothing."""

    origin: Doubles | None = None
    scales: Doubles | None = None
    axes: Doubles | None = None  # (components, dimensions)
    shares: Doubles | None = None  # of the variance, for each component
    inverse: Doubles | None = None  # as `axes`, which it equals if they are orthonormal

    def apply(self, points: Numbers) -> Doubles:
        if self.origin is None:
            return np.ascontiguousarray(points, np.float64)
        projected = np.empty((len(points), len(self.origin if self.axes is None else self.axes)))
        with np.errstate(over="ignore", invalid="ignore"):
            for span in spans_of(points):
                block = points[span] - self.origin
                block /= 1 if self.scales is None else self.scales
                projected[span] = block if self.axes is None else block @ self.axes.T
        return projected

    def undo(self, projected: Doubles) -> Doubles:
        if self.origin is None:
            return projected
        points = projected if self.inverse is None else projected @ self.inverse
        return points * (1 if self.scales is None else self.scales) + self.origin

    def leading(self, count: int) -> "Projection":
        """With only the first components."""
        assert self.axes is not None and self.shares is not None and self.inverse is not None
        return self._replace(
            axes=self.axes[:count], shares=self.shares[:count], inverse=self.inverse[:count]
        )


def projection_for(
    points: Numbers, weights: Doubles | None, settings: ClusterSettings
) -> Projection:
    """What the settings `rescale`, `decorrelate` and `components` do to these points."""
    count = settings.components and int(settings.components)
    if count and count > min(points.shape):
        raise SettingError(
            f"{count} components are too many for {len(points):,} rows of {points.shape[1]:,}."
        )
    if settings.rescale or settings.decorrelate:
        sample = sample_of(points, weights)
        scaling = rescaling(sample)
        if settings.decorrelate:
            whole = decorrelated(rotated(scaling, sample, count), sample, count)
            return whole.leading(count) if count else whole
        return rotated(scaling, sample, count).leading(count) if count else scaling
    if count:
        rows = points if weights is None else sample_of(points, weights, len(points))
        return principal_components(Projection(), rows, count)
    return Projection()


def principal_components(scaling: Projection, points: Numbers, count: int) -> Projection:
    """A scaling, then the first components by variance.

    scikit-learn's is slow to import, and makes copies of all the points.
    """
    rows, columns = points.shape
    origin = np.broadcast_to(0.0 if scaling.origin is None else scaling.origin, columns)
    scales = np.broadcast_to(1.0 if scaling.scales is None else scaling.scales, columns)
    mean = sum(scaling.apply(points[span]).sum(axis=0) for span in spans_of(points)) / rows
    extremes = scaling.apply(np.array([points.min(axis=0), points.max(axis=0)]))
    unit = abs(extremes - mean).max() or 1  # the squares must stay in range
    if not np.isfinite(unit):
        raise InputError("The points lie too far apart.")

    def parts() -> Iterator[Doubles]:
        """Of the centred points along their longer side, so that their products are few."""
        for span in spans_of(points if rows >= columns else points.T):
            down, across = (span, slice(None)) if rows >= columns else (slice(None), span)
            part = ((points[down, across] - origin[across]) / scales[across] - mean[across]) / unit
            yield part if rows >= columns else part.T

    products = np.zeros((min(rows, columns),) * 2)
    for part in parts():
        products += part.T @ part
    total = products.trace() or 1
    variances, vectors = _leading_eigenvectors(products, min(count, len(products)))
    if rows < columns:  # one row still gets a plane to be drawn in
        lacking = int(rows == 1 and count > 1)
        variances, vectors = (
            np.pad(variances, (0, lacking)),
            np.pad(vectors, ((0, 0), (0, lacking))),
        )
        vectors = np.linalg.qr(np.concatenate([part @ vectors for part in parts()])).Q
    axes = vectors.T * np.sign(np.take_along_axis(vectors, abs(vectors).argmax(axis=0)[None], 0).T)
    return Projection(scaling.undo(mean), scaling.scales, axes, variances / total, inverse=axes)


def _leading_eigenvectors(symmetric: Doubles, count: int) -> tuple[Doubles, Doubles]:
    size = len(symmetric)
    if size < _LARGE:
        values, vectors = np.linalg.eigh(symmetric)
    else:
        from scipy.linalg import eigh

        values, vectors = eigh(
            symmetric.T, overwrite_a=True, subset_by_index=(size - count, size - 1)
        )
    return values[::-1][:count].clip(min=0), vectors[:, ::-1][:, :count]


def rescaling(sample: Numbers) -> Projection:
    """Divide each column by its spread: a low quantile of the distances between its values.

    As Rousseeuw and Croux's Qn, it is the standard deviation of a normal column. Unlike that, it
    hardly grows with outliers or with the gaps between clusters, so a column that has gaps stands
    out from those that are only noise.
    """
    count = min(len(sample), _QUANTILES)
    ranks = np.linspace(0, len(sample) - 1, count).round().astype(int)
    lower, upper = (ranks[side] for side in np.triu_indices(count, 1))
    origin, spreads = np.empty((2, sample.shape[1]))
    with np.errstate(over="ignore", invalid="ignore"):
        for axis, column in enumerate(_sorted_columns(sample)):
            origin[axis] = column[len(column) // 2]
            spread = _typical(column[upper] - column[lower], _SHORT) / _NORMALLY
            # Between a few repeated values, even the shortest distance is a gap.
            spreads[axis] = spread * np.fmin(1, ((column - origin[axis]) / (spread or 1)).std())
        spreads = np.maximum(spreads, _STEPS_IN_A_SPREAD * rounding_steps(sample))
    if not np.isfinite(spreads).all():
        raise InputError("The points lie too far apart.")
    # A column that is constant here may not be so in all the points.
    return Projection(origin, np.where(spreads > 0, spreads, np.where(origin, abs(origin), 1)))


def rotated(scaling: Projection, sample: Numbers, components: int | None) -> Projection:
    """A rescaling, then enough principal components to decorrelate. Outliers don't sway them."""
    blocks = (scaling.apply(sample[span]) for span in spans_of(sample))
    remoteness = np.concatenate([abs(block).max(axis=1) for block in blocks])
    is_inlier = remoteness <= np.quantile(remoteness, _INLIERS, method="higher")
    return principal_components(scaling, sample[is_inlier], max(_DECORRELATED, components or 0))


def decorrelated(rotation: Projection, sample: Numbers, components: int | None) -> Projection:
    """The principal components, once the clusters have been made round.

    Columns often rise together within a cluster, as all of an animal's measurements do with its
    size. That would draw the clusters out, and hide the directions in which they differ.
    """
    assert rotation.axes is not None
    points = np.nan_to_num(rotation.apply(sample)).clip(-FARTHEST, FARTHEST)
    stretch = _whitening(points[:_NEIGHBOURHOODS])
    second = rotated(Projection(), points @ stretch, components)
    assert second.axes is not None
    return rotation._replace(
        axes=second.axes @ stretch @ rotation.axes,
        shares=second.shares,
        inverse=second.axes @ np.linalg.inv(stretch) @ rotation.axes,
    )


def _whitening(points: Doubles) -> Doubles:
    """The symmetric matrix that whitens the differences between neighbours.

    Their covariance stands for that within the clusters, which are not known yet. Each round finds
    the neighbours anew, after the last one's stretch.
    """
    count, dimensions = points.shape
    rank = min(max(4, int(_NEAR * count)), count - 1)
    shrinkage = min(1, _LEAST_SHRINKAGE + dimensions / count)  # few points show chance directions
    stretch: Doubles = np.eye(dimensions)
    for _ in range(_ROUNDS):
        products = (stretched := points @ stretch) @ stretched.T
        squares = np.add.outer(products.diagonal(), products.diagonal()) - 2 * products
        reach = np.partition(squares, rank)[:, [rank]]
        # Weights that fade, unlike a count of neighbours, don't hang on how ties are rounded.
        weights = (1 - squares / np.maximum(reach, 1 / FARTHEST)).clip(min=0)
        weights += weights.T
        covariance = points.T @ (weights.sum(axis=1)[:, None] * points - weights @ points)
        variances, axes = np.linalg.eigh(covariance)
        variances = variances.clip(min=1 / FARTHEST)
        variances = (1 - shrinkage) * variances / variances.mean() + shrinkage
        stretch = axes / np.sqrt(variances) @ axes.T
    return stretch


def rounding_steps(sample: Numbers) -> Doubles:
    """The usual step between each column's values, such as 1 for counts.

    It is 0 where a few values are repeated alike in several columns, or are all that the table
    has: those are the clusters.
    """
    grades, steps = np.empty((2, sample.shape[1]))
    for axis, gaps in enumerate(map(np.diff, _sorted_columns(sample))):
        grades[axis], steps[axis] = np.count_nonzero(gaps) + 1, _typical(gaps, 0.5)
    is_coarse = (grades > 1) & (grades < _FEWEST_GRADES)
    is_rounded = grades < len(sample)
    if is_coarse.sum() >= min(2, (grades > 1).sum()):
        is_rounded &= grades != len({row.tobytes() for row in sample[:, is_coarse]}) * is_coarse
    return np.where(is_rounded, steps, 0.0)


def _sorted_columns(sample: Numbers) -> Iterator[Doubles]:
    """One at a time, since the sample of a wide table may be all of it."""
    return (np.sort(column.astype(np.float64)) for column in sample.T)


def _typical(lengths: Doubles, quantile: float) -> float:
    """A quantile of those above 0, or else 0."""
    lengths = lengths[lengths > 0]
    rank = int(quantile * (len(lengths) - 1))
    return float(np.partition(lengths, rank)[rank]) if len(lengths) else 0.0
