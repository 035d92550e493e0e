"""Selecting, cutting out and blurring."""

import shlex
from threading import Event

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QMessageBox, QPushButton

import segmenter
from segmenter.cli import main
from segmenter.workspace.jobs import cutout, selection
from segmenter.workspace.state.edits import Edit, Gesture

SHIFT, ALT = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.AltModifier
BIG, SMALL, BAR = np.s_[10:40, 10:40], np.s_[10:30, 100:120], np.s_[60:80, 30:130]


def assert_selected(user, *parts, inverted=False):
    user.settle()
    expected = np.zeros((100, 150), bool)
    for part in parts:
        expected[part] = True
    assert np.array_equal(user.mask, expected != inverted)


def test_click_similar_invert_and_undo(user, shapes):
    user.open(shapes)
    user.click(20, 20)
    assert_selected(user, BIG)
    user.click(50, 70, SHIFT, side=1)
    assert_selected(user, BIG, BAR)
    user.click(50, 70, SHIFT)
    user.press("Ctrl+L")
    user.press("Ctrl+I")  # before the last has finished
    assert_selected(user, BIG, SMALL, inverted=True)
    user.press("Ctrl+Z")
    assert_selected(user, BIG, SMALL)
    user.click(50, 70)
    assert_selected(user, BAR)
    user.press("Ctrl+Shift+A")
    assert_selected(user)


def test_a_brush_stroke_adds_what_it_touches_as_one_step(user, shapes):
    user.open(shapes)
    user.press("B")
    user.drag(user.canvas, (20, 20), (25, 25))
    assert_selected(user, BIG)
    user.drag(user.canvas, (50, 70), (50, 50), (50, 52))
    assert_selected(user, SMALL, inverted=True)
    user.press("Ctrl+Z")
    assert_selected(user, BIG)
    user.drag(user.canvas, (20, 20), keys=ALT)
    assert_selected(user)


def test_strokes_fill_in_the_object_and_keep_corrections(user, shapes):
    user.open(shapes)
    user.take_up("cutout")
    user.press("O")
    user.drag(user.canvas, (50, 70), (60, 70))
    user.press("G")
    user.drag(user.canvas, (5, 50), (140, 50))
    assert_selected(user, BAR)
    user.press("V")
    user.click(20, 20, SHIFT)
    user.press("G")
    user.drag(user.canvas, (105, 20), (110, 20))
    assert_selected(user, BAR, BIG)
    user.drag(user.canvas, (20, 20), (25, 25))
    assert_selected(user, BAR)


def test_the_keyboard_alone_selects(user, shapes):
    user.open(shapes)
    for key in ("Down",) * 5 + ("Space",):
        user.press(key)
    assert_selected(user, BAR)


def test_a_coarse_selection_survives_and_is_refined_at_finer_detail(user, samples):
    user.open(samples / "chelsea.png")
    user.type_into("Number of segments", "4\r")
    user.settle()
    user.click(200, 150)
    coarse = user.mask
    user.slider("Detail").setValue(100)
    user.slider("Range bandwidth").setValue(8)
    user.settle()
    assert np.array_equal(user.mask, coarse)
    user.click(200, 150, SHIFT)
    labels = user.library_result().labels
    assert np.array_equal(user.mask, coarse & (labels != labels[150, 200]))


@pytest.mark.parametrize(
    ("button", "slider", "effect", "keyword"),
    [
        ("Remove background", "Edge softness", "remove_background", "feather"),
        ("Blur background", "Blur amount", "blur_background", "amount"),
    ],
)
def test_effects_are_shown_exported_and_reproduced(
    user, large, tmp_path, button, slider, effect, keyword
):
    (tmp_path / "cup.jpg").write_bytes(large.read_bytes())
    user.open(tmp_path / "cup.jpg")
    user.take_up("cutout")
    user.press("V")
    user.named(QPushButton, button).click()
    user.click(870, 450)
    user.slider(slider).setValue(7)
    user.settle()
    expected = getattr(segmenter, effect)(large, user.mask, **{keyword: 7})
    assert np.array_equal(user.shown, expected)
    user.choose("getSaveFileName", tmp_path / "out.png")
    buttons = user.window.editor.findChildren(QPushButton)
    next(each for each in buttons if each.text().startswith("Export")).click()
    user.settle()
    assert np.array_equal(np.asarray(Image.open(tmp_path / "out.png")), expected)

    user.press("Ctrl+Shift+C")
    user.settle()
    assert "mask" in user.messages()[0]
    user.export_as("Selection mask", tmp_path / "mask.png")
    user.press("Ctrl+Shift+C")
    user.settle()
    words = shlex.split(QApplication.clipboard().text())
    assert CliRunner().invoke(main, words[1:]).exit_code == 0
    assert np.abs(np.asarray(Image.open(words[4]), int) - expected).mean() <= ("jpg" in words[4])


