"""What goes wrong must be said, and must lose nothing."""

import gc
import os
import random
import tracemalloc

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QApplication, QLabel, QPushButton

import segmenter
from segmenter.core.runtime import scratch
from segmenter.segmentation.pipeline import Stages


@pytest.mark.parametrize("content", [None, b"", b"\x89PNG\r\n\x1a\n cut short"])
def test_a_bad_file_gets_one_dialog_and_the_picture_stays(user, shapes, tmp_path, content):
    user.open(shapes)
    shown = user.shown
    if content is not None:
        (tmp_path / "bad.png").write_bytes(content)
    user.open(tmp_path / "bad.png")
    (message,) = user.messages()
    assert "bad.png" in message and "unexpected" not in message
    assert user.shown is shown


def test_an_export_never_replaces_the_picture_and_says_what_it_cannot_write(user, shapes, tmp_path):
    user.open(shapes)
    before = shapes.read_bytes()
    for path in (shapes, tmp_path / "nowhere" / "out.png"):
        user.export(path)
        (message,) = user.messages()
        assert str(path) in message
    assert shapes.read_bytes() == before


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no such names")
def test_names_with_markup_are_shown_as_they_are(user, shapes, tmp_path):
    name = "<b>é & [*] %1 <img src=x>.png"
    user.open(tmp_path / name)
    assert name in user.messages()[0]
    user.open(shapes.rename(tmp_path / name))
    user.export(tmp_path / f"2 {name}")
    labels = [label for label in user.window.findChildren(QLabel) if name in label.text()]
    assert [label.textFormat() for label in labels] == [Qt.TextFormat.PlainText] * 2
    assert user.window.windowHandle().title().startswith(name)


@pytest.mark.parametrize(
    ("error", "words"), [(MemoryError(), "out of memory"), (RuntimeError("boom"), "boom")]
)
def test_a_failure_in_the_worker_is_shown_once_and_the_window_goes_on(
    user, shapes, monkeypatch, error, words
):
    def fail(*_, **__):
        raise error

    user.open(shapes)
    with monkeypatch.context() as broken:
        broken.setattr(Stages, "run", fail)
        for value in (100, 128):
            user.slider("Range bandwidth").setValue(value)
            user.settle()
    (message,) = user.messages()
    assert words in message and "Out of date" in user.texts()
    next(each for each in user.window.findChildren(QPushButton) if each.text() == "Update").click()
    user.settle()
    assert np.array_equal(user.shown, user.library_result().image())


def test_escape_stops_long_work(user, large):
    user.open(large)
    user.tune(exact=True, spatial_bandwidth=180, range_bandwidth=100)
    user.wait(lambda: any(text.startswith("Segmenting") for text in user.texts()))
    user.press("Esc")
    user.settle()  # would take hours
    assert not user.workspace.up_to_date


def test_closing_waits_for_an_export(user, large, tmp_path):
    user.open(large)
    user.slider("Range bandwidth").setValue(20)
    user.export(tmp_path / "out.png", settle=False)
    user.window.close()
    user.wait(lambda: not user.window.isVisible())
    assert np.array_equal(segmenter.load(tmp_path / "out.png").rgb, user.library_result().image())


def test_soak_ends_with_the_right_picture_and_flat_memory(user, samples, tmp_path):
    paths = [tmp_path / f"{name}.png" for name in ("astronaut", "coffee", "satellite")]
    for path in paths:
        Image.open(samples / path.name).reduce(4).save(path)
    dice = random.Random(1)
    names = ("Spatial bandwidth", "Range bandwidth", "Minimum size", "Detail")
    sliders = [user.slider(name) for name in names]
    user.open(paths[0])

    def act(times):
        for _ in range(times):
            roll = dice.random()
            if roll < 0.06:
                user.open(dice.choice(paths), settle=False)
            elif roll < 0.12:
                user.export(tmp_path / "out.png", settle=False)
            elif roll < 0.16:
                user.press(dice.choice(("Ctrl+Z", "Ctrl+Y", "Ctrl+R")))
            else:
                slider = dice.choice(sliders)
                slider.setValue(slider.value_at(dice.random()))
            user.settle() if dice.random() < 0.1 else QApplication.processEvents()
        user.settle()
        assert np.array_equal(user.shown, user.library_result().image())
        user.open(paths[0])
        gc.collect()
        return len(user.window.findChildren(QObject))

    def held():
        """But for each thread's scratch room, which grows to its largest task, up to a limit."""
        traces = tracemalloc.take_snapshot().filter_traces(
            [tracemalloc.Filter(False, scratch.__file__)]
        )
        # Python renews its table of interned strings now and then. No array here is that large.
        return sum(trace.size for trace in traces.traces if trace.size < 1_000_000)

    objects = act(500)
    tracemalloc.start()
    try:
        _, early, objects_late, late = act(100), held(), act(400), held()
    finally:
        tracemalloc.stop()
    assert late - early < 300_000  # a few results' worth
    assert objects_late == objects
