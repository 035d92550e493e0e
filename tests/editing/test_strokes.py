import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

import segmenter
from segmenter import Box, SegmenterError, Selection, Stroke, fill_strokes, select_object
from segmenter.core.regions.windows import Window
from segmenter.core.runtime.threads import ThreadPool
from segmenter.core.selection.cues import cues_in
from segmenter.core.selection.edge import with_specks
from segmenter.core.selection.ground import without_false_edges
from segmenter.core.selection.scene import Request
from segmenter.editing import strokes as filling
from segmenter.editing.corrections import scene_for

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
    assert mask[bar & (X < 70)].all()  # with no edge between the strokes, any cut will do
    assert not mask[~bar | (abs(X - 240) < 5) & (abs(Y - 100) < 20)].any()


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


@settings(max_examples=25)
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


@pytest.fixture(scope="module")
def cat(samples):
    return segmenter.segment(segmenter.load(samples / "chelsea.png").rgb[::2, ::2])


places = st.lists(st.tuples(st.integers(0, 225), st.integers(0, 149)), min_size=1, max_size=2)


@settings(max_examples=12)
@given(st.lists(st.builds(Stroke, places, st.booleans(), st.floats(0, 4)), min_size=2, max_size=4))
def test_a_stroke_changes_one_way_and_only_the_area_that_it_touches(cat, strokes):
    strokes = [Box(40, 20, 190, 140), *strokes]
    masks = [fill_strokes(cat, strokes[:count]).mask() for count in range(1, len(strokes) + 1)]
    for before, after, stroke in zip(masks, masks[1:], strokes[1:], strict=False):
        assert not (after & ~before if stroke.background else before & ~after).any()
        areas, count = ndimage.label(before != after, np.ones((3, 3)))
        touched = areas[stroke.pixels(before.shape).mask()]
        assert set(touched) - {0} == set(range(1, count + 1))


def test_a_further_stroke_costs_only_itself_and_gives_the_same(cat, monkeypatch):
    strokes = [Stroke((100, 80)), Stroke((20, 20)), Stroke((100, 100), background=True)]
    fill_strokes(cat, strokes[:2])
    calls, corrected = [], filling.corrected
    monkeypatch.setattr(filling, "corrected", lambda *a, **k: calls.append(a) or corrected(*a, **k))
    stepwise = fill_strokes(cat, strokes)
    assert len(calls) == 1
    assert fill_strokes(segmenter.segment(cat.picture), strokes) == stepwise


@pytest.mark.parametrize("noise", [0, 4])
@pytest.mark.parametrize(
    ("x", "y", "radius"), [(248, 252, 13), (3, 4, 6), (1190, 400, 3), (600, 450, 300)]
)
def test_one_click_selects_a_plain_object_of_any_size_and_place(x, y, radius, noise):
    disc = np.hypot(*(np.mgrid[:900, :1200].T - (y, x)).T) <= radius
    picture = np.where(disc[:, :, None], (200, 60, 40), (90, 110, 100))
    picture = picture + np.random.default_rng(0).normal(0, noise, picture.shape)
    assert overlap(select_object(picture.astype(np.uint8), (x, y)), disc) > 0.98


def test_a_box_adds_the_object_in_it_and_nothing_outside():
    disc, twin = RADIUS < 50, np.hypot(X - 250, Y - 100) < 30
    picture = drawn((disc | twin, (220, 60, 40)), (disc & (X > 150), (250, 240, 200)), noise=5)
    assert overlap(select_object(picture, box=(210, 160, 90, 40)), disc) > 0.97
    assert not select_object(picture, box=(90, 40, 170, 160)).mask()[:, 170:].any()


def test_a_click_on_a_plain_spot_beside_the_selection_leaves_no_seam():
    spot = np.hypot(X - 158, Y - 100)
    picture = drawn((spot < 13, (40, 25, 20)), (spot < 7, (0, 0, 0)), (X < 150, (200, 170, 150)))
    assert select_object(picture, [(60, 100), (158, 100)]).mask()[100, :163].all()


def test_the_cues_are_numbers_when_a_guess_fills_the_window(coffee):
    """Shares of a cell can round to just over 1, which leaves the rest a negative weight."""
    scene = scene_for(coffee)
    dot = Stroke((50, 50)).pixels(scene.shape).spans
    request = Request(dot, dot[:0], dot[:0], dot[:0], False, False, 0, None)
    for width in range(130, 160):
        assert np.isfinite(cues_in(scene, request, Window(0, 0, width, 158), scene.visible)).all()


def longest_straight_edge(mask):
    edges = mask[1:] != mask[:-1], (mask[:, 1:] != mask[:, :-1]).T
    runs = (ndimage.label(edge, [[0, 0, 0], [1, 1, 1], [0, 0, 0]])[0] for edge in edges)
    return max(np.bincount(run.ravel())[1:].max(initial=0) for run in runs)


def test_a_dab_on_the_otters_nose_adds_no_block(shared):
    otters = segmenter.segment(shared / "pictures" / "large" / "animal_otters.jpg")
    dab = fill_strokes(otters, [Stroke((1195, 675), radius=6)]).mask()
    assert longest_straight_edge(dab) < 100  # of the block's side


def test_measured_pictures_are_selected_by_all_their_bands():
    bands = np.full((200, 300, 5), 1000, np.uint16)
    bands[RADIUS < 40, 4] = 3000
    picture = segmenter.Picture.from_bands(bands)
    assert overlap(select_object(picture, (150, 100)), RADIUS < 40) > 0.98


