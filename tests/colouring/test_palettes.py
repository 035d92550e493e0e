"""Palettes of photographs, and the inks of flat artwork."""

from io import BytesIO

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


@pytest.mark.parametrize("ink", [(0, 0, 0), (119, 119, 119)])
def test_a_grey_caption_is_not_taken_for_thinner_black_lettering(ink):
    def wordmark(pen, z):
        pen.text((5 * z, 0), "Alder", "black", ImageFont.load_default(60 * z))
        words = "Coffee roasters since 1987\nOpen daily from eight"
        pen.text((5 * z, 75 * z), words, ink, ImageFont.load_default(20 * z))

    assert set(palette_of(drawn(wordmark, (300, 130)), 8)) == {WHITE, (0, 0, 0), ink}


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


def test_the_letters_of_a_jpegs_word_share_their_ink():
    steel = (69, 123, 157)

    def sign(pen, z):
        pen.rectangle([10 * z, 10 * z, 60 * z, 50 * z], steel)
        pen.rectangle([90 * z, 10 * z, 140 * z, 50 * z], (29, 53, 87))
        pen.text((8 * z, 62 * z), "Illicit lilies in July", steel, ImageFont.load_default(24 * z))

    image = segmenter.paint(segmenter.segment(as_jpeg(drawn(sign), 65)), 3).image()
    letters = image[56:][image[56:, :, 0] < 200].astype(int)
    assert (np.abs(letters - steel).max(axis=1) < 4).mean() > 0.99


@pytest.mark.parametrize("saving", [np.asarray, as_jpeg])
@pytest.mark.parametrize(("level", "size"), [(0, 14), (90, 14), (0, 24), (90, 24)])
def test_black_and_grey_lettering_are_told_apart(level, size, saving):
    def chart(pen, z):
        pen.rectangle([10 * z, 10 * z, 60 * z, 50 * z], "black")
        pen.rectangle([90 * z, 10 * z, 140 * z, 50 * z], (90, 90, 90))
        font = ImageFont.load_default(size * z)
        pen.text((8 * z, 60 * z), "Blue Harbour, 1962\nFine goods", (level,) * 3, font)

    image = segmenter.paint(segmenter.segment(saving(drawn(chart, (240, 130)))), 3).image()
    letters = image[56:][image[56:] < 240].astype(int)
    assert (np.abs(letters - level) < 4).mean() > 0.97


def test_white_lettering_on_a_vivid_jpeg_is_white_though_its_red_was_clipped():
    pink, pale = (255, 0, 110), (168, 218, 220)

    def sign(pen, z):
        pen.rectangle([0, 0, 200 * z, 70 * z], pink)
        pen.text((8 * z, 8 * z), "No. 47, Wharf", WHITE, ImageFont.load_default(28 * z))
        pen.line([10 * z, 60 * z, 190 * z, 50 * z], WHITE, 2 * z)
        pen.rectangle([20 * z, 80 * z, 60 * z, 110 * z], pale)

    truth = drawn(sign)
    poster = segmenter.paint(segmenter.segment(as_jpeg(truth, 70)), 16)
    assert_close([swatch.color for swatch in poster.palette], [WHITE, pink, pale], 3)
    assert (poster.image()[:68][(truth[:68] == WHITE).all(axis=2)] > 250).mean() > 0.95


def test_outlined_lettering_of_a_jpeg_keeps_its_hue():
    blue, font = (20, 60, 160), ImageFont.load_default(8 * 44)

    def sticker(pen, z):
        pen.rectangle([10 * z, 75 * z, 90 * z, 110 * z], WHITE)
        pen.text((8 * z, 8 * z), "big summer sale", RED, font, stroke_width=16, stroke_fill=WHITE)

    assert_close(palette_of(as_jpeg(drawn(sticker, (340, 120), blue)), 3), [blue, WHITE, RED], 20)


def test_a_jpegs_lettering_as_light_as_its_ground_gets_no_tint():
    green, magenta = (0, 140, 70), (200, 40, 160)

    def sign(pen, z):
        pen.circle((30 * z, 90 * z), 20 * z, magenta)
        pen.text((5 * z, 0), "Sunday from noon till late", magenta, ImageFont.load_default(36 * z))

    found = palette_of(as_jpeg(drawn(sign, (440, 120), green), 75), 8)
    assert_close(found, [green, magenta], 4)


def test_a_jpegs_yellow_hairlines_are_not_taken_for_broad_pale_ones():
    yellow = (255, 200, 0)

    def ruled(pen, z):
        for at in np.arange(10, 200, 30.25) * z:
            pen.rectangle([at, 0, at + z - 1, 200 * z], yellow)
            pen.rectangle([0, at, 200 * z, at + z - 1], yellow)

    found = palette_of(as_jpeg(drawn(ruled, (200, 200))), 8)
    assert_close(found, [WHITE, yellow], 80)  # few pixels are wholly yellow


