"""Mending a selection by hand, and finishing the cut-out."""

import shlex
import shutil

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QCheckBox, QComboBox

import segmenter
from segmenter.cli import main
from segmenter.workspace.jobs.cutout import Finish
from segmenter.workspace.jobs.selection import Marks

ALT, SHIFT = Qt.KeyboardModifier.AltModifier, Qt.KeyboardModifier.ShiftModifier
SQUARE, BAR = np.zeros((2, 100, 150), bool)
SQUARE[10:40, 10:40] = BAR[60:80, 30:130] = True


@pytest.fixture
def cutter(user, shapes):
    """A user who has selected the bar."""
    user.open(shapes)
    user.take_up("cutout")
    user.click(50, 70)
    assert np.array_equal(user.mask, BAR)
    return user


def pick(user, name, text):
    box = user.named(QComboBox, name)
    box.setCurrentText(text)
    box.activated.emit(box.currentIndex())
    box.textActivated.emit(text)
    user.settle()


def tick(user, text):
    next(b for b in user.window.editor.findChildren(QCheckBox) if b.text() == text).click()
    user.settle()


def test_a_box_adds_its_object_and_a_lasso_its_pixels(cutter):
    cutter.press("X")
    cutter.drag(cutter.canvas, (5, 5), (45, 45))
    assert (cutter.mask != SQUARE | BAR).sum() < 20
    cutter.press("L")
    cutter.drag(cutter.canvas, (0, 0), (50, 0), (50, 50), (0, 50), keys=ALT)
    assert np.array_equal(cutter.mask, BAR)
    cutter.drag(cutter.canvas, (60, 10), (80, 10), (80, 30), (60, 30), keys=SHIFT)
    assert cutter.mask[10:31, 60:81].all() and cutter.mask.sum() == BAR.sum() + 21**2


def test_a_lasso_and_a_traced_line_settle_on_the_edge(cutter):
    cutter.press("L")
    cutter.drag(cutter.canvas, (9, 9), (40, 9), (40, 40), (9, 40), (9, 10))
    assert (cutter.mask != SQUARE | BAR).sum() < 12
    cutter.drag(cutter.canvas, (70, 70), (90, 70), (90, 92), (70, 92), keys=SHIFT)
    cutter.press("T")
    cutter.drag(cutter.canvas, (55, 80), (80, 79), (105, 80))
    assert (cutter.mask != SQUARE | BAR).sum() < 12


def test_healing_shows_in_the_cut_out_and_is_kept(user, tmp_path):
    picture = np.where(BAR[:, :, None], (200, 90, 60), 128).astype(np.uint8)
    picture[69:72, 79:82] = 40, 220, 40
    Image.fromarray(picture).save(tmp_path / "speck.png")
    user.open(tmp_path / "speck.png")
    user.take_up("cutout")
    user.press("X")
    user.drag(user.canvas, (22, 52), (138, 88))
    user.press("J")
    user.click(80, 70)
    assert np.abs(user.shown[67:74, 77:84] - np.array((200, 90, 60, 255))).max() <= 1
    marks = user.window.workspace.part(Marks)
    assert marks.heal and Marks.from_record(marks.to_record()) == marks


def test_a_box_that_just_misses_the_pictures_edge_leaves_no_strip(user, tmp_path):
    block = np.zeros((400, 600), bool)
    block[150:, 200:400] = True
    Image.fromarray(np.uint8(np.where(block[:, :, None], (220, 30, 30), 128))).save(
        tmp_path / "a.png"
    )
    user.open(tmp_path / "a.png")
    user.take_up("cutout")
    user.press("X")
    user.drag(user.canvas, (180, 130), (420, 397))
    assert user.mask[-1, 205:395].all()


def test_painted_and_erased_pixels_stand_in_the_cut_out(cutter):
    for key, place in (("E", (80, 60)), ("P", (110, 82))):
        cutter.press(key)
        cutter.drag(cutter.canvas, place)
    changed = cutter.mask != BAR
    assert changed[61, 80] and changed[82, 110] and changed.sum() < 100
    assert np.array_equal(cutter.shown[changed, 3], 255 * cutter.mask[changed])


@pytest.mark.parametrize("key", ["G", "O"])
def test_a_stroke_overrules_the_matte_where_the_selection_is_right(user, tmp_path, key):
    """Two spikes reach across the selection's outline, and the matte follows them."""
    half, spikes = np.zeros((2, 200, 300), bool)
    half[100:] = spikes[88:100, 59:62] = spikes[88:100, 229:232] = True
    on_object, selected = (half | spikes, half) if key == "G" else (~half & ~spikes, ~half)
    picture = np.where(on_object[:, :, None], (240, 220, 210), (20, 160, 40))
    Image.fromarray(picture.astype(np.uint8)).save(tmp_path / "spikes.png")
    Image.fromarray(selected).save(tmp_path / "mask.png")
    user.open(tmp_path / "spikes.png")
    user.take_up("cutout")
    user.choose("getOpenFileName", tmp_path / "mask.png")
    user.press("Ctrl+Shift+M")
    user.settle()
    before = user.shown[:, :, 3].copy()
    assert (before[92:98, 60] > 128).tolist() == on_object[92:98, 60].tolist()
    user.press(key)
    user.click(60, 95)
    assert np.array_equal(user.mask, selected)
    assert np.array_equal(user.shown[85:99, 55:66, 3], 255 * selected[85:99, 55:66])
    assert np.array_equal(user.shown[:, 100:, 3], before[:, 100:])


