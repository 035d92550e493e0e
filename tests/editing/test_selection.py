from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import ndimage

import segmenter
from segmenter import SegmenterError, Selection
from segmenter.core.regions import spans

shapes = st.tuples(st.integers(1, 9), st.integers(1, 9))
masks = arrays(np.bool_, shapes)
mask_pairs = shapes.flatmap(lambda shape: st.tuples(*[arrays(np.bool_, shape)] * 2))


@pytest.fixture(scope="module")
def fine(samples):
    return segmenter.segment(samples / "coffee.png", 6, 8, 10)


@pytest.fixture(scope="module")
def coarse(samples):
    return segmenter.segment(samples / "coffee.png", 16, 24, 400)


@given(mask_pairs)
def test_set_operations_match_those_of_arrays(pair):
    one, other = pair
    first, second = Selection.from_mask(one), Selection.from_mask(other)
    for selection, expected in [
        (first, one),
        (first | second, one | other),
        (first - second, one & ~other),
        (first & second, one & other),
    ]:
        assert np.array_equal(selection.mask(), expected)
        assert selection == Selection.from_mask(expected)
        assert hash(selection) == hash(Selection.from_mask(expected))
        assert (selection.area, bool(selection)) == (expected.sum(), expected.any())


@given(masks, st.integers(0, 7))
def test_growing_is_dilation(mask, reach):
    grown = spans.grown(spans.of_mask(mask), reach, mask.shape)
    expected = ndimage.maximum_filter(mask, 2 * reach + 1, mode="constant")
    assert Selection(mask.shape, grown) == Selection.from_mask(expected)


@given(masks, st.floats(0, 7))
def test_growing_and_shrinking_follow_the_distance_from_the_outline(mask, radius):
    def near(area):
        return ndimage.distance_transform_edt(~area) <= radius if area.any() else area

    selection = Selection.from_mask(mask)
    assert np.array_equal(selection.grown(radius).mask(), near(mask))
    assert np.array_equal(selection.shrunk(radius).mask(), ~near(~mask))


@given(masks)
def test_connected_parts_are_those_of_scipy(mask):
    labels, found = ndimage.label(mask, np.ones((3, 3)))[0], spans.of_mask(mask)
    rows, lefts, _ = spans.rows_of(found, mask.shape[1])
    assert np.array_equal(spans.parts(found, mask.shape[1]) + 1, labels[rows, lefts])


@pytest.mark.parametrize("radius", [1.5, 6])
def test_smoothing_is_a_gaussian_cut_at_a_half(radius):
    mask = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(120, 160)), 4) > 0
    expected = ndimage.gaussian_filter(mask * 1.0, radius, mode="nearest") > 0.5
    assert (Selection.from_mask(mask).smoothed(radius).mask() != expected).mean() < 0.03


def test_a_lasso_and_a_box_select_what_they_enclose():
    y, x = np.mgrid[:40, :60]
    lasso = Selection.of_polygon((40, 60), [(-10, -10), (45, -10), (-10, 45)])
    assert np.array_equal(lasso.mask(), x + y <= 35)
    assert not Selection.of_polygon((40, 60), [(70, 0), (90, 0), (80, 30)])
    assert np.array_equal(
        Selection.of_box((40, 60), (70, 5), (20, 9)).mask(), (x >= 20) & (y >= 5) & (y < 9)
    )


@given(masks, st.tuples(st.integers(1, 20), st.integers(1, 20)))
def test_resizing_takes_the_pixel_under_each_centre(mask, shape):
    rows, columns = (
        (2 * np.arange(new) + 1) * old // (2 * new)
        for old, new in zip(mask.shape, shape, strict=True)
    )
    assert np.array_equal(Selection.from_mask(mask).resized(shape).mask(), mask[rows][:, columns])


def test_a_click_selects_the_segment_under_it(fine):
    for x, y in [(0, 0), (599.9, 399.9), (290, 150), (599, 0)]:
        selection = Selection.at(fine, x, y)
        assert np.array_equal(selection.mask(), fine.labels == fine.labels[int(y), int(x)])
        assert (x, y) in selection
    for x, y in [(-0.5, 5), (600, 5), (5, 400)]:
        assert not Selection.at(fine, x, y)