def test_a_jpeg_that_is_all_pattern_is_still_artwork():
    def halftone(pen, z):
        for x, y in np.ndindex(15, 9):
            pen.circle(((12 + 20.3 * x) * z, (12 + 20.3 * y) * z), (2 + x / 2) * z, RED)

    assert_close(palette_of(as_jpeg(drawn(halftone, (310, 186))), 8), [WHITE, RED], 4)


def test_a_small_shape_of_a_jpeg_keeps_its_colour_though_it_ripples():
    orange = (244, 162, 97)

    def dotted(pen, z):
        pen.rectangle([100 * z, 10 * z, 180 * z, 50 * z], RED)
        pen.polygon([(40 * z, 8 * z), (50 * z, 28 * z), (40 * z, 48 * z), (30 * z, 28 * z)], orange)
        words = "Bottled by hand at 38 Wharf Lane\n" * 6
        pen.text((5 * z, 60 * z), words, NAVY, ImageFont.load_default(22 * z))

    found = palette_of(as_jpeg(drawn(dotted, (360, 210)), 70), 8)
    assert_close(found, [WHITE, NAVY, RED, orange], 12)


def test_a_line_of_a_jpeg_is_not_taken_for_a_thinner_one_in_a_darker_colour():
    teal, steel = (0, 109, 119), (69, 123, 157)

    def ruled(pen, z):
        pen.rectangle([20 * z, 10 * z, 70 * z, 50 * z], teal)
        pen.line([10 * z, 70 * z, 390 * z, 100 * z], steel, 2 * z)

    found = palette_of(as_jpeg(drawn(ruled, (400, 120)), 75), 8)
    assert_close(found, [WHITE, teal, steel], 20)


def test_with_a_colour_too_few_the_least_missed_one_goes():
    inks = [(188, 71, 73), (58, 134, 255), (168, 218, 220), (255, 89, 94), WHITE, (238, 249, 203)]
    stripes = np.repeat(np.array([inks], np.uint8), [1100, 370, 40, 38, 45, 5], axis=1)
    assert set(palette_of(stripes.repeat(12, axis=0), 5)) == set(inks[:5])


def test_a_jpegs_stroke_is_sorted_afresh_when_its_colour_is_dropped():
    def ruled(pen, z):
        pen.rectangle([20 * z, 10 * z, 120 * z, 50 * z], "black")
        pen.line([10 * z, 70 * z, 390 * z, 100 * z], (90, 90, 90), 4 * z)

    truth = drawn(ruled, (400, 120))
    result = segmenter.segment(as_jpeg(truth))
    assert len(segmenter.paint(result, 3).palette) == 3
    smooth = segmenter.png_bytes(result, colors=2, style=segmenter.Style(antialias=True))
    inked = 255 - np.asarray(Image.open(BytesIO(smooth)).convert("L"))[60:]
    assert inked.mean() == pytest.approx((255 - truth[60:, :, 0]).mean(), rel=0.25)


