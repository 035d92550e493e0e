"""Open, drag, export."""

import shlex

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from PySide6.QtCore import QLocale, QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QCheckBox, QComboBox, QToolButton

import segmenter
from segmenter.cli import main
from segmenter.projects.pictures import Reading
from segmenter.segmentation.views import render
from segmenter.settings import VIEWS

SLIDERS = ("Spatial bandwidth", "Range bandwidth", "Minimum size", "Detail")


def read(path):
    return np.asarray(Image.open(path).convert("RGB"))


def test_open_drag_and_export_give_the_library_s_pixels(user, samples, tmp_path):
    user.open(samples / "chelsea.png")
    first = user.shown
    assert np.array_equal(first, segmenter.segment(samples / "chelsea.png").image())
    for name in SLIDERS:
        slider, before = user.slider(name), user.shown
        user.drag(slider, slider.handle()[0], QPoint(90, 9), QPoint(slider.width() * 2 // 3, 9))
        assert not np.array_equal(user.shown, before), name
    user.export(tmp_path / "out.png")
    expected = user.library_result()
    assert np.array_equal(user.shown, expected.image())
    assert np.array_equal(read(tmp_path / "out.png"), expected.image())
    assert any(f"451 × 300 px  ·  {expected.count} segments" in text for text in user.texts())

    for _ in SLIDERS:  # each drag is one step
        user.press("Ctrl+Z")
    user.settle()
    assert np.array_equal(user.shown, first)
    for _ in SLIDERS:
        user.press("Ctrl+Shift+Z")
    user.settle()
    assert np.array_equal(user.shown, expected.image())


def test_sliders_count_in_real_units_and_reach_their_ends(user, samples):
    user.open(samples / "coffee.png")
    for name, end in zip(SLIDERS, (60, 128, 2400, 1), strict=True):
        slider, box = user.slider(name), user.box(f"{name} value")
        assert slider.toolTip()
        QTest.mouseClick(slider, Qt.MouseButton.LeftButton, pos=QPoint(0, 9))
        assert box.value() == (0 if name == "Detail" else 1)
        QTest.keyClick(slider, Qt.Key.Key_Right)
        assert box.value() == (0.01 if name == "Detail" else 2)
        QTest.keyClick(slider, Qt.Key.Key_End)
        assert box.value() == end
    for name, value in zip(SLIDERS, (8, 16, 20), strict=False):
        user.slider(name).setValue(value)
    user.settle()
    assert np.array_equal(user.shown, segmenter.segment(user.picture, 8, 16, 20).image())
    user.press("Ctrl+R")
    user.settle()
    assert np.array_equal(user.shown, segmenter.segment(user.picture).image())


def test_kernel_exact_and_a_number_still_being_typed_reach_the_export(user, samples, tmp_path):
    Image.open(samples / "chelsea.png").reduce(3).save(tmp_path / "small.png")
    user.open(tmp_path / "small.png")
    user.named(QComboBox, "Kernel").setCurrentText("Gaussian")
    user.named(QCheckBox, "Exact mode").click()
    user.slider("Spatial bandwidth").setValue(3)
    user.slider("Minimum size").setValue(9)
    user.type_into("Range bandwidth value", "7.5")
    user.export(tmp_path / "out")
    expected = segmenter.segment(user.picture, 3, 7.5, 9, "gaussian", exact=True)
    assert np.array_equal(read(tmp_path / "out.png"), expected.image())


def test_a_number_of_segments_is_exact_or_explained(user, samples):
    user.open(samples / "chelsea.png")
    user.type_into("Number of segments", "12\r")
    user.settle()
    expected = segmenter.segment(user.picture).merged(count=12)
    assert np.array_equal(user.shown, expected.image())
    assert user.slider("Detail").value() == round(100 * expected.level_detail)
    user.type_into("Number of segments", "99999\r")
    user.settle()
    assert any("99,999" in text for text in user.texts())
    user.press("Ctrl+Z")  # with the cursor still in the box
    user.settle()
    assert np.array_equal(user.shown, expected.image())


def test_a_large_picture_previews_first_but_exports_in_full(user, large, tmp_path, monkeypatch):
    user.open(large)
    before = user.workspace.frame
    with monkeypatch.context() as restless_hand:
        restless_hand.setattr("segmenter.workspace.display.frames._REST_SECONDS", 600)
        user.slider("Range bandwidth").setValue(30)
        assert user.workspace.frame is before
        user.wait(lambda: user.workspace.frame is not before)
    preview = user.workspace.frame.pyramid
    assert preview.step == 3 and "Preview" in user.texts()
    user.export(tmp_path / "out.png", settle=False)
    expected = user.library_result().image()
    user.slider("Range bandwidth").setValue(9)  # too late for the export
    user.settle()
    assert np.array_equal(read(tmp_path / "out.png"), expected)
    assert np.abs(preview.levels[0].astype(int) - expected[1::3, ::3]).mean() < 15
    assert np.array_equal(user.shown, user.library_result().image())
    assert "Preview" not in user.texts()


@pytest.mark.parametrize("view", VIEWS)
def test_each_view_is_shown_exported_and_reproduced_by_its_command(user, samples, tmp_path, view):
    source = tmp_path / "it's a cat.png"
    source.write_bytes((samples / "chelsea.png").read_bytes())
    user.open(source)
    user.slider("Detail").setValue(60)
    user.named(QComboBox, "View").setCurrentText(VIEWS[view])
    user.export_as(VIEWS[view] if view != "colors" else "Segmented picture", tmp_path / "out.png")
    assert np.array_equal(user.shown, render(user.library_result(), view))
    assert np.array_equal(read(tmp_path / "out.png"), user.shown)
    user.press("Ctrl+Shift+C")
    user.settle()
    words = shlex.split(QApplication.clipboard().text())
    assert CliRunner().invoke(main, words[1:]).exit_code == 0
    assert np.array_equal(read(words[4]), user.shown)


def test_the_welcome_page_offers_every_sample_with_its_credit(user, samples):
    buttons = user.window.centralWidget().currentWidget().findChildren(QToolButton)
    assert len(buttons) == len([path for path in samples.glob("*.*") if path.suffix != ".csv"])
    assert "SpaceX; public domain" in user.texts()
    user.named(QToolButton, "Sample: Rocket").click()
    user.settle()
    assert user.shown.shape == (427, 640, 3)
    assert any("SpaceX" in text for text in user.texts())


@pytest.mark.parametrize("locale", ["en_US", "de_DE"])
def test_a_box_takes_either_decimal_mark_and_survives_being_emptied(user, shapes, locale):
    user.open(shapes)
    user.window.setLocale(QLocale(locale))
    for typed, meant in (("12,5\r", 12.5), ("7.5\r", 7.5), ("\b\r", 7.5), ("\b\t", 7.5)):
        user.type_into("Range bandwidth value", typed)
        assert user.workspace.document.state.settings.range_bandwidth == meant


def test_an_export_asked_for_during_opening_is_of_the_new_picture(user, shapes, large, tmp_path):
    for path in (shapes, large):  # with no picture open, then with one
        user.open(path, settle=False)
        user.export(tmp_path / "out.png")
        assert np.array_equal(read(tmp_path / "out.png"), segmenter.segment(path).image())
    user.open(tmp_path / "missing.png", settle=False)
    user.export(tmp_path / "never.png")
    assert user.messages() and not (tmp_path / "never.png").exists()


def test_a_sample_s_command_writes_outside_the_installation(user, samples):
    user.open(samples / "chelsea.png")
    user.press("Ctrl+Shift+C")
    user.settle()
    assert str(samples) not in shlex.split(QApplication.clipboard().text())[4]


def test_tool_keys_work_after_typing_a_value(user, shapes):
    user.open(shapes)
    for typed, key, tool in (("12\r", "B", "brush"), ("14", "V", "click"), ("9", "O", "object")):
        user.type_into("Range bandwidth value", typed)
        user.press(key)
        assert user.canvas.tool.name == tool
        assert user.workspace.document.state.settings.range_bandwidth == int(typed)


def test_smoothing_follows_the_spatial_bandwidth_until_it_is_set(user, samples):
    user.open(samples / "chelsea.png")
    user.slider("Spatial bandwidth").setValue(12)
    user.settle()
    assert np.array_equal(user.shown, user.library_result().image())
    user.slider("Smoothing").setValue(0)
    user.slider("Spatial bandwidth").setValue(8)
    user.settle()
    expected = segmenter.segment(
        user.picture, 8, smoothing=0, min_size=user.slider(SLIDERS[2]).value()
    )
    assert np.array_equal(user.shown, expected.image())


def test_detail_s_travel_starts_where_there_is_more_than_one_segment(user, samples):
    user.open(samples / "chelsea.png")
    slider = user.slider("Detail")
    slider.setValue(50)
    user.settle()
    counts = []
    for share in (0, 0.03):
        slider.setValue(slider.value_at(share))
        user.settle()
        counts.append(user.workspace.frame.count)
    assert counts[0] == 1 < counts[1]


def test_a_measured_picture_s_bandwidth_is_set_in_its_units_or_by_the_slider(user, samples):
    user.open(samples / "aerial.tif")
    user.type_into("Value bandwidth", "12\r")
    user.settle()
    assert "= 12 in the file" in user.texts()
    assert np.array_equal(user.shown, segmenter.segment(user.picture, value_bandwidth=12).image())
    user.workspace.swap("Bands", lambda old, progress: old.read_as(Reading(None, (3, 0)), progress))
    user.settle()
    assert user.workspace.document.state.settings.value_bandwidth == (12, 12)
    user.slider("Range bandwidth").setValue(user.slider("Range bandwidth").value_at(0.8))
    user.settle()
    levels = user.box("Range bandwidth value").value()
    assert user.workspace.document.state.settings.value_bandwidth is None
    assert np.array_equal(user.shown, segmenter.segment(user.picture, None, levels).image())
