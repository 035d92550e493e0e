"""Pixels become weighted points, and those near a place lie together in a swath."""

import numpy as np
import pytest
import reference

from segmenter.core.blocks import Box
from segmenter.core.features import Pixels
from segmenter.core.meanshift.climb import Climb, climb_to_modes, new_work
from segmenter.core.meanshift.points import MASS, WEIGHT, new_points
from segmenter.core.meanshift.summary import summarise
from segmenter.core.meanshift.swaths import swaths_of
from segmenter.core.runtime.scratch import new_scratch
from segmenter.core.scale import Scale


def summary_of(rgb, bandwidth, cell, alpha=None):
    box = Box(0, rgb.shape[0], 0, rgb.shape[1])
    scale = Scale(np.arange(3, dtype=np.int32), np.zeros(3), np.full(3, float(bandwidth)), True)
    return summarise(Pixels(rgb, alpha, box, scale), box, box, cell, np.empty(rgb.shape[:2], "i4"))


@pytest.mark.parametrize("bandwidth", [2, 16])
@pytest.mark.parametrize("cell", [2, 6, 9])
def test_a_point_is_the_mean_of_its_pixels(bandwidth, cell):
    random = np.random.default_rng(cell)
    rgb = random.integers(0, 256, (31, 47, 3), np.uint8)
    alpha = (random.random((31, 47)) < 0.8).astype(np.uint8)
    points, _, owners, sources = summary_of(rgb, bandwidth, cell, alpha)
    assert np.array_equal(owners < 0, alpha == 0)
    own, pixels = owners[alpha > 0], reference.features(rgb)[alpha > 0]
    means = np.stack([np.bincount(own, column) / np.bincount(own) for column in pixels.T], axis=1)
    assert np.array_equal(points.places[:, WEIGHT], np.bincount(own))
    assert np.allclose(points.places[:, :2], means[:, :2], atol=1e-3)
    assert np.allclose(points.features[:, :3] * bandwidth, means[:, 2:], atol=1e-2)
    assert np.count_nonzero(points.places[:, MASS]) <= sources


@pytest.mark.parametrize("cell", [5, 40])
def test_a_cells_points_do_not_depend_on_the_colours_of_other_cells(cell):
    random = np.random.default_rng(0)
    calm = random.integers(100, 124, (80, 120, 3), np.uint8)
    wild = calm.copy()
    wild[:, 80:] = random.integers(0, 256, (80, 40, 3))  # too many bins for the quick way
    one, other = summary_of(calm, 2, cell), summary_of(wild, 2, cell)
    assert np.array_equal(
        one.points.features[one.owners[:, :80]], other.points.features[other.owners[:, :80]]
    )


@pytest.mark.parametrize(("count", "reach"), [(1, 3.0), (400, 1.5), (400, 9.0), (3000, 12.0)])
def test_a_step_sees_every_point_of_its_window(count, reach):
    random, room, area = np.random.default_rng(count), new_scratch(), Box(-20, 30, -10, 60)
    sources, points = new_points(count + 1, 4, room), new_points(200, 4, room)
    for each in sources, points:
        each.places[:] = random.uniform((-10, -20, 1, 1), (60, 30, 2, 5), each.places.shape)
        each.features[:] = random.uniform(0, (1, 1, 1, 0), each.features.shape)
        each.keys[:] = 0
    starts, theirs = (
        np.hstack([each.places[:, :2], each.features], dtype=float) for each in (points, sources)
    )
    offsets = theirs[:count] - starts[:, None]
    apart, unlike = (np.linalg.norm(part, axis=2) for part in np.split(offsets, [2], axis=2))
    inside = (apart < reach) & (unlike < 1)
    weights = inside * sources.places[:count, MASS]
    shifts = np.einsum("ps,psf->pf", weights, offsets) / weights.sum(1, keepdims=True).clip(1e-9)

    climb, swaths = Climb(reach, 1.0, 0.0, 1), swaths_of(sources, count, 3, area, reach, room)
    work = new_work(200, climb, points, room)
    climb_to_modes(swaths, climb, points, 0, np.empty(200, np.int32), work, is_gaussian=False)
    assert np.allclose(
        np.hstack([points.places[:, :2], points.features]), starts + shifts, atol=1e-3
    )
