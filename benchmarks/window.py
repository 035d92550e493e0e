"""From a slider's move to the new picture painted, in the real window and on its event loop."""

import shutil
import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QEventLoop, QSettings, Qt, QTimer
from PySide6.QtWidgets import QApplication, QSlider

import segmenter
from benchmarks.reading import write_scene
from benchmarks.timing import report, seconds
from segmenter.gui.preferences import Preferences
from segmenter.gui.window import Window
from segmenter.workspace.jobs import selection
from segmenter.workspace.samples import FOLDER
from segmenter.workspace.state.edits import Gesture

_FRAME = 1 / 60
_RANGES = range(10, 19)


@contextmanager
def opened_window() -> Iterator[Window]:
    _ = QApplication.instance() or QApplication(["benchmark", "-platform", "offscreen"])
    with TemporaryDirectory() as folder:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
        window = Window(Preferences())
        window.resize(1280, 720)
        window.start(None)
        try:
            yield window
        finally:
            window.finish()


def run(shared: Path) -> None:
    with opened_window() as window, TemporaryDirectory() as folder:
        scene = write_scene(shared, Path(folder) / "scene.tif", (3648, 5472), 10)
        _measure(window, shared / "pictures" / "large" / "landscape_pier.jpg", scene)
    with opened_window() as window, TemporaryDirectory() as folder:
        _measure_folder(window, Path(folder), shared / "pictures" / "large" / "landscape_pier.jpg")


def _measure_folder(window: Window, folder: Path, large: Path) -> None:
    workspace = window.workspace
    for name, source, count in (("many", FOLDER / "rocket.jpg", 5000), ("large", large, 3)):
        (folder / name).mkdir()
        first = Path(shutil.copyfile(source, folder / name / "0.jpg"))
        for number in range(1, count):
            if number % 1000:  # Windows allows a file 1,023 links
                (folder / name / f"{number}.jpg").hardlink_to(first)
            else:
                first = Path(shutil.copyfile(source, folder / name / f"{number}.jpg"))

    def until_shown(action: Callable[[], object]) -> float:
        wait(lambda: workspace.idle)
        before, start = workspace.document, time.perf_counter()
        action()
        wait(lambda: workspace.document is not before and workspace.up_to_date)
        QApplication.processEvents()  # the paint
        return time.perf_counter() - start

    def opening(path: Path) -> float:
        return min(until_shown(partial(window.transfers.open, path)) for _ in range(3))

    one, many = opening(folder / "many" / "0.jpg"), opening(folder / "many")
    report("Folder of 5,000: opening ÷ one of its pictures", many / one, _ms(many))
    one = opening(folder / "large" / "0.jpg")
    until_shown(partial(window.transfers.open, folder / "large"))
    turning = max(until_shown(window.commands["next"].trigger) for _ in range(2))
    report("20 MP: the next picture ÷ opening it", turning / one, f"{_ms(turning)}; {_ms(one)}")


def _measure(window: Window, large: Path, scene: Path) -> None:
    workspace, canvas = window.workspace, window.editor.canvas
    sliders = {slider.accessibleName(): slider for slider in window.findChildren(QSlider)}

    def settle() -> None:
        wait(lambda: workspace.idle)

    def latency(name: str, values: Iterable[int]) -> float:
        times = []
        for value in values:
            if value != sliders[name].value():
                before, start = workspace.frame, time.perf_counter()
                sliders[name].setValue(value)
                wait(lambda before=before: workspace.frame is not before)
                QApplication.processEvents()  # the paint
                times.append(time.perf_counter() - start)
                settle()
        return statistics.median(times)

    window.transfers.open(FOLDER / "astronaut.png")
    settle()
    picture = workspace.document.picture
    library = statistics.median(
        seconds(lambda value=value: segmenter.segment(picture, range_bandwidth=value).image())
        for value in _RANGES
    )
    sample = latency("Range bandwidth", _RANGES)
    times = f"{_ms(sample)}; library {_ms(library)}"
    report(
        "Sample: slider to paint ÷ (1.5 × library + a frame)",
        sample / (1.5 * library + _FRAME),
        times,
        at_most=1,
    )
    report("Sample: Detail to paint, ms", 1000 * latency("Detail", range(20, 90, 8)))
    sliders["Detail"].setValue(100)

    window.transfers.open(scene)
    settle()
    bands = latency("Range bandwidth", _RANGES[::4])

    window.transfers.open(large)  # last, since after a selection the window would ask to save
    settle()
    first = latency("Range bandwidth", _RANGES[::2])
    report("20 MP: slider to first paint ÷ the sample's", first / sample, _ms(first), at_most=3)
    what = "20 MP, 10 bands: slider to first paint ÷ a photograph's"
    report(what, bands / first, _ms(bands), at_most=3)
    pause = _longest_pause(lambda: (sliders["Range bandwidth"].setValue(13), settle()))
    report("20 MP: longest pause of the window while segmenting, ms", 1000 * pause)
    report("20 MP: Detail to paint, ms", 1000 * latency("Detail", range(20, 90, 10)))

    workspace.edit(selection.click(Gesture(((2700, 1000),))))
    settle()

    def zoom_and_paint(factor: float) -> None:
        canvas.zoom_by(factor)
        canvas.repaint()

    slowest = max(seconds(partial(zoom_and_paint, 1.1), repeats=3) for _ in range(16))
    report("20 MP: slowest zoom step with a selection ÷ a frame", slowest / _FRAME, _ms(slowest))


def wait(condition: Callable[[], object]) -> None:
    while not condition():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


def _longest_pause(work: Callable[[], object]) -> float:
    beats = [time.perf_counter()]
    timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: beats.append(time.perf_counter()))
    timer.start()
    work()
    timer.stop()
    return max(later - earlier for earlier, later in pairwise(beats))


def _ms(duration: float) -> str:
    return f"{1000 * duration:.1f} ms"
