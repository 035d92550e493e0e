"""The space in which points climb, and the way back to their own units."""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Doubles, Ints, Numbers
from segmenter.clustering.projection import Projection
from segmenter.core.points.nearest import nearest
from segmenter.core.points.places import Places
from segmenter.core.points.tree import Tree, build_tree
from segmenter.core.runtime.threads import ThreadPool
from segmenter.errors import InputError

_FARTHEST = 1e100  # bandwidths; sums of squares must stay finite


class Residuals(NamedTuple):
    """What the components leave out of the points around each peak, in their own units."""

    peaks: Tree
    means: Doubles


class Frame(NamedTuple):
    """Converts the user's units to bandwidths from a point amid the data, and back."""

    projection: Projection
    origin: Doubles
    bandwidth: float | Doubles
    residuals: Residuals | None = None

    @property
    def widths(self) -> float | Doubles:
        """The bandwidth in the points' own units, unless it is in components."""
        scales, is_reduced = self.projection.scales, self.projection.axes is not None
        if scales is None or (is_reduced and np.ndim(self.bandwidth)):
            return self.bandwidth
        return scales * self.bandwidth

    def inward(self, points: Numbers) -> Doubles:
        with np.errstate(over="ignore"):
            projected = self.projection.apply(points)
            spare = None if np.may_share_memory(projected, points) else projected
            scaled: Doubles = np.subtract(projected, self.origin, out=spare, order="C")
            scaled /= self.bandwidth
        if not max(scaled.max(), -scaled.min()) <= _FARTHEST:
            raise InputError(f"The points lie more than {_FARTHEST:g} bandwidths apart.")
        return scaled

    def outward(self, scaled: Doubles) -> Doubles:
        points = self.projection.undo(scaled * self.bandwidth + self.origin)
        if self.residuals is not None and len(scaled):
            closest, _ = nearest(self.residuals.peaks, np.ascontiguousarray(scaled), ThreadPool(1))
            points += self.residuals.means[closest]
        return points

    def with_residuals(
        self, peaks: Doubles, points: Numbers, labels: Ints, weights: Doubles | None
    ) -> "Frame":
        """The components alone would place a centre where no point is, as at a negative mass."""
        columns = points.shape[1]
        sums, masses = np.zeros((len(peaks), columns)), np.zeros(len(peaks))
        for span, places in Places(points, self.inward).blocks():
            owners = labels[span].astype(np.int64)
            nearness = np.exp(-np.square(places - peaks[owners]).sum(axis=1) / 2) * (owners >= 0)
            nearness *= 1 if weights is None else weights[span]
            weighted = (points[span] - self.outward(places)) * nearness[:, None]
            cells = owners[:, None] * columns + np.arange(columns)
            np.add.at(sums.ravel(), cells.ravel(), weighted.ravel())  # far quicker than by rows
            np.add.at(masses, owners, nearness)
        sums /= np.where(masses, masses, 1)[:, None]
        return self._replace(residuals=Residuals(build_tree(peaks), sums))
