"""The switch for the pretrained models. The networks are stood in for, so it runs without them."""

import threading

import numpy as np
import pytest
from PySide6.QtWidgets import QCheckBox, QMessageBox

from segmenter.errors import ModelError
from segmenter.models import catalogue, picture, store
from segmenter.projects import read_project
from segmenter.segmentation.pretrained import Patches


class Networks:
    """They see nothing in any picture, once they are let go."""

    def __init__(self):
        self.may_finish, self.readings, self.downloads = threading.Event(), 0, 0
        self.may_finish.set()

    def patches(self, rgb, progress):
        while not self.may_finish.wait(0.01):
            progress.check()
        self.readings += 1
        return Patches(np.zeros((6, 9, 7, 384), np.float32), np.full((6, 9, 6), 1e-9, np.float32))

    def embedding(self, rgb, progress):
        return []

    def download(self, progress=None):
        self.downloads += 1


@pytest.fixture
def networks(monkeypatch):
    made = Networks()
    monkeypatch.setattr(catalogue, "is_installed", lambda: True)
    monkeypatch.setattr(store, "missing", lambda: [] if made.downloads else list(catalogue.MODELS))
    monkeypatch.setattr(store, "download_models", made.download)
    monkeypatch.setattr(picture, "dino", lambda: made)
    monkeypatch.setattr(picture, "sam", lambda: made)
    return made


def switch(user):
    (box,) = (b for b in user.window.findChildren(QCheckBox) if "pretrained" in b.text())
    return box


def is_on(user):
    assert switch(user).isChecked() == user.workspace.document.state.settings.models
    return switch(user).isChecked()


def test_without_the_extra_the_switch_says_how_to_get_it(user, shapes, monkeypatch):
    monkeypatch.setattr(catalogue, "is_installed", lambda: False)
    user.open(shapes)
    switch(user).click()
    assert "run.py --models" in user.messages()[0] and not is_on(user)


def test_nothing_is_downloaded_unasked_and_the_choice_is_kept(new_user, shapes, networks, tmp_path):
    user = new_user()
    user.open(shapes)
    switch(user).click()
    user.settle()
    assert "244" in user.messages()[0] and not is_on(user) and not networks.downloads

    switch(user).click()
    user.settle()
    (box,) = (box for box in user.window.findChildren(QMessageBox) if box.isVisible())
    next(button for button in box.buttons() if "Download" in button.text()).click()
    user.activate()
    user.settle()
    assert networks.downloads == 1 and is_on(user) and user.workspace.frame.result.models

    user.choose("getSaveFileName", tmp_path / "work.segmenter")
    user.press("Ctrl+S")
    user.settle()
    project = read_project(tmp_path / "work.segmenter")
    assert project.models and project.pictures[0].settings.models

    later = new_user()
    later.open(shapes)
    assert is_on(later)
    switch(later).click()
    later.open(shapes)
    assert not is_on(later)
    later.open(tmp_path / "work.segmenter")
    assert is_on(later)


def test_models_that_are_on_but_missing_are_offered_once(user, shapes, networks, monkeypatch):
    def dino():
        if not networks.downloads:
            raise ModelError("DINOv2 has not been downloaded.")
        return networks

    monkeypatch.setattr(picture, "dino", dino)
    user.open(shapes)
    user.tune(models=True)  # as a project from another computer does
    user.slider("Detail").setValue(40)
    user.settle()
    (box,) = (box for box in user.window.findChildren(QMessageBox) if box.isVisible())
    assert "not been downloaded" in box.text() and not user.workspace.up_to_date
    next(button for button in box.buttons() if "Download" in button.text()).click()
    user.activate()
    user.settle()
    assert user.workspace.up_to_date and user.workspace.frame.result.models


def test_a_failed_download_is_offered_again_with_what_is_left(user, shapes, networks, monkeypatch):
    def download(progress):
        monkeypatch.setattr(store, "missing", lambda: [catalogue.SAM])
        raise ModelError("Can't download SAM 2.1.")

    monkeypatch.setattr(store, "download_models", download)
    user.open(shapes)
    switch(user).click()
    user.settle()
    (box,) = (box for box in user.window.findChildren(QMessageBox) if box.isVisible())
    next(button for button in box.buttons() if "Download" in button.text()).click()
    user.settle()
    (message,) = user.messages()
    assert "Can't download SAM" in message and "155.9 MB" in message and not is_on(user)


def test_sliders_do_not_wait_for_the_models_which_read_once(user, large, networks):
    networks.downloads = 1
    networks.may_finish.clear()
    user.open(large)
    switch(user).click()
    user.wait(lambda: is_on(user))
    for name, value in ("Detail", 40), ("Range bandwidth", 30):
        user.slider(name).setValue(value)
        user.wait(lambda: user.workspace.frame.request == user.workspace.request)
        assert "Preview, without the models" in user.texts()
    networks.may_finish.set()
    user.settle()
    assert user.workspace.up_to_date and user.workspace.frame.result.models
    user.slider("Spatial bandwidth").setValue(20)
    user.settle()
    assert networks.readings == 1


def test_select_subject_turns_them_on_and_says_if_there_is_none(user, shapes, networks):
    networks.downloads = 1
    user.open(shapes)
    user.take_up("cutout")
    user.press("Ctrl+U")
    user.settle()
    assert is_on(user) and "no clear subject" in user.messages()[0]