@pytest.mark.parametrize("seed", range(4))
def test_bands_of_noise_do_not_hide_the_one_that_shows_the_object(seed):
    bands = np.random.default_rng(seed).normal(1000, 30, (200, 300, 6))
    bright, dark = RADIUS < 40, np.hypot(X - 50, Y - 100) < 40
    bands[:, :, 5] += 200 * bright - 200 * dark
    picture = segmenter.Picture.from_bands(bands)
    assert overlap(select_object(picture, (150, 100)), bright) > 0.98


def test_a_background_stroke_beside_a_head_leaves_the_hair(samples):
    astronaut = segmenter.segment(samples / "astronaut.png")
    person = [Stroke([(220, 40), (220, 130), (200, 250), (120, 380)], radius=1)]
    hair = Selection.of_path((512, 512), [(172, 85), (190, 45), (225, 35), (262, 50), (277, 85)], 9)
    for beside in [(135, 30), (135, 150)], [(315, 20), (315, 160)]:
        strokes = [*person, Stroke(beside, background=True, radius=1)]
        assert not hair - fill_strokes(astronaut, strokes)
        # The same where the wall was taken too, so that the stroke has something to remove.
        too_much = fill_strokes(astronaut, person) | Selection.of_box(
            (512, 512), (120, 5), (330, 170)
        )
        mended = filling.corrected(astronaut, too_much, strokes)
        assert (too_much - mended).area > 2000
        assert not hair - mended


def test_a_point_on_a_transparent_part_is_refused():
    picture = np.dstack([drawn(), 255 * (X > 50)]).astype(np.uint8)
    with pytest.raises(SegmenterError, match="10,20 is on a transparent part"):
        select_object(picture, [(10, 20)])


def test_a_correction_leaves_the_far_side_of_the_outline_alone(coffee):
    whole = fill_strokes(coffee, [Box(70, 10, 490, 395)])
    bitten = whole - Selection.of_path(whole.shape, [(85, 200)], 14)
    mended = filling.corrected(coffee, bitten, [Box(70, 10, 490, 395), Stroke((88, 200))])
    changed = (mended - bitten).mask()
    assert changed.sum() > (whole - bitten).area / 2
    assert not (mended - bitten - Selection.of_path(whole.shape, [(85, 200)], 50))


def test_a_click_on_a_gap_leaves_the_arm_round_it(shared):
    folder = shared / "mattes"
    sheep = np.asarray(Image.open(folder / "alpha" / "GT07.png").convert("L")) > 127
    filled = ndimage.binary_fill_holes(sheep)
    result, click = segmenter.segment(folder / "images" / "GT07.png"), Stroke((700, 542), True)
    removed = filled & ~filling.corrected(result, Selection.from_mask(filled), [click]).mask()
    gaps, _ = ndimage.label(~sheep)
    assert removed[gaps == gaps[542, 700]].mean() > 0.5
    assert removed[sheep].sum() < 200


def test_a_click_on_a_sliver_leaves_the_object_round_it(shared):
    doll = segmenter.segment(shared / "mattes" / "images" / "GT09.png")
    boxed = [Box(50, 20, 630, 800)]
    before, after = (fill_strokes(doll, s) for s in (boxed, [*boxed, Stroke((222, 683), True)]))
    assert 0 < (before - after).area < 0.02 * before.area


@settings(max_examples=8)
@given(st.integers(0, 1000), st.booleans())
def test_a_stroke_in_a_drifting_sky_ends_only_at_the_skyline(seed, background):
    random = np.random.default_rng(seed)
    drift = ndimage.zoom(
        random.uniform((90, 110, 170), (190, 180, 250), (3, 4, 3)), (200 / 3, 75, 1)
    )
    land = random.integers(110, 180, 10).repeat(30) < Y
    picture = np.where(land[:, :, None], random.uniform(0, 70, drift.shape), drift)
    result = segmenter.segment(
        (picture + random.normal(0, 1, drift.shape)).clip(0, 255).astype(np.uint8)
    )
    stroke = Stroke(random.uniform((10, 10), (290, 70), (random.integers(1, 3), 2)), background)
    before = Selection.from_mask(np.full(land.shape, background))
    taken = filling.corrected(result, before, [stroke]).mask() != background
    assert taken[~ndimage.maximum_filter(land, 7)].all()
    assert taken[land].mean() < 0.05


def test_a_stroke_stops_at_a_faint_edge_and_leaves_a_small_thing_in_the_sky():
    wall, kite = X > 200, np.hypot(X - 120, Y - 60) < 9
    picture = np.dstack([150 + Y / 4, 170 + Y / 5, 240 - X / 6]) - 12 * wall[:, :, None]
    picture[kite] = 200, 30, 30
    scene = scene_for(segmenter.segment(picture.astype(np.uint8)))
    mark, guessed = Stroke((30, 150)).pixels(scene.shape), Selection.from_mask(X < 60)
    request = Request(mark.spans, *[mark.spans[:0]] * 3, True, False, 0, None)
    gained = without_false_edges(scene, request, guessed.spans, ThreadPool())
    taken = Selection(scene.shape, with_specks(scene, request, gained, 3))
    assert overlap(taken, ~wall & ~kite) > 0.98 and (120, 60) not in taken


def test_a_stroke_across_singapores_sky_removes_it_down_to_the_skyline(shared):
    city = segmenter.segment(shared / "pictures" / "large" / "city_singapore.jpg")
    everything = Selection.from_mask(np.ones((2160, 3840)))
    left = filling.corrected(city, everything, [Stroke([(400, 260), (3400, 260)], True, 4)])
    assert not any(sky in left for sky in [(150, 1000), (1150, 1050), (3200, 800), (3700, 950)])
    assert all(tower in left for tower in [(480, 800), (1450, 800), (2940, 800), (2000, 1500)])
    between_towers = left - filling.corrected(city, left, [Stroke((2860, 1000), True, 4)])
    assert between_towers.area < 20_000
