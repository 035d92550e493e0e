"""SVG outlines, checked as geometry by shapely and as pictures by librsvg."""

import re
import shutil
import subprocess
from functools import partial, reduce
from io import BytesIO
from xml.etree import ElementTree

import numpy as np
import pytest
from artwork import NAVY, RED, WHITE, as_jpeg, badge, drawn
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

import segmenter
from segmenter import Style

shapely = pytest.importorskip("shapely")

NUMBER = re.compile(r"-?(?:\d+\.?\d*|\.\d+)")
T = np.linspace(0, 1, 17)[1:, None]
BERNSTEIN = np.hstack([3 * T * (1 - T) ** 2, 3 * T**2 * (1 - T), T**3])
INKSCAPE = "{http://www.inkscape.org/namespaces/inkscape}"


def ring_points(ring):
    points = []
    for command, text in re.findall(r"([MlhvcH])([^MlhvcH]*)", ring):
        numbers, pen = np.array(NUMBER.findall(text), float), points[-1] if points else 0
        if command == "c":
            points.extend(pen + BERNSTEIN @ numbers.reshape(3, 2))
        elif command == "H":
            points.append(np.array([numbers[0], pen[1]]))
        else:
            points.append(pen + numbers * {"h": [1, 0], "v": [0, 1]}.get(command, 1))
    return np.round(points * 2 if len(points) < 4 else points, 4)


def polygon(path):
    rings = (shapely.Polygon(ring_points(ring)) for ring in path.get("d").split("z")[:-1])
    return reduce(shapely.symmetric_difference, (shapely.make_valid(x).buffer(0) for x in rings))


def saved(result, path, **options):
    segmenter.save(result, path, **options)
    return ElementTree.parse(path).getroot()


def shapes(result, path, **options):
    found = saved(result, path, **options).findall(".//{*}g[@id='segments']/{*}path")
    assert [bytes.fromhex(p.get("fill")[1:]) for p in found] == list(map(bytes, result.colors[1:]))
    return np.array([polygon(path) for path in found])


def paths_in(root, colour):
    return root.findall(f".//{{*}}g[@id='colour-{bytes(colour).hex()}']/{{*}}path")


def pieces(text):
    return len(re.findall("[lhvc]", "".join(re.findall(r' d="([^"]*)"', text))))


def rendered(path, ground="magenta"):
    if not shutil.which("rsvg-convert"):
        pytest.skip("needs rsvg-convert")
    png = subprocess.run(["rsvg-convert", "-b", ground, path], capture_output=True, check=True)
    return np.asarray(Image.open(BytesIO(png.stdout)).convert("RGB"), float)


def assert_tiling(result, polygons, slack=2e-3):
    area = result.labels.size
    assert shapely.union_all(polygons).area == pytest.approx(area, rel=slack)  # no gaps
    assert shapely.area(polygons).sum() == pytest.approx(area, rel=slack)  # no overlaps


@pytest.fixture(scope="module")
def photograph(samples):
    return segmenter.segment(segmenter.load(samples / "coffee.png").rgb[50:200, 100:300], 5, 10, 8)


@pytest.fixture(scope="module")
def logo():
    return segmenter.segment(drawn(badge), min_size=2)


def test_a_photographs_shapes_tile_it_and_follow_the_labels(photograph, tmp_path):
    polygons = shapes(photograph, tmp_path / "out.svg")
    assert_tiling(photograph, polygons)
    y, x = np.indices(photograph.labels.shape) + 0.5
    strayed = shapely.distance(polygons[photograph.labels - 1], shapely.points(x, y))
    assert strayed.max() < 1.5 and (strayed > 0.5).mean() < 0.01


def test_no_page_shows_between_shapes(photograph, tmp_path):
    segmenter.save(photograph, tmp_path / "out.svg")
    assert np.abs(rendered(tmp_path / "out.svg") - rendered(tmp_path / "out.svg", "lime")).max() < 9


def test_a_larger_tolerance_gives_fewer_pieces(photograph, tmp_path):
    counts, broad = [], photograph.merged(count=12)
    for tolerance in (0.5, 3):
        segmenter.save(broad, tmp_path / "out.svg", style=Style(tolerance=tolerance))
        counts.append(pieces((tmp_path / "out.svg").read_text()))
    assert counts[1] < 0.8 * counts[0]


