import json
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import textbook
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import segmenter

cluster = pytest.importorskip("sklearn.cluster")
from sklearn.datasets import make_blobs  # noqa: E402
from sklearn.metrics import adjusted_rand_score  # noqa: E402
from sklearn.utils.estimator_checks import check_estimator  # noqa: E402

from segmenter import MeanShift  # noqa: E402

TABLES = Path(__file__).parent.parent / "data" / "tables"
kernels = pytest.mark.parametrize("kernel", ["flat", "gaussian"])


def blobs(count=300, dimensions=2, spread=0.7):
    centres = np.zeros((3, dimensions))
    centres[1, 0] = centres[2, -1] = 12
    centres[2, 0] -= 24 * (dimensions == 1)
    return make_blobs(count, centers=centres, cluster_std=spread, random_state=0)


@kernels
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_is_a_scikit_learn_estimator(kernel):
    assert {check["status"] for check in check_estimator(MeanShift(kernel=kernel))} <= {
        "passed",
        "skipped",
    }


@pytest.mark.parametrize("case", json.loads((TABLES / "expected.json").read_text()))
def test_gives_the_expected_answers(case):
    layout = {"delimiter": ",", "skiprows": 1} if case["file"].endswith(".csv") else {}
    points = np.loadtxt(TABLES / case["file"], **layout)
    found = MeanShift(case["bandwidth"], kernel=case["kernel"]).fit(points)
    apart, sizes = cdist(case["centers"], found.cluster_centers_), np.bincount(found.labels_)
    assert apart.min(axis=1).max() < case["tolerance"]
    assert sizes[apart.argmin(axis=1)].tolist() == case["sizes"]
    assert sizes.tolist() == sorted(case["sizes"], reverse=True)


@given(
    st.integers(1, 400),
    st.sampled_from([1, 2, 3, 7, 16, 30, 70]),
    st.floats(0.3, 2),
    st.sampled_from(["flat", "gaussian"]),
    st.sampled_from([0, 1e4]),
)
def test_a_step_is_the_textbook_step(count, dimensions, width, kernel, gap):
    random = np.random.default_rng(count)
    points = random.normal(size=(count, dimensions))
    points[::3] += gap
    bandwidth = width * np.sqrt(dimensions) / (2 if kernel == "gaussian" else 1)
    found = MeanShift(bandwidth, kernel=kernel, max_iter=1).fit(points)
    errors = np.abs(found.shifted_points_ - textbook.step(points, points, bandwidth, kernel))
    on_edge = (np.abs(cdist(points, points) / bandwidth - 1) < 1e-5).any(axis=1)
    assert errors[~on_edge].max(initial=0) < 1e-4 * bandwidth


@kernels
@pytest.mark.parametrize("dimensions", [2, 5, 40])
def test_points_end_where_the_textbook_does(kernel, dimensions):
    points, _ = blobs(400, dimensions, spread=2)
    bandwidth = np.sqrt(dimensions) * (2.4 if kernel == "flat" else 1)
    found = MeanShift(bandwidth, kernel=kernel).fit(points)
    errors = np.abs(found.shifted_points_ - textbook.climb(points, points, bandwidth, kernel))
    assert np.mean(errors.max(axis=1) < 1e-3 * bandwidth) > 0.99
    assert np.array_equal(found.predict(points), found.labels_)


@pytest.mark.parametrize("bandwidth", [2, 5, 9, 40])
def test_few_points_in_many_dimensions_climb_as_in_the_textbook(bandwidth):
    random = np.random.default_rng(0)
    points = random.normal(size=(150, 3)) @ random.normal(size=(3, 90))
    points = points + 30 * (bandwidth == 40) * (np.arange(150) % 2)[:, None]
    found = MeanShift(bandwidth).fit(points)
    assert found._model.density.panels.of_pairs is not None
    expected = textbook.climb(points, points, bandwidth, "flat")
    assert np.allclose(found.shifted_points_, expected, atol=1e-3)
    assert np.array_equal(found.predict(points[::-1]), found.labels_[::-1])
    strangers = random.normal(0, 100, (20, 90))
    nearest = cdist(strangers, points).argmin(axis=1)
    assert np.array_equal(found.predict(strangers), found.labels_[nearest])


