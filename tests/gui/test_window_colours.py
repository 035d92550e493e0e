"""The palette, its edits, and the options of drawings."""

from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QCheckBox, QColorDialog, QDoubleSpinBox, QLabel, QListWidget

import segmenter
from segmenter.gui.files.batch_dialog import BatchDialog

LIME = (0, 255, 0)


def palette(user):
    swatches = user.named(QListWidget, "Palette")
    rows = range(swatches.count() if swatches.isVisible() else 0)
    return [swatches.item(row).data(Qt.ItemDataRole.AccessibleTextRole) for row in rows]


def use_swatch(user, row, entry):
    swatches = user.named(QListWidget, "Palette")
    place = swatches.visualItemRect(swatches.item(row)).center()
    QTest.mouseClick(swatches.viewport(), Qt.MouseButton.LeftButton, pos=place)
    menu = swatches.parent().menu
    menu.close()
    next(action for action in menu.actions() if action.text().startswith(entry)).trigger()
    user.activate()
    user.settle()


def in_dialog(dialog, kind, name):
    widgets = dialog.findChildren(kind)
    return next(x for x in widgets if x.accessibleName() == name and x.isVisible())


def test_the_number_of_colours_is_live_and_exported_as_shown(user, samples, tmp_path):
    user.open(samples / "chelsea.png")
    assert not palette(user)
    user.slider("Number of colours").setValue(6)
    user.settle()
    assert len(palette(user)) == 6
    assert np.array_equal(user.shown, segmenter.paint(user.library_result(), 6).image())
    user.export(tmp_path / "six.png")
    assert np.array_equal(Image.open(tmp_path / "six.png").convert("RGB"), user.shown)
    user.press("Ctrl+Z")
    user.settle()
    assert not palette(user) and np.array_equal(user.shown, user.library_result().image())


def test_edits_are_undone_one_by_one_and_kept_in_a_project(new_user, shapes, tmp_path, monkeypatch):
    monkeypatch.setattr(QColorDialog, "getColor", lambda *_: QColor(*LIME))
    user = new_user()
    user.open(shapes)
    user.slider("Number of colours").setValue(8)
    user.settle()
    assert [words[:7] for words in palette(user)] == ["#808080", "#1ea03c", "#dc1e1e"]
    use_swatch(user, 1, "&Lock")
    use_swatch(user, 2, "&Change")
    assert [words.endswith("locked") for words in palette(user)] == [False, True, True]
    assert (user.shown[20, [20, 110]] == LIME).all()
    user.click(20, 20)
    use_swatch(user, 1, "&Paint")
    assert user.shown[20, [20, 110]].tolist() == [[30, 160, 60], list(LIME)]
    edited = user.shown
    user.choose("getSaveFileName", tmp_path / "work.segmenter")
    user.press("Ctrl+S")
    user.settle()
    user.press("Ctrl+Z")
    user.settle()
    assert (user.shown[20, 20] == LIME).all() and user.mask[20, 20]
    later = new_user()
    later.open(tmp_path / "work.segmenter")
    assert np.array_equal(later.shown, edited)


def test_joined_segments_are_one_in_the_labels_too(user, shapes, tmp_path, monkeypatch):
    user.open(shapes)
    user.click(20, 20)
    user.click(70, 50, Qt.KeyboardModifier.ShiftModifier)
    user.press("Ctrl+J")
    user.settle()
    assert user.workspace.frame.count == 3 and (user.shown[20, 20] == 128).all()
    user.export_as("Labels", tmp_path / "labels.npy", "NumPy")
    labels = np.load(tmp_path / "labels.npy")
    assert labels.max() == 3 and labels[20, 20] == labels[50, 70]
    monkeypatch.setattr(QColorDialog, "getColor", lambda *_: QColor(*LIME))
    user.click(20, 20)
    user.press("Ctrl+K")
    user.settle()
    assert np.array_equal((user.shown == LIME).all(axis=2), labels == labels[20, 20])