def test_only_an_unexported_selection_is_asked_about(user, shapes, samples, tmp_path):
    cancel, discard = QMessageBox.StandardButton.Cancel, QMessageBox.StandardButton.Discard
    user.open(samples / "chelsea.png")
    user.slider("Range bandwidth").setValue(30)
    assert not user.answering(cancel, lambda: user.open(shapes))
    user.click(20, 20)
    user.export(tmp_path / "segmented.png")  # which doesn't hold the selection
    assert user.answering(cancel, lambda: user.open(samples / "chelsea.png"))
    assert user.answering(cancel, user.window.close)
    assert_selected(user, BIG)
    assert user.answering(discard, lambda: user.open(shapes))
    assert_selected(user)
    user.click(50, 70)
    user.take_up("cutout")
    user.export_as("Selection mask", tmp_path / "mask.png")
    assert np.array_equal(
        np.asarray(Image.open(tmp_path / "mask.png").convert("L")), user.mask * 255
    )
    assert not user.answering(cancel, user.window.close)
    assert not user.window.isVisible()


def test_an_edit_still_being_made_is_asked_about_and_reaches_the_export(user, shapes, tmp_path):
    user.open(shapes)
    go, click = Event(), selection.click(Gesture(((20, 20),)))
    user.workspace.edit(Edit("Slow", lambda *given: go.wait(60) and click.apply(*given)))
    assert user.answering(QMessageBox.StandardButton.Cancel, user.window.close)
    user.press("F6")
    user.press("Ctrl+C")
    go.set()
    user.settle()
    copied = QApplication.clipboard().image()
    assert [copied.pixelColor(x, x).alpha() for x in (20, 70)] == [255, 0]
    QApplication.clipboard().clear()


def test_a_selection_is_asked_about_until_its_file_is_there(user, shapes, tmp_path, monkeypatch):
    user.open(shapes)
    user.click(20, 20)
    go = Event()
    monkeypatch.setattr(cutout.MaskExport, "write", lambda *_: go.wait(60))
    user.choose("getSaveFileName", tmp_path / "mask.png")
    user.window.transfers.export(cutout.MASK)
    asked = user.answering(QMessageBox.StandardButton.Cancel, lambda: user.open(shapes, False))
    user.press("Esc")
    go.set()
    assert asked and "Exporting mask.png was stopped." in user.texts()


def test_the_command_never_names_a_mask_that_was_since_replaced(user, shapes, tmp_path):
    user.open(shapes)
    user.take_up("cutout")
    user.press("V")
    for place in ((20, 20), (50, 70)):
        user.click(*place)
        user.export_as("Selection mask", tmp_path / "mask.png")
    for keys in ("Ctrl+Z", "Alt+1", "Ctrl+Shift+C"):
        user.press(keys)
    user.settle()
    assert "First save it" in user.messages()[0]


def test_the_keyboard_alone_sorts_the_table(user, shapes):
    user.open(shapes)
    user.click(50, 70)
    user.press("Ctrl+T")
    user.settle()
    user.press("Tab")
    user.press("Right")
    areas = user.window.editor.table.model()
    for first in ("400", "11,700"):
        user.press("Return")
        user.settle()
        assert areas.index(0, 1).data() == first
    assert_selected(user, BAR)
    user.press("Shift+Tab")
    assert user.canvas.hasFocus() and user.canvas.pointer  # its ring shows the focus
    user.press("Tab")
    user.press("Ctrl+T")
    assert user.canvas.hasFocus()