@settings(max_examples=30)
@given(height=st.integers(1, 14), width=st.integers(1, 14), seed=st.integers(0, 999))
def test_any_pattern_is_tiled(tmp_path_factory, height, width, seed):
    noise = np.random.default_rng(seed).choice(np.uint8([0, 0, 0, 128, 255]), (height, width))
    result = segmenter.segment(noise, 1, 1, 1)
    polygons = shapes(result, tmp_path_factory.getbasetemp() / "pattern.svg")
    assert_tiling(result, polygons, 0.02)
    assert shapely.area(polygons).min() > 0.1


def test_artwork_without_a_palette_keeps_its_curves(tmp_path):
    def plate(pen, z):
        pen.rounded_rectangle([15 * z, 20 * z, 305 * z - 1, 64 * z - 1], 12 * z, RED)

    result = segmenter.segment(drawn(plate, (320, 90)))
    found = shapes(result, tmp_path / "out.svg")[result.labels[40, 160] - 1]
    true = shapely.box(27, 32, 293, 52).buffer(12)
    assert shapely.hausdorff_distance(found.exterior, true.exterior) < 0.35


def test_artwork_in_layers_needs_no_number_of_colours(logo, tmp_path):
    root = saved(logo, tmp_path / "out.svg", style=Style(layers=True))
    names = {layer.get(f"{INKSCAPE}label") for layer in root.findall("{*}g")}
    assert names == {"Background #ffffff", "#12355b", "#e63946", "#808080"}


def test_without_anti_aliasing_a_disc_comes_out_round_and_a_square_square(tmp_path):
    y, x = np.indices((100, 200)) + 0.5
    pixels = ((np.hypot(x - 50, y - 50) < 40) * 255).astype(np.uint8)
    pixels[20:80, 120:180] = 128
    result = segmenter.segment(pixels, 2, 8, 1)
    polygons = shapes(result, tmp_path / "out.svg")
    disc = polygons[result.labels[50, 50] - 1]
    assert shapely.hausdorff_distance(disc, shapely.Point(50, 50).buffer(40, 64)) < 0.4
    assert polygons[result.labels[50, 150] - 1].equals(shapely.box(120, 20, 180, 80))


def test_a_jpegs_plain_stairs_are_smoothed_too(tmp_path):
    pixels = drawn(lambda pen, z: pen.circle((100, 100), 80, RED), (200, 200), zoom=1)
    root = saved(segmenter.segment(as_jpeg(pixels, 75)), tmp_path / "out.svg", colors=2)
    [disc] = root.findall("{*}g")[1]
    assert len(re.findall("[lhvc]", disc.get("d"))) <= 8


@pytest.mark.parametrize(("saving", "within"), [(np.asarray, 0.2), (as_jpeg, 0.35)])
def test_edges_are_read_from_the_anti_aliasing(saving, within, tmp_path):
    result = segmenter.segment(saving(drawn(badge)), min_size=2)
    root = saved(result, tmp_path / "out.svg", colors=4)
    found = root.findall(".//{*}g[@fill]/{*}path")
    circle, box = (
        shapely.Point(50.5, 50.25).buffer(40, 64),
        shapely.box(110.25, 10.5, 180.75, 45.375),
    )
    for truth, commands in ((circle, "Mc{2,5}z"), (box, "M[lhv]{4}z")):
        path = min(found, key=lambda path: shapely.hausdorff_distance(polygon(path), truth))
        assert shapely.hausdorff_distance(polygon(path), truth) < within
        assert re.fullmatch(commands, re.sub("[^A-Za-z]", "", path.get("d")))


@pytest.mark.parametrize("ground", [WHITE, (0, 0, 0, 0)])
def test_artwork_renders_as_it_was_drawn(ground, tmp_path):
    result = segmenter.segment(drawn(badge, ground=ground), min_size=2)
    segmenter.save(result, tmp_path / "out.svg", colors=4)
    assert np.abs(rendered(tmp_path / "out.svg", "white") - drawn(badge)).mean() < 1
    assert "<image" not in (tmp_path / "out.svg").read_text()


