import numpy as np
import pytest
import textbook

import segmenter

cluster = pytest.importorskip("sklearn.cluster")
from sklearn.base import clone  # noqa: E402
from sklearn.datasets import make_blobs  # noqa: E402
from sklearn.metrics import adjusted_rand_score  # noqa: E402

from segmenter import MeanShift, estimate_bandwidth  # noqa: E402
from segmenter.clustering import stand_ins  # noqa: E402
from segmenter.clustering.projection import Projection, principal_components  # noqa: E402
from segmenter.core.points import sources  # noqa: E402

kernels = pytest.mark.parametrize("kernel", ["flat", "gaussian"])


@kernels
@pytest.mark.parametrize(
    ("count", "dimensions", "centres"), [(15, 3, 3), (300, 1, 2), (900, 4, 15), (6000, 30, 6)]
)
def test_auto_finds_blobs_in_any_units(kernel, count, dimensions, centres):
    points, classes = make_blobs(
        count, dimensions, centers=centres, cluster_std=0.5, random_state=1
    )
    units = 10 ** np.random.default_rng(0).uniform(-9, 9, dimensions)
    found = MeanShift("auto", kernel=kernel).fit(points)
    assert adjusted_rand_score(classes, found.labels_) > 0.99
    other = MeanShift("auto", kernel=kernel, n_jobs=1).fit((points + 50) * units)
    assert np.array_equal(other.labels_, found.labels_)
    assert np.allclose(other.bandwidth_, found.bandwidth_ * units)
    assert np.array_equal(found.predict(points), found.labels_)
    assert np.array_equal(MeanShift(**found.best_params_).fit_predict(points), found.labels_)


@kernels
@pytest.mark.parametrize(
    ("count", "size", "dimensions"), [(2, 10, 2), (3, 6, 1), (3, 8, 2), (6, 7, 8), (8, 80, 3)]
)
def test_clusters_in_a_line_are_found_beside_columns_of_noise(kernel, count, size, dimensions):
    random = np.random.default_rng(0)
    classes = np.arange(count * size) % count
    points = random.normal(size=(len(classes), dimensions))
    points[:, -1] += 10 * classes
    found = MeanShift("auto", kernel=kernel).fit(points)
    assert found.labels_.tolist() == classes.tolist()
    rescaled = points * 10 ** random.uniform(-9, 9, dimensions)
    assert np.array_equal(MeanShift("auto", kernel=kernel).fit_predict(rescaled), classes)
    assert np.array_equal(MeanShift(**found.best_params_).fit_predict(points), classes)


def test_one_wide_gap_beats_a_chance_valley_among_columns_of_noise():
    random, classes = np.random.default_rng(1), np.arange(20) % 2
    tables = random.normal(size=(20, 20, 6)) + np.outer(classes, [10, 0, 0, 0, 0, 0])
    counts = [len(MeanShift("auto").fit(points).cluster_centers_) for points in tables]
    assert counts.count(2) >= 19


@pytest.mark.parametrize("total", [1, 98765.4])
def test_the_scale_of_fractional_weights_makes_no_clusters(total):
    random = np.random.default_rng(0)
    for points in random.normal(size=(4, 200, 2)):
        weights = random.uniform(0.5, 1, 200)
        found = MeanShift("auto").fit(points, sample_weight=weights / weights.sum() * total)
        assert len(found.cluster_centers_) == 1


def test_chance_gaps_in_small_tables_seldom_make_clusters():
    random = np.random.default_rng(0)
    sizes = [(rows, columns) for rows in range(15, 55, 10) for columns in (1, 2, 4)]
    draws = random.normal, random.uniform, random.lognormal
    tables = [draw(size=size) for draw in draws for size in sizes]
    assert np.mean([MeanShift("auto").fit_predict(points).any() for points in tables]) < 0.1


def test_clusters_that_a_common_factor_draws_out_are_found():
    random = np.random.default_rng(0)
    classes = np.arange(450) % 3
    points = random.normal(size=(450, 5)) + random.normal(0, 5, (450, 1))
    points[:, :2] += np.array([[0, 0], [7, 0], [0, 7]])[classes]
    found = MeanShift("auto").fit(points)
    assert found.best_params_["decorrelate"] and adjusted_rand_score(classes, found.labels_) > 0.95
    assert np.array_equal(MeanShift(**found.best_params_).fit_predict(points), found.labels_)
    assert np.array_equal(MeanShift("auto").fit_predict(points * [1, 9, 1e5, 1, 1]), found.labels_)


