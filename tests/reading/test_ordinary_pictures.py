"""Real files of every kind, against values that other decoders agree on."""

import csv

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import segmenter
from segmenter.cli import main


def means(picture, part):
    rgb = picture.rgb[part]
    return (rgb if picture.alpha is None else rgb[picture.alpha[part] > 0]).reshape(-1, 3).mean(0)


def test_every_file_matches_the_manifest(shared, capfd, subtests):
    folder = shared / "pictures" / "ordinary"
    rows = list(csv.DictReader((folder / "manifest.csv").read_text().splitlines()))
    assert len(rows) >= 87
    for row in rows:
        with subtests.test(row["file"]):
            picture = segmenter.load(folder / row["file"])
            assert (picture.width, picture.height) == (int(row["width"]), int(row["height"]))
            assert picture.rgb.flags.c_contiguous
            if not row["mean_r"]:
                assert picture.rgb.max() > 50 and picture.rgb.min() < 200
                continue
            assert (picture.alpha is not None) == (row["has_transparency"] == "1")
            quarter = np.s_[: max(1, picture.height // 2), : max(1, picture.width // 2)]
            for name, part in (("mean", np.s_[:]), ("top_left", quarter)):
                expected = [float(row[f"{name}_{channel}"]) for channel in "rgb"]
                assert means(picture, part) == pytest.approx(expected, abs=1.5)
            assert not any("stretched" in note or "profile" in note for note in picture.notes)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("name", "expected"),
    [("jpeg_cmyk_untagged.jpg", (47, 132, 217)), ("jpeg_ycck_untagged.jpg", (30, 5, 7))],
)
def test_untagged_cmyk_follows_the_plain_formula(shared, name, expected):
    picture = segmenter.load(shared / "pictures" / "ordinary" / name)
    assert means(picture, np.s_[:]) == pytest.approx(expected, abs=2)


def test_the_command_and_the_library_segment_every_file_alike(shared, tmp_path, subtests):
    folder = shared / "pictures" / "ordinary"
    run = CliRunner().invoke(main, ["segment", str(folder), "-o", str(tmp_path)])
    assert run.exit_code == 0, run.stderr
    assert "tiff_multipage.tif: The file has" in run.stderr
    rows = list(csv.DictReader((folder / "manifest.csv").read_text().splitlines()))
    assert len(list(tmp_path.iterdir())) == len(rows)
    for row in rows:
        with subtests.test(row["file"]):
            expected = segmenter.segment(folder / row["file"]).image()
            with Image.open((tmp_path / row["file"]).with_suffix(".png")) as saved:
                assert saved.has_transparency_data == (expected.shape[2] == 4)
                assert np.array_equal(saved.convert("RGBA"[: expected.shape[2]]), expected)