@pytest.mark.parametrize("saving", [np.asarray, as_jpeg])
@pytest.mark.parametrize("offset", [0, 0.375])
@pytest.mark.parametrize(("radius", "sides"), [(4, 4), (9, 4), (16, 4), (30, 2)])
def test_a_rounded_bar_has_straight_sides_and_true_arcs(radius, sides, offset, saving, tmp_path):
    left, top, right, bottom = np.add([10, 10, 790, 70], offset)

    def bar(pen, z):
        pen.rounded_rectangle([left * z, top * z, right * z - 1, bottom * z - 1], radius * z, NAVY)

    result = segmenter.segment(saving(drawn(bar, (800, 80))))
    path = saved(result, tmp_path / "out.svg", colors=2, style=Style(layers=True))[1][0]
    assert len(re.findall("[lhv]", path.get("d"))) == sides and path.get("d").count("c") == 4
    core = shapely.box(left + radius, top + radius, right - radius, bottom - radius + 1e-6)
    assert shapely.hausdorff_distance(polygon(path), core.buffer(radius, 64)) < 0.2


def test_a_large_circle_of_coarse_anti_aliasing_takes_few_curves(tmp_path):
    pixels = drawn(lambda pen, z: pen.circle((160 * z, 160 * z), 150 * z, NAVY), (320, 320), zoom=4)
    [disc] = paths_in(saved(segmenter.segment(pixels), tmp_path / "out.svg", colors=2), NAVY)
    assert disc.get("d").count("c") <= 8
    truth = shapely.Point(160.125, 160.125).buffer(150.125, 256)
    assert shapely.hausdorff_distance(polygon(disc), truth) < 0.3


def test_hairlines_stay_whole_where_they_cross(tmp_path):
    def grid(pen, z):
        for at in np.arange(10, 110, 20.25) * z:
            pen.rectangle([at, 0, at + z - 1, 120 * z], NAVY)
            pen.rectangle([0, at, 200 * z, at + z - 1], NAVY)

    [lines] = paths_in(saved(segmenter.segment(drawn(grid)), tmp_path / "a.svg", colors=2), NAVY)
    assert polygon(lines).geom_type == "Polygon" and len(polygon(lines).interiors) == 16
    assert polygon(lines).bounds == (0, 0, 200, 120)


def test_lone_shapes_lie_on_a_ground_that_has_holes_only_for_the_others(tmp_path):
    def touching(pen, z):
        badge(pen, z)
        pen.rectangle([120 * z, 40 * z, 140 * z - 1, 55 * z - 1], RED)

    for draw, holes in ((badge, 0), (touching, 1)):
        root = saved(segmenter.segment(drawn(draw)), path := tmp_path / "out.svg", colors=4)
        [ground] = paths_in(root, WHITE)  # the letters' counters are part of it
        assert len(polygon(ground).interiors) == holes == path.read_text().count("seams")
        assert np.abs(rendered(path) - drawn(draw)).mean() < 1


@settings(max_examples=25)
@given(seed=st.integers(0, 999))
def test_any_pile_of_boxes_renders_exactly(tmp_path_factory, seed):
    random, cells = np.random.default_rng(seed), np.zeros((12, 12), int)
    for size in (9, 7, 5, 3, 3, 1, 1, 1):
        y, x = random.integers(0, 13 - size, 2)
        cells[y : y + size, x : x + size] = random.integers(4)
    inks = np.uint8([(*WHITE, 255), (*NAVY, 255), (*RED, 255), (0, 0, 0, 255 * (seed % 2))])
    pixels, path = inks[cells].repeat(6, 0).repeat(6, 1), tmp_path_factory.getbasetemp() / "a.svg"
    segmenter.save(segmenter.segment(pixels), path, colors=4)
    truth = np.where(pixels[..., 3:], pixels[..., :3], (255, 0, 255))
    assert np.array_equal(rendered(path), truth)