@pytest.mark.parametrize("dimensions", [1, 2, 6])
def test_decorrelated_centres_are_in_the_columns_units(dimensions):
    random = np.random.default_rng(0)
    points = random.normal(size=(200, dimensions)) @ random.normal(size=(dimensions, dimensions))
    found = MeanShift(1e-6, decorrelate=True).fit(points + 50)
    assert np.allclose(found.cluster_centers_, points + 50)


@pytest.mark.parametrize("decorrelate", [False, True])
def test_centres_in_few_components_lie_amid_their_rows(decorrelate):
    points, classes = make_blobs(300, 8, centers=5, center_box=(-60, 60), random_state=1)
    weights = np.random.default_rng(0).integers(1, 4, len(points))
    found = MeanShift(2, kernel="gaussian", rescale=True, decorrelate=decorrelate, n_components=3)
    found.fit(points, sample_weight=weights)
    assert adjusted_rand_score(classes, found.labels_) == 1
    centres = found.cluster_centers_[found.labels_]
    means = np.array([points[classes == n].mean(axis=0) for n in classes])
    assert abs(centres - means).max() < 0.5
    assert np.allclose(found.shifted_points_, centres, atol=0.01)
    assert np.allclose([path[-1] for path in found.paths(points[:9])], centres[:9], atol=0.01)


def test_a_stray_row_that_joins_a_cluster_ends_where_it_is():
    points, _ = make_blobs(300, 5, centers=3, random_state=1)
    points[0] += [25, -25, 0, 25, 0]
    found = MeanShift(2, rescale=True, n_components=2, min_cluster_size=9).fit(points)
    assert np.bincount(found.labels_).min() >= 9
    assert np.allclose(found.shifted_points_[0], points[0], atol=1e-3)


def test_a_long_tail_joins_its_cluster():
    points, _ = make_blobs(400, centers=[[0, 0], [9, 0]], random_state=0)
    tail = np.column_stack([25 * 1.6 ** np.arange(8), np.zeros(8)])
    found = MeanShift(1.5, min_cluster_size=10).fit(np.concatenate([points, tail, [[0, 1e4]]]))
    assert np.bincount(found.labels_).tolist() == [208, 200, 1]


