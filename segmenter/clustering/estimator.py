"""Mean shift as a scikit-learn estimator."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from segmenter.arrays import Doubles, Longs
from segmenter.clustering.clusters import cluster
from segmenter.clustering.parameters import Assignment, Options
from segmenter.core.runtime.threads import ThreadPool, core_count
from segmenter.errors import InputError, MissingExtraError, SettingError
from segmenter.settings import Kernel

try:
    from sklearn.base import BaseEstimator, ClusterMixin
    from sklearn.utils.validation import check_array, check_is_fitted, validate_data
except ImportError as error:
    raise MissingExtraError.of("MeanShift", "points") from error


class MeanShift(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Mean shift clustering: each point climbs the density, and its mode is its cluster.

    Parameters
    ----------
    bandwidth : float, array-like of shape (n_features,) or None, default=None
        The flat kernel's radius, or the Gaussian's standard deviation. None estimates it.
    kernel : {"flat", "gaussian"}, default="flat"
        How the points in a window are weighed.
    tol : float, default=1e-4
        A point has converged once its step is no longer than this, in bandwidths.
    merge_distance : float, default=1.0
        A mode joins the nearest denser one within this distance, in bandwidths.
    assign_labels : {"mode", "nearest"}, default="mode"
        Label each point by the mode that it climbs to, or by the nearest centre.
    exact : bool, default=False
        Take no shortcuts on more than 5,000 points. The time then grows with their square.
    seeds : array-like of shape (n_seeds, n_features) or None, default=None
        Only the modes that these climb to become clusters.
    bin_seeding : bool, default=False
        Apply `min_bin_freq`. It is not needed for speed.
    min_bin_freq : int, default=1
        Only points in a bin, one bandwidth wide, that holds this many can found a cluster.
    cluster_all : bool, default=True
        If False, points farther than one bandwidth from every centre get the label -1.
    n_jobs : int or None, default=None
        Threads. None and -1 use all cores, -2 all but one. The result never depends on it.
    max_iter : int, default=300
        The most steps that a point takes.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The densest mode of each cluster, largest cluster first.
    labels_ : ndarray of shape (n_samples,)
        Each point's cluster.
    shifted_points_ : ndarray of shape (n_samples, n_features)
        Where each point's climb ended.
    bandwidth_ : float or ndarray of shape (n_features,)
        The bandwidth used.
    n_iter_ : int
        The steps of the longest climb.
    """

    def __init__(
        self,
        bandwidth: ArrayLike | None = None,
        *,
        kernel: Kernel = Options.kernel,
        tol: float = Options.tol,
        merge_distance: float = Options.merge_distance,
        assign_labels: Assignment = Options.assign_labels,
        exact: bool = False,
        seeds: ArrayLike | None = None,
        bin_seeding: bool = False,
        min_bin_freq: int = 1,
        cluster_all: bool = True,
        n_jobs: int | None = None,
        max_iter: int = Options.max_iter,
    ) -> None:
        self.bandwidth = bandwidth
        self.kernel = kernel
        self.tol = tol
        self.merge_distance = merge_distance
        self.assign_labels = assign_labels
        self.exact = exact
        self.seeds = seeds
        self.bin_seeding = bin_seeding
        self.min_bin_freq = min_bin_freq
        self.cluster_all = cluster_all
        self.n_jobs = n_jobs
        self.max_iter = max_iter

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Cluster the rows of `X`. `y` is ignored."""
        options = Options(
            bandwidth=self.bandwidth,
            kernel=self.kernel,
            tol=self.tol,
            merge_distance=self.merge_distance,
            max_iter=self.max_iter,
            assign_labels=self.assign_labels,
            exact=self.exact,
            cluster_all=self.cluster_all,
            min_bin_freq=self.min_bin_freq if self.bin_seeding else 1,
        )
        points = self._points(X, reset=True)
        found = cluster(points, options, self._pool(), self._seeds(points.shape[1]))
        self.cluster_centers_ = found.centres
        self.labels_ = found.labels
        self.shifted_points_ = found.shifted
        self.bandwidth_ = found.bandwidth
        self.n_iter_ = found.steps
        self._model = found.model
        return self

    def predict(self, X: ArrayLike) -> Longs:
        """The cluster that each row of `X` climbs to, on the density of the fitted points."""
        check_is_fitted(self)
        return self._model.predict(self._points(X), self._pool())

    def paths(self, X: ArrayLike) -> list[Doubles]:
        """For each row of `X`, its positions from start to mode: (steps + 1, n_features)."""
        check_is_fitted(self)
        return self._model.paths(self._points(X), self._pool())

    def _points(self, X: ArrayLike, reset: bool = False) -> Doubles:
        try:
            points: Doubles = validate_data(self, X, dtype=np.float64, reset=reset)
        except ValueError as error:
            raise InputError(str(error)) from error
        return points

    def _seeds(self, dimensions: int) -> Doubles | None:
        if self.seeds is None:
            return None
        try:
            seeds: Doubles = check_array(self.seeds, dtype=np.float64, input_name="seeds")
        except ValueError as error:
            raise SettingError(f"The seeds can't be used: {error}") from error
        if seeds.shape[1] != dimensions:
            raise SettingError(f"The seeds have {seeds.shape[1]} features, but X has {dimensions}.")
        return seeds

    def _pool(self) -> ThreadPool:
        jobs = -1 if self.n_jobs is None else self.n_jobs
        if not isinstance(jobs, Integral) or jobs == 0:
            raise SettingError(f"n_jobs must be None or a whole number other than 0, not {jobs!r}.")
        return ThreadPool(int(jobs) if jobs > 0 else max(1, core_count() + 1 + int(jobs)))