def test_a_hairline_stays_one_shape_of_its_own_width(tmp_path):
    pixels = drawn(lambda pen, z: pen.line([10 * z, 10 * z, 190 * z, 100 * z], NAVY, z))
    root = saved(segmenter.segment(pixels, min_size=2), tmp_path / "out.svg", colors=2)
    [line] = root.findall(".//{*}g[@fill]")[1]
    assert polygon(line).geom_type == "Polygon"
    assert polygon(line).area == pytest.approx(np.hypot(180, 90), rel=0.2)


@pytest.mark.parametrize("subsampling", [0, 2])
@pytest.mark.parametrize(
    ("ink", "ground"), [((0, 0, 0), (255, 0, 110)), ((58, 134, 255), (230, 57, 70))]
)
def test_a_jpegs_line_keeps_its_weight_on_a_vivid_ground(ink, ground, subsampling, tmp_path):
    def ruled(pen, z):
        pen.rectangle([20 * z, 10 * z, 70 * z, 50 * z], ink)
        pen.line([10 * z, 70 * z, 190 * z, 105 * z], ink, 2 * z)

    result = segmenter.segment(as_jpeg(drawn(ruled, ground=ground), 85, subsampling))
    root = saved(result, tmp_path / "out.svg", colors=2, style=Style(layers=True))
    line = polygon(root[1][0]).intersection(shapely.box(0, 60, 200, 120))
    assert line.geom_type == "Polygon"
    assert line.area == pytest.approx(2 * np.hypot(180, 35), rel=0.15)


@pytest.mark.parametrize("end", [(90, 90), (110, 40), (25, 95), (110, 68), (58, 94)])
def test_a_hairline_without_anti_aliasing_is_unbroken(end, tmp_path):
    page = Image.new("RGB", (120, 100), WHITE)
    ImageDraw.Draw(page).line([(10, 10), end], NAVY)
    result, path = segmenter.segment(page, min_size=1), tmp_path / "out.svg"
    assert len(shapes(result, path)) == result.count > 10
    assert np.array_equal(rendered(path), page)
    [line] = paths_in(saved(result, path, colors=2), NAVY)
    middle = shapely.LineString(np.add([(10, 10), end], 0.5))
    assert polygon(line).geom_type == "Polygon" and len(re.findall("[lhvc]", line.get("d"))) < 9
    assert shapely.hausdorff_distance(polygon(line), middle) < 1.1
    assert polygon(line).area == pytest.approx(max(end) - 9, rel=0.05)


def test_enlarged_pixel_art_keeps_its_squares(tmp_path):
    cells = np.pad(np.random.default_rng(1).integers(0, 7, (12, 16)), 4)
    cells[:2, :14] = np.arange(14) // 2  # a swatch of each ink
    inks = [WHITE, NAVY, RED, (0, 0, 0), (200, 76, 12), (228, 92, 16), (0, 168, 0)]
    pixels = np.uint8(inks)[cells].repeat(2, axis=0).repeat(2, axis=1)
    segmenter.save(segmenter.segment(pixels), tmp_path / "out.svg", colors=7)
    assert np.array_equal(rendered(tmp_path / "out.svg"), pixels)


def test_small_letters_without_anti_aliasing_keep_their_pixels(tmp_path):
    page = Image.new("RGB", (90, 30), WHITE)
    pen = ImageDraw.Draw(page)
    pen.fontmode = "1"
    pen.text((5, 8), "mini jig, 41.", NAVY, ImageFont.load_default(11))
    segmenter.save(segmenter.segment(page, min_size=1), tmp_path / "out.svg", colors=2)
    assert np.array_equal(rendered(tmp_path / "out.svg"), page)


