"""Clicks to select an object, the matte beside pymatting's, and a correction in the window."""

import runpy
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

import segmenter
from benchmarks.timing import report, seconds
from segmenter import Result, Selection, Stroke
from segmenter.arrays import Bools, Bytes

Clicks = list[tuple[int, int, bool]]

_MOST_CLICKS = {"berkeley": 6, "davis": 10}
_BAND = 6  # px each way, of the closed form's trimap
_REST = 0.2  # s, in which the BLAS threads that the closed form woke stop spinning
# Places as shares of the picture: one on the object, then corrections that add and remove.
_CORRECTIONS = {
    "astronaut.png": [
        (0.25, 0.7),
        (0.43, 0.22),
        (0.55, 0.65),
        (0.45, 0.08),
        (0.1, 0.6),
        (0.6, 0.85),
    ],
    "landscape_pier.jpg": [
        (0.5, 0.85),
        (0.5, 0.6),
        (0.2, 0.8),
        (0.8, 0.8),
        (0.3, 0.45),
        (0.6, 0.2),
    ],
}


def in_order(result: Result, clicks: Clicks) -> Selection:
    return segmenter.fill_strokes(result, [Stroke((x, y), not adds) for x, y, adds in clicks])


def in_two_lists(result: Result, clicks: Clicks) -> Selection:
    lists = ([(x, y) for x, y, adds in clicks if adds == kind] for kind in (True, False))
    return segmenter.select_object(result, *lists)


def _begin(select: Callable[[Result, Clicks], Selection], rgb: Bytes) -> Callable[[Clicks], Bools]:
    result = segmenter.segment(rgb)
    return lambda clicks: select(result, clicks).mask()


def report_clicks(shared: Path) -> None:
    score = runpy.run_path(str(shared / "tools" / "click_score.py"))["score"]
    for name, most in _MOST_CLICKS.items():
        for way, select in ("fill_strokes", in_order), ("select_object", in_two_lists):
            figures = score(shared / "objects" / name, partial(_begin, select))
            report(
                f"Clicks to 90% on {name}, by {way}",
                figures.pop("clicks to 90%"),
                str(figures),
                at_most=most,
            )


def compare_mattes(path: Path) -> list[float]:
    """The summed error and the time: ours, then the closed form's. Ours includes the colours."""
    from pymatting import estimate_alpha_cf

    picture = segmenter.load(path)
    truth = np.asarray(Image.open(path.parents[1] / "alpha" / path.name).convert("L")) / 255
    mask = ndimage.gaussian_filter(truth, 2) > 0.5
    depth = ndimage.distance_transform_edt(mask) + ndimage.distance_transform_edt(~mask)
    image, trimap = picture.rgb / 255, np.where(depth > _BAND, mask, 0.5)
    figures = []
    for matte, solid in (
        (lambda: segmenter.remove_background(picture, mask)[:, :, 3], 255),
        (lambda: estimate_alpha_cf(image, trimap), 1),
    ):
        time.sleep(_REST)
        figures += [np.abs(matte() / solid - truth).sum(), seconds(matte)]
    return figures


def report_mattes(shared: Path) -> None:
    paths = sorted((shared / "mattes" / "images").glob("*.png"))
    compare_mattes(paths[0])  # compiles
    figures = np.array([compare_mattes(path) for path in paths])
    error, took, their_error, they_took = figures.mean(axis=0)
    each = f"picture by picture, {(figures[:, 0] / figures[:, 2]).mean():.2f}"
    report("Matte: summed alpha error ÷ the closed form's", error / their_error, each, at_most=0.9)
    times = f"{1000 * took:.0f} ms, pymatting {1000 * they_took:.0f} ms"
    report("Matte: time ÷ the closed form's", took / they_took, times, at_most=0.1)


def report_corrections(shared: Path) -> None:
    from PySide6.QtWidgets import QApplication

    from benchmarks.window import opened_window, wait
    from segmenter.workspace.jobs.selection import Marks
    from segmenter.workspace.state.edits import Gesture

    def latency(path: Path) -> float:
        """From the end of a dab until the cut-out that it leads to is painted."""
        with opened_window() as window:
            workspace, canvas, times = window.workspace, window.editor.canvas, []
            window.transfers.open(path)
            wait(lambda: workspace.idle)
            window.commands["job:cutout"].trigger()
            size = np.array(canvas.viewport.picture)
            for place in [tuple(size * share) for share in 2 * _CORRECTIONS[path.name]]:
                wait(lambda: workspace.idle)
                chosen, scale = workspace.part(Marks).selection, 1 / canvas.viewport.zoom
                window.commands[
                    "tool:background" if chosen and place in chosen else "tool:object"
                ].trigger()
                before, start = workspace.frame, time.perf_counter()
                canvas.tool.use(Gesture((place,), 3 * scale, scale))
                wait(lambda before=before: workspace.frame is not before)
                QApplication.processEvents()  # the paint
                times.append(time.perf_counter() - start)
            return statistics.median(times[1:])

    sample = latency(shared / "pictures" / "samples" / "astronaut.png")
    large = latency(shared / "pictures" / "large" / "landscape_pier.jpg")
    times = f"{1000 * large:.0f} ms; the sample {1000 * sample:.0f} ms"
    report(
        "20 MP: a correction to its painted preview ÷ the sample's",
        large / sample,
        times,
        at_most=3,
    )


def run(shared: Path) -> None:
    report_clicks(shared)
    report_mattes(shared)
    report_corrections(shared)
