"""The program as a process: starting, failing to start, and ending."""

import ctypes
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner
from PIL import Image

from segmenter.cli import main

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="is about Linux")

# Runs the real command. `watch(window)` is called every few milliseconds once it is up.
PROGRAM = """
import dataclasses, faulthandler, os, sys, traceback
from PySide6.QtCore import QSettings, QTimer
from segmenter.cli import main
from segmenter.gui.window import Window

QSettings.setPath(QSettings.IniFormat, QSettings.UserScope, sys.argv.pop())
faulthandler.dump_traceback_later(240, exit=True)  # a hang says where it is
paint = Window.paintEvent

def tune(workspace, **settings):
    if workspace.document:
        workspace.tune("Test", dataclasses.replace(workspace.document.state.settings, **settings))

def look(window):
    try:
        watch(window)
    except Exception:  # the program would show it in a dialog, and wait
        traceback.print_exc()
        os._exit(3)

def first_paint(window, event):
    if not hasattr(window, "watcher"):
        print("numba" in sys.modules)
        window.watcher = QTimer(window, interval=5, timeout=lambda: look(window))
        window.watcher.start()
    paint(window, event)

Window.paintEvent = first_paint
{watch}
main()
"""


def run(watch, *arguments, **environment):
    return subprocess.run(
        [sys.executable, "-c", PROGRAM.format(watch=watch), *map(str, arguments)],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=300,
    )


def test_it_appears_before_numba_explains_the_compile_and_closes_in_it(samples, tmp_path):
    watch = """
def watch(window):
    from PySide6.QtWidgets import QLabel
    if any(x.isVisible() and "Compiling" in x.text() for x in window.findChildren(QLabel)):
        window.close()
"""
    done = run(watch, samples / "chelsea.png", tmp_path, NUMBA_CACHE_DIR=str(tmp_path))
    assert (done.returncode, done.stdout) == (0, "False\n"), done.stderr
    assert "Traceback" not in done.stderr


def test_closing_in_mid_run_exits_cleanly(large, tmp_path):
    watch = """
def watch(window):
    workspace = window.workspace
    tune(workspace, exact=True, spatial_bandwidth=60, range_bandwidth=100)
    if workspace.frame and workspace.activity and workspace.activity.fraction > 0.02:
        window.close()
"""
    done = run(watch, large, tmp_path)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr


def test_work_is_offered_after_a_kill(shapes, tmp_path):
    select = """
from pathlib import Path
from segmenter.workspace.jobs import selection
from segmenter.workspace.state.edits import Gesture

def watch(window):
    workspace = window.workspace
    if workspace.document and workspace.idle and not workspace.part(selection.Marks).selection:
        workspace.edit(selection.click(Gesture(((20, 20),))))
    if list(window._preferences.recovery_folder.glob("*.segmenter")):
        os._exit(9)
"""
    recover = """
from PySide6.QtWidgets import QMessageBox
from segmenter.workspace.jobs.selection import Marks

def watch(window):
    if (box := window.findChild(QMessageBox)) and box.isVisible():
        box.defaultButton().click()
    if window.workspace.document:
        os._exit(0 if window.workspace.part(Marks).selection.area == 900 else 4)
"""
    assert run(select, shapes, tmp_path).returncode == 9
    assert run(recover, tmp_path).returncode == 0


@linux_only
def test_really_running_out_of_memory_leaves_the_window_usable(shapes, tmp_path):
    Image.open(shapes).resize((6000, 4000), Image.Resampling.NEAREST).save(tmp_path / "big.jpg")
    watch = """
import resource
from PySide6.QtWidgets import QMessageBox
limits = resource.getrlimit(resource.RLIMIT_AS)

def steps(window):
    workspace = window.workspace
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + (60 << 20), limits[1]))
    yield tune(workspace, spatial_bandwidth=1)
    resource.setrlimit(resource.RLIMIT_AS, limits)
    print(window.findChild(QMessageBox).text())
    window.findChild(QMessageBox).close()
    yield workspace.undo()
    print(workspace.up_to_date)
    yield window.close()

def watch(window):
    if window.workspace.idle and window.workspace.document:
        next(vars(window).setdefault("steps", steps(window)), None)
"""
    done = run(watch, tmp_path / "big.jpg", tmp_path)
    assert "out of memory" in done.stdout and done.stdout.endswith("True\n"), done.stderr


@pytest.mark.parametrize("name", ["segment", "cutout", "blur", "cluster"])
def test_any_command_that_runs_out_of_memory_says_so(name, shapes, monkeypatch):
    def fail(**_):
        raise MemoryError

    monkeypatch.setattr(main.get_command(None, name), "callback", fail)
    done = CliRunner().invoke(main, [name, str(shapes), "-o", "out"])
    assert done.exit_code == 1 and done.stderr.count("\n") == 1
    assert "enough memory" in done.stderr and shapes.name in done.stderr


def test_a_missing_picture_is_named():
    done = CliRunner().invoke(main, ["no such [picture].png"])
    assert done.exit_code == 1 and "no such [picture].png: No such file" in done.stderr


@linux_only
def test_a_missing_library_names_its_package(monkeypatch):
    def load(name):
        if name == "libxcb-cursor.so.0":
            raise OSError(name)

    monkeypatch.setattr(ctypes, "CDLL", load)
    done = CliRunner().invoke(main, [], env={"QT_QPA_PLATFORM": "xcb"})
    assert done.exit_code == 1 and done.stderr.endswith("apt-get install libxcb-cursor0\n")


@linux_only
def test_no_display_is_said_plainly(monkeypatch):
    monkeypatch.setattr(ctypes, "CDLL", lambda name: None)
    unset = dict.fromkeys(["QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY"])
    done = CliRunner().invoke(main, [], env=unset)
    assert done.exit_code == 1 and "needs a display" in done.stderr


def test_qt_s_own_failure_is_a_message_and_no_abort(tmp_path):
    done = run("", tmp_path, QT_QPA_PLATFORM="absent")
    assert done.returncode == 1 and "absent" in done.stderr and done.stderr.count("\n") == 1