@pytest.mark.parametrize(
    ("name", "ground"), [("in.png", WHITE), ("in.jpg", WHITE), ("in.png", (0, 0, 0, 0))]
)
def test_a_batch_traces_artwork_without_segmenting_it(name, ground, tmp_path):
    Image.fromarray(drawn(badge, ground=ground)).save(source := tmp_path / name)
    result = segmenter.segment(source)
    coloring = segmenter.Coloring(4).joined(result.labels > 3)
    segmenter.save(result, tmp_path / "whole.svg", colors=coloring)
    run = partial(segmenter.segment_files, source, tmp_path / "out", colors=coloring, suffix=".svg")
    [traced] = run()
    assert traced.output.read_bytes() == (tmp_path / "whole.svg").read_bytes()
    assert traced.is_traced
    assert traced.count == len(segmenter.paint(result, coloring).colors) - 1 != result.count
    for needs_segments in ({"labels": tmp_path / "a.npy"}, {"combined_table": tmp_path / "a.csv"}):
        [segmented] = run(**needs_segments)
        assert segmented.count == result.count and not segmented.is_traced
    assert run(segmenter.Options(count=3))[0].count == result.merged(count=3).count


def test_a_cutting_file_has_named_layers_of_plain_paths_at_its_size(logo, tmp_path):
    style = Style(layers=True, background=False, width_mm=150)
    root = saved(logo, tmp_path / "cut.svg", colors=4, style=style)
    assert (root.get("width"), root.get("height")) == ("150mm", "90mm")
    assert [x.get(f"{INKSCAPE}label") for x in root] == ["#12355b", "#808080", "#e63946"]
    assert {x.get(f"{INKSCAPE}groupmode") for x in root} == {"layer"}
    assert all([set(path.attrib) for path in layer] == [{"fill", "d"}] for layer in root)
    assert polygon(*paths_in(root, RED)).area == pytest.approx(70.5 * 34.875, rel=0.005)


def test_layers_join_neighbours_and_lie_on_the_background(photograph, tmp_path):
    root = saved(photograph, tmp_path / "out.svg", colors=3, style=Style(layers=True))
    assert root[0].get(f"{INKSCAPE}label").startswith("Background")
    assert polygon(root[0][0]).equals(shapely.box(0, 0, 200, 150))
    for layer in root[1:]:  # a border between neighbours would vanish from the united outline
        rings = [shapely.LineString(ring_points(x)) for x in layer[0].get("d").split("z")[:-1]]
        assert shapely.length(rings).sum() == pytest.approx(polygon(layer[0]).length, rel=0.01)


def test_layers_need_few_colours(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (30, 30, 3), np.uint8)
    with pytest.raises(segmenter.SegmenterError, match="number of colours"):
        segmenter.save(
            segmenter.segment(noise, 1, 1, 1), tmp_path / "a.svg", style=Style(layers=True)
        )


def test_transparent_pixels_get_no_shape(tmp_path):
    pixels = np.full((40, 40, 4), 255, np.uint8)
    pixels[10:30, 10:30, 3] = 0
    [frame] = shapes(segmenter.segment(pixels), tmp_path / "out.svg")
    assert frame.equals(shapely.box(0, 0, 40, 40) - shapely.box(10, 10, 30, 30))
    pixels[..., 3] = 0
    for style in (Style(), Style(layers=True, background=False)):
        root = saved(segmenter.segment(pixels), tmp_path / "out.svg", colors=2, style=style)
        assert not root.findall(".//{*}path")


def test_an_anti_aliased_picture_is_the_svg_rendered(logo, photograph, tmp_path):
    for result, colors, within in ((logo, 4, 0.3), (photograph, 8, 1)):
        segmenter.save(result, tmp_path / "out.svg", colors=colors)
        segmenter.save(result, tmp_path / "out.png", colors=colors, style=Style(antialias=True))
        smooth = np.asarray(Image.open(tmp_path / "out.png").convert("RGB"))
        assert np.abs(smooth - rendered(tmp_path / "out.svg")).mean() < within


def test_overlapping_discs_of_a_jpeg_stay_round(tmp_path):
    def pairs(pen, z):
        for x, radius in ((30, 8), (80, 10), (140, 13), (210, 16)):
            pen.circle((x * z, 40 * z), radius * z, (40, 120, 230))
            pen.circle(((x + 1.1 * radius) * z, 44 * z), radius * z, (224, 48, 58))

    truth = drawn(pairs, (260, 80))
    saved(segmenter.segment(as_jpeg(truth, 90)), tmp_path / "out.svg", colors=3)
    assert (rendered(tmp_path / "out.svg") - truth.astype(float)).std() < 2.7
