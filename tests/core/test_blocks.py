"""The engine is local to its blocks, and they leave no trace."""

import numpy as np
import pytest
import reference

import segmenter
from segmenter import Picture, SegmenterError
from segmenter.core import engine
from segmenter.core.engine import Plan


@pytest.fixture(scope="module")
def wide(samples):
    return np.pad(
        segmenter.load(samples / "coffee.png").rgb, ((0, 850), (0, 1000), (0, 0)), "reflect"
    )


@pytest.mark.parametrize("kernel", ["flat", "gaussian"])
def test_a_blocks_modes_depend_only_on_the_pixels_round_it(wide, kernel):
    method = Plan.of(*wide.shape[:2], segmenter.Settings(6, 12, 1, kernel)).method
    side = method.block
    whole = segmenter.find_modes(wide, 6, 12, kernel)[side : 2 * side, side : 2 * side]
    near = np.s_[side - method.margin : 2 * side + method.margin]
    alone = np.zeros((3 * side, 3 * side, 3), np.uint8)
    alone[near, near] = wide[near, near]
    modes = segmenter.find_modes(alone, 6, 12, kernel)[side : 2 * side, side : 2 * side]
    assert np.array_equal(modes, whole)


def test_climbing_in_strips_changes_nothing(wide, monkeypatch):
    monkeypatch.setattr(engine, "_STRIP_BLOCKS", 1000)
    at_once = segmenter.segment(wide, 6, 12, 20)
    monkeypatch.setattr(engine, "_STRIP_BLOCKS", 1)
    monkeypatch.setattr(engine, "_STRIP_CELLS", 1)
    assert np.array_equal(segmenter.segment(wide, 6, 12, 20, threads=2).labels, at_once.labels)


def test_borders_do_not_follow_the_seams(wide):
    result = segmenter.segment(wide, 8, 14, 30)
    method = Plan.of(*wide.shape[:2], result.settings).method
    shift = 10 * method.cell  # the same lines of the picture are then inside blocks
    shifted = segmenter.segment(wide[shift:, shift:], 8, 14, 30).labels
    seams = inside = 0
    for axis in 0, 1:
        at = np.arange(method.block - 1, wide.shape[axis] - 20, method.block) - shift
        seams += np.count_nonzero(np.diff(result.labels[shift:, shift:], axis=axis).take(at, axis))
        inside += np.count_nonzero(np.diff(shifted, axis=axis).take(at, axis))
    assert seams < 1.25 * inside  # trails end at a seam, which adds about a seventh


@pytest.mark.parametrize(
    "make",
    [
        lambda: Picture(np.zeros((300, 300, 1), "u1")),
        lambda: Picture(np.zeros((30, 30, 3), "f4")),
        lambda: Picture(np.zeros((30, 30, 3), "u1"), np.zeros((3, 30), "u1")),
        lambda: segmenter.segment(np.eye(30, dtype="u1") * 200).image(np.zeros((1, 3), "u1")),
        lambda: segmenter.segment(np.zeros((30, 30), "u1")).paint(np.zeros((2, 2), "u1")),
        lambda: segmenter.segment(np.zeros((30, 30), "u1")).joined([5, 6]),
    ],
)
def test_arrays_that_a_kernel_would_overrun_are_refused(make):
    with pytest.raises(SegmenterError):
        make()


def test_a_result_does_not_follow_its_callers_array(wide):
    pixels = wide[:200, :200].copy()
    result, expected = segmenter.segment(pixels), segmenter.segment(pixels.copy())
    pixels[:] = 0
    assert np.array_equal(result.merged(count=5).image(), expected.merged(count=5).image())


def test_a_pixels_path_ends_at_its_textbook_mode(wide):
    rgb = wide[100:220, 200:320]
    path, points = segmenter.segment(rgb, 6, 14, exact=True).path(70, 40), reference.features(rgb)
    assert np.allclose(path[0], points[40, 70], atol=1e-3)
    assert np.allclose(path[-1], reference.mode(points, points[40, 70], 6, 14), atol=0.05)
