"""Scheduling, undo and geometry, which need no Qt."""

import queue
import subprocess
import sys
import threading

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from segmenter.editing.selection import Selection
from segmenter.progress import Progress
from segmenter.workspace.display.overlay import Zone, zones
from segmenter.workspace.display.pyramid import reduced
from segmenter.workspace.display.viewport import Viewport
from segmenter.workspace.state.history import History
from segmenter.workspace.tasks.worker import Worker


def drain(worker, posted):
    while worker.tasks:
        posted.get(timeout=30)()
    worker.join()


def test_the_latest_request_wins():
    posted, seen, started = queue.Queue(), [], threading.Event()
    worker = Worker(posted.put, lambda: None, seen.append)

    def endless(task):
        started.set()
        assert replaced.wait(30)
        while True:
            task.progress.report(0.5)

    replaced = threading.Event()
    worker.replace("first", endless, seen.append)
    assert started.wait(30)
    for number in range(50):
        worker.replace("later", lambda _, number=number: number, seen.append)
    replaced.set()
    drain(worker, posted)
    assert seen == [49]


def test_quick_work_finishes_within_its_grace_but_not_once_abandoned():
    for end, expected in (
        (lambda task: task.replace(), ["done"]),
        (lambda task: task.abandon(), []),
    ):
        posted, seen = queue.Queue(), []
        worker = Worker(posted.put, lambda: None, seen.append)

        def work(task, end=end):
            task.grant_grace(60)
            end(task)
            task.progress.report(1)
            return "done"

        worker.add("quick", work, seen.append)
        drain(worker, posted)
        assert seen == expected


def test_a_gesture_is_one_step_and_a_change_ends_redo():
    history = History(0)
    for state, gesture in ((1, "drag"), (2, "drag"), (3, None), (4, None)):
        history.record(state, "change", gesture)
    seen = []
    for step in (history.undo,) * 4 + (history.redo,):
        step()
        seen.append(history.present)
    assert seen == [3, 2, 0, 0, 2]
    history.record(9, "change", "drag")
    assert history.redo_name is None
    history.undo()
    assert history.present == 2


@given(
    arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=30)),
    st.floats(0.1, 20),
    st.tuples(st.floats(-50, 50), st.floats(-50, 50)),
)
def test_the_overlay_marks_just_the_selected_pixels(mask, zoom, centre):
    viewport = Viewport(mask.shape[::-1], (41, 33), zoom, centre)
    expected = np.zeros((33, 41), bool)
    for row, column in np.ndindex(expected.shape):
        x, y = viewport.to_picture(column + 0.5, row + 0.5)
        expected[row, column] = viewport.holds(x, y) and mask[int(y), int(x)]
    drawn = zones(Selection.from_mask(mask), viewport, 1)
    assert np.array_equal(drawn >= Zone.INNER_LINE, expected)


def test_reducing_averages_squares_across_bands():
    image = np.random.default_rng(0).integers(0, 256, (1202, 999, 3), np.uint8)
    means = image[:1200].reshape(400, 3, 333, 3, 3).mean(axis=(1, 3))
    small = reduced(image, 3, Progress())
    assert small.shape == (401, 333, 3) and np.abs(small[:400] - means).max() <= 1


def test_the_workspace_imports_neither_qt_nor_numba():
    code = (
        "import sys, segmenter.workspace.inspection; "
        "sys.exit(bool({'PySide6', 'numba'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
