"""What holds for every job."""

from collections import Counter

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