@pytest.mark.parametrize("radius", [0, 1, 7.5, 30])
def test_a_brush_covers_its_path_and_no_more(radius):
    path = np.array([(-20, 10), (70, 40), (30, 95), (30, 95), (140, 60)]) + 0.5
    line = np.concatenate([np.linspace(a, b, 999) for a, b in pairwise(path)])
    off_line = np.ones((200, 220), bool)
    off_line[line[:, 1].astype(int) + 50, line[:, 0].astype(int) + 50] = False
    distance = ndimage.distance_transform_edt(off_line)[50:150, 50:170]
    mask = Selection.of_path((100, 120), path, radius).mask()
    assert mask[distance <= radius - 1.5].all()
    assert not mask[distance > radius + 1].any()
    assert ndimage.label(mask, np.ones((3, 3)))[1] == 1


def test_a_brush_selects_every_segment_it_touches(fine):
    path = [(100, 100), (300, 250), (650, 250)]
    touched = fine.labels[Selection.of_path((400, 600), path, 4).mask()]
    assert np.array_equal(Selection.along(fine, path, 4).mask(), np.isin(fine.labels, touched))


def test_a_coarse_pick_is_refined_at_finer_detail(coarse, fine):
    picked = Selection.at(coarse, 150, 250)
    expected = coarse.labels == coarse.labels[250, 150]
    share = ndimage.mean(expected, fine.labels, np.arange(fine.count + 1)[1:])
    assert np.allclose(picked.coverage(fine), share)
    assert np.array_equal(picked.segments(fine), np.flatnonzero(share >= 0.5) + 1)
    refined = picked - Selection.at(fine, 150, 250)
    assert np.array_equal(refined.mask(), expected & (fine.labels != fine.labels[250, 150]))
    assert np.array_equal(picked.mask(), expected)


def test_transparent_pixels_are_never_selected():
    picture = np.full((20, 30, 4), 200, np.uint8)
    picture[:, 10:20, 3] = 0
    result = segmenter.segment(picture)
    assert not Selection.at(result, 15, 5)
    inverted = Selection.at(result, 0, 0).inverted(result)
    assert np.array_equal(inverted.mask(), np.tile(np.arange(30) >= 20, (20, 1)))


@pytest.mark.parametrize("tolerance", [0, 8, 30])
def test_similar_colours_are_those_within_the_tolerance(fine, tolerance):
    every = range(1, fine.count + 1)
    rgb = np.stack([ndimage.mean(fine.picture.rgb[..., c], fine.labels, every) for c in range(3)])
    luma = np.dot([0.299, 0.587, 0.114], rgb)
    yuv = np.stack([luma, 0.492 * (rgb[2] - luma), 0.877 * (rgb[0] - luma)], axis=1)
    labels = fine.labels[[150, 250], [290, 150]]
    close = np.linalg.norm(yuv[:, None] - yuv[labels - 1], axis=2).min(axis=1) <= tolerance
    similar = Selection.of_segments(fine, labels).with_similar(fine, tolerance)
    assert np.array_equal(similar.mask(), close[fine.labels - 1])
    assert not Selection.empty((400, 600)).with_similar(fine, tolerance)


def test_a_large_selection_is_small():
    disc = Selection.of_path((3648, 5472), [(2700, 1800)], 1700)
    assert disc.area == pytest.approx(np.pi * 1700**2, rel=1e-3)
    assert disc.spans.nbytes < 30_000


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda result: Selection.empty((3, 4)).coverage(result), "4×3.*600×400"),
        (lambda result: Selection.empty((3, 4)) | Selection.empty((4, 3)), "3×4.*4×3"),
        (lambda result: Selection.of_segments(result, [0]), "Labels must"),
        (lambda result: Selection.along(result, [(1, 2, 3)]), "pairs"),
        (lambda result: Selection.along(result, [(1, np.nan)]), "pairs"),
        (lambda result: Selection.along(result, [(1, 2)], -1), "Brush radius"),
        (lambda result: Selection.from_mask(np.ones((2, 2, 3))), "shape"),
    ],
)
def test_bad_arguments_are_explained(fine, call, message):
    with pytest.raises(SegmenterError, match=message):
        call(fine)
