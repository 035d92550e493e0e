"""Outlines drawn with an unsteady hand."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

import segmenter
from segmenter import Selection, remove_background
from segmenter.editing.freehand import lassoed, retraced, vouched_by_loop

Y, X = np.mgrid[:200, :300] + 0.5
RADIUS = np.hypot(X - 150, Y - 100)
DISC = RADIUS < 60


def photographed(*layers):
    picture = np.full((200, 300, 3), (70, 130, 190), float)
    for area, colour in layers:
        picture[area] = colour
    picture += np.random.default_rng(0).normal(0, 3, picture.shape)
    return segmenter.segment(picture.clip(0, 255).astype(np.uint8))


def arc(start, stop, count, wobble=0, seed=0):
    """Points on the disc's outline, between two angles in degrees, up to `wobble` px off."""
    angles = np.radians(np.linspace(start, stop, count))
    sway = ndimage.gaussian_filter1d(np.random.default_rng(seed).normal(size=count), 3)
    radii = 60 + wobble * sway / np.abs(sway).max()
    return np.rint(np.column_stack([150 + radii * np.cos(angles), 100 + radii * np.sin(angles)]))


def furthest_miss(selection):
    return np.abs(RADIUS - 60)[selection.mask() != DISC].max(initial=0)


@pytest.fixture(scope="module")
def disc():
    return photographed((DISC, (200, 90, 60)))


@pytest.fixture(scope="module")
def blank():
    return photographed()


@pytest.mark.parametrize("seed", range(4))
def test_a_shaky_loop_settles_on_the_edge(disc, seed):
    loop = arc(0, 355, 100, wobble=4, seed=seed)[:: 1 if seed % 2 else -1]
    assert furthest_miss(Selection.of_polygon(DISC.shape, loop)) > 3
    assert furthest_miss(lassoed(disc, loop, 1)) < 1.2


def test_with_no_edge_a_loop_is_round_between_its_points_and_keeps_its_corners(blank):
    loop = arc(0, 360, 9)
    assert furthest_miss(Selection.of_polygon(DISC.shape, loop)) > 4
    assert np.abs(RADIUS - 60)[(lassoed(blank, loop, 1).mask() != DISC) & (X < 180)].max() < 2
    square = lassoed(blank, [(50, 40), (200, 40), (200, 150), (50, 150)], 1)
    box = Selection.of_box(DISC.shape, (50, 40), (200, 150))
    assert not square - box.grown(2) and not box.shrunk(2) - square


def test_zooming_in_shortens_the_reach_of_an_edge(disc):
    loop = (arc(0, 360, 100) - (150, 100)) * 65 / 60 + (150, 100)
    assert lassoed(disc, loop, 2).area == pytest.approx(np.pi * 60**2, rel=0.02)
    assert lassoed(disc, loop, 0.25).area == pytest.approx(np.pi * 65**2, rel=0.02)


@pytest.mark.parametrize("backwards", [False, True])
def test_a_traced_line_drops_a_shadow_and_fills_a_bite_and_leaves_the_rest(backwards):
    shadow, bite = np.hypot((X - 170) / 50, (Y - 160) / 25) < 1, np.hypot(X - 108, Y - 142) < 15
    result = photographed((shadow, (40, 30, 30)), (DISC, (200, 90, 60)))
    ear = np.hypot(X - 150, Y - 35) < 12
    before = Selection.from_mask((DISC | shadow | ear) & ~bite)
    line = arc(10, 170, 50, wobble=3)[:: -1 if backwards else 1]
    after, vouched = retraced(result, before, line, 1)
    assert np.array_equal(after.mask()[:95], before.mask()[:95]) and not vouched.mask()[:70].any()
    assert furthest_miss(after - Selection.from_mask(ear & ~DISC)) < 1.2
    opacity = remove_background(result, after, exact=vouched)[110:, :, 3]
    assert not opacity[RADIUS[110:] > 63].any() and opacity[RADIUS[110:] < 57].min() == 255


def test_with_no_edge_a_traced_line_is_soft_and_has_no_ghost(blank):
    before = Selection.from_mask(X + Y < 260)
    after, vouched = retraced(blank, before, [(50, 199), (249, 0)], 1)
    across = remove_background(blank, after, exact=vouched)[40:160, :, 3].astype(int)
    assert (np.diff(across, axis=1) <= 0).all()
    assert (np.count_nonzero((across > 20) & (across < 235), axis=1) >= 2).all()


def test_a_line_from_frame_to_frame_cuts_the_smaller_side_off():
    result = photographed((Y > 60, (60, 90, 40)))
    everything = Selection.from_mask(np.ones_like(DISC))
    after, _ = retraced(result, everything, [(3, 57), (100, 62), (200, 58), (296, 61)], 1)
    assert np.array_equal(after.mask(), Y > 60)


def test_a_traced_loop_cuts_out_a_gap_and_leaves_no_scratch():
    result = photographed((~DISC, (200, 90, 60)))
    before = Selection.from_mask((X > 20) & (X < 280))
    after, _ = retraced(result, before, arc(0, 355, 100, wobble=3), 1)
    assert not (after.mask() != before.mask() & ~DISC)[abs(RADIUS - 60) > 1.2].any()


def test_a_loop_traced_round_a_foot_leaves_the_body_on_it():
    body = X > 185
    result = photographed((DISC | body, (200, 90, 60)))
    before = Selection.from_mask((RADIUS < 52) | body)
    after, _ = retraced(result, before, arc(0, 355, 100), 1)
    assert not (after.mask() != DISC | body)[(abs(RADIUS - 60) > 2.5) | (X > 190)].any()


places = st.lists(st.tuples(st.integers(-20, 320), st.integers(-20, 220)), max_size=5)


@settings(max_examples=25)
@given(places, st.sampled_from([0.2, 1, 8]))
def test_no_scribble_selects_what_is_transparent(path, scale):
    picture = np.dstack([200 * DISC, X / 2, Y, 255 * (X > 120)]).astype(np.uint8)
    result, before = segmenter.segment(picture), Selection.from_mask(DISC & (X > 120))
    assert not retraced(result, before, path, scale)[0].mask()[X < 120].any()
    loop = lassoed(result, path, scale)
    assert not loop.shrunk(6) - vouched_by_loop(loop, before | loop)
