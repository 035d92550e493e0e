"""Changed and locked colours, and recoloured and joined segments."""

import json
import shlex

import numpy as np
import pytest
from artwork import NAVY, RED, badge, drawn
from click.testing import CliRunner
from PIL import Image

import segmenter
from segmenter import Coloring, Style, paint
from segmenter.cli import main

LIME = (0, 255, 0)


@pytest.fixture(scope="module")
def cup(samples):
    return segmenter.segment(segmenter.load(samples / "coffee.png").rgb[::3, ::3], 4, 12, 10)


def colours_of(poster):
    return [swatch.color for swatch in poster.palette]


def test_locking_or_changing_a_colour_moves_no_other(cup):
    before = paint(cup, 8)
    old = before.palette[2].color
    assert np.array_equal(paint(cup, Coloring(8).locked(old)).image(), before.image())
    expected = before.image()
    expected[(expected == old).all(axis=2)] = LIME
    changed = Coloring(8).changed(old, "red").changed("red", "lime")
    assert np.array_equal(paint(cup, changed).image(), expected)
    assert changed.unlocked(LIME) == Coloring(8)


def test_a_locked_colour_survives_other_settings_and_counts(cup):
    kept = paint(cup, 8).palette[0].color
    other = segmenter.segment(cup.picture, 6, 20, 30)
    for count in (2, 5, 20):
        found = colours_of(paint(other, Coloring(count).locked(kept)))
        assert kept in found and len(found) <= count


def test_a_recoloured_area_follows_the_segments_of_other_settings(cup):
    mask = cup.labels == cup.sizes[1:].argmax() + 1
    coloring = Coloring().recolored(mask, LIME)
    assert np.array_equal((paint(cup, coloring).image() == LIME).all(axis=2), mask)
    finer = (paint(segmenter.segment(cup.picture, 3, 6, 4), coloring).image() == LIME).all(axis=2)
    assert (finer & mask).sum() / (finer | mask).sum() > 0.8
    assert LIME not in colours_of(paint(cup.merged(count=1), coloring))


def test_joined_segments_are_one_with_one_colour(cup):
    pair = np.unique(cup.labels[60])
    mask = np.isin(cup.labels, pair)
    poster = paint(cup, Coloring(8).joined(mask))
    whole = poster.result
    assert whole.count == cup.count - len(pair) + 1
    assert np.array_equal(whole.labels == whole.labels[60, 0], mask)
    assert whole.sizes[whole.labels[60, 0]] == mask.sum()
    assert len(np.unique(poster.image()[mask], axis=0)) == 1
    assert np.array_equal(poster.image()[~mask], paint(cup, 8).image()[~mask])


def test_recolouring_artwork_takes_the_whole_shape():
    result = segmenter.segment(drawn(badge), min_size=1)
    image = paint(
        result, Coloring(4).recolored(result.labels == result.labels[50, 50], LIME)
    ).image()
    assert not (image[:94] == NAVY).all(axis=2).any() and (image[94:] == NAVY).all(axis=2).any()


def test_edits_survive_json(cup):
    coloring = (
        Coloring(5).changed(RED, LIME).joined(cup.labels < 9).recolored(cup.labels == 3, NAVY)
    )
    assert Coloring.from_json(json.loads(json.dumps(coloring.to_json()))) == coloring


@pytest.mark.parametrize(
    "wrong",
    [
        lambda: Coloring(0),
        lambda: Coloring(4).locked("no colour"),
        lambda: Coloring(4).locked((1, 2, 300)),
        lambda: Coloring(4).joined(np.zeros((3, 3), bool)),
        lambda: Style(tolerance=0),
        lambda: Style(layers="yes"),
    ],
)
def test_wrong_values_are_refused(wrong):
    with pytest.raises(segmenter.SegmenterError):
        wrong()


@pytest.mark.parametrize(
    ("name", "style"),
    [
        ("out.svg", Style(layers=True, background=False, width_mm=80, tolerance=0.5)),
        ("out.png", Style(antialias=True, background=False)),
    ],
)
def test_the_command_line_makes_the_same_file(name, style, tmp_path):
    Image.fromarray(drawn(badge)).save(tmp_path / "in.png")
    result = segmenter.segment(tmp_path / "in.png")
    options = {"colors": Coloring(4).changed(RED, LIME).locked(NAVY), "style": style}
    segmenter.save(result, tmp_path / f"library-{name}", **options)
    line = segmenter.command_line(result, tmp_path / name, **options).replace("\\", "/")
    assert CliRunner().invoke(main, shlex.split(line)[1:]).exit_code == 0
    assert (tmp_path / name).read_bytes() == (tmp_path / f"library-{name}").read_bytes()
