"""Bands, planes and bandwidths in a file's units, and repeating a run that used them."""

import csv
import json
import shlex
from pathlib import Path

import numpy as np
import pytest
import tifffile
from click.testing import CliRunner
from PIL import Image

import segmenter
from segmenter.cli import main
from segmenter.writing.recipe import flags_for


@pytest.fixture(autouse=True)
def squares(tmp_path, monkeypatch):
    """Four bands, each with a square of its own that is 40 above the ground."""
    monkeypatch.chdir(tmp_path)
    values = np.full((4, 40, 130), 500, np.uint16)
    for band in range(4):
        values[band, 10:30, 10 + 30 * band : 30 + 30 * band] = 540
    tifffile.imwrite("bands.tif", values, imagej=True, metadata={"axes": "CYX"})
    tifffile.imwrite("dim.tif", np.dstack(values[:3]), photometric="rgb")
    tifffile.imwrite("pages.tif", values, photometric="minisblack", metadata=None)


def run(line, *words):
    arguments = ["segment", *shlex.split(line), *words]
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


@pytest.mark.parametrize(
    "line",
    [
        "bands.tif --bands 4,2 --value-bandwidth 10,90 --smoothing 3",
        "bands.tif --bands 1 --show 4,3,2",
        "bands.tif --bands 1,2,3,4 --show 2",
        "dim.tif --bands r,g,b",
        "dim.tif --bands g --show g",
    ],
)
def test_the_recorded_settings_repeat_the_run(line):
    assert run(f"{line} -o first.png").exit_code == 0
    with Image.open("first.png") as saved:
        flags = flags_for(json.loads(saved.info["Segmenter settings"]))
    assert run(f"{line.split()[0]} -o again.png", *flags).exit_code == 0
    assert Path("again.png").read_bytes() == Path("first.png").read_bytes()


def test_each_band_has_its_own_value_bandwidth():
    run("bands.tif --bands 4,2 --value-bandwidth 10,900 --table table.csv")
    assert [float(row["mean_4"]) for row in rows_of("table.csv")] == [500, 540]


@pytest.mark.parametrize("tiles", ["", "--tile 256"])
def test_the_bands_shown_are_those_painted(tiles):
    assert run(f"bands.tif --show 4 -o out.png {tiles}").exit_code == 0
    assert segmenter.load("out.png").rgb[20, [20, 110], 0].tolist() == [0, 255]


@pytest.mark.parametrize("tiles", ["", "--tile 256"])
def test_chosen_bands_of_deep_colour_keep_their_depth(tiles):
    run(f"dim.tif --bands g --table table.csv {tiles}")
    assert [float(row["mean_g"]) for row in rows_of("table.csv")] == [500, 540]


def test_every_plane_means_every_plain_page_too():
    run("pages.tif --plane all --combined-table all.csv")
    lefts = {row["plane"]: row["left"] for row in rows_of("all.csv") if row["label"] == "2"}
    assert lefts == {"1": "10", "2": "40", "3": "70", "4": "100"}


@pytest.mark.parametrize("flags", ["--value-bandwidth 1,2", "--show 9"])
def test_a_setting_that_does_not_suit_a_file_names_it(flags):
    ran = run(f"bands.tif -o out.png {flags}")
    assert ran.exit_code == 1 and "bands.tif" in ran.stderr
