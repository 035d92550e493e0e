"""What holds for every job."""

from collections import Counter

import numpy as np
import pytest
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QToolBar

from segmenter.gui.jobs.catalogue import JOBS


@pytest.mark.parametrize("job", [job.name for job in JOBS])
def test_a_job_fits_a_small_screen_and_its_keys_do_not_clash(user, shapes, job):
    user.open(shapes)
    user.take_up(job)
    window = user.window
    toolbar = window.findChild(QToolBar)
    for tool in window.switcher.job.tools():
        window.commands[f"tool:{tool.name}"].trigger()
        user.settle()
        assert toolbar.sizeHint().width() <= 1280, tool.name
    assert (window.width(), window.height()) == (1280, 690)
    assert window.editor.panel.verticalScrollBar().maximum() == 0
    actions = [action for action in window.findChildren(QAction) if action.isVisible()]
    keys = Counter(key.toString() for action in actions for key in action.shortcuts())
    assert [key for key, count in keys.items() if key and count > 1] == []


@pytest.mark.parametrize("job", [job.name for job in JOBS])
def test_a_project_reopens_in_its_job_which_outlives_a_bad_file(new_user, shapes, tmp_path, job):
    (tmp_path / "then bad.png").write_bytes(b"no picture")
    first = new_user()
    first.open(tmp_path)
    first.take_up(job)
    first.choose("getSaveFileName", tmp_path / "work.segmenter")
    first.press("Ctrl+S")
    first.settle()
    second = new_user()
    second.open(tmp_path / "work.segmenter")
    assert second.window.switcher.job.name == job and "•" not in second.window.windowTitle()
    for key in ("PgDown", "Ctrl+Z", "Ctrl+S", "PgUp"):
        second.press(key)
        second.settle()
    assert np.array_equal(second.shown, first.shown)
