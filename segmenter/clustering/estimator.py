"""Mean shift as a scikit-learn estimator."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from segmenter.arrays import Doubles, Longs
from segmenter.clustering.automatic import choose
from segmenter.clustering.bandwidth import QUANTILE, neighbour_radius
from segmenter.clustering.clusters import cluster
from segmenter.clustering.parameters import Assignment, ClusterSettings, default_kernel
from segmenter.clustering.sampling import SAMPLE_SIZE
from segmenter.core.runtime.threads import ThreadPool, core_count
from segmenter.errors import InputError, MissingExtraError, SettingError
from segmenter.settings import Kernel

try:
    from sklearn.base import BaseEstimator, ClusterMixin
    from sklearn.utils import check_random_state
    from sklearn.utils.validation import check_array, check_is_fitted, validate_data
except ImportError as error:
    raise MissingExtraError.of("MeanShift", "points") from error


_NEGLIGIBLE = 1e-20  # of the largest weight; the kernels sum in float32


class MeanShift(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Mean shift clustering: each point climbs the density, and its mode is its cluster.

    Parameters
    ----------
    bandwidth : float, array-like of shape (n_features,), "auto" or None, default=None
        The flat kernel's radius, or the Gaussian's standard deviation. A pandas Series or a dict
        is matched to the columns by name. None takes `estimate_bandwidth`. "auto" rescales the
        features, and chooses the bandwidth, `decorrelate`, `n_components` and `min_cluster_size`
        that give the most stable clusters.
    kernel : {"flat", "gaussian"} or None, default=None
        How the points in a window are weighed. None is Gaussian with "auto", and else flat.
    rescale : bool, default=False
        Divide each feature by its spread first. The bandwidth is then in spreads.
    decorrelate : bool, default=False
        Rescale, and undo the correlation of the features within clusters, which makes them round.
    n_components : int or None, default=None
        Reduce to this many principal components first.
    min_cluster_size : int, default=1
        A cluster of fewer points, or less weight, joins the nearest that has this many, unless it
        lies far beyond them all.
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
        The bandwidth used. After rescaling, it is given in each feature's own unit.
    best_params_ : dict
        With "auto", the parameters that repeat the fit.
    n_iter_ : int
        The steps of the longest climb.

    References
    ----------
    D. Comaniciu and P. Meer, "Mean shift: a robust approach toward feature space analysis",
    IEEE Transactions on Pattern Analysis and Machine Intelligence 24(5), 2002.

    Examples
    --------
    >>> MeanShift(bandwidth=2).fit_predict([[0, 0], [0, 1], [1, 0], [9, 9], [9, 8]])
    array([0, 0, 0, 1, 1])
    """

    def __init__(
        self,
        bandwidth: ArrayLike | None = None,
        *,
        kernel: Kernel | None = None,
        rescale: bool = False,
        decorrelate: bool = False,
        n_components: int | None = None,
        min_cluster_size: int = 1,
        tol: float = ClusterSettings.tol,
        merge_distance: float = ClusterSettings.merge_distance,
        assign_labels: Assignment = ClusterSettings.assign_labels,
        exact: bool = False,
        seeds: ArrayLike | None = None,
        bin_seeding: bool = False,
        min_bin_freq: int = 1,
        cluster_all: bool = True,
        n_jobs: int | None = None,
        max_iter: int = ClusterSettings.max_iter,
    ) -> None:
        self.bandwidth = bandwidth
        self.kernel = kernel
        self.rescale = rescale
        self.decorrelate = decorrelate
        self.n_components = n_components
        self.min_cluster_size = min_cluster_size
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

    def fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the rows of `X`. `y` is ignored.

        A row of weight 3 counts as three rows. Weights with fractions are scaled to a mean of 1.
        """
        points, pool = self._points(X, reset=True), _pool(self.n_jobs)
        is_automatic = isinstance(self.bandwidth, str) and self.bandwidth == "auto"
        settings = ClusterSettings(
            bandwidth=_by_name(self.bandwidth, getattr(X, "columns", None)),
            kernel=default_kernel(is_automatic=is_automatic)
            if self.kernel is None
            else self.kernel,
            rescale=self.rescale,
            decorrelate=self.decorrelate,
            components=self.n_components,
            min_cluster_size=self.min_cluster_size,
            tol=self.tol,
            merge_distance=self.merge_distance,
            max_iter=self.max_iter,
            assign_labels=self.assign_labels,
            exact=self.exact,
            cluster_all=self.cluster_all,
            min_bin_freq=self.min_bin_freq if self.bin_seeding else 1,
        )
        counted, weights = _weighed(points, sample_weight)
        if is_automatic:
            settings = choose(counted, weights, replace(settings, bandwidth=None), pool).settings
            self.best_params_ = {
                "bandwidth": settings.bandwidth,
                "kernel": settings.kernel,
                "rescale": settings.rescale,
                "decorrelate": settings.decorrelate,
                "n_components": settings.components,
                "min_cluster_size": settings.min_cluster_size,
            }
        found = cluster(
            counted, settings, pool, weights=weights, seeds=self._seeds(points.shape[1])
        )
        self.cluster_centers_ = found.centres[:]
        if len(counted) == len(points):
            self.labels_, self.shifted_points_ = found.labels.astype(np.int64), found.shifted()
        else:
            self.labels_ = found.model.predict(points, pool)
            self.shifted_points_ = found.model.shift(points, pool)
        self.bandwidth_ = found.model.frame.widths
        self.n_iter_ = found.steps
        self._model = found.model
        return self

    def predict(self, X: ArrayLike) -> Longs:
        """The cluster that each row of `X` climbs to, on the density of the fitted points."""
        check_is_fitted(self)
        return self._model.predict(self._points(X), _pool(self.n_jobs))

    def paths(self, X: ArrayLike) -> list[Doubles]:
        """For each row of `X`, its positions from start to mode: (steps + 1, n_features)."""
        check_is_fitted(self)
        return self._model.paths(self._points(X), _pool(self.n_jobs))

    def _points(self, X: ArrayLike, *, reset: bool = False) -> Doubles:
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


def estimate_bandwidth(
    X: ArrayLike,
    *,
    quantile: float = QUANTILE,
    n_samples: int | None = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """The mean radius around a point that holds a share of the points: scikit-learn's rule.

    Unlike scikit-learn's, it is never 0, and a few far points don't inflate it.

    Parameters
    ----------
    X : array-like of shape (n_points, n_features)
    quantile : float, default=0.3
        The share, from 0 to 1. It should be under that of the smallest cluster.
    n_samples : int or None, default=None
        How many points to measure on. None takes up to 2,000.
    random_state : int, RandomState or None, default=0
        Draws the `n_samples` points.
    n_jobs : int or None, default=None
        Threads, as in `MeanShift`.
    sample_weight : array-like of shape (n_points,) or None, default=None
        How many points each row counts as.

    Examples
    --------
    >>> estimate_bandwidth([[0], [1], [8], [9]], quantile=0.5)
    1.0
    """
    if not (isinstance(quantile, Real) and 0 <= float(quantile) <= 1):
        raise SettingError(f"quantile must be a number from 0 to 1, not {quantile!r}.")
    try:
        points, weights = _weighed(check_array(X, dtype=np.float64), sample_weight)
    except ValueError as error:
        raise InputError(str(error)) from error
    if n_samples is not None:
        if not (isinstance(n_samples, Integral) and n_samples >= 1):
            raise SettingError(f"n_samples must be a whole number above 0, not {n_samples!r}.")
        drawn = check_random_state(random_state).permutation(len(points))[:n_samples]
        points, weights = points[drawn], None if weights is None else weights[drawn]
    size = n_samples or SAMPLE_SIZE
    return neighbour_radius(points, weights, _pool(n_jobs), quantile=quantile, sample_size=size)


def _pool(n_jobs: int | None) -> ThreadPool:
    jobs = -1 if n_jobs is None else n_jobs
    if not isinstance(jobs, Integral) or jobs == 0:
        raise SettingError(f"n_jobs must be None or a whole number other than 0, not {jobs!r}.")
    return ThreadPool(int(jobs) if jobs > 0 else max(1, core_count() + 1 + int(jobs)))


def _by_name(bandwidth: Any, columns: Any) -> Any:
    """A Series or dict of bandwidths in the order of the columns, where both have names."""
    if not hasattr(bandwidth, "keys"):
        return bandwidth
    names = list(bandwidth.keys())
    if columns is not None and all(column in names for column in columns):
        return [bandwidth[column] for column in columns]
    if isinstance(bandwidth, Mapping) and columns is None:
        raise SettingError("The bandwidths have names, but the columns of X have none.")
    if columns is None or names == list(range(len(names))):
        return [bandwidth[name] for name in names]
    missing = [column for column in columns if column not in names]
    raise SettingError(f"No bandwidth is named for the columns {missing}.")


def _weighed(points: Doubles, sample_weight: ArrayLike | None) -> tuple[Doubles, Doubles | None]:
    """The points that have any weight, and their weights, or None if each is 1."""
    if sample_weight is None:
        return points, None
    try:
        weights = np.asarray(sample_weight, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"sample_weight must be numbers: {error}") from error
    if weights.shape not in ((), (len(points),)):
        raise InputError(f"sample_weight has the shape {weights.shape}, not ({len(points)},).")
    weights = np.broadcast_to(weights, len(points))
    if not (weights.min() >= 0 and 0 < weights.sum() < np.inf):
        raise InputError("The sample weights must be finite, not negative, and not all zero.")
    counts = weights > _NEGLIGIBLE * weights.max()
    weights = weights[counts]
    if (weights % 1).any():  # they count no rows, so only their ratios tell
        weights = weights / weights.mean()
    return points[counts], None if (weights == 1).all() else weights
