import time
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QEvent, QPoint, QPointF, QSettings, Qt, QTimer
from PySide6.QtGui import QImage, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QApplication,
    QDoubleSpinBox,
    QFileDialog,
    QLabel,
    QMessageBox,
    QSlider,
)

import segmenter
from segmenter.gui.preferences import Preferences
from segmenter.gui.window import Window
from segmenter.workspace.jobs.selection import Marks

LEFT, NO_KEY = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


class User:
    """Works the real window, with the real engine, by keys and mouse."""

    def __init__(self, monkeypatch, resize):
        self.monkeypatch = monkeypatch
        self.window = Window(Preferences())
        self.workspace, self.canvas = self.window.workspace, self.window.editor.canvas
        if resize:
            self.window.resize(1280, 690)
        self.window.start(None)
        self.activate()

    def activate(self):
        self.window.activateWindow()
        self.wait(self.window.isActiveWindow)

    def wait(self, condition):
        deadline = time.monotonic() + 180  # the first compile, on a slow machine
        while not condition():
            assert time.monotonic() < deadline
            QApplication.processEvents()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            time.sleep(0.001)

    def settle(self):
        QApplication.processEvents()
        self.wait(lambda: self.workspace.idle)

    def press(self, keys):
        QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(keys))

    def take_up(self, job):
        self.window.commands[f"job:{job}"].trigger()
        self.settle()

    def tune(self, **settings):
        self.workspace.tune("Test", replace(self.workspace.document.state.settings, **settings))

    def choose(self, dialog, path):
        self.monkeypatch.setattr(QFileDialog, dialog, lambda *_: (str(path), ""))

    def open(self, path, settle=True):
        self.choose("getOpenFileName", path)
        self.press("Ctrl+O")
        if settle:
            self.settle()

    def export(self, path, settle=True):
        self.choose("getSaveFileName", path)
        self.press("Ctrl+E")
        if settle:
            self.settle()

    def export_as(self, title, path, format=None):
        self.press("Ctrl+Shift+E")
        dialog = self.window.transfers.export_dialog
        dialog.kinds.setCurrentItem(dialog.kinds.findItems(title, Qt.MatchFlag.MatchExactly)[0])
        if format:
            dialog.formats.setCurrentText(format)
        self.choose("getSaveFileName", path)
        dialog.go.click()
        self.activate()
        self.settle()

    def named(self, kind, name):
        widgets = self.window.centralWidget().findChildren(kind)
        (found,) = (each for each in widgets if each.accessibleName() == name)
        return found

    def slider(self, name):
        return self.named(QSlider, name)

    def box(self, name):
        return self.named(QDoubleSpinBox, name)

    def type_into(self, name, text):
        box = self.box(name)
        box.setFocus()
        box.selectAll()
        QTest.keyClicks(box, text)

    def place(self, x, y, side=0):
        """Where the middle of a pixel of the picture is on the canvas."""
        across, down = self.canvas.viewport.to_pane(x + 0.5, y + 0.5)
        place = QPointF(across + self.canvas.pane_left(side), down)
        return (place / self.canvas.devicePixelRatioF()).toPoint()

    def click(self, x, y, keys=NO_KEY, side=0):
        QTest.mouseClick(self.canvas, LEFT, keys, self.place(x, y, side))
        self.settle()

    def drag(self, widget, *places, keys=NO_KEY):
        places = [place if isinstance(place, QPoint) else self.place(*place) for place in places]
        QTest.mousePress(widget, LEFT, keys, places[0])
        for place in places[1:]:
            QTest.mouseMove(widget, place)
        QTest.mouseRelease(widget, LEFT, keys, places[-1])
        self.settle()

    def screen(self):
        image = self.canvas.grab().toImage().convertToFormat(QImage.Format.Format_RGBX8888)
        pixels = np.frombuffer(image.constBits(), np.uint8)
        return pixels.reshape(image.height(), -1, 4)[:, :, :3].copy()

    def texts(self):
        return [label.text() for label in self.window.findChildren(QLabel) if label.isVisible()]

    def messages(self):
        """Read and dismiss the dialogs that are up."""
        boxes = [box for box in self.window.findChildren(QMessageBox) if box.isVisible()]
        assert all(box.textFormat() == Qt.TextFormat.PlainText for box in boxes)
        texts = [box.text() for box in boxes]
        for box in boxes:
            box.close()
        self.activate()
        return texts

    def answering(self, button, action):
        """Do something, and return the questions that it asked."""
        asked = []

        def answer():
            if isinstance(box := QApplication.activeModalWidget(), QMessageBox):
                asked.append(box.text())
                box.button(button).click()

        timer = QTimer(interval=1, timeout=answer)
        timer.start()
        action()
        timer.stop()
        if self.window.isVisible() and not QApplication.activeModalWidget():
            self.activate()
        return asked

    def library_result(self):
        """What the library gives for the numbers in the boxes."""
        names = ("Spatial bandwidth", "Range bandwidth", "Minimum size", "Detail")
        *numbers, detail = (self.box(f"{name} value").value() for name in names)
        settings = self.workspace.document.state.settings
        path = self.workspace.document.picture.path
        result = segmenter.segment(path, *numbers, settings.kernel, settings.exact)
        return result if detail == 1 else result.merged(detail=detail)

    @property
    def shown(self):
        assert self.workspace.up_to_date
        return self.workspace.frame.pyramid.levels[0]

    @property
    def mask(self):
        selection, picture = self.workspace.part(Marks).selection, self.picture
        return selection.mask() if selection else np.zeros(picture.rgb.shape[:2], bool)

    @property
    def picture(self):
        return self.workspace.document.picture

    def leave(self):
        self.window.finish()
        self.window.hide()
        QApplication.processEvents()
        self.window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture
def new_user(qtbot, monkeypatch, tmp_path):
    QSettings.setPath(
        QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "preferences")
    )
    users = []

    def start(resize=True):
        users.append(User(monkeypatch, resize))
        return users[-1]

    yield start
    unread = [text for user in users if user.window.isVisible() for text in user.messages()]
    for user in users:
        user.leave()
    assert not unread


@pytest.fixture
def user(new_user):
    return new_user()


@pytest.fixture
def shapes(tmp_path):
    """Two red squares and a green bar on grey: four segments whose pixels are known."""
    pixels = np.full((100, 150, 3), 128, np.uint8)
    pixels[10:40, 10:40] = pixels[10:30, 100:120] = (220, 30, 30)
    pixels[60:80, 30:130] = (30, 160, 60)
    Image.fromarray(pixels).save(tmp_path / "shapes.png")
    return tmp_path / "shapes.png"


@pytest.fixture(scope="session")
def large(samples, tmp_path_factory):
    """Large enough for previews."""
    path = tmp_path_factory.mktemp("large") / "large.jpg"
    Image.open(samples / "coffee.png").resize((1801, 1203)).save(path)
    return path
