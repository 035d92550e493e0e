"""Ways in and out, batches, and what is remembered."""

import csv
import json
import os
import sys
from threading import Event
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QImage
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QFileDialog,
    QHeaderView,
    QMessageBox,
    QPushButton,
    QSlider,
)

import segmenter
from segmenter.gui.files import clipboard
from segmenter.phrases import size_text
from segmenter.workspace.jobs.colours import Colours
from segmenter.workspace.jobs.measuring import DataExport


def drop(user, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromEncoded(path.as_uri().encode()) for path in paths])
    how = Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    for kind in (QDragEnterEvent, QDropEvent):
        QApplication.sendEvent(user.window, kind(QPoint(300, 300), *how))
    user.settle()


def test_drop_copy_and_paste(user, shapes, samples):
    drop(user, samples / "chelsea.png")
    assert user.window.windowTitle() == "chelsea.png – Segmenter"
    result = user.shown
    user.press("Ctrl+C")
    user.settle()
    drop(user, shapes)
    user.press("Ctrl+V")
    user.settle()
    assert np.array_equal(user.picture.rgb, result) and user.picture.alpha is None

    glass = QImage(5, 3, QImage.Format.Format_ARGB32)
    glass.fill(0x80FF4000)
    QApplication.clipboard().setImage(glass)
    user.press("Ctrl+V")
    user.settle()
    assert (user.shown == (255, 64, 0, 128)).all()
    QApplication.clipboard().clear()


def test_the_export_dialog_shows_the_size_of_the_reduced_file(user, samples, tmp_path):
    user.open(samples / "chelsea.png")
    user.press("Ctrl+Shift+E")
    dialog = user.window.transfers.export_dialog
    user.workspace.change("Colours", Colours(8))
    user.settle()
    promised = dialog.outcome.text()
    user.choose("getSaveFileName", tmp_path / "few.png")
    dialog.go.click()
    user.settle()
    written = Image.open(tmp_path / "few.png")
    assert written.mode == "P" and len(written.getcolors()) <= 8
    for path in (tmp_path / "few.png", samples / "chelsea.png"):
        assert size_text(path.stat().st_size) in promised


def test_labels_table_and_drawing(user, shapes, tmp_path):
    user.open(shapes)
    user.export_as("Labels", tmp_path / "labels", "NumPy")
    assert np.array_equal(np.load(tmp_path / "labels.npy"), segmenter.segment(shapes).labels)
    user.export_as("Table of segments", tmp_path / "v1.2")
    rows = csv.DictReader((tmp_path / "v1.2.csv").read_text().splitlines())
    assert sorted(int(row["area"]) for row in rows) == [400, 900, 2000, 11700]
    user.export_as("Vector drawing", tmp_path / "drawing.svg")
    assert ElementTree.parse(tmp_path / "drawing.svg").getroot().tag.endswith("svg")


def test_a_dropped_folder_is_a_batch_that_outlives_a_bad_file(user, shapes, samples, tmp_path):
    folder = tmp_path / "photos"
    folder.mkdir()
    (folder / "a.png").write_bytes((samples / "chelsea.png").read_bytes())
    (folder / "b.png").write_bytes(b"no picture")
    (folder / "c.png").write_bytes(shapes.read_bytes())
    user.open(shapes)
    user.type_into("Number of segments", "3\r")
    drop(user, folder)
    dialog = user.window.transfers.batch_dialog
    dialog.choices.settings.setCurrentIndex(1)
    dialog.go.click()
    user.settle()
    report = dialog.log.toPlainText()
    assert "b.png" in report and "2 of 3" in report
    for name in ("a.png", "c.png"):
        expected = segmenter.segment(folder / name).merged(count=3).image()
        assert np.array_equal(segmenter.load(folder / "segmented" / name).rgb, expected)
    dialog.close()


def test_a_batch_keeps_its_chosen_folder_and_replaces_only_its_own_files(
    user, shapes, tmp_path, monkeypatch
):
    precious = tmp_path / "album" / shapes.name
    precious.parent.mkdir()
    precious.write_bytes(b"another original")
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(precious.parent))
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(shapes)], ""))
    user.press("Ctrl+B")
    dialog = user.window.transfers.batch_dialog
    buttons = {button.text(): button for button in dialog.findChildren(QPushButton)}
    buttons["C&hoose…"].click()
    buttons["Add &Pictures…"].click()

    def start():
        dialog.go.click()
        user.settle()

    assert not user.answering(QMessageBox.StandardButton.Yes, start)
    assert shapes.name in dialog.log.toPlainText() and precious.read_bytes() == b"another original"
    segmenter.save(segmenter.segment(shapes), precious, view="distinct")
    (question,) = user.answering(QMessageBox.StandardButton.Cancel, start)
    assert shapes.name in question
    user.answering(QMessageBox.StandardButton.Yes, start)
    assert np.array_equal(segmenter.load(precious).rgb, segmenter.segment(shapes).image())
    dialog.close()