@kernels
@pytest.mark.parametrize("dimensions", [2, 5])
def test_shortcuts_on_large_data_keep_the_labels(kernel, dimensions):
    points, _ = blobs(15_000, dimensions, spread=2.5)
    bandwidth = np.sqrt(dimensions) * (2.4 if kernel == "flat" else 1)
    found = MeanShift(bandwidth, kernel=kernel).fit(points)
    ends = textbook.climb(points, points[:150], bandwidth, kernel, tol=1e-3)
    assert np.mean(cdist(ends, found.cluster_centers_).argmin(axis=1) == found.labels_[:150]) > 0.98
    assert np.median(np.abs(ends - found.shifted_points_[:150])) < 0.02 * bandwidth
    assert np.array_equal(found.predict(points[::-7]), found.labels_[::-7])


def test_exact_takes_no_shortcuts():
    points, _ = blobs(6000)
    found = MeanShift(1.5, exact=True, max_iter=1).fit(points)
    errors = np.abs(found.shifted_points_[:99] - textbook.step(points, points[:99], 1.5, "flat"))
    assert np.median(errors) < 1e-6


@kernels
@pytest.mark.parametrize(("count", "dimensions"), [(3000, 2), (20_000, 3), (500, 60)])
def test_threads_change_nothing(kernel, count, dimensions):
    points, _ = blobs(count, dimensions, spread=2)
    one, many = (MeanShift(kernel=kernel, n_jobs=jobs).fit(points) for jobs in (1, 4))
    assert np.array_equal(one.shifted_points_, many.shifted_points_)
    assert np.array_equal(one.labels_, many.labels_)


@kernels
@pytest.mark.parametrize("dimensions", [1, 2, 20])
@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1, 1.7e9), (1e3, 1.7e15), (1e-200, 0)])
def test_scale_and_offset_change_nothing(kernel, dimensions, scale, offset):
    points, _ = blobs(dimensions=dimensions)
    plain, moved = (MeanShift(kernel=kernel).fit(x) for x in (points, points * scale + offset))
    assert np.array_equal(plain.labels_, moved.labels_)
    assert np.allclose((moved.cluster_centers_ - offset) / scale, plain.cluster_centers_, atol=0.01)


@kernels
@pytest.mark.parametrize("count", [300, 9000])
def test_groups_far_apart_keep_their_detail(kernel, count):
    points, classes = blobs(count)
    found = MeanShift(3, kernel=kernel).fit(np.concatenate([points, points + 1e11]))
    assert adjusted_rand_score(np.concatenate([classes, classes + 3]), found.labels_) == 1


def test_a_bandwidth_for_each_dimension_is_a_change_of_units():
    points, classes = blobs()
    found = MeanShift([3, 3000]).fit(points * [1, 1000])
    assert adjusted_rand_score(classes, found.labels_) == 1
    assert found.bandwidth_.tolist() == [3, 3000]
    assert np.allclose(found.cluster_centers_, MeanShift(3).fit(points).cluster_centers_ * [1, 1e3])


def test_a_point_exactly_one_bandwidth_away_is_in_the_window():
    found = MeanShift(0.5, max_iter=1).fit([[0.1, 0.2], [0.4, 0.6]])
    assert np.allclose(found.shifted_points_, [0.25, 0.4])