def test_a_click_on_artwork_takes_the_shape_that_is_shown(user, tmp_path, monkeypatch):
    monkeypatch.setattr(QColorDialog, "getColor", lambda *_: QColor(*LIME))
    pixels = np.full((100, 150, 3), 255, np.uint8)
    pixels[10:40, 100:140] = pixels[range(10, 90), range(10, 90)] = pixels[70, 120:122] = 0
    Image.fromarray(pixels).save(tmp_path / "thin.png")
    user.open(tmp_path / "thin.png")
    user.tune(min_size=2)  # the line is then part of the ground's segment
    user.slider("Number of colours").setValue(2)
    user.settle()
    user.click(50, 50)
    assert user.mask.sum() == user.mask.diagonal().sum() == 80
    user.click(140, 90)
    user.press("Ctrl+K")
    user.settle()
    assert np.array_equal(user.shown, np.where(pixels, LIME, 0))
    user.click(120, 70)
    user.click(120, 20, Qt.KeyboardModifier.ShiftModifier)
    user.click(140, 90, Qt.KeyboardModifier.ShiftModifier)
    user.press("Ctrl+J")
    user.settle()
    user.click(120, 70)
    assert (~user.mask).sum() == (user.shown != LIME).any(axis=2).sum() == 80


def test_a_recoloured_shape_is_not_counted_among_the_artworks_colours(user, shapes, monkeypatch):
    monkeypatch.setattr(QColorDialog, "getColor", lambda *_: QColor(*LIME))
    user.open(shapes)
    user.slider("Number of colours").setValue(8)
    user.settle()
    user.click(20, 20)
    user.press("Ctrl+K")
    user.settle()
    assert len(palette(user)) == 4
    assert any("in 3 colours of its own" in x.text() for x in user.window.findChildren(QLabel))


def test_export_as_makes_a_cutting_file(user, shapes, tmp_path):
    user.open(shapes)
    user.press("Ctrl+Shift+E")
    dialog = user.window.transfers.export_dialog
    dialog.kinds.setCurrentRow(1)
    user.settle()
    for name in ("Limit the colours", "Layers by colour, for cutting", "No background"):
        in_dialog(dialog, QCheckBox, name).click()
    in_dialog(dialog, QDoubleSpinBox, "Width").setValue(300)
    user.choose("getSaveFileName", tmp_path / "cut.svg")
    dialog.go.click()
    user.settle()
    root = ElementTree.parse(tmp_path / "cut.svg").getroot()
    assert root.get("height") == "200mm"
    assert [layer.get("id") for layer in root] == ["colour-1ea03c", "colour-dc1e1e"]


@pytest.mark.parametrize("row", [0, 1])
def test_the_options_of_one_export_stay_with_it(user, shapes, tmp_path, row):
    user.open(shapes)
    plain, dialog = user.shown.copy(), user.window.transfers.export_dialog
    user.press("Ctrl+Shift+E")
    for kind in (row, 1 - row):
        dialog.kinds.setCurrentRow(kind)
        user.settle()
        tick = in_dialog(dialog, QCheckBox, "No background")
        assert not tick.isChecked()
        tick.click()
    dialog.kinds.setCurrentRow(0)
    user.choose("getSaveFileName", tmp_path / "clear.png")
    dialog.go.click()
    user.activate()
    user.settle()
    assert Image.open(tmp_path / "clear.png").convert("RGBA").getextrema()[3] == (0, 255)
    user.export(tmp_path / "next.png")
    assert Image.open(tmp_path / "next.png").convert("RGBA").getextrema()[3] == (255, 255)
    assert np.array_equal(user.shown, plain)


def test_cancel_in_export_as_takes_its_options_back(user, shapes, tmp_path):
    user.open(shapes)
    user.choose("getSaveFileName", tmp_path / "shapes.segmenter")
    user.press("Ctrl+S")
    user.settle()
    document, dialog = user.window.workspace.document, user.window.transfers.export_dialog
    state, title = document.state, user.window.windowTitle()
    user.press("Ctrl+Shift+E")
    user.settle()
    for name in ("Limit the colours", "No background"):
        in_dialog(dialog, QCheckBox, name).click()
    user.settle()
    assert user.window.windowTitle() != title
    dialog.reject()
    user.settle()
    assert (document.state, user.window.windowTitle()) == (state, title)
    assert document.history.undo_name is document.history.redo_name is None
    assert not user.window.commands["undo"].isEnabled()


def test_a_batch_has_a_number_of_colours(user, samples, tmp_path):
    user.press("Ctrl+B")
    dialog = user.window.findChild(BatchDialog)
    dialog.offer([samples / "chelsea.png"])
    dialog.folder.setText(str(tmp_path / "out"))
    in_dialog(dialog, QDoubleSpinBox, "Number of colours").setValue(5)
    dialog.go.click()
    user.settle()
    dialog.close()
    assert len(Image.open(tmp_path / "out" / "chelsea.png").getcolors()) == 5