def test_grow_shrink_and_smooth_show_in_the_cut_out(cutter):
    cutter.press("Ctrl+[")
    cutter.settle()
    assert cutter.mask.sum() == 16 * 96 and not cutter.shown[~cutter.mask, 3].any()
    for keys in ("Ctrl+Z", "Ctrl+]"):
        cutter.press(keys)
        cutter.settle()
    assert (cutter.shown[58:82, 30:130, 3] == 255).all()
    for keys in ("Ctrl+Z", "Ctrl+M"):
        cutter.press(keys)
        cutter.settle()
    assert not cutter.mask[60, 30] and cutter.mask[60, 35]


def test_a_mask_is_loaded_and_one_of_another_size_refused(cutter, tmp_path):
    for mask in (SQUARE, BAR.T):
        Image.fromarray(mask).save(tmp_path / "mask.png")
        cutter.choose("getOpenFileName", tmp_path / "mask.png")
        cutter.press("Ctrl+Shift+M")
        cutter.settle()
        assert np.array_equal(cutter.mask, SQUARE)
    assert "100×150" in cutter.messages()[0]


def test_the_finished_jpeg_is_shown_exported_and_reproduced(cutter, shapes, tmp_path):
    pick(cutter, "Background colour", "White")
    tick(cutter, "Crop")
    cutter.type_into("Padding", "10\r")
    pick(cutter, "Size", "Fit into")
    cutter.type_into("Height", "500\r")
    cutter.settle()
    assert np.array_equal(cutter.shown, segmenter.remove_background(shapes, BAR, color="white"))
    cutter.export(tmp_path / "bar")
    assert Image.open(tmp_path / "bar.jpg").size == (2000, 500)
    cutter.export_as("Selection mask", tmp_path / "mask.png")
    cutter.press("Ctrl+Shift+C")
    cutter.settle()
    words = shlex.split(QApplication.clipboard().text())
    assert CliRunner().invoke(main, words[1:]).exit_code == 0
    assert np.array_equal(Image.open(words[4]), Image.open(tmp_path / "bar.jpg"))


def test_a_project_keeps_the_marks_and_the_finish(cutter, new_user, tmp_path):
    for key, places in (("X", [(5, 5), (45, 45)]), ("H", [(50, 60)]), ("E", [(90, 80)])):
        cutter.press(key)
        cutter.drag(cutter.canvas, *places)
    pick(cutter, "Background colour", "Black")
    pick(cutter, "Size", "Fit into")
    parts = [cutter.workspace.part(kind) for kind in (Marks, Finish)]
    assert parts[0].wide and parts[0].exact and len(parts[0].strokes) == 2
    cutter.choose("getSaveFileName", tmp_path / "work")
    cutter.press("Ctrl+S")
    cutter.settle()
    other = new_user()
    other.open(tmp_path / "work.segmenter")
    assert [other.workspace.part(kind) for kind in (Marks, Finish)] == parts


def test_all_the_cut_outs_of_a_folder_are_exported_at_once(user, shapes, tmp_path, monkeypatch):
    for name in ("album", "shop"):
        (tmp_path / name).mkdir()
    for name in "abc":
        shutil.copy(shapes, tmp_path / "album" / f"{name}.png")
    user.open(tmp_path / "album")
    user.take_up("cutout")
    user.click(50, 70)
    tick(user, "Crop")
    user.press("PgDown")
    user.settle()
    user.click(20, 20)
    monkeypatch.setattr("segmenter.gui.jobs.cutout.ask_for_folder", lambda *_: tmp_path / "shop")
    user.window.commands["export cutouts"].trigger()
    user.settle()
    sizes = {path.name: Image.open(path).size for path in (tmp_path / "shop").iterdir()}
    assert sizes.keys() == {"a-cutout.png", "b-cutout.png"}
    assert np.allclose(
        [sizes["a-cutout.png"], sizes["b-cutout.png"]], [(100, 20), (30, 30)], atol=2
    )


def test_the_hair_brush_looks_inside_the_object_only_from_on_it(cutter):
    cutter.press("H")
    cutter.canvas.set_brush_radius(10 * cutter.canvas.viewport.zoom)
    cutter.drag(cutter.canvas, (50, 57), (70, 57))
    wide = cutter.workspace.part(Marks).wide.mask()
    assert wide[50:60, 50:70].all() and not (wide & BAR).any()
    cutter.drag(cutter.canvas, (50, 62), (70, 62))
    assert cutter.workspace.part(Marks).wide.mask()[50:70, 50:70].all()


def test_a_dab_at_the_rim_of_the_otters_nose_adds_no_water(user, shared):
    user.open(shared / "pictures" / "large" / "animal_otters.jpg")
    user.take_up("cutout")
    user.press("X")
    user.drag(user.canvas, (1150, 560), (3630, 1760))
    boxed = user.mask
    user.press("O")
    user.click(1205, 660)
    red, green, _ = user.picture.rgb[user.mask & ~boxed].astype(int).T
    assert len(red) > 100 and (green > red + 15).sum() < 150
