import shutil

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import segmenter
from segmenter.cli import main

POINTS = {"points": [(290, 150), (150, 250)], "background": [(550, 100)]}
FLAGS = "--point 290,150 -p 150,250 --background 550,100"


@pytest.fixture(autouse=True)
def folder(tmp_path, samples, monkeypatch):
    shutil.copy(samples / "coffee.png", tmp_path)
    Image.fromarray(np.tri(400, 600, dtype=bool)).save(tmp_path / "mask.png")
    Image.new("1", (60, 40), 1).save(tmp_path / "small.png")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def written(arguments):
    outcome = CliRunner().invoke(main, f"{arguments} -o out.png")
    assert outcome.exit_code == 0, outcome.output
    return np.asarray(Image.open("out.png"))


def test_cutout_writes_what_the_library_gives_and_its_mask_repeats_it():
    expected = segmenter.remove_background("coffee.png", **POINTS)
    assert np.array_equal(written(f"cutout coffee.png {FLAGS} --save-mask cup.png"), expected)
    assert np.array_equal(written("cutout coffee.png --mask cup.png"), expected)


def test_blur_passes_on_its_settings():
    result = segmenter.segment("coffee.png", 5, 9, 30)
    expected = segmenter.blur_background(result, **POINTS, amount=40, feather=3)
    settings = "--amount 40 --feather 3 --spatial 5 --range 9 --min-size 30"
    assert np.array_equal(written(f"blur coffee.png {FLAGS} {settings}"), expected)


def test_points_as_people_type_them_agree():
    expected = written("cutout coffee.png -p 290,150")
    for text in ["290, 150", "(290, 150)", "290 150", "290.4;150.9"]:
        assert np.array_equal(written(f"cutout coffee.png -p '{text}'"), expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("cutout coffee.png -o out.png", "--point X,Y or --mask"),
        ("cutout coffee.png -o out.png -p 600,10", "outside coffee.png"),
        ("cutout coffee.png -o out.png -p 12", "--point takes X,Y"),
        ("cutout coffee.png -o out.png -p 1,1 -b nan,2", "--background takes X,Y"),
        ("cutout coffee.png -o out.png -p 1,1 -b 1,1", "both object and background"),
        ("cutout coffee.png -o out.jpg -p 1,1", "must end in .png"),
        ("cutout coffee.png -o ./coffee.png -p 1,1", "never replaced"),
        ("cutout coffee.png -o mask.png --mask mask.png", "never replaced"),
        ("blur coffee.png -o out.png -p 1,1 --save-mask coffee.png", "never replaced"),
        ("blur coffee.png -o out.png -p 1,1 --mask mask.png", "not both"),
        ("blur coffee.png -o out.png --mask small.png", "small.png is 60×40"),
        ("blur coffee.png -o out.png --mask lost.png", "lost.png"),
        ("blur lost.png -o out.png -p 1,1", "lost.png"),
        ("blur coffee.png -o out.png -p 1,1 --amount 200", "--amount"),
    ],
)
def test_bad_input_is_explained_and_changes_no_file(folder, arguments, message):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    outcome = CliRunner().invoke(main, arguments)
    assert outcome.exit_code == 1
    assert message in outcome.stderr
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
