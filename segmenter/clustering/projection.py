"""Rescaling points, and reducing them to their principal components."""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Doubles, Numbers
from segmenter.clustering.parameters import ClusterSettings
from segmenter.clustering.sampling import sample_of
from segmenter.errors import InputError, SettingError

FARTHEST = 1e6  # spreads; outliers are held within it, so that their squares fit
_STEPS_IN_A_SPREAD = 3  # at least, so that a flag or a count doesn't outweigh the measurements
_QUANTILES = 160  # of a column, whose pairs stand for all pairs
_SHORT = 0.1  # a quantile of the distances between a column's values
_NORMALLY = 0.1777  # its value for a standard normal variable
_FEWEST_GRADES = 5
_INLIERS = 0.99
_BLOCK_VALUES = 2**18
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
        rows = _BLOCK_VALUES // len(self.origin) + 1
        with np.errstate(over="ignore", invalid="ignore"):
            for start in range(0, len(points), rows):
                block = points[start : start + rows] - self.origin
                block /= 1 if self.scales is None else self.scales
                projected[start : start + rows] = (
                    block if self.axes is None else block @ self.axes.T
                )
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
            whole = decorrelated(rotated(scaling, sample), sample, count)
            return whole.leading(count) if count else whole
        return rotated(scaling, sample).leading(count) if count else scaling
    if count:
        rows = points if weights is None else sample_of(points, weights, len(points))
        return principal_components(Projection(), rows).leading(count)
    return Projection()


def principal_components(scaling: Projection, points: Numbers) -> Projection:
    """A scaling, then all the components by variance. scikit-learn's is slow to import."""
    points = scaling.apply(points)
    mean = points.mean(axis=0)
    centred = points - mean
    centred /= max(centred.max(), -centred.min()) or 1  # the squares must stay in range
    if not np.isfinite(centred).all():
        raise InputError("The points lie too far apart.")
    if len(points) >= points.shape[1] or len(points) == 1:
        variances, columns = np.linalg.eigh(centred.T @ centred)
        variances, axes = variances[::-1].clip(min=0), columns.T[::-1]
    else:
        _, lengths, axes = np.linalg.svd(centred, full_matrices=False)
        variances = lengths**2
    axes = axes * np.sign(np.take_along_axis(axes, np.abs(axes).argmax(axis=1)[:, None], axis=1))
    shares = variances / (variances.sum() or 1)
    return Projection(scaling.undo(mean), scaling.scales, axes, shares, inverse=axes)


def rescaling(sample: Doubles) -> Projection:
    """Divide each column by its spread: a low quantile of the distances between its values.

    As Rousseeuw and Croux's Qn, it is the standard deviation of a normal column. Unlike that, it
    hardly grows with outliers or with the gaps between clusters, so a column that has gaps stands
    out from those that are only noise.
    """
    ordered = np.sort(sample, axis=0)
    count = min(len(sample), _QUANTILES)
    ranks = np.linspace(0, len(sample) - 1, count).round().astype(int)
    lower, upper = (ranks[side] for side in np.triu_indices(count, 1))
    with np.errstate(over="ignore", invalid="ignore"):
        shortest = [_typical(column[upper] - column[lower], _SHORT) for column in ordered.T]
        least = _STEPS_IN_A_SPREAD * rounding_steps(sample)
        spreads = np.array(shortest) / _NORMALLY
        # Between a few repeated values, even the shortest distance is a gap.
        units = np.where(spreads > 0, spreads, 1)
        spreads *= np.fmin(1, ((sample - sample[0]) / units).std(axis=0))
        spreads = np.maximum(spreads, least)
    if not np.isfinite(spreads).all():
        raise InputError("The points lie too far apart.")
    origin = ordered[len(sample) // 2]
    # A column that is constant here may not be so in all the points.
    return Projection(origin, np.where(spreads > 0, spreads, np.where(origin, abs(origin), 1)))


def rotated(scaling: Projection, sample: Doubles) -> Projection:
    """A rescaling followed by the principal components, which outliers don't sway."""
    remoteness = np.abs(scaling.apply(sample)).max(axis=1)
    is_inlier = remoteness <= np.quantile(remoteness, _INLIERS, method="higher")
    return principal_components(scaling, sample[is_inlier])


def decorrelated(rotation: Projection, sample: Doubles, components: int | None) -> Projection:
    """The principal components, once the clusters have been made round.

    Columns often rise together within a cluster, as all of an animal's measurements do with its
    size. That would draw the clusters out, and hide the directions in which they differ.
    """
    rotation = rotation.leading(max(_DECORRELATED, components or 0))
    assert rotation.axes is not None
    points = np.nan_to_num(rotation.apply(sample)).clip(-FARTHEST, FARTHEST)
    stretch = _whitening(points[:_NEIGHBOURHOODS])
    second = rotated(Projection(), points @ stretch)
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


def rounding_steps(sample: Doubles) -> Doubles:
    """The usual step between each column's values, such as 1 for counts.

    It is 0 where a few values are repeated alike in several columns, or are all that the table
    has: those are the clusters.
    """
    gaps = np.diff(np.sort(sample, axis=0), axis=0)
    grades = np.count_nonzero(gaps, axis=0) + 1
    is_coarse = (grades > 1) & (grades < _FEWEST_GRADES)
    is_rounded = grades < len(sample)
    if is_coarse.sum() >= min(2, (grades > 1).sum()):
        is_rounded &= grades != len({row.tobytes() for row in sample[:, is_coarse]}) * is_coarse
    return np.where(is_rounded, [_typical(column, 0.5) for column in gaps.T], 0.0)


def _typical(lengths: Doubles, quantile: float) -> float:
    """A quantile of those above 0, or else 0."""
    lengths = lengths[lengths > 0]
    rank = int(quantile * (len(lengths) - 1))
    return float(np.partition(lengths, rank)[rank]) if len(lengths) else 0.0
