"""SVG outlines, checked as geometry by shapely."""

import re
import sys
from functools import reduce
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

import segmenter

NUMBER = re.compile(r"-?(?:\d+\.?\d*|\.\d+)")


def ring_points(ring):
    points = []
    for command, text in re.findall(r"([Mlq])([^Mlq]*)", ring):
        steps = np.array(NUMBER.findall(text), float).reshape(-1, 2)
        pen = points[-1] if points else 0
        if command == "q":
            points.append(pen + steps[0] / 2 + steps[1] / 4)  # the curve's middle
        points.append(pen + steps[-1])
    return np.round(points, 4)


def shapes(result, path):
    segmenter.save(result, path)
    found = ElementTree.parse(path).findall(".//{*}g[@id='segments']/{*}path")
    assert [bytes.fromhex(p.get("fill")[1:]) for p in found] == list(map(bytes, result.colors[1:]))
    return [
        reduce(
            shapely.symmetric_difference,
            (
                shapely.make_valid(shapely.Polygon(ring_points(ring)), method="structure")
                for ring in shape.get("d").split("z")[:-1]
            ),
        )
        for shape in found
    ]


def assert_tiling(result, polygons):
    area = result.labels.size
    assert shapely.union_all(polygons).area == pytest.approx(area, rel=1e-3)  # no gaps
    assert shapely.area(polygons).sum() == pytest.approx(area, rel=1e-3)  # no overlaps


def test_a_photographs_shapes_tile_it_and_follow_the_labels(samples, tmp_path):
    result = segmenter.segment(
        segmenter.load(samples / "coffee.png").rgb[50:250, 100:400], 5, 10, 8
    )
    polygons = np.array(shapes(result, tmp_path / "out.svg"))
    assert_tiling(result, polygons)
    y, x = np.indices(result.labels.shape) + 0.5
    strayed = shapely.distance(polygons[result.labels - 1], shapely.points(x, y))
    assert strayed.max() < 0.75 and (strayed > 0.25).mean() < 0.01


@settings(max_examples=30)
@given(height=st.integers(1, 14), width=st.integers(1, 14), seed=st.integers(0, 999))
def test_any_pattern_is_tiled(tmp_path_factory, height, width, seed):
    noise = np.random.default_rng(seed).choice(np.uint8([0, 0, 0, 128, 255]), (height, width))
    result = segmenter.segment(noise, 1, 1, 1)
    polygons = shapes(result, tmp_path_factory.getbasetemp() / "pattern.svg")
    assert_tiling(result, polygons)
    assert shapely.area(polygons).min() > 0.2


def test_a_disc_comes_out_round_and_a_square_square(tmp_path):
    y, x = np.indices((100, 200)) + 0.5
    pixels = ((np.hypot(x - 50, y - 50) < 40) * 255).astype(np.uint8)
    pixels[20:80, 120:180] = 128
    result = segmenter.segment(pixels, 2, 8, 1)
    polygons = shapes(result, tmp_path / "out.svg")
    assert polygons[result.labels[50, 50] - 1].length == pytest.approx(80 * np.pi, rel=0.01)
    assert polygons[result.labels[50, 150] - 1].equals(shapely.box(120, 20, 180, 80))


def test_transparent_pixels_get_no_shape(tmp_path):
    pixels = np.full((40, 40, 4), 255, np.uint8)
    pixels[10:30, 10:30, 3] = 0
    [frame] = shapes(segmenter.segment(pixels), tmp_path / "out.svg")
    assert frame.equals(shapely.box(0, 0, 40, 40) - shapely.box(10, 10, 30, 30))


def test_without_its_extra_the_message_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "shapely", None)
    with pytest.raises(segmenter.SegmenterError, match=r"pip install.*vector"):
        segmenter.save(segmenter.segment(np.zeros((2, 2))), tmp_path / "out.svg")