def test_size_theme_folders_and_recent_files_are_remembered(
    new_user, shapes, tmp_path, monkeypatch
):
    first = new_user()
    first.open(shapes)
    (tmp_path / "exports").mkdir()
    first.export(tmp_path / "exports" / "out.png")
    first.window.commands["theme:Dark"].trigger()
    first.window.resize(760, 555)
    first.window.close()

    second = new_user(resize=False)
    assert second.window.height() == 555
    assert second.window.palette().window().color().lightness() < 80
    recent = second.window.commands.menus["Open Recent"]
    recent.aboutToShow.emit()
    recent.actions()[0].trigger()
    second.settle()
    assert second.picture.path == shapes
    offered = []
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *a: (offered.append(a[2]), ""))
    second.press("Ctrl+E")
    assert offered == [str(tmp_path / "exports" / "shapes-segmented.png")]


def test_everything_fits_a_small_screen_and_has_a_name(user, shapes):
    user.open(shapes)
    user.press("Ctrl+T")
    user.settle()
    assert (user.window.width(), user.window.height()) == (1280, 690)
    assert user.window.editor.panel.verticalScrollBar().maximum() == 0
    for kind in (QSlider, QAbstractSpinBox, QComboBox, QAbstractItemView, QAbstractButton):
        for widget in user.window.findChildren(kind):
            inner = isinstance(widget, QHeaderView) or widget.window().windowType() == Qt.Popup
            if not inner and widget.isVisibleTo(widget.window()):
                assert widget.accessibleName() or (kind is QAbstractButton and widget.text())


def test_every_ordinary_picture_opens_segments_and_exports(user, shared, tmp_path):
    folder = shared / "pictures" / "ordinary"
    for row in csv.DictReader((folder / "manifest.csv").read_text().splitlines()):
        user.open(folder / row["file"])
        user.export(tmp_path / "out.png")
        assert not user.messages(), row["file"]
        expected = segmenter.segment(folder / row["file"])
        assert np.array_equal(user.shown, expected.image()), row["file"]
        assert np.array_equal(segmenter.load(tmp_path / "out.png").rgb, user.shown[:, :, :3])
        assert all(note in " ".join(user.texts()) for note in expected.picture.notes)
        user.canvas.repaint()


def test_enter_exports_from_export_as(user, shapes, tmp_path):
    user.open(shapes)
    user.choose("getSaveFileName", tmp_path / "out.png")
    user.press("Ctrl+Shift+E")
    user.wait(user.window.transfers.export_dialog.isActiveWindow)
    user.press("Return")
    user.activate()
    user.settle()
    assert (tmp_path / "out.png").exists()


def test_polygons_are_on_offer(user, shapes, tmp_path):
    pytest.importorskip("pyogrio")
    user.open(shapes)
    user.export_as("Polygons", tmp_path / "shapes", "GeoJSON")
    features = json.loads((tmp_path / "shapes.geojson").read_text())["features"]
    assert sorted(each["properties"]["area"] for each in features) == [400, 900, 2000, 11700]


def test_a_slow_export_holds_up_nothing_and_escape_stops_only_one(
    user, shapes, tmp_path, monkeypatch
):
    go, write = Event(), DataExport.write
    monkeypatch.setattr(DataExport, "write", lambda *given: go.wait(60) and write(*given))
    user.open(shapes)
    labels = next(each for each in user.window.switcher.job.exports if each.title == "Labels")
    for name in ("first.tif", "second.tif", "third.tif"):
        user.choose("getSaveFileName", tmp_path / name)
        user.window.transfers.export(labels)
    user.press("Esc")
    assert any("third.tif was stopped" in text for text in user.texts())
    user.export(tmp_path / "quick.png", settle=False)
    user.wait((tmp_path / "quick.png").exists)
    go.set()
    user.settle()
    assert sorted(path.name for path in tmp_path.glob("*.tif")) == ["first.tif", "second.tif"]


@pytest.mark.parametrize("name", ["points.CSV", "points.tsv.gz"])
def test_a_dropped_table_points_to_its_command(user, tmp_path, name):
    (tmp_path / name).write_text("x,y\n1,2\n")
    drop(user, tmp_path / name)
    assert f'segmenter cluster "{name}"' in user.messages()[0]


def test_dropped_workbooks_must_first_be_saved_as_csv(user, tmp_path):
    drop(user, tmp_path / "a.xlsx", tmp_path / "b.xlsx")
    assert 'as CSV and run: segmenter cluster "a.csv"' in user.messages()[0]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has such names")
def test_a_name_that_is_not_utf_8_keeps_its_bytes(user, shapes, tmp_path, monkeypatch):
    path = shapes.rename(tmp_path / os.fsdecode(b"caf\xe9.png"))
    drop(user, path)
    assert user.picture.path == path and user.window._preferences.recent == [path]
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *given: (given[2], ""))
    for keys in ("Ctrl+E", "Ctrl+S"):
        user.press(keys)
        user.settle()
    assert path.with_stem(f"{path.stem}-segmented").exists()
    user.open(tmp_path / "caf\ufffd.segmenter")
    assert user.picture.path == path and user.window.navigator.album.file.stem == path.stem


def test_on_windows_a_transparent_copy_is_offered_as_png_too(user, tmp_path, monkeypatch):
    monkeypatch.setattr(clipboard, "NEEDS_PNG", True)
    Image.new("RGBA", (8, 8), (255, 0, 0, 100)).save(tmp_path / "glass.png")
    user.open(tmp_path / "glass.png")
    user.press("Ctrl+C")
    user.settle()
    png = QApplication.clipboard().mimeData().data(clipboard.WINDOWS_PNG)
    assert QImage.fromData(png).pixelColor(1, 1).alpha() == 100
    QApplication.clipboard().clear()
