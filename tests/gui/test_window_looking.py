"""Zoom, pan, hover and the table."""

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QNativeGestureEvent, QPointingDevice, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from segmenter.segmentation.measurements import measure


def wheel(user, place, notches):
    event = QWheelEvent(
        place,
        place,
        QPoint(),
        QPoint(0, 120 * notches),
        Qt.MouseButton.NoButton,
        Qt.KeyboardModifier.NoModifier,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(user.canvas, event)


def assert_both_panes_show_whole_pixels(user):
    QApplication.sendEvent(user.canvas, QEvent(QEvent.Type.Leave))
    screen, viewport = user.screen(), user.canvas.viewport
    under = np.ix_(viewport.pixels(1), viewport.pixels(0))
    for side, pixels in enumerate((user.picture.rgb, user.shown)):
        left = user.canvas.pane_left(side)
        pane = screen[:, left : left + viewport.pane[0]]
        assert np.array_equal(pane[:, 1:-1], pixels[under][:, 1:-1])


def test_panes_zoom_and_pan_together_with_crisp_pixels(user, large):
    user.open(large)
    user.press("Ctrl+1")
    assert user.canvas.viewport.zoom == 1
    assert_both_panes_show_whole_pixels(user)
    place = user.place(800, 500, side=1)
    wheel(user, place, 12)
    assert user.canvas.viewport.zoom == pytest.approx(8)
    assert (user.place(800, 500, side=1) - place).manhattanLength() <= 10  # it stays under there
    place = user.place(800, 500)
    user.drag(user.canvas, QPoint(200, 200), QPoint(220, 190), QPoint(245, 170))
    assert user.place(800, 500) - place == QPoint(45, -30)
    assert not user.mask.any()  # a drag is no click
    assert_both_panes_show_whole_pixels(user)
    user.press("Ctrl+0")
    assert 0 < user.place(0, 0).x() < user.place(1800, 0).x() < user.canvas.width() / 2


def test_a_pinch_zooms(user, shapes):
    user.open(shapes)
    before, place = user.canvas.viewport.zoom, QPointF(200, 200)
    kind, device = Qt.NativeGestureType.ZoomNativeGesture, QPointingDevice.primaryPointingDevice()
    pinch = QNativeGestureEvent(kind, device, 2, place, place, place, 0.5, QPointF())
    QApplication.sendEvent(user.canvas, pinch)
    assert user.canvas.viewport.zoom == pytest.approx(1.5 * before)


def test_fine_stripes_look_grey_from_afar(user, tmp_path):
    stripes = np.tile(np.array([0, 255], np.uint8), (40, 2000))
    Image.fromarray(stripes).save(tmp_path / "stripes.png")
    user.open(tmp_path / "stripes.png")
    left, right = user.place(100, 20), user.place(3900, 20)
    assert np.abs(user.screen()[left.y(), left.x() : right.x()].astype(int) - 128).max() <= 2


def test_hovering_outlines_a_segment_in_both_panes_and_describes_it(user, shapes):
    user.open(shapes)
    plain = user.screen()
    QTest.mouseMove(user.canvas, user.place(50, 70, side=1))
    user.settle()
    said = " ".join(label.text() for label in user.window.status.findChildren(QLabel))
    assert "2,000 px" in said and "79.5, 69.5" in said and "#1ea03c" in said
    changed = np.abs(user.screen().astype(int) - plain).max(axis=2) > 60
    for side in (0, 1):
        left = user.canvas.pane_left(side)
        rows, columns = np.nonzero(changed[:, left : left + user.canvas.viewport.pane[0]])
        corners = QPoint(columns.min(), rows.min()), QPoint(columns.max(), rows.max())
        for corner, expected in zip(corners, ((29.5, 59.5), (129.5, 79.5)), strict=True):
            assert (corner - user.place(*expected)).manhattanLength() <= 3


def test_the_table_sorts_and_is_linked_to_the_selection(user, shapes):
    user.open(shapes)
    user.press("Ctrl+T")
    user.settle()
    table = user.window.editor.table
    model, header = table.model(), table.horizontalHeader()

    def areas(rows):
        return [model.index(row, 1).data() for row in rows]

    def selected():
        return areas(index.row() for index in table.selectionModel().selectedRows())

    assert model.columnCount() == len(measure(user.workspace.frame.result))
    assert areas(range(model.rowCount())) == ["11,700", "2,000", "900", "400"]
    user.click(20, 20)
    assert selected() == ["900"]
    place = QPoint(header.sectionViewportPosition(1) + 20, 8)
    QTest.mouseClick(header.viewport(), Qt.MouseButton.LeftButton, pos=place)
    user.settle()
    assert areas(range(4)) == ["400", "900", "2,000", "11,700"]
    assert selected() == ["900"]
    place = table.visualRect(model.index(2, 0)).center()
    user.drag(table.viewport(), place, keys=Qt.KeyboardModifier.ControlModifier)
    assert user.mask.sum() == 2900 and user.mask[70, 50]
    user.press("Ctrl+Z")
    user.settle()
    assert selected() == ["900"]


@pytest.mark.parametrize("point", [(30, 40), (1700, 1150), (900, 20)])
def test_zooming_from_fit_stays_on_the_pointer(user, large, point):
    user.open(large)
    place = user.place(*point)
    under = user.canvas.viewport.to_picture(place.x(), place.y())
    for _ in range(24):
        wheel(user, place, 1)
        now = user.canvas.viewport.to_picture(place.x(), place.y())
        assert now == pytest.approx(under, abs=4)  # one of the screen's pixels, when fitted


def test_a_letter_in_the_table_reads_no_rows(user, shapes, monkeypatch):
    user.open(shapes)
    user.press("Ctrl+T")
    user.settle()
    table, read = user.window.editor.table, []
    monkeypatch.setattr("segmenter.gui.pages.table.number_text", lambda value: read.append(value))
    QTest.keyClick(table, Qt.Key.Key_7)
    assert not read


def test_a_measured_picture_shows_its_own_values_and_units(user, tmp_path):
    import tifffile

    values = np.full((2, 40, 60), 1000, np.uint16)
    values[1, 10:30, 10:40] = 3456
    notes = {"axes": "CYX", "unit": "um", "Labels": ["DAPI", "GFP"]}
    tifffile.imwrite(tmp_path / "c.tif", values, imagej=True, resolution=(2, 2), metadata=notes)
    user.open(tmp_path / "c.tif")
    user.press("Ctrl+T")
    user.settle()
    QTest.mouseMove(user.canvas, user.place(20, 20))
    user.settle()
    said, model = " ".join(user.texts()), user.window.editor.table.model()
    assert "150.0 µm²" in said and f"{user.picture.band_names[1]}: 3,456" in said
    assert model.columnCount() == len(measure(user.workspace.frame.result))
    assert model.headerData(2, Qt.Orientation.Horizontal) == "Area µm²"
