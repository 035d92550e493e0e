import sys
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from invariants import check, connected_pieces, options, pictures
from PIL import Image

import segmenter


def is_nested(fine, coarse):
    pairs = fine.labels.astype(np.int64) * (coarse.count + 1) + coarse.labels
    return len(np.unique(pairs[fine.labels > 0])) == fine.count


@given(pictures(), options, st.floats(0, 1), st.floats(0, 1))
def test_levels_are_nested_and_counts_exact(pixels, settings, share, detail):
    result = segmenter.segment(pixels, **settings)
    islands = connected_pieces(np.minimum(result.labels, 1))
    wanted = 1 + int(share * (result.count + 2))
    counted = result.merged(count=wanted)
    assert counted.count == min(max(wanted, islands), result.count)
    assert bool(counted.notes) == (counted.count != wanted)
    levels = [result.merged(detail=each) for each in (1, detail, detail / 2, 0)]
    assert np.array_equal(levels[0].labels, result.labels)
    assert levels[-1].count == islands
    assert all(is_nested(*pair) for pair in pairwise(levels))
    check(counted)
    check(levels[1])


def test_a_counts_detail_gives_that_count_back(samples):
    result = segmenter.segment(samples / "coffee.png")
    for count in (1, 2, 12, 100, result.count):
        assert result.merged(detail=result.merged(count=count).level_detail).count == count


@pytest.mark.parametrize(
    "bad",
    [{}, {"count": 0}, {"count": 1.5}, {"detail": -0.1}, {"detail": 2}, {"count": 2, "detail": 1}],
)
def test_a_bad_level_is_refused(bad):
    with pytest.raises(segmenter.SegmenterError):
        segmenter.segment(np.zeros((4, 4), np.uint8)).merged(**bad)


@pytest.mark.parametrize("side", [12, 60, 700])
@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize(
    "colours",
    [
        [(200, 40, 40), (200, 70, 60), (40, 60, 200), (50, 90, 210)],
        [(20, 20, 20), (45, 45, 45), (200, 200, 200), (230, 230, 230)],
        [(250, 250, 250), (225, 225, 230), (20, 140, 40), (40, 165, 50)],
    ],
)
def test_similar_stripes_join_before_unlike_ones(colours, turns, side):
    stripes = np.rot90(np.tile(np.arange(side) * 4 // side, (side, 1)), turns)
    result = segmenter.segment(np.array(colours, np.uint8)[stripes], 3, 6, 1)
    assert result.count == 4
    labels = result.merged(count=2).labels
    assert np.array_equal(labels == labels[0, 0], stripes // 2 == stripes[0, 0] // 2)


@pytest.mark.parametrize("name", ["astronaut.png", "coffee.png", "microscopy.png", "satellite.png"])
def test_detail_is_useful_throughout_and_alike_at_any_resolution(samples, name):
    image = Image.open(samples / name)
    counts = []
    for scale in (0.5, 1, 3):
        result = segmenter.segment(image.resize([int(side * scale) for side in image.size]))
        counts.append([result.merged(detail=tenth / 10).count for tenth in range(2, 11)])
    assert (np.diff(counts) > 0).all()
    assert (np.max(counts, axis=0) <= 2.5 * np.min(counts, axis=0) + 2).all()


def test_objects_agree_with_peoples(shared, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(shared / "tools")
    from bsds_score import score

    def levels(rgb):
        result = segmenter.segment(rgb)
        return [result.merged(detail=detail).labels for detail in (0.3, 0.36, 0.42, 0.48)]

    figures = score(shared / "bsds500" / "val", levels)
    assert figures["covering_ods"] >= 0.605
    assert figures["pri_ods"] >= 0.81
    assert figures["vi_ods"] <= 1.58
