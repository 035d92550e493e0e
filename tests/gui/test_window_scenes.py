"""A scene in the window: tuned on the part in view, and exported whole."""

import csv
import shlex
from dataclasses import asdict
from threading import Event

import numpy as np
import pytest
import tifffile
from click.testing import CliRunner
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QCheckBox, QPushButton

pytest.importorskip("dask")
pytest.importorskip("rasterio")

from scenes import fields, pixels_in, with_gaps, write_scene

import segmenter
from segmenter.cli import main
from segmenter.gui.panes.locator import Locator
from segmenter.reading.opened import OpenPicture
from segmenter.scenes import browsing, tiling
from segmenter.scenes.sources import FileSource
from segmenter.settings import VIEWS
from segmenter.workspace import excerpt

HEIGHT, WIDTH = 700, 1300


@pytest.fixture
def scene(tmp_path, monkeypatch):
    """Small, with limits that are smaller still."""
    monkeypatch.setattr(excerpt, "LARGEST_WHOLE", 800_000)
    monkeypatch.setattr(excerpt, "_LARGEST_SIDE", 400)
    values = with_gaps(fields(HEIGHT, WIDTH))
    return write_scene(tmp_path / "scene.tif", values, nodata=0, tiled=True, compress="deflate")


def rest(user):
    """Until the part in hand is the one in view."""
    user.settle()
    user.wait(lambda: user.workspace.idle and not user.window.switcher.job.rest.isActive())


def box_of(user):
    return user.workspace.document.excerpt.box


def untiled(user, path, **reading):
    settings = asdict(user.workspace.document.state.settings)
    return segmenter.Options(**settings).segment(segmenter.load(path, **reading))


def button(user, text):
    return next(each for each in user.window.findChildren(QPushButton) if each.text() == text)


def test_it_opens_in_part_with_the_whole_scenes_look_and_settings(user, scene, monkeypatch):
    whole = segmenter.load(scene)
    monkeypatch.delattr(OpenPicture, "load")
    user.open(scene)
    rest(user)
    assert user.workspace.document.state.settings == segmenter.segment(whole).settings
    assert np.array_equal(user.picture.rgb, whole.rgb[box_of(user).slices()])
    assert np.array_equal(user.canvas.surroundings.levels[0], whole.pixels())
    assert user.picture.width == 400 and any(f"{WIDTH} × {HEIGHT} px" in x for x in user.texts())
    assert any("Detail, palettes" in text for text in user.texts())
    assert not user.slider("Detail").isVisible()
    assert not user.window.commands["job:count"].isEnabled()


def test_the_part_follows_the_view_and_keeps_the_settings(user, scene):
    user.open(scene)
    user.press("Ctrl+1")
    rest(user)
    before = user.workspace.frame.count
    user.type_into("Minimum size value", "900\r")
    rest(user)
    assert user.workspace.frame.count < before

    first, seen = box_of(user), user.canvas.viewport.of_scene().to_picture(0, 0)
    user.drag(user.canvas, QPoint(50, 200), QPoint(350, 200))
    rest(user)
    assert box_of(user).left < first.left - 200
    assert user.canvas.viewport.of_scene().to_picture(0, 0) == (seen[0] - 300, seen[1])

    QApplication.sendEvent(user.canvas, QEvent(QEvent.Type.Leave))
    locator = user.window.findChild(Locator)
    place = QPoint(*map(round, locator.viewport.to_pane(1250, 650)))
    QTest.mouseClick(locator, Qt.MouseButton.LeftButton, pos=place)
    rest(user)
    assert (box_of(user).right, box_of(user).bottom) == (WIDTH, HEIGHT)
    assert user.workspace.frame.result.settings.min_size == 900
    x, y = map(round, user.canvas.viewport.of_scene().to_pane(1200, 600))
    whole, there = segmenter.load(scene), np.s_[600:680, 1200:1280]
    differs = user.screen()[y : y + 80, x : x + 80] != whole.rgb[there]
    assert not differs[whole.alpha[there] > 0].any()
    user.press("Ctrl+Z")
    rest(user)
    assert user.workspace.frame.result.settings.min_size < 900


def test_a_view_that_is_wider_than_the_part_is_sharp_all_over(user, scene, monkeypatch):
    monkeypatch.setattr(browsing, "_OVERVIEW_SIDE", 100)
    user.open(scene)
    user.press("Ctrl+1")
    rest(user)
    QApplication.sendEvent(user.canvas, QEvent(QEvent.Type.Leave))
    seen, whole = user.canvas.viewport.of_scene(), segmenter.load(scene)
    columns, rows = seen.pixels(0), seen.pixels(1)
    assert rows[0] >= 0 and rows[-1] < HEIGHT and len(rows) > box_of(user).height
    there = np.ix_(rows, columns)
    differs = user.screen()[:, : len(columns)] != whole.rgb[there]
    assert not differs[whole.alpha[there] > 0].any()


def test_exports_are_those_of_the_whole_picture(user, scene, tmp_path):
    user.open(scene)
    rest(user)
    user.named(QPushButton, "Segment the bands shown").click()
    rest(user)
    user.type_into("Range bandwidth value", "20\r")
    rest(user)
    result = untiled(user, scene, bands=[1, 2, 3])
    user.export(tmp_path / "painted.tif")
    segmenter.save(result, tmp_path / "whole.tif")
    assert np.array_equal(pixels_in(tmp_path / "painted.tif"), pixels_in(tmp_path / "whole.tif"))
    user.export_as("Labels", tmp_path / "labels.tif")
    assert np.array_equal(pixels_in(tmp_path / "labels.tif"), result.labels)

    user.window.commands["view:distinct"].trigger()
    user.press("Ctrl+Shift+C")
    user.settle()
    assert CliRunner().invoke(main, shlex.split(QApplication.clipboard().text())[1:]).exit_code == 0
    assert np.array_equal(pixels_in(tmp_path / "scene-labels.tif"), result.labels)


