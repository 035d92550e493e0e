"""Selecting, cutting out and blurring."""

import shlex

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QMessageBox, QPushButton

import segmenter
from segmenter.cli import main

SHIFT, ALT = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.AltModifier
BIG, SMALL, BAR = np.s_[10:40, 10:40], np.s_[10:30, 100:120], np.s_[60:80, 30:130]


def assert_selected(user, *parts, inverted=False):
    user.settle()
    expected = np.zeros((100, 150), bool)
    for part in parts:
        expected[part] = True
    assert np.array_equal(user.mask, expected != inverted)


def answering(user, button, action):
    """Do something, and return the questions that it asked."""
    asked = []

    def answer():
        if box := QApplication.activeModalWidget():
            asked.append(box.text())
            box.button(button).click()

    timer = QTimer(interval=1, timeout=answer)
    timer.start()
    action()
    timer.stop()
    if user.window.isVisible():
        user.activate()
    return asked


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
    assert np.array_equal(np.asarray(Image.open(words[4])), expected)


def test_only_an_unexported_selection_is_asked_about(user, shapes, samples, tmp_path):
    cancel, discard = QMessageBox.StandardButton.Cancel, QMessageBox.StandardButton.Discard
    user.open(samples / "chelsea.png")
    user.slider("Range bandwidth").setValue(30)
    assert not answering(user, cancel, lambda: user.open(shapes))
    user.click(20, 20)
    user.export(tmp_path / "segmented.png")  # which doesn't hold the selection
    assert answering(user, cancel, lambda: user.open(samples / "chelsea.png"))
    assert answering(user, cancel, user.window.close)
    assert_selected(user, BIG)
    assert answering(user, discard, lambda: user.open(shapes))
    assert_selected(user)
    user.click(50, 70)
    user.export_as("Selection mask", tmp_path / "mask.png")
    assert np.array_equal(
        np.asarray(Image.open(tmp_path / "mask.png").convert("L")), user.mask * 255
    )
    assert not answering(user, cancel, user.window.close)
    assert not user.window.isVisible()
