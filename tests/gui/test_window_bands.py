"""Planes and bands in the real window."""

import csv

import numpy as np
import pytest
import tifffile
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QCheckBox, QComboBox, QListWidget, QPushButton, QToolButton

import segmenter


@pytest.fixture
def stack(tmp_path):
    """Five planes of four channels. Each channel has a square, which moves down with z."""
    values = np.full((5, 4, 100, 150), 500, np.uint16)
    for z, channel in np.ndindex(5, 4):
        values[z, channel, 5 + 10 * z : 35 + 10 * z, 5 + 35 * channel : 35 + 35 * channel] = 900
    tifffile.imwrite(tmp_path / "stack.tif", values, imagej=True, metadata={"axes": "ZCYX"})
    return tmp_path / "stack.tif"


def pick(user, name, text):
    combo = user.named(QComboBox, name)
    combo.setCurrentText(text)
    combo.activated.emit(combo.currentIndex())
    user.settle()


def test_a_photograph_has_no_such_controls(user, stack, shapes):
    for path in (stack, shapes):
        user.open(path)
        for control in (user.slider("Plane"), user.named(QToolButton, "Bands")):
            assert control.isVisible() == (path == stack)


def test_the_plane_starts_in_the_middle_and_follows_its_slider(user, stack):
    user.open(stack)
    assert user.slider("Plane").value() == user.picture.plane == 3
    for _ in range(2):
        QTest.keyClick(user.slider("Plane"), Qt.Key.Key_Right)
    user.settle()
    assert "z 5 of 5" in user.texts() and user.workspace.frame.count == 5
    assert np.array_equal(user.picture.bands, segmenter.load(stack, plane=5).bands)
    user.named(QCheckBox, "Maximum projection").click()
    user.settle()
    assert np.array_equal(user.picture.bands, segmenter.load(stack, plane="max").bands)


def test_what_is_shown_is_apart_from_what_is_segmented(user, stack):
    user.open(stack)
    user.named(QToolButton, "Bands").click()
    runs = user.workspace.frame.result.runs
    pick(user, "Red band", "4")
    assert user.picture.rgb[40, 120].tolist() == [255, 0, 0]
    pick(user, "Bands shown", "Band 2")
    assert user.picture.rgb[40, 50].tolist() == [255] * 3
    assert user.workspace.frame.result.runs is runs  # nothing was segmented again
    assert np.array_equal(user.shown, user.picture.rgb)
    user.named(QPushButton, "Segment the bands shown").click()
    user.named(QListWidget, "Bands segmented").item(3).setCheckState(Qt.CheckState.Checked)
    QTest.keyClick(user.slider("Plane"), Qt.Key.Key_Left)
    user.settle()
    bands = user.picture.measured
    assert (user.picture.plane, bands.chosen, bands.shown) == (2, (1, 3), (1,))
    assert user.workspace.frame.count == 3


def test_the_slider_goes_back_if_the_file_has_gone(user, stack):
    user.open(stack)
    stack.unlink()
    user.slider("Plane").setValue(1)
    user.settle()
    assert "stack.tif" in user.messages()[0] and user.slider("Plane").value() == 3


def test_a_batch_takes_every_plane_or_the_window_s_own_plane_and_bands(user, stack):
    user.open(stack)
    user.named(QToolButton, "Bands").click()
    user.named(QListWidget, "Bands segmented").item(0).setCheckState(Qt.CheckState.Unchecked)
    pick(user, "Red band", "4")
    dialog, folder = user.window.transfers.batch_dialog, stack.parent / "segmented"
    dialog.offer([stack])
    for settings in (0, 2):
        dialog.choices.settings.setCurrentIndex(settings)
        dialog.go.click()
        user.settle()
    dialog.close()
    assert len(list(folder.glob("stack-plane?.png"))) == 5
    assert np.array_equal(segmenter.load(folder / "stack.png").rgb, user.shown)


def test_a_batch_saves_labels_polygons_and_one_table(user, stack):
    pyogrio = pytest.importorskip("pyogrio")
    dialog, folder = user.window.transfers.batch_dialog, stack.parent / "segmented"
    dialog.offer([stack])
    for tick in dialog.findChildren(QCheckBox):
        tick.setChecked(True)
    dialog.go.click()
    user.settle()
    dialog.close()
    rows = list(csv.DictReader((folder / "segments.csv").read_text().splitlines()))
    labels = tifffile.imread(folder / "stack-plane2-labels.tif")
    areas = [int(row["area"]) for row in rows if row["plane"] == "2"]
    assert areas == np.bincount(labels.ravel())[1:].tolist()
    assert pyogrio.read_info(folder / "stack-plane2-polygons.gpkg")["features"] == len(areas)
