"""Counting, on pictures whose objects are known."""

import numpy as np
import pytest
from blobs import lamp, photographed, scattered
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image
from scipy import ndimage
from skimage import data, measure

from benchmarks.counting import f1
from segmenter import Picture, SegmenterError, count_objects
from segmenter.classes.corrections import Corrections, Count
from segmenter.classes.counting import candidates_in
from segmenter.classes.criteria import Criteria
from segmenter.core.counting.filters import blurred, opened, reduced
from segmenter.core.counting.shapes import distances, parts_of, patches_of
from segmenter.core.runtime.threads import ThreadPool

SHAPE = 200, 260
APART = scattered(SHAPE, (8, 12), 25)
TOUCHING = scattered(SHAPE, (10, 12), 60, closest=0.92, stretch=1.05)
NOTHING = np.zeros(SHAPE, np.int32)


def levels(values):
    return np.clip(values + 0.5, 0, 255).astype(np.uint8)


def discs(*places, radius=12):
    y, x = np.ogrid[:120, :160]
    return sum(np.hypot(x - across, y - down) < radius for across, down in places) > 0


def lying_on(stage):
    return APART * ~np.isin(APART, APART[~ndimage.binary_erosion(stage, iterations=6)])


ROWS, COLUMNS = np.ogrid[-100:100, -130:130]
DISH, SHEET = np.hypot(ROWS, COLUMNS) < 97, (abs(ROWS) < 85) & (abs(COLUMNS + ROWS / 9) < 110)
HEAP = scattered(SHAPE, (10, 11), 300, closest=0.75, stretch=1)
HEAP *= ~np.isin(HEAP, HEAP[~DISH])
PAIR = discs((55, 60), radius=25) + 2 * discs((104, 60), radius=25)
GLOSS = discs((50, 55), (99, 55), radius=5)

SCENES = {
    "in a dish": (lying_on(DISH), photographed(lying_on(DISH)) + 90 * DISH),
    "on a sheet": (lying_on(SHEET), (255 - photographed(lying_on(SHEET))) * (0.3 + 0.7 * SHEET)),
    "glossy": (PAIR.clip(0, 2), 255 - photographed(PAIR * ~GLOSS)),
    "faint, lit from one side": (
        APART,
        (255 - photographed(APART, levels=(20, 20), noise=1)) * np.linspace(0.35, 1, 260),
    ),
    "plain": (APART, photographed(APART)),
    "touching": (TOUCHING, photographed(TOUCHING)),
    "dim and bright": (APART, photographed(APART, levels=(35, 220))),
    "noisy": (APART, photographed(APART, levels=(40, 40), ground=80, noise=20)),
    "grainy": (APART, photographed(APART, grain=0.2)),
    "under a lamp": (APART, photographed(APART, levels=(50, 50)) + 170 * lamp(SHAPE, darkest=0)),
    "dark, under a lamp": (TOUCHING, (255 - photographed(TOUCHING)) * lamp(SHAPE)),
    "half in shadow": (
        APART,
        (255 - photographed(APART)) * (0.75 + 0.25 * np.tanh((np.arange(260) - 100) / 15)),
    ),
    "many sizes": (sizes := scattered(SHAPE, (4, 30), 20), photographed(sizes)),
    "tiny": (tiny := scattered(SHAPE, (2, 3), 100, closest=1.8), photographed(tiny, blur=0.7)),
    "long": (rice := scattered(SHAPE, (8, 9), 20, stretch=4, closest=1.6), photographed(rice)),
    "one that fills it": (one := scattered(SHAPE, (90, 90), 1, stretch=1), photographed(one)),
}


@pytest.mark.parametrize("scene", SCENES)
def test_every_object_is_found_with_its_area(scene):
    truth, values = SCENES[scene]
    result = count_objects(levels(values))
    assert f1(truth, result.labels) == 1
    assert result.sizes[1:].sum() == pytest.approx(
        (truth > 0).sum(), rel=0.25 if scene == "tiny" else 0.06
    )


