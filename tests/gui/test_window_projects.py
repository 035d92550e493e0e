"""Folders and projects: no work is lost."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QMessageBox, QPushButton

import segmenter
from segmenter.projects.pictures import Reading
from segmenter.segmentation.pipeline import Stages
from segmenter.workspace.jobs.selection import Likeness

Button = QMessageBox.StandardButton


@pytest.fixture
def folder(shapes, tmp_path):
    (tmp_path / "album").mkdir()
    for name, turn in (("a1", 0), ("a2", 180), ("A10", 90)):
        Image.open(shapes).rotate(turn, expand=True).save(tmp_path / "album" / f"{name}.png")
    return tmp_path / "album"


@pytest.fixture
def project(new_user, folder):
    """The bar selected in a1.png, and the large square in a2.png, which is on screen."""
    user = new_user()
    user.open(folder)
    user.click(50, 70)
    go(user, "PgDown")
    user.click(130, 80)
    save(user, folder / "work")
    assert not user.answering(Button.Cancel, user.window.close)
    return folder / "work.segmenter"


def go(user, key):
    user.press(key)
    user.settle()
    return user.window.navigator.album.sheet.name


def save(user, path):
    user.choose("getSaveFileName", path)
    user.press("Ctrl+S")
    user.settle()


def press_button(user, text):
    (button,) = (b for b in user.window.findChildren(QPushButton) if b.text() == text)
    assert button.isVisible()
    button.click()
    user.settle()


def test_a_folder_keeps_the_settings_and_each_picture_s_work_and_undo(user, folder):
    user.open(folder)
    user.slider("Range bandwidth").setValue(33)
    user.click(50, 70)
    assert go(user, "PgDown") == "a2.png" and not user.mask.any()
    assert user.slider("Range bandwidth").value() == 33
    user.workspace.change("Shared", Likeness(7))
    assert [go(user, "PgDown") for _ in range(2)] == ["A10.png"] * 2
    user.press("PgUp")
    assert go(user, "PgUp") == "a1.png" and user.mask.sum() == 2000
    go(user, "Ctrl+Z")
    assert not user.mask.any() and user.workspace.part(Likeness) == Likeness(7)


def test_the_next_picture_is_read_and_segmented_beforehand(user, folder, monkeypatch):
    user.open(folder)
    user.slider("Range bandwidth").setValue(33)
    user.settle()
    expected, read, run = segmenter.segment(folder / "a2.png", None, 33).image(), [], Stages.run
    monkeypatch.setattr(
        Stages,
        "run",
        lambda self, *a, **k: read.append(self.picture.path.name) or run(self, *a, **k),
    )
    go(user, "PgDown")
    assert read == ["A10.png"] and np.array_equal(user.shown, expected)


def test_a_bad_file_in_a_folder_is_named_and_passed(user, folder):
    (folder / "a2.png").write_bytes(b"no picture")
    user.open(folder)
    go(user, "PgDown")
    assert any("Can't read" in text and "a2.png" in text for text in user.texts())
    assert go(user, "PgDown") == "A10.png" and user.shown.shape == (150, 100, 3)


def test_reopening_shows_what_was_saved_whatever_the_engine(
    new_user, samples, tmp_path, monkeypatch
):
    first = new_user()
    first.open(samples / "chelsea.png")
    first.slider("Range bandwidth").setValue(11)
    first.slider("Detail").setValue(70)
    first.click(200, 150)
    go(first, "Alt+3")
    save(first, tmp_path / "cat.segmenter")
    monkeypatch.setattr(Stages, "run", None)
    monkeypatch.setattr(segmenter.Result, "merged", None)
    second = new_user()
    second.open(tmp_path / "cat.segmenter")
    assert np.array_equal(second.shown, first.shown) and np.array_equal(second.mask, first.mask)
    assert second.workspace.document.state == first.workspace.document.state
    second.export(tmp_path / "out.png")
    assert np.array_equal(segmenter.load(tmp_path / "out.png").rgb, first.shown)


def test_the_filtered_view_of_a_reopened_picture_is_still_of_modes(user, samples, tmp_path):
    user.open(samples / "chelsea.png")
    go(user, "Alt+4")
    save(user, tmp_path / "cat.segmenter")
    before = user.shown
    user.open(tmp_path / "cat.segmenter")
    assert np.array_equal(user.shown, before)


def test_a_moved_folder_is_found(project, user, tmp_path):
    moved = project.parent.rename(tmp_path / "moved")
    user.open(moved / project.name)
    assert user.picture.path == moved / "a2.png" and user.mask.sum() == 900
    assert go(user, "PgUp") == "a1.png" and user.mask.sum() == 2000
    assert not user.answering(Button.Cancel, user.window.close)


def test_missing_pictures_are_named_kept_through_a_save_and_relinked(project, user, tmp_path):
    kept = project.rename(tmp_path / project.name)
    moved = project.parent.rename(tmp_path / "far away")
    user.open(kept)
    assert "a1.png, a2.png" in user.messages()[0]
    save(user, None)
    user.open(kept)
    user.messages()
    user.choose("getOpenFileName", moved / "A10.png")
    press_button(user, "Relink…")
    assert "150 × 100" in user.messages()[0]
    user.choose("getOpenFileName", moved / "a2.png")
    press_button(user, "Relink…")
    assert user.mask.sum() == 900
    assert go(user, "PgUp") == "a1.png" and user.mask.sum() == 2000
    assert len(user.window.navigator.album.sheets) == 3


def test_a_changed_picture_is_named_and_can_keep_its_work(project, user):
    path = project.with_name("a2.png")
    Image.open(path).convert("L").convert("RGB").save(path)
    user.open(project)
    assert any("a2.png has changed" in text for text in user.texts())
    press_button(user, "Use It with Its Work")
    assert user.mask.sum() == 900 and np.array_equal(user.shown, user.library_result().image())
    assert user.answering(Button.Save, lambda: (user.window.close(), user.settle()))
    user.wait(lambda: not user.window.isVisible())


def test_the_question_saves_a_pasted_picture_and_then_goes_on(user, shapes, tmp_path):
    glass = QImage(5, 3, QImage.Format.Format_ARGB32)
    glass.fill(0x80FF4000)
    QApplication.clipboard().setImage(glass)
    go(user, "Ctrl+V")
    QApplication.clipboard().clear()
    user.click(2, 1)
    user.choose("getSaveFileName", "")
    assert user.answering(Button.Save, lambda: user.open(shapes)) and user.picture.path is None
    user.choose("getSaveFileName", tmp_path / "pasted.segmenter")
    assert user.answering(Button.Save, lambda: user.open(shapes)) and user.picture.path == shapes
    user.open(tmp_path / "pasted.segmenter")
    assert (user.shown == (255, 64, 0, 128)).all() and user.mask.all()


def test_a_damaged_project_changes_nothing(project, user, shapes):
    user.open(shapes)
    project.write_bytes(half := project.read_bytes()[:900])
    user.open(project)
    (message,) = user.messages()
    assert project.name in message and "damaged" in message
    assert user.picture.path == shapes and project.read_bytes() == half


def test_a_project_that_another_window_saved_is_not_replaced_unasked(project, new_user):
    first = new_user()
    first.open(project)
    second = new_user()
    second.open(project)
    second.click(5, 5)
    save(second, None)
    theirs = project.read_bytes()
    first.activate()
    assert first.answering(Button.Cancel, lambda: save(first, None))
    assert project.read_bytes() == theirs


def test_a_running_window_s_work_is_not_offered_but_an_ended_one_s_is(project, new_user):
    first = new_user()
    first.open(project)
    first.click(5, 5)
    copies = first.window._preferences.recovery_folder
    first.wait(lambda: list(copies.glob("*.segmenter")))
    second = new_user()
    second.settle()
    assert not second.messages()
    first.window.recovery.end(keep=True)
    second.window.recovery.offer()
    second.window.findChild(QMessageBox).defaultButton().click()
    second.activate()
    second.settle()
    assert np.array_equal(second.mask, first.mask)
    save(second, None)
    assert not list(copies.glob("*.segmenter"))
    second.open(project)
    assert np.array_equal(second.mask, first.mask)


def test_a_stack_opens_in_its_middle_and_reopens_as_it_was_read(user, tmp_path):
    import tifffile

    planes = np.random.default_rng(0).integers(0, 4000, (5, 2, 20, 30), np.uint16)
    tifffile.imwrite(path := tmp_path / "z.tif", planes, imagej=True, metadata={"axes": "ZCYX"})
    user.open(path)
    assert user.picture.plane == 3
    user.workspace.swap(
        "Plane", lambda old, progress: old.read_as(Reading(5, (1,), (0,)), progress)
    )
    user.settle()
    save(user, tmp_path / "z.segmenter")
    before = user.shown
    user.open(tmp_path / "z.segmenter")
    bands = user.picture.measured
    assert (user.picture.plane, bands.chosen, bands.shown) == (5, (1,), (0,))
    assert np.array_equal(user.shown, before)


def test_a_project_of_the_first_version_opens_with_every_job_s_work(user):
    """Users have files like this one: if it fails, mend the reading and leave the file."""

    def areas():
        return sorted(np.unique(user.shown.reshape(-1, 3), axis=0, return_counts=True)[1])

    user.open(Path(__file__).parents[1] / "data" / "project" / "version-1.segmenter")
    assert user.picture.path.name == "second.png" and user.mask.sum() == 2000
    user.take_up("classify")
    assert areas() == [1300, 13700]  # the squares, and all else
    user.take_up("count")
    assert user.workspace.frame.count == 2  # the third was removed
    user.take_up("segment")
    go(user, "PgUp")
    assert user.workspace.frame.count == 3 and tuple(user.shown[70, 50]) == (0, 0, 255)