def test_an_export_shows_progress_and_stops_without_a_trace(user, scene, tmp_path, monkeypatch):
    user.open(scene)
    rest(user)
    go_on, read, reads = Event(), FileSource.read, []

    def held_up(*given):
        reads.append(given)
        if len(reads) > 1:
            go_on.wait()
        return read(*given)

    monkeypatch.setattr(FileSource, "read", held_up)
    (folder := tmp_path / "out").mkdir()
    user.export(folder / "painted.tif", settle=False)
    try:
        user.wait(lambda: "Exporting painted.tif…" in user.texts())
        user.wait(lambda: user.workspace.activity.fraction > 0)
        user.press("Esc")
    finally:
        go_on.set()
    user.settle()
    assert not list(folder.iterdir())


def test_closing_waits_for_an_export_unless_it_is_stopped(user, scene, tmp_path, monkeypatch):
    user.open(scene)
    rest(user)
    go_on, read = Event(), FileSource.read
    monkeypatch.setattr(FileSource, "read", lambda *given: go_on.wait() and read(*given))
    (folder := tmp_path / "out").mkdir()
    user.export(folder / "painted.tif", settle=False)
    try:
        user.wait(lambda: any(folder.iterdir()))
        assert not user.window.close()
        user.press("Esc")
    finally:
        go_on.set()
    user.wait(lambda: user.workspace.idle and not user.window.isVisible())
    assert not list(folder.iterdir())


def test_a_batch_takes_in_tiles_what_is_too_large(user, scene, shapes, tmp_path, monkeypatch):
    whole, small, load = segmenter.segment(scene), segmenter.segment(shapes), OpenPicture.load

    def load_if_small(self, *given):
        assert self.header.width < WIDTH
        return load(self, *given)

    monkeypatch.setattr(OpenPicture, "load", load_if_small)
    monkeypatch.setattr(tiling, "_PROGRAM_BYTES", 0)
    monkeypatch.setattr(tiling, "available_memory", lambda: 20_000_000)
    dialog, folder = user.window.transfers.batch_dialog, tmp_path / "segmented"
    dialog.offer([scene, shapes])
    for tick in dialog.findChildren(QCheckBox):
        tick.setChecked(True)
    dialog.go.click()
    user.settle()
    assert "2 of 2 pictures" in dialog.log.toPlainText()
    assert np.array_equal(pixels_in(folder / "scene.png"), whole.image())
    assert np.array_equal(pixels_in(folder / "scene-labels.tif"), whole.labels)
    rows = csv.DictReader((folder / "segments.csv").read_text().splitlines())
    assert [int(row["area"]) for row in rows] == [*whole.sizes[1:], *small.sizes[1:]]

    dialog.folder.setText(str(tmp_path / "boundaries"))
    dialog.choices.fields["View"].setCurrentText(VIEWS["boundaries"])
    dialog.go.click()
    user.settle()
    report = dialog.log.toPlainText()
    assert "'boundaries' is not offered in tiles, which its size calls for" in report
    assert "1 of 2 pictures" in report and not list(tmp_path.glob("boundaries/scene*"))
    dialog.close()


def test_a_project_keeps_its_settings_and_whether_it_was_opened_whole(user, scene, tmp_path):
    def save_and_reopen():
        user.choose("getSaveFileName", tmp_path / "work.segmenter")
        user.press("Ctrl+S")
        user.settle()
        user.open(tmp_path / "work.segmenter")

    user.open(scene)
    user.type_into("Minimum size value", "77\r")
    rest(user)
    save_and_reopen()
    assert user.workspace.document.excerpt and user.box("Minimum size value").value() == 77
    rest(user)
    button(user, "Open Whole").click()
    user.settle()
    assert user.slider("Detail").isVisible() and user.canvas.surroundings is None
    save_and_reopen()
    assert np.array_equal(user.workspace.frame.result.labels, untiled(user, scene).labels)


def test_an_unreadable_part_is_reported_once(user, scene):
    user.open(scene)
    rest(user)
    first = box_of(user)
    with tifffile.TiffFile(scene) as tiff:
        start, size = tiff.pages.first.dataoffsets[-1], tiff.pages.first.databytecounts[-1]
    with scene.open("r+b") as file:
        file.seek(start)
        file.write(b"\xff" * size)
    user.drag(user.canvas, QPoint(450, 500), QPoint(20, 20))
    rest(user)
    (message,) = user.messages()
    assert "scene.tif" in message and box_of(user) == first
    rest(user)
    assert not user.messages()


def test_the_job_in_hand_comes_back_after_a_scene(user, scene, shapes):
    user.open(shapes)
    user.take_up("count")
    user.open(scene)
    rest(user)
    user.open(shapes)
    assert user.window.switcher.job.name == "count" and user.canvas.viewport.scene is None


def test_another_plane_of_a_scene_is_read_in_part(user, scene, tmp_path):
    planes = np.moveaxis(fields(HEIGHT, WIDTH, 3), 2, 0)
    tifffile.imwrite(tmp_path / "stack.tif", planes, imagej=True, metadata={"axes": "ZYX"})
    user.open(tmp_path / "stack.tif")
    rest(user)
    user.slider("Plane").setValue(3)
    rest(user)
    assert np.array_equal(user.picture.bands[..., 0], planes[2][box_of(user).slices()])
