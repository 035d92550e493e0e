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
    return segmenter.load("out.png").pixels()


def test_cutout_writes_what_the_library_gives_and_its_mask_repeats_it():
    expected = segmenter.remove_background("coffee.png", **POINTS)
    assert np.array_equal(written(f"cutout coffee.png {FLAGS} --save-mask cup.png"), expected)
    assert np.array_equal(written("cutout coffee.png --mask cup.png"), expected)


def test_blur_passes_on_its_settings():
    result = segmenter.segment("coffee.png", 5, 9, 30)
    expected = segmenter.blur_background(result, **POINTS, amount=40, feather=3)
    settings = "--amount 40 --feather 3 --spatial 5 --range 9 --min-size 30"
    assert np.array_equal(written(f"blur coffee.png {FLAGS} {settings}"), expected)


def test_a_folder_becomes_finished_jpegs_and_a_bad_file_stops_nothing(folder):
    for name in ("photos", "masks"):
        (folder / name).mkdir()
    for name in ("a", "b", "c"):
        shutil.copy("coffee.png", f"photos/{name}.png")
    shutil.copy("mask.png", "masks/A.png")
    shutil.copy("mask.png", "masks/c-mask.png")
    flags = "--mask masks --color white --crop --padding 5 --size 200x150 --format jpg"
    outcome = CliRunner().invoke(main, f"cutout photos -o shop {flags}")
    assert outcome.exit_code == 1 and "no mask for" in outcome.stderr and "b.png" in outcome.stderr
    finish = {"color": "white", "crop": True, "padding": 5, "size": (200, 150)}
    expected = segmenter.remove_background("coffee.png", "mask.png", **finish)
    assert np.abs(np.asarray(Image.open("shop/c.jpg"), int) - expected).mean() < 2
    outcomes = segmenter.cut_out_files("photos", "again", "masks", suffix=".jpg", **finish)
    assert [outcome.error is None for outcome in outcomes] == [True, False, True]
    assert (folder / "again/a.jpg").read_bytes() == (folder / "shop/a.jpg").read_bytes()


@pytest.mark.parametrize("command", ["cutout", "blur"])
def test_only_force_replaces_a_file_that_is_not_ours(folder, command):
    before, line = (folder / "small.png").read_bytes(), f"{command} coffee.png --mask mask.png"
    for outputs in ("-o small.png", "-o out.png --save-mask small.png"):
        outcome = CliRunner().invoke(main, f"{line} {outputs}")
        assert outcome.exit_code == 1 and "--force" in outcome.stderr
    assert (folder / "small.png").read_bytes() == before
    for force in ("--force", ""):  # by then, it is ours
        assert CliRunner().invoke(main, f"{line} -o small.png {force}").exit_code == 0


def test_the_faults_of_the_first_release(shared, folder):
    for path in (shared / "faults").glob("*.png"):
        shutil.copy(path, folder)
    assert (written("cutout small_disc.png -p 248,252")[:, :, 3] > 127).sum() == 529
    cut = written("cutout on_green.png -p 80,60")
    edge = cut[(cut[:, :, 3] > 0) & (cut[:, :, 3] < 255), :3]
    assert len(edge) > 100 and np.abs(edge - np.array([240, 220, 210])).max() <= 8
    for mask in ("labels8", "01_16", "palette_8classes"):
        cut = written(f"cutout scene.png --mask mask_{mask}.png --feather 0")
        assert (cut[:, :, 3] > 0).sum() == 6 * 613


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
        ("cutout coffee.png -o out.png -p 1,1 --color blu", "background colour"),
        ("cutout coffee.png -o out.png -p 1,1 --size 3x4x5", "--size takes"),
        ("cutout coffee.png -o out.png --box 1,2,3", "--box takes"),
        ("cutout coffee.png small.png -o out.png -p 1,1", "a folder is needed"),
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
