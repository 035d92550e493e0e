"""Seeing the bandwidths, and a pixel's path to its mode."""

import numpy as np
import pytest
from PIL import Image
from PySide6.QtTest import QTest

import segmenter
from segmenter.workspace.method import climb_from


def changed_by_holding(user, name):
    """The rows and columns of the canvas that holding a slider changes."""
    before, slider = user.screen(), user.slider(name)
    slider.setSliderDown(True)
    during = user.screen()
    slider.setSliderDown(False)
    assert np.array_equal(user.screen(), before)
    return (during != before).any(axis=2)


def test_the_spatial_bandwidth_is_a_ring_of_its_size(user, shapes):
    user.open(shapes)
    user.tune(spatial_bandwidth=20)
    user.settle()
    changed, middle = changed_by_holding(user, "Spatial bandwidth"), user.place(75, 50)
    across = np.ptp(np.flatnonzero(changed[middle.y()]))
    assert across == pytest.approx(40 * user.canvas.viewport.zoom, abs=6)


def test_the_range_bandwidth_marks_the_colours_within_it(user, shapes):
    user.open(shapes)
    changed = changed_by_holding(user, "Range bandwidth")
    red, grey = user.place(20, 20), user.place(70, 20)
    assert changed[grey.y(), grey.x()] and not changed[red.y(), red.x()]


def test_pointing_shows_the_path_in_both_panes(user, samples):
    user.open(samples / "coffee.png")
    before = user.screen()
    user.press("P")
    QTest.mouseMove(user.canvas, user.place(300, 200))
    user.settle()
    is_path = (user.screen() == (255, 210, 31)).all(axis=2) & (user.screen() != before).any(axis=2)
    assert all(half.any() for half in np.array_split(is_path, 2, axis=1))


def test_the_colours_around_a_mode_stand_out_from_their_ground(user, tmp_path):
    greys = np.repeat([30, 120, 135, 230], 40) + np.random.default_rng(0).integers(-5, 6, (60, 160))
    Image.fromarray(greys.astype(np.uint8)).save(tmp_path / "greys.png")
    user.open(tmp_path / "greys.png")
    user.press("P")
    for x in (20, 60, 100, 140):
        QTest.mouseMove(user.canvas, user.place(x, 10))
        user.settle()
        screen = user.screen()
        ground = screen[-60, user.place(80, 0, side=1).x() - 60]  # in a corner of the inset
        assert abs(ground.mean() - greys[:, x].mean()) > 90 and np.ptp(ground) < 8


@pytest.mark.parametrize("bands", [0, 1, 5])
def test_a_mode_is_the_mean_of_the_colours_in_its_ring(bands):
    values = np.random.default_rng(0).normal(120, 6, (40, 40, bands or 3))
    picture = segmenter.Picture.from_bands(values) if bands else values.astype(np.uint8)
    climb = climb_from(segmenter.segment(picture, 8, 200 if bands else 20), 20, 20)
    assert not climb.colours[-1].any()
    assert np.abs(climb.cloud.mean(axis=0)).max() < 0.15 < np.abs(climb.cloud).max()
