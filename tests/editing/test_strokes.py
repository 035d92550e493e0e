import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

import segmenter
from segmenter import SegmenterError, Selection, Stroke, fill_strokes, select_object
from segmenter.core.selection import spread
from segmenter.editing.strokes import terrain_of

Y, X = np.mgrid[:200, :300]
RADIUS = np.hypot(X - 150, Y - 100)


def drawn(*layers, noise=0):
    picture = np.full((200, 300, 3), (70, 130, 190), float)
    for area, colour in layers:
        picture[area] = colour
    picture += np.random.default_rng(0).normal(0, noise, picture.shape)
    return picture.clip(0, 255).astype(np.uint8)


def overlap(selection, area):
    return (selection.mask() & area).sum() / (selection.mask() | area).sum()


@pytest.fixture(scope="module")
def coffee(samples):
    return segmenter.segment(samples / "coffee.png")


@pytest.mark.parametrize("noise", [0, 8])
@pytest.mark.parametrize(
    "area",
    [RADIUS < 12, RADIUS < 90, (RADIUS < 70) & (np.hypot(X - 185, Y - 100) > 22), X < 160, Y > 30],
    ids=["dot", "disc", "disc with a hole", "half", "most"],
)
def test_one_point_selects_a_plain_shape(area, noise):
    assert (
        overlap(select_object(drawn((area, (220, 60, 40)), noise=noise), (150, 100)), area) > 0.98
    )


def test_a_twin_elsewhere_is_selected_only_if_marked():
    left, right = np.hypot(X - 70, Y - 100) < 40, np.hypot(X - 230, Y - 100) < 40
    picture = drawn((left | right, (240, 220, 40)))
    assert overlap(select_object(picture, [(70, 100)]), left) == 1
    assert overlap(select_object(picture, [(70, 100), (230, 100)]), left | right) == 1


def test_a_stroke_selects_an_object_of_several_colours():
    disc = RADIUS < 70
    picture = drawn((disc, (220, 60, 40)), (disc & (X > 150), (250, 240, 200)), noise=5)
    strokes = [Stroke([(120, 100), (180, 100)]), Stroke([(20, 20), (20, 180)], background=True)]
    assert overlap(fill_strokes(segmenter.segment(picture), strokes), disc) > 0.98


def test_strokes_divide_a_segment_that_holds_both_kinds():
    bar = (abs(Y - 100) < 30) & (abs(X - 150) < 130)
    strokes = [Stroke([(60, 80), (60, 120)]), Stroke([(240, 80), (240, 120)], background=True)]
    mask = fill_strokes(segmenter.segment(drawn((bar, (220, 60, 40)))), strokes).mask()
    assert mask[bar & (X < 80)].all()
    assert not mask[~bar | (X > 220)].any()


def test_a_few_strokes_select_the_cup_and_saucer(coffee):
    strokes = [
        Stroke([(290, 50), (290, 150), (150, 250), (300, 360), (370, 280), (440, 220)], radius=3),
        Stroke([(30, 300), (60, 60), (140, 30)], background=True, radius=3),
        Stroke([(450, 30), (560, 200), (520, 370)], background=True, radius=3),
    ]
    y, x = np.mgrid[:400, :600]
    saucer = np.hypot((x - 278) / 202, (y - 228) / 160) < 1
    cup = np.hypot((x - 290) / 120, (y - 112) / 96) < 1
    assert overlap(fill_strokes(coffee, strokes), saucer | cup) > 0.9


def test_without_a_stroke_on_the_object_nothing_is_selected(coffee):
    assert not fill_strokes(coffee, [])
    assert not fill_strokes(coffee, [Stroke([(5, 5)], background=True), Stroke([(-50, -50)])])


points = st.lists(st.tuples(st.floats(-5, 45), st.floats(-5, 45)), min_size=1, max_size=3)
strokes = st.lists(st.builds(Stroke, points, st.booleans(), st.floats(0, 6)), max_size=4)


@given(st.integers(1, 40), st.integers(1, 40), st.floats(0, 1), strokes)
def test_marked_pixels_follow_their_last_stroke_unless_transparent(height, width, clear, strokes):
    random = np.random.default_rng(height)
    picture = random.integers(256, size=(height, width, 4), dtype=np.uint8)
    picture[:, :, 3] = 255 * (random.random((height, width)) >= clear)
    marks = np.zeros((height, width))
    for stroke in strokes:
        under = Selection.of_path(marks.shape, stroke.points, stroke.radius).mask()
        marks[under] = -1 if stroke.background else 1
    marks[picture[:, :, 3] == 0] = -1
    mask = fill_strokes(segmenter.segment(picture), strokes).mask()
    assert np.array_equal(mask[marks != 0], marks[marks != 0] > 0)


def test_pieces_are_measured_as_their_pixels_are(coffee):
    pieces = terrain_of(coffee).pieces
    labels = np.repeat(pieces.run_pieces, np.diff(pieces.run_spans)[:, 0]).reshape(400, 600)
    luma = coffee.picture.rgb @ [0.299, 0.587, 0.114]
    assert np.allclose(pieces.colours[:, 0], ndimage.mean(luma, labels, range(len(pieces.areas))))
    sides = np.hstack([[a[:-1].ravel(), a[1:].ravel()] for a in (labels, labels.T)]).T
    pairs, lengths = np.unique(
        np.sort(sides[sides[:, 0] != sides[:, 1]]), axis=0, return_counts=True
    )
    assert np.array_equal(pieces.pairs, pairs)
    assert np.allclose(pieces.lengths * np.sqrt(400 * 600), lengths)


def test_paths_are_the_shortest(coffee):
    terrain = terrain_of(coffee)
    count, pairs = len(terrain.pieces.areas), terrain.pieces.pairs
    distances = np.full((count, terrain.costs.shape[1]), 1e4, np.float32)
    distances[count // 2] = 0
    spread._shorten_paths(pairs, terrain.costs, distances)
    for kind in range(3):
        graph = coo_array((terrain.costs[:, kind] + 1e-12, pairs.T), (count, count))
        assert np.allclose(distances[:, kind], dijkstra(graph, False, count // 2), 1e-4, 1e-6)


def test_a_point_on_a_transparent_part_is_refused():
    picture = np.dstack([drawn(), 255 * (X > 50)]).astype(np.uint8)
    with pytest.raises(SegmenterError, match="10,20 is on a transparent part"):
        select_object(picture, [(10, 20)])
