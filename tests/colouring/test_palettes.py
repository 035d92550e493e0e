"""Palettes of photographs, and the inks of flat artwork."""

import numpy as np
import pytest
from artwork import GREY, NAVY, RED, WHITE, as_jpeg, badge, drawn
from PIL import Image, ImageFont

import segmenter


def palette_of(picture, count):
    poster = segmenter.paint(segmenter.segment(picture, min_size=2), count)
    return [swatch.color for swatch in poster.palette]


def assert_close(found, truth, levels):
    assert len(found) == len(truth)
    assert np.abs(np.array(found)[:, None] - truth).max(axis=2).min(axis=0).max() <= levels


@pytest.mark.parametrize("detail", [1, 0.7])
def test_the_astronauts_face_keeps_its_hue(samples, detail):
    result = segmenter.segment(samples / "astronaut.png").merged(detail=detail)
    red, _, blue = segmenter.paint(result, 16).image()[85:160, 195:255].astype(int).T
    assert (red - blue > 25).mean() > 0.9  # the wall's is about 10


def test_the_cats_eyes_stay_green_among_its_fur(samples):
    result = segmenter.segment(samples / "chelsea.png")
    before, after = (
        np.asarray(Image.fromarray(image).convert("HSV"))[80:160, 130:350, 0] * (360 / 255)
        for image in (result.image(), segmenter.paint(result, 16).image())
    )
    is_iris = (before > 42) & (before < 90) & (result.image()[80:160, 130:350, 1] > 100)
    assert is_iris.sum() > 200 and (after[is_iris] > 35).mean() > 0.7  # the fur's is about 25°


@pytest.mark.parametrize("count", [4, 32])
@pytest.mark.parametrize(("saving", "levels"), [(np.asarray, 0), (as_jpeg, 3)])
def test_artwork_gets_its_own_colours_and_no_more(saving, levels, count):
    assert_close(palette_of(saving(drawn(badge)), count), [WHITE, NAVY, RED, GREY], levels)


@pytest.mark.parametrize(("name", "levels"), [("logo.png", 0), ("logo.jpg", 3)])
def test_the_logo_has_five_colours(shared, name, levels):
    truth = [WHITE, NAVY, RED, (42, 157, 143), (255, 194, 14)]
    assert_close(palette_of(shared / "faults" / name, 16), truth, levels)


def test_fewer_colours_are_still_the_artworks_own():
    found = palette_of(drawn(badge), 2)
    assert len(found) == 2 and set(found) < {WHITE, NAVY, RED, GREY}


def test_edges_between_dark_and_light_take_no_grey():
    image = segmenter.paint(segmenter.segment(drawn(badge), min_size=1), 4).image()
    assert (image == GREY).all(axis=2).sum() == 70 * 35


def test_a_colour_that_only_thin_lines_have_is_found():
    def lines(pen, z):
        pen.text((5 * z, 5 * z), "Hairlines and serifs", "black", ImageFont.load_default(20 * z))
        pen.ellipse([20 * z, 40 * z, 180 * z, 110 * z], outline=RED, width=2 * z)

    assert_close(palette_of(drawn(lines), 8), [WHITE, (0, 0, 0), RED], 0)


def test_a_pale_rule_is_not_taken_for_a_trace_of_the_black_lettering():
    def ruled(pen, z):
        pen.text((5 * z, 5 * z), "Quarterly figures", "black", ImageFont.load_default(14 * z))
        pen.rectangle([10 * z, 60 * z, 190 * z - 1, 61 * z - 1], (221, 221, 221))

    image = segmenter.paint(segmenter.segment(drawn(ruled)), 8).image()
    assert np.array_equal(image[40:], drawn(ruled)[40:])
    assert len(palette_of(drawn(ruled), 8)) == 3


def test_each_letter_of_a_jpeg_has_one_ink_beside_similar_ones():
    azure = (25, 130, 196)

    def sign(pen, z):
        pen.rectangle([10 * z, 10 * z, 60 * z, 50 * z], (58, 134, 255))
        pen.rectangle([90 * z, 10 * z, 140 * z, 50 * z], (0, 109, 119))
        pen.text((8 * z, 62 * z), "Orbs & Sage", azure, ImageFont.load_default(48 * z))

    truth = drawn(sign, (300, 130))
    image = segmenter.paint(segmenter.segment(as_jpeg(truth, 75)), 4).image()
    letters = image[(truth == azure).all(axis=2)].astype(int)
    assert (np.abs(letters - azure).max(axis=1) < 25).mean() > 0.95


def test_photographs_and_gradients_are_not_taken_for_artwork(samples):
    cat = Image.open(samples / "chelsea.png").resize((150, 100))
    pictures = [np.tile(np.arange(256, dtype=np.uint8), (60, 1))]
    for photograph in (cat, cat.convert("L")):
        page = Image.new("RGB", (400, 300), "white")
        page.paste(photograph, (100, 100))
        pictures += [np.asarray(page), as_jpeg(np.asarray(page))]
    for picture in pictures:
        assert segmenter.paint(segmenter.segment(picture), 8).artwork is None


def test_the_minimum_size_and_merging_still_rule_artwork():
    pixels = drawn(badge)
    clean = segmenter.paint(segmenter.segment(pixels, min_size=200), 4)
    assert (clean.image()[94:] == 255).all()
    merged = segmenter.segment(pixels, min_size=2).merged(count=3)
    poster = segmenter.paint(merged, 4)
    assert np.array_equal(poster.image(), merged.image(poster.colors))
    assert {swatch.color for swatch in poster.palette} <= {WHITE, NAVY, RED, GREY}
