"""Classes from a few marks, and their files."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from landscapes import COLOURS, dots, layout, photograph, scene
from pycocotools import mask as rle

import segmenter
from segmenter import Classifier, Picture, Result, SegmenterError, Settings
from segmenter.classes.classmap import ClassMap
from segmenter.classes.examples import Examples
from segmenter.writing.coco import Annotated


def segmented(picture):
    return segmenter.segment(picture, 4, 8, 10)


@pytest.mark.parametrize("make", [photograph, scene])
def test_classes_carry_over_to_a_picture_with_another_layout(make):
    taught, other = layout(0), layout(1)
    classifier = Classifier().learn(segmented(make(taught)), dots(taught) * 100)
    assert (classifier.predict(segmented(make(other, seed=1))) == other * 100).mean() > 0.97


def test_one_dot_a_class_is_enough_and_colour_outweighs_place():
    truth = np.repeat([1, 2, 1, 2], 30)[:, None].repeat(80, axis=1)
    marks = np.zeros_like(truth)
    marks[10, 10], marks[110, 70] = 1, 2
    result = segmented(COLOURS[truth])
    assert np.array_equal(Classifier().learn(result, marks).predict(result), truth)


def test_texture_alone_tells_classes_apart():
    truth = 1 + (layout(0) > 2)
    noise = np.random.default_rng(0).normal(size=truth.shape) * np.array([0, 2, 25])[truth]
    blocks = np.arange(48).reshape(6, 8).repeat(20, 0).repeat(20, 1) + 1
    for picture in Picture.from_bands(noise), Picture(np.dstack([np.uint8(128 + noise)] * 3)):
        result = Result.from_labels(picture, blocks, Settings(1, 1, 1))
        assert np.array_equal(Classifier().learn(result, dots(truth)).predict(result), truth)


def test_marks_win_even_within_a_segment_and_later_ones_over_earlier():
    truth = layout(0)
    result, marks = segmented(photograph(truth)), dots(truth)
    marks[2:4, 2:9], marks[5, 5] = 2, 3
    classifier = Classifier().learn(result, marks)
    later = np.zeros_like(marks)
    later[5, 5] = 4
    classes = classifier.learn(result, later).predict(result)
    marks[5, 5] = 4
    assert np.array_equal(classes[marks > 0], marks[marks > 0]) and len(classifier.examples) == 1


def test_where_there_is_no_segment_there_is_no_class():
    truth = layout(0)
    values = scene(truth).bands.astype(float)
    values[:20] = np.nan
    result, marks = segmented(Picture.from_bands(values)), dots(truth)
    marks[0, 0] = 1
    classes = Classifier().learn(result, marks).predict(result)
    assert not classes[:20].any() and classes[20:].all()


def test_stored_examples_and_a_table_s_columns_give_the_same_classes():
    truth, other = layout(0), segmented(scene(layout(1)))
    classifier = Classifier().learn(segmented(scene(truth)), dots(truth))
    again = Classifier(Examples.from_record(each.to_record()) for each in classifier.examples)
    by_label = np.append(0, again.predict_columns(segmenter.measure(other)))
    assert np.array_equal(by_label[other.labels], classifier.predict(other))


def test_what_does_not_fit_is_refused_and_changes_nothing():
    truth = layout(0)
    bands, colour = segmented(scene(truth)), segmented(photograph(truth))
    with pytest.raises(SegmenterError, match="no classes yet"):
        Classifier().learn(bands, truth * 0).predict(bands)
    classifier = Classifier().learn(bands, dots(truth))
    expected = classifier.predict(bands)
    for marks in truth[1:], truth * 0.5, -truth:
        with pytest.raises(SegmenterError, match="Marks must"):
            classifier.learn(bands, marks)
    with pytest.raises(SegmenterError, match="no band in common"):
        classifier.learn(colour, dots(truth))
    with pytest.raises(SegmenterError, match="it is a colour picture"):
        classifier.predict(colour)
    with pytest.raises(SegmenterError, match="it has the bands 1, 2, and"):
        classifier.predict(segmented(Picture.from_bands(bands.picture.bands[..., :2])))
    assert np.array_equal(classifier.predict(bands), expected)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@settings(max_examples=40)
@given(
    arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=7), elements=st.integers(0, 2)),
    st.sampled_from([1, 40]),
)
def test_pycocotools_reads_each_region_s_very_pixels(cells, scale):
    image = cells.repeat(scale, 0).repeat(scale, 1)
    result = Result.from_labels(Picture.from_bands(image), image, Settings(1, 1, 1))
    by_label = np.zeros(result.count + 1, np.int64)
    by_label[result.labels] = image
    regions = ClassMap(result, by_label, {}).regions()
    for label, (number, area, box, text) in enumerate(
        zip(*Annotated.of(regions)[2:], strict=True), 1
    ):
        mask = {"size": list(image.shape), "counts": text}
        assert np.array_equal(rle.decode(mask), regions.labels == label)
        assert (rle.area(mask), rle.toBbox(mask).tolist()) == (area, box)
        assert (image[regions.labels == label] == number).all()
    assert regions.sizes[1:].sum() == np.count_nonzero(image)