@kernels
@pytest.mark.parametrize(
    ("points", "labels"),
    [
        ([[5, 5]], [0]),
        ([[5, 5]] * 40, [0] * 40),
        ([[0, 0]] * 50 + [[1, 1]] * 40, [0] * 50 + [1] * 40),
        ([[0], [0.1], [9]], [0, 0, 1]),
        ([[0, 0], [0, 1], [9, 9], [9, 10]], [0, 0, 1, 1]),
        ([[0, 0]] * 20_000 + [[3, 4]], [0] * 20_000 + [1]),
    ],
)
def test_repeated_or_few_rows_get_a_bandwidth_and_seeds(kernel, points, labels):
    found = MeanShift(kernel=kernel, bin_seeding=True, min_bin_freq=10**6).fit(points)
    assert found.bandwidth_ > 0
    assert found.labels_.tolist() == labels


@kernels
def test_a_long_cluster_keeps_the_points_nearer_another_centre(kernel):
    random = np.random.default_rng(0)
    long = random.normal(0, [4, 0.2], (1500, 2)).clip(-8, 8)
    points = np.concatenate([long, random.normal([7, 4], 0.2, (300, 2))])
    bandwidth = 2.5 if kernel == "flat" else 1
    climbed, nearest = (
        MeanShift(bandwidth, kernel=kernel, assign_labels=rule).fit(points)
        for rule in ("mode", "nearest")
    )
    assert climbed.labels_[-1] not in climbed.labels_[:1500]
    assert nearest.labels_[-1] in nearest.labels_[:1500]
    assert climbed.predict([[6, 0]])[0] != climbed.labels_[-1]


def test_a_point_that_stalls_on_a_saddle_founds_no_cluster():
    points = np.concatenate([np.full(50, -1.7), np.full(50, 1.7), [2e-5]])[:, None]
    assert np.bincount(MeanShift(1, kernel="gaussian").fit_predict(points)).tolist() == [51, 50]


def test_a_ring_is_one_cluster_apart_from_the_blob_inside_it():
    angles = np.linspace(0, 2 * np.pi, 400, endpoint=False)
    ring = 8 * np.column_stack([np.cos(angles), np.sin(angles)])
    points = np.concatenate([ring, np.random.default_rng(0).normal(0, 0.3, (100, 2))])
    assert MeanShift(1.5).fit_predict(points).tolist() == [0] * 400 + [1] * 100


@kernels
@pytest.mark.parametrize("count", [300, 20_000])
@pytest.mark.parametrize("far", [60, 1e7, 3e38])
def test_a_lone_distant_point_is_its_own_cluster(kernel, count, far):
    points, classes = blobs(count)
    found = MeanShift(kernel=kernel).fit(np.concatenate([[[far, far]], points]))
    assert adjusted_rand_score([9, *classes], found.labels_) == 1
    assert np.allclose(found.cluster_centers_[-1], far)


@pytest.mark.parametrize("bandwidth", [0.01, 1, 12])
def test_gaussian_weights_survive_many_dimensions(bandwidth):
    random = np.random.default_rng(0)
    points = random.normal(size=(60, 800)) + np.repeat([0, 3], 30)[:, None]
    found = MeanShift(bandwidth, kernel="gaussian").fit(points)
    expected = textbook.climb(points, points, bandwidth, "gaussian")
    assert np.allclose(found.shifted_points_, expected, atol=1e-3)
    strangers = points[[0, -1]] + random.normal(size=(2, 800))
    assert np.array_equal(found.predict(strangers), found.labels_[[0, -1]])


@kernels
@pytest.mark.parametrize("dimensions", [2, 20])
def test_new_points_with_empty_windows_join_the_nearest_point(kernel, dimensions):
    points, _ = blobs(dimensions=dimensions)
    found = MeanShift(kernel=kernel).fit(points)
    strangers = np.random.default_rng(0).normal(size=(40, dimensions))
    strangers *= np.repeat([300, 1e4], 20)[:, None]
    expected = found.labels_[cdist(strangers, points).argmin(axis=1)]
    assert np.array_equal(found.predict(strangers), expected)


