"""Counting in the window."""

import csv

import numpy as np
import pytest
from blobs import photographed, scattered
from click.testing import CliRunner
from PIL import Image
from PySide6.QtWidgets import QApplication, QCheckBox, QComboBox, QFileDialog, QPushButton

import segmenter
from segmenter.classes import counting
from segmenter.cli import main


@pytest.fixture
def wells(tmp_path):
    """a.png has four red discs, one at the frame, and a green one. b.png has 12 grey ones."""
    (folder := tmp_path / "wells").mkdir()
    y, x = np.ogrid[:120, :160]
    pixels = np.full((120, 160, 3), 20, np.uint8)
    for across, down, radius in (30, 30, 12), (80, 30, 12), (4, 80, 12), (120, 80, 20):
        pixels[np.hypot(x - across, y - down) < radius, 0] = 200
    pixels[np.hypot(x - 60, y - 90) < 12, 1] = 200
    Image.fromarray(pixels).save(folder / "a.png")
    grey = photographed(scattered((120, 160), (8, 9), 12)).clip(0, 255).astype(np.uint8)
    Image.fromarray(grey).save(folder / "b.png")
    return folder


@pytest.fixture
def counter(user, wells):
    user.open(wells)
    user.take_up("count")
    return user


def objects(user):
    user.settle()
    result = user.workspace.frame.result
    assert f"{result.count} object{'s' * (result.count != 1)}" in user.texts()
    return result


def test_the_filters_and_the_copied_command_agree_with_the_library(counter, wells, tmp_path):
    assert objects(counter).count == 5
    counter.named(QComboBox, "Channel").setCurrentText("r")
    assert objects(counter).count == 4
    counter.named(QCheckBox, "Count objects at the frame").click()
    counter.slider("Largest area").setValue(900)
    expected = segmenter.count_objects(wells / "a.png", channel="r", at_frame=False, max_area=900)
    assert expected.count == 2 and np.array_equal(objects(counter).labels, expected.labels)
    counter.export(tmp_path / "window.png")
    counter.press("Ctrl+Shift+C")
    counter.settle()
    flags = QApplication.clipboard().text().partition("--")[2]
    words = [
        "count",
        str(wells / "a.png"),
        "-o",
        str(tmp_path / "command.png"),
        *f"--{flags}".split(),
    ]
    assert "2 objects" in CliRunner().invoke(main, words).output
    assert (tmp_path / "command.png").read_bytes() == (tmp_path / "window.png").read_bytes()


def test_the_outlines_can_be_seen_and_exported_without_their_numbers(counter, tmp_path):
    def is_lettered(pixels):
        return (pixels > 215).all(axis=2).any()

    counter.export(tmp_path / "numbered.png")
    assert is_lettered(segmenter.load(tmp_path / "numbered.png").rgb)
    with_numbers = counter.screen()
    counter.press("Alt+2")
    counter.export(tmp_path / "plain.png")
    assert not is_lettered(plain := segmenter.load(tmp_path / "plain.png").rgb)
    assert np.array_equal(plain, counter.shown) and (counter.screen() != with_numbers).any()


def test_corrections_can_be_undone_and_outlive_the_window_and_the_engine(
    counter, new_user, wells, monkeypatch
):
    for key, place, count in (
        ("R", (30, 30), 4),
        ("S", (120, 80), 5),
        ("A", (130, 20), 6),
        ("J", (120, 80), 5),
    ):
        counter.press(key)
        counter.click(*place)
        assert objects(counter).count == count
    counter.click(30, 110)  # a miss is no step to undo, and needs no dialog
    counter.press("Ctrl+Z")
    labels = objects(counter).labels
    assert labels.max() == 6
    counter.choose("getSaveFileName", wells / "work.segmenter")
    counter.press("Ctrl+S")
    counter.settle()

    monkeypatch.setattr(counting, "find_objects", None)
    later = new_user()
    later.open(wells / "work.segmenter")
    assert np.array_equal(objects(later).labels, labels)
    assert not later.window.navigator.album.differs_from_file


def test_the_whole_folder_is_exported_with_its_corrections(counter, wells, tmp_path, monkeypatch):
    counter.press("R")
    counter.click(30, 30)
    counter.press("PgDown")
    assert objects(counter).count == 12
    (out := tmp_path / "out").mkdir()
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(out))
    (button,) = (b for b in counter.window.findChildren(QPushButton) if "All Pictures" in b.text())
    for _ in "first", "again":
        button.click()
        counter.settle()
    with (out / "counts.csv").open() as file:
        assert [(row["file"], row["objects"]) for row in csv.DictReader(file)] == [
            ("a.png", "4"),
            ("b.png", "12"),
        ]
    assert len((out / "objects.csv").read_text().splitlines()) == 17
    (out / "a-counted.png").write_text("mine")
    button.click()
    counter.settle()
    assert (
        "a-counted.png" in counter.messages()[0] and (out / "a-counted.png").read_text() == "mine"
    )