@pytest.mark.parametrize(
    "values",
    [
        np.zeros(SHAPE, np.uint8),
        np.full(SHAPE, np.nan),
        levels(photographed(NOTHING)),
        levels(photographed(NOTHING, ground=-3)),
        levels(photographed(NOTHING, ground=200) * lamp(SHAPE)),
        levels(np.dstack([photographed(NOTHING, ground=200, seed=i) for i in range(3)])),
        np.random.default_rng(0).poisson(0.3, SHAPE).astype(np.uint16),
        lamp(SHAPE),
    ],
)
def test_an_empty_frame_has_no_objects(values):
    result = count_objects(values)
    assert result.count == 0 and not result.labels.any()


def test_a_round_heap_is_no_dish_with_its_gaps_in_it():
    assert count_objects(levels(photographed(HEAP))).labels[HEAP > 0].astype(bool).mean() > 0.9


@pytest.mark.parametrize("scale", [1, 5])
@pytest.mark.parametrize("inverted", [False, True])
def test_there_are_24_coins_at_any_resolution(scale, inverted):
    coins = Image.fromarray(255 - data.coins() if inverted else data.coins())
    assert count_objects(coins.resize((384 * scale, 303 * scale), Image.BICUBIC)).count == 24


def test_gain_offset_type_and_hot_pixels_change_nothing():
    values = levels(photographed(TOUCHING))
    expected, hot = count_objects(values).labels, values * np.uint16(16)
    hot[5::40, 7::50] = 65535
    for same in values + np.uint16(33000), values * 1e-6, values + 1e12, -values.astype(int), hot:
        assert f1(expected, count_objects(Picture.from_bands(same)).labels) == 1


def test_objects_differ_from_the_ground_in_colour_alone():
    red = photographed(APART, levels=(90, 90), ground=60, seed=1)
    green = 200 - photographed(APART, levels=(46, 46), ground=50, seed=2)
    rgb = levels(
        np.dstack([red, green, photographed(NOTHING)]) * lamp(SHAPE, darkest=0.5)[..., None]
    )
    assert f1(APART, count_objects(rgb).labels) == 1


def test_channels_count_together_or_alone_whatever_their_units():
    noise = np.random.default_rng(0).normal(size=(120, 160, 3))
    bands = np.dstack([discs((30, 30)) * 30, discs((80, 60), (120, 90)) * 30, discs((-50, 0))])
    picture = Picture.from_bands((bands + noise) * (1, 500, 1e5))
    assert [count_objects(picture, channel=each).count for each in (None, 1, "2", 3)] == [
        3,
        1,
        2,
        0,
    ]
    assert count_objects(picture, channel=1).picture is picture


def test_the_shade_picks_among_bright_and_dark_objects():
    values = levels(128 + 60 * discs((30, 30), (30, 80)) - 60 * discs((100, 60)))
    assert [count_objects(values, shade=each).count for each in ("bright", "dark")] == [2, 1]


def test_no_data_is_neither_object_nor_ground():
    values = photographed(APART)
    values[:, :60] = np.nan
    labels = count_objects(values).labels
    assert not labels[:, :60].any() and f1(APART[:, 60:], labels[:, 60:]) > 0.95


def test_filters_by_size_and_at_the_frame():
    mask = discs((40, 40), (0, 80)) | discs((110, 60), radius=25) | discs((70, 100), radius=6)
    values = mask * np.uint8(200)
    assert count_objects(values).count == 4
    assert count_objects(values, at_frame=False).count == 3
    assert count_objects(values, min_area=300, max_area=1000).sizes[1:] == pytest.approx(
        [437], 0.03
    )


@pytest.mark.parametrize(
    "wrong", [{"shade": "red"}, {"min_area": -1}, {"min_area": 9, "max_area": 8}, {"channel": 7}]
)
def test_bad_criteria_are_refused(wrong):
    with pytest.raises(SegmenterError):
        count_objects(discs((40, 40)) * np.uint8(200), **wrong)