@kernels
def test_paths_go_step_by_step_from_each_point_to_its_mode(kernel):
    points, _ = blobs(60)
    found = MeanShift(1.5, kernel=kernel).fit(points)
    paths = found.paths(points)
    assert np.allclose([path[0] for path in paths], points)
    assert np.allclose([path[-1] for path in paths], found.shifted_points_)
    assert max(map(len, paths)) == found.n_iter_ + 1
    for path in paths:
        assert np.allclose(path[1:], textbook.step(points, path[:-1], 1.5, kernel), atol=1e-4)


def test_tol_and_merge_distance_take_effect():
    points = np.loadtxt(TABLES / "blobs.csv", delimiter=",", skiprows=1)
    fixed_points = np.unique(textbook.climb(points, points, 1, "flat").round(6), axis=0)
    assert len(MeanShift(1, merge_distance=0).fit(points).cluster_centers_) == len(fixed_points)
    assert len(MeanShift(1, merge_distance=9).fit(points).cluster_centers_) == 1
    assert MeanShift(1, tol=0.1).fit(points).n_iter_ < MeanShift(1).fit(points).n_iter_


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"bandwidth": 0.8},
        {"bandwidth": 1.5, "cluster_all": False},
        {"bandwidth": 3, "seeds": [[0, 0], [12, 1], [99, 99]]},
    ],
)
def test_nearest_gives_scikit_learns_answer(parameters):
    points, _ = blobs(200, spread=1)
    theirs = cluster.MeanShift(**parameters).fit(points)
    ours = MeanShift(assign_labels="nearest", **parameters).fit(points)
    assert len(ours.cluster_centers_) == len(theirs.cluster_centers_)
    assert cdist(ours.cluster_centers_, theirs.cluster_centers_).min(axis=1).max() < 1e-4
    assert adjusted_rand_score(ours.labels_, theirs.labels_) == 1
    assert np.array_equal(ours.labels_ == -1, theirs.labels_ == -1)


def test_the_estimate_is_scikit_learns():
    for count, tolerance in ((500, 1e-12), (4000, 0.03)):
        points, _ = blobs(count, spread=2)
        expected = cluster.estimate_bandwidth(points)
        assert MeanShift().fit(points).bandwidth_ == pytest.approx(expected, rel=tolerance)


def test_min_bin_freq_keeps_a_lone_point_from_founding_a_cluster():
    points = np.concatenate([blobs()[0], [[40, 0]]])
    found = MeanShift(3, bin_seeding=True, min_bin_freq=3, cluster_all=False).fit(points)
    assert len(found.cluster_centers_) == 3
    assert found.labels_[-1] == -1


@pytest.mark.parametrize(
    "parameters",
    [
        {"bandwidth": 0},
        {"bandwidth": np.nan},
        {"bandwidth": "wide"},
        {"bandwidth": [1, 2, 3]},
        {"bandwidth": [1, [2, 3]]},
        {"bandwidth": 1e-200},
        {"kernel": "box"},
        {"tol": -1},
        {"max_iter": 1.5},
        {"n_jobs": 0},
        {"seeds": [[1, 2, 3]]},
        {"bandwidth": 1, "seeds": [[99, 99]]},
    ],
)
def test_bad_parameters_are_refused(parameters):
    with pytest.raises(segmenter.SegmenterError) as refusal:
        MeanShift(**parameters).fit(blobs()[0])
    assert isinstance(refusal.value, ValueError)


@pytest.mark.parametrize(("count", "dimensions"), [(5000, 2), (5000, 16), (60_000, 2)])
def test_memory_is_linear(count, dimensions):
    points, _ = blobs(count, dimensions)
    MeanShift().fit(points[:99])
    tracemalloc.start()
    MeanShift(n_jobs=2).fit(points)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2500 * count


def test_without_scikit_learn_the_error_names_the_extra():
    code = "import sys, segmenter; sys.modules['sklearn'] = None; segmenter.MeanShift"
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "MissingExtraError: MeanShift needs the 'points' extra" in ran.stderr


def test_points_too_far_apart_for_an_estimate_get_a_message():
    with pytest.raises(ValueError, match="apart"):
        MeanShift().fit([[1e308], [-1e308]])