def test_flags_counts_and_constants_make_no_clusters_and_a_slip_stays_alone():
    random = np.random.default_rng(0)
    points, classes = make_blobs(600, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    points = np.column_stack([points.round(), random.integers(2, size=600), np.full(600, 7)])
    points[0, 0] = 1e9
    found = MeanShift("auto", kernel="gaussian").fit(points)
    assert np.flatnonzero(found.labels_ >= 3).tolist() == [0]
    assert adjusted_rand_score(classes, found.labels_) > 0.98


@pytest.mark.parametrize("draw", ["normal", "uniform", "poisson"])
@pytest.mark.parametrize("dimensions", [2, 8])
def test_noise_is_one_cluster(draw, dimensions):
    points = getattr(np.random.default_rng(0), draw)(size=(500, dimensions))
    assert not MeanShift("auto", kernel="gaussian").fit_predict(points).any()


@kernels
@pytest.mark.parametrize(
    ("points", "labels"),
    [
        ([[5, 5]], [0]),
        ([[5, 5, 5]] * 40, [0] * 40),
        ([[1, 2, 3, 4], [2, 1, 9, 9]], [0, 0]),
        ([[0, 0]] * 50 + [[1, 1]] * 40, [0] * 50 + [1] * 40),
    ],
)
def test_auto_takes_few_or_repeated_rows(kernel, points, labels):
    assert MeanShift("auto", kernel=kernel).fit_predict(points).tolist() == labels


@kernels
@pytest.mark.parametrize("bandwidth", [None, "auto", 6])
@pytest.mark.parametrize("dimensions", [2, 20])
def test_a_weight_counts_as_that_many_rows(kernel, bandwidth, dimensions):
    points, _ = make_blobs(400, dimensions, random_state=1)
    weights = np.random.default_rng(0).integers(4, size=400)
    repeated = MeanShift(bandwidth, kernel=kernel).fit(points.repeat(weights, axis=0))
    weighted = MeanShift(bandwidth, kernel=kernel).fit(points, sample_weight=weights)
    assert np.allclose(weighted.cluster_centers_, repeated.cluster_centers_, atol=0.01)
    assert np.array_equal(weighted.labels_, repeated.predict(points))


@kernels
def test_large_weighted_data_have_their_weighted_mean_as_mode(kernel):
    points = np.random.default_rng(0).random((9000, 2))
    weights = points[:, 0] ** 4 * 1e-9
    found = MeanShift(30, kernel=kernel).fit(points, sample_weight=weights)
    assert np.allclose(found.cluster_centers_, np.average(points, 0, weights), atol=0.01)


@pytest.mark.parametrize("weights", [[1, 2], [1, -1, 1], [0, 0, 0], [1, np.nan, 1], "abc"])
def test_bad_weights_are_refused(weights):
    with pytest.raises(segmenter.SegmenterError):
        MeanShift(1).fit([[0], [1], [2]], sample_weight=weights)


@pytest.mark.parametrize("given", [{}, {"quantile": 0.1}, {"n_samples": 99, "random_state": 3}])
def test_estimate_bandwidth_is_scikit_learns(given):
    points, _ = make_blobs(300, random_state=0)
    expected = cluster.estimate_bandwidth(points, **given)
    assert estimate_bandwidth(points, **given) == pytest.approx(expected)


def test_a_series_of_bandwidths_is_matched_by_name():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(make_blobs(random_state=0)[0], columns=["a", "b"])
    assert MeanShift(pandas.Series({"b": 9, "a": 2})).fit(frame).bandwidth_.tolist() == [2, 9]
    assert MeanShift(pandas.Series([9, 2])).fit(frame).bandwidth_.tolist() == [9, 2]
    with pytest.raises(ValueError, match="'a'"):
        MeanShift(pandas.Series({"b": 9, "c": 2})).fit(frame)


def test_components_are_scikit_learns():
    from sklearn.decomposition import PCA

    points, _ = make_blobs(200, 6, random_state=0)
    reduction = PCA(2).fit(points)
    expected = MeanShift(3).fit(reduction.transform(points)).cluster_centers_
    found = MeanShift(3, n_components=2).fit(points).cluster_centers_
    assert np.allclose(found, reduction.inverse_transform(expected), atol=1e-3)


def test_a_long_table_is_labelled_through_a_sample_as_if_every_row_climbed(monkeypatch):
    random = np.random.default_rng(0)
    classes = random.choice(3, 4500, p=[0.5, 0.3, 0.2])
    points = random.normal(np.array([[0, 0], [5, 0], [0, 5]])[classes])
    points[-1] = 1e9, 0
    weights = random.integers(1, 4, len(points))
    monkeypatch.setattr(stand_ins, "_SAMPLED", 1500)
    model = MeanShift(0.7, kernel="gaussian", min_cluster_size=500)
    quick = clone(model).fit(points, sample_weight=weights)
    exact = model.set_params(exact=True).fit(points, sample_weight=weights)
    assert len(quick._model.density.points) <= 1500
    assert np.mean(quick.labels_ == exact.labels_) > 0.99 and quick.labels_.dtype == np.int64
    assert np.allclose(quick.cluster_centers_, exact.cluster_centers_[:3], atol=0.01)
    assert np.allclose(quick.shifted_points_, quick.cluster_centers_[quick.labels_], atol=0.1)
    assert np.array_equal(quick.predict(points), quick.labels_)


@kernels
def test_coarser_pooling_of_many_points_keeps_their_clusters(monkeypatch, kernel):
    points, _ = make_blobs(6000, centers=5 * np.eye(3), random_state=0)
    monkeypatch.setattr(sources, "_CROWDED", 0)
    bandwidth = 2 if kernel == "flat" else 0.9
    quick, exact = (MeanShift(bandwidth, kernel=kernel, exact=e).fit(points) for e in (False, True))
    assert adjusted_rand_score(quick.labels_, exact.labels_) > 0.99
    assert np.array_equal(quick.predict(points), quick.labels_)


@kernels
def test_shortcuts_heed_a_few_heavy_points(kernel):
    points, _ = make_blobs(13_000, centers=6 * np.eye(3), random_state=0)
    weights = np.where(np.arange(len(points)) < 5, 3000, 1)
    bandwidth = 2.5 if kernel == "flat" else 1
    quick = MeanShift(bandwidth, kernel=kernel).fit(points, sample_weight=weights)
    repeated = np.repeat(points, weights, axis=0)
    ends = textbook.climb(repeated, points[:60], bandwidth, kernel, tol=1e-3)
    assert np.mean(np.abs(quick.shifted_points_[:60] - ends).max(axis=1) < 0.05) > 0.9


@pytest.mark.parametrize("shape", [(3000, 60), (30, 6000), (520, 600)])
def test_components_are_scikit_learns_in_any_shape(shape):
    from sklearn.decomposition import PCA

    random = np.random.default_rng(0)
    points = random.integers(-120, 120, shape, np.int8)
    scales = random.uniform(1, 3, shape[1])
    found = principal_components(Projection(np.ones(shape[1]), scales), points, 3)
    expected = PCA(3, svd_solver="full").fit(points / scales)
    assert np.allclose(found.shares, expected.explained_variance_ratio_)
    assert np.allclose(found.apply(points), expected.transform(points / scales))