@given(arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=24)))
def test_any_small_picture_gives_connected_objects(values):
    result = count_objects(values)
    assert measure.label(result.labels, connectivity=1).max() == result.count == result.labels.max()


@given(
    arrays(np.int32, array_shapes(min_dims=2, max_dims=2, max_side=12), elements=st.integers(0, 2))
)
def test_parts_and_distances_equal_the_textbook_s(image):
    parts, values = parts_of(patches_of(image))
    assert np.array_equal(parts.image() + 1, measure.label(image + 1, connectivity=1))
    assert np.array_equal(values[parts.image()], image)
    if not image.all():
        expected = np.minimum(ndimage.distance_transform_edt(image), min(image.shape))
        assert np.allclose(distances(patches_of(image)), expected)


@pytest.mark.parametrize("shape", [(5, 3), (40, 150)])
def test_filters_equal_scipy_s(shape):
    image = np.random.default_rng(0).random(shape, np.float32)
    expected = ndimage.gaussian_filter(image, 2, mode="nearest", radius=5)
    assert np.allclose(blurred(image, 2), expected, atol=1e-5)
    opening = ndimage.grey_opening(np.pad(image, 5, "edge"), 5)[5:-5, 5:-5]
    assert np.array_equal(opened(image, 5), opening)
    assert np.allclose(reduced(image, 4), Image.fromarray(image).reduce(4))


class Corrector:
    """Three discs and a capsule that has no neck, and one disc too faint to be found."""

    def __init__(self, **criteria):
        capsule = discs(*((x, 90) for x in range(30, 56)))
        values = 200 * (discs((30, 30), (80, 30), (102, 30)) | capsule) + 12 * discs((120, 90))
        self.criteria = Criteria(**criteria)
        picture = Picture.from_bands(values)
        self.candidates = candidates_in(picture, self.criteria, ThreadPool())
        self.count = Count.of(self.candidates, self.criteria, Corrections())

    def do(self, name, where):
        self.count = Count.of(self.candidates, self.criteria, getattr(self.count, name)(where))
        return self.count.result


def test_each_correction_changes_the_count_by_one():
    user = Corrector()
    before = user.count.result
    assert before.count == 4
    assert user.do("removed", [(30, 30)]).labels[30, 30] == 0
    assert np.array_equal(user.do("added", (33, 28)).labels, before.labels)
    faint = user.do("added", (124, 93))
    assert (
        f1(discs((120, 90)).astype(int), (faint.labels == faint.labels[90, 120]).astype(int)) == 1
    )
    halves = user.do("split", [(43, 88)])
    assert halves.count == 6 and halves.labels[90, 40] != halves.labels[90, 46]
    assert np.array_equal(halves.labels > 0, faint.labels > 0)
    assert np.array_equal(user.do("joined", [(43, 88)]).labels, faint.labels)
    assert user.do("joined", [(30, 30), (80, 30)]).count == 4
    assert user.do("removed", [(30, 30)]).labels[30, 80] == 0
    assert user.do("split", [(10, 90), (70, 90)]).count == 4


def test_what_is_added_counts_whatever_its_size():
    user = Corrector(min_area=600)
    assert user.count.result.count == 1
    assert user.do("added", (30, 30)).count == 2
    assert user.do("added", (140, 20)).sizes[1] == pytest.approx(440, rel=0.15)  # a typical disc


@pytest.mark.parametrize(
    ("name", "where"),
    [
        ("removed", [(5, 5)]),
        ("added", (30, 30)),
        ("added", (-4, 5)),
        ("split", [(5, 5)]),
        ("joined", [(30, 30)]),
    ],
)
def test_a_click_that_misses_says_so(name, where):
    with pytest.raises(SegmenterError, match="object"):
        Corrector().do(name, where)
