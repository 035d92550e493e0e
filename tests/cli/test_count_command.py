"""`segmenter count`."""

import csv

import numpy as np
import pytest
from blobs import photographed, scattered
from click.testing import CliRunner
from PIL import Image

import segmenter
from segmenter.cli import main


@pytest.fixture(autouse=True)
def wells(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "wells").mkdir()
    for count in 0, 7:
        values = photographed(scattered((100, 120), (8, 9), count)) * 100
        Image.fromarray(values.astype(np.uint16)).save(f"wells/{count}.png")


def count(words):
    return CliRunner().invoke(main, ["count", *words.split()])


def rows_of(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def test_without_outputs_it_prints_the_counts(tmp_path):
    lines = count("wells").output.splitlines()
    assert [line[6:] for line in lines] == ["0.png: 0 objects", "7.png: 7 objects"]
    assert [path.name for path in tmp_path.iterdir()] == ["wells"]


def test_the_files_hold_the_library_s_objects(tmp_path):
    assert count("wells/7.png -o out.png --labels labels.npy --table table.csv").exit_code == 0
    result = segmenter.count_objects("wells/7.png")
    assert np.array_equal(np.load("labels.npy"), result.labels)
    assert [int(row["area"]) for row in rows_of(tmp_path / "table.csv")] == list(result.sizes[1:])
    drawn = (np.asarray(Image.open("out.png").convert("RGB")) != result.picture.rgb).any(axis=2)
    assert set(result.labels[drawn]) == set(range(8)) and drawn.mean() < 0.15


def test_an_empty_picture_has_a_row_in_the_counts_and_a_bad_one_stops_nothing(tmp_path):
    (tmp_path / "wells" / "bad.png").write_text("no picture")
    for _ in "first", "again":
        done = count("wells --counts counts.csv --combined-table all.csv -o out --labels out/")
        assert done.exit_code == 1 and done.stderr.count("Error") == 1 and "bad.png" in done.stderr
    assert [row["objects"] for row in rows_of(tmp_path / "counts.csv")] == ["0", "7"]
    assert len(rows_of(tmp_path / "all.csv")) == 7


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--counts mine.csv", "--force"),
        ("--counts same.csv --table same.csv", "same.csv"),
        ("--channel DAPI", "7.png"),
        ("-o out.svg", ".png"),
        ("--min-area 9 --max-area 3", "above the largest"),
    ],
)
def test_bad_requests_are_refused(flags, cause, tmp_path):
    (tmp_path / "mine.csv").write_text("file,plane,objects,remarks\n")
    done = count(f"wells/7.png {flags}")
    assert done.exit_code == 1 and cause in done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mine.csv", "wells"]