def test_a_few_small_dots_of_a_busy_jpeg_keep_their_colour():
    def plot(pen, z):
        for i in range(40):
            pen.line([(10 + 7 * i) * z, 10 * z, (40 + 7 * i) * z, 180 * z], "black", z)
            x, y = 10 + 40 * (i % 10), 200 + 35 * (i // 10)
            pen.ellipse([x * z, y * z, (x + 4) * z, (y + 4) * z], RED)

    assert_close(palette_of(as_jpeg(drawn(plot, (400, 330))), 8), [WHITE, (0, 0, 0), RED], 35)


def test_a_jpeg_keeps_grey_rules_beside_pale_blue_and_its_full_stops(tmp_path):
    pale, rule = (158, 202, 225), (221, 221, 221)

    def chart(pen, z):
        pen.rectangle([20 * z, 110 * z, 60 * z, 150 * z], pale)
        pen.rectangle([80 * z, 110 * z, 120 * z, 150 * z], NAVY)
        pen.rectangle([160 * z, 130 * z, 161 * z - 1, 131 * z - 1], NAVY)
        for y in (20, 50, 80):
            pen.rectangle([10 * z, y * z, 190 * z - 1, (y + 1) * z - 1], rule)

    truth = drawn(chart, (200, 160))
    Image.fromarray(truth).save(tmp_path / "chart.jpg", quality=82)
    image = segmenter.paint(segmenter.segment(tmp_path / "chart.jpg"), 8).image().astype(int)
    assert (np.abs(image - truth)[truth[..., 0] == 221].max(axis=1) < 8).mean() > 0.95
    assert np.abs(image[130, 160] - NAVY).max() < 4


def test_grey_artwork_of_16_bits_is_flat_too():
    grey = np.asarray(Image.fromarray(drawn(badge)).convert("L"))
    assert len(palette_of(grey * np.uint16(257), 16)) == 4


def test_photographs_and_gradients_are_not_taken_for_artwork(samples):
    cat = Image.open(samples / "chelsea.png").resize((150, 100))
    pictures = [np.tile(np.arange(256, dtype=np.uint8), (60, 1))]
    for photograph in (cat, cat.convert("L")):
        page = Image.new("RGB", (400, 300), "white")
        page.paste(photograph, (100, 100))
        pictures += [np.asarray(page), as_jpeg(np.asarray(page))]
    for picture in pictures:
        assert segmenter.paint(segmenter.segment(picture), 8).artwork is None


def test_single_pixels_of_artwork_stay_unless_the_minimum_size_is_raised():
    pixels = np.full((40, 60, 3), 255, np.uint8)
    pixels[:, 30:], pixels[25:, :10] = NAVY, RED
    pixels[10, 10] = pixels[10, 30] = RED
    assert np.array_equal(segmenter.paint(segmenter.segment(pixels), 3).image(), pixels)
    raised = segmenter.paint(segmenter.segment(pixels, min_size=4), 3).image()
    assert not (raised[10] == RED).all(axis=1).any()


def test_the_minimum_size_and_merging_still_rule_artwork():
    pixels = drawn(badge)
    clean = segmenter.paint(segmenter.segment(pixels, min_size=200), 4)
    assert (clean.image()[94:] == 255).all()
    merged = segmenter.segment(pixels, min_size=2).merged(count=3)
    poster = segmenter.paint(merged, 4)
    assert np.array_equal(poster.image(), merged.image(poster.colors))
    assert {swatch.color for swatch in poster.palette} <= {WHITE, NAVY, RED, GREY}


@pytest.mark.parametrize(("saving", "levels"), [(np.asarray, 0), (as_jpeg, 15)])
@pytest.mark.parametrize("is_dot", [True, False])
def test_one_small_thing_keeps_a_colour_of_its_own(is_dot, saving, levels):
    green = (0, 150, 60)

    def marked(pen, z):
        badge(pen, z)
        if is_dot:
            pen.circle((250 * z, 40 * z), 2.5 * z, green)
        else:
            pen.line([245 * z, 40 * z, 253 * z, 44 * z], green, 3 * z)

    found = palette_of(saving(drawn(marked, (300, 120))), 16)
    assert_close(found, [WHITE, NAVY, RED, GREY, green], levels)


def test_edges_drawn_over_each_other_make_no_colour():
    sky, rock = (155, 209, 229), NAVY
    page = Image.new("RGB", (240, 200), sky)
    for ink, depth in ((rock, 180), (WHITE, 130)):  # the snow shares the mountain's slopes
        peak = np.array([120, 10, 120 + 0.62 * depth, 10 + depth, 120 - 0.57 * depth, 10 + depth])
        cover = drawn(
            lambda pen, z, at=peak: pen.polygon(list(at * z), WHITE), page.size, (0, 0, 0)
        )
        page.paste(ink, mask=Image.fromarray(cover[..., 0]))
    assert_close(palette_of(page, 16), [sky, rock, WHITE], 0)


def lettered(ground, ink, other, size):
    """Small lettering in the colour of a block, beside a dot of another colour."""

    def draw(pen, z):
        pen.rectangle([10 * z, 70 * z, 60 * z, 110 * z], ink)
        pen.circle((200 * z, 90 * z), 5 * z, other)
        for y in (5, 35):
            pen.text((10 * z, y * z), "Fresh Market 24", ink, ImageFont.load_default(size * z))

    return drawn(draw, (240, 120), ground)


@pytest.mark.parametrize("count", [3, 16])
@pytest.mark.parametrize(
    ("inks", "size"),
    [
        ([(0, 200, 216), (255, 105, 180), (255, 200, 32)], 18),
        ([(40, 120, 230), (255, 122, 0), WHITE], 14),
    ],
)
def test_a_jpegs_smeared_lettering_neither_adds_a_tint_nor_displaces_a_colour(inks, size, count):
    assert_close(palette_of(as_jpeg(lettered(*inks, size), 85), count), inks, 25)


def test_a_tint_that_covers_much_goes_before_a_small_real_colour():
    inks = teal, pink, yellow = (0, 200, 216), (255, 105, 180), (255, 200, 32)

    def page(pen, z):
        pen.rectangle([10 * z, 70 * z, 60 * z, 110 * z], pink)
        pen.circle((200 * z, 90 * z), 5 * z, yellow)
        for y in (5, 20, 35, 50):
            pen.text((10 * z, y * z), "Fresh Market 24 " * 2, pink, ImageFont.load_default(13 * z))

    assert_close(palette_of(as_jpeg(drawn(page, (240, 120), teal), 65), 3), inks, 25)


@pytest.mark.parametrize("grey", [63, 114, 165, 216])
def test_a_jpegs_grey_lettering_is_no_tint_of_black(grey):
    def captioned(pen, z):
        pen.rectangle([10 * z, 70 * z, 60 * z, 110 * z], "black")
        pen.text((10 * z, 5 * z), "Fresh Market 24", (grey,) * 3, ImageFont.load_default(30 * z))

    found = palette_of(as_jpeg(drawn(captioned, (240, 120)), 75), 16)
    assert_close(found, [WHITE, (0, 0, 0), (grey,) * 3], 5)
