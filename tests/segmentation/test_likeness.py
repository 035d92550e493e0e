"""Merging by a model's patches, with patches that are made up."""

import numpy as np
import pytest
from hypothesis import given
from invariants import check, options, pictures

import segmenter
from segmenter.core.merging.cost import MODELS_WEIGHTS_FILE, cost_weights
from segmenter.core.merging.evidence import gather
from segmenter.core.merging.greedy import merge_greedily
from segmenter.core.merging.likeness import Meaning
from segmenter.core.merging.tree import build_tree, cut
from segmenter.core.runtime.threads import ThreadPool
from segmenter.segmentation.meaning import unit


def meaning(vectors):
    return Meaning((unit(vectors.astype(np.float32)),) * 6, np.zeros((*vectors.shape[:2], 2), "f4"))


def merged(result, vectors, count):
    alpha, pool = result.picture.alpha, ThreadPool(1)
    tree = build_tree(result.guide, alpha, result.segments, pool, meaning(vectors))
    return result.joined(cut(tree, result.count, max(result.count - count, 0)))


@pytest.mark.parametrize("turns", [0, 1])
def test_patches_decide_where_the_colours_do_not(turns):
    quarters = np.array([[(200, 60, 60), (60, 60, 200)], [(60, 60, 200), (200, 60, 60)]], np.uint8)
    result = segmenter.segment(quarters.repeat(60, 0).repeat(60, 1), 3, 6, 1)
    halves = np.rot90([[0, 0], [1, 1]], turns)
    labels = merged(result, np.eye(2)[halves].repeat(5, 0).repeat(5, 1), 2).labels[30::60, 30::60]
    assert np.array_equal(labels == labels[0, 0], halves == halves[0, 0])


def test_the_merged_products_are_those_of_the_whole_picture(samples):
    result = segmenter.segment(samples / "coffee.png").merged(count=40)
    made = meaning(np.random.default_rng(0).normal(0.3, 1, (8, 12, 5)))
    evidence = gather(result.guide, None, result.segments, ThreadPool(1), made)
    last = merge_greedily(evidence, cost_weights(MODELS_WEIGHTS_FILE)).pairs[-1, 0]
    whole = made.spaces[0].sum(axis=(0, 1))
    assert evidence.likeness.products[last, last] == pytest.approx([whole @ whole] * 6, rel=1e-4)
    assert evidence.likeness.patches[last] == pytest.approx(96)


@given(pictures(), options)
def test_any_picture_merges_into_sound_segments(pixels, settings):
    result = segmenter.segment(pixels, **settings)
    coarse = merged(result, np.random.default_rng(0).normal(size=(3, 4, 5)), 2)
    assert coarse.count == result.merged(count=2).count
    check(coarse)


def test_a_result_without_the_models_has_no_subject_to_find():
    with pytest.raises(segmenter.SegmenterError, match="models=True"):
        segmenter.find_subject(segmenter.segment(np.zeros((9, 9), np.uint8)))
