"""Mean shift on BSDS500 photographs: time beside the peers, accuracy, and reconstruction."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from matplotlib.figure import Figure

import segmenter
from benchmarks import peers
from benchmarks.timing import report, seconds
from segmenter.arrays import Bytes, Ints
from tests.support import reference

TARGETS = {8: (40, 0.88), 16: (175, 0.78), 32: (900, 0.70)}  # speed-up and accuracy
EQUAL_COUNT = 150


def whole(rgb: Bytes, spatial: float, colour: float = 16, **options: object) -> Bytes:
    return segmenter.segment(rgb, spatial, colour, 20, **options).image()


def mean_time(work: Callable[[Bytes], object], pictures: list[Bytes], repeats: int = 3) -> float:
    return float(np.mean([seconds(partial(work, rgb), repeats) for rgb in pictures]))


def psnr(label: Callable[[Bytes], Ints], pictures: list[Bytes]) -> float:
    """Of the picture painted with mean colours, once merged to the same number of segments."""
    errors = []
    for rgb in pictures:
        labels = peers.merged_by_ward(label(rgb), rgb, [EQUAL_COUNT])[0].ravel()
        pixels, sizes = rgb.reshape(-1, 3).T, np.bincount(labels).clip(1)
        errors.append(
            np.mean([(c - (np.bincount(labels, c) / sizes)[labels]) ** 2 for c in pixels])
        )
    return float(np.mean(10 * np.log10(255**2 / np.array(errors))))


def run(shared: Path) -> None:
    paths = sorted((shared / "bsds500" / "val").glob("*.jpg"))
    pictures = [segmenter.load(path).rgb for path in paths]
    timed, times = pictures[::10], {}
    for spatial, (speed_up, floor) in TARGETS.items():
        ours = mean_time(partial(whole, spatial=spatial), timed)
        theirs = mean_time(partial(cv2.pyrMeanShiftFiltering, sp=spatial, sr=16), timed, 1)
        times[spatial] = ours, theirs
        detail = f"{theirs * 1e3:.0f} ms ÷ {ours * 1e3:.1f} ms"
        report(f"Spatial {spatial}: OpenCV ÷ ours", theirs / ours, detail, at_least=speed_up)
        errors = [
            reference.colour_errors(
                segmenter.find_modes(rgb, spatial, 16), rgb, spatial, 16, pixels=40
            )
            for rgb in pictures
        ]
        report("  modes near the textbook's", float(np.mean(np.array(errors) < 8)), at_least=floor)
    gaussian = mean_time(partial(whole, spatial=4, colour=8, kernel="gaussian"), timed)
    report("Gaussian at 4 and 8 ÷ flat at 8 and 16", gaussian / times[8][0], at_most=3)

    for spatial in (8, 16):
        if not peers.EDISON_PYTHON:
            print("EDISON is left out: set EDISON_PYTHON (see docs/performance.md).")
            break
        ours = mean_time(partial(whole, spatial=spatial, exact=True), timed[:3], 2)
        theirs = float(np.mean([peers.edison_seconds(path, spatial) for path in paths[:30:10]]))
        detail = f"{theirs * 1e3:.0f} ms ÷ {ours * 1e3:.0f} ms"
        report(f"Spatial {spatial}: EDISON ÷ exact", theirs / ours, detail, at_least=15)

    others = {name: mean_time(label, timed, 1) for name, label in peers.SCIKIT_IMAGE.items()}
    for name, theirs in others.items():
        report(f"{name} ÷ ours at spatial 8", theirs / times[8][0], f"{theirs * 1e3:.0f} ms")
    labellers = {
        f"ours at spatial {spatial}{', exact' * exact}": (
            lambda rgb, s=spatial, e=exact: segmenter.segment(rgb, s, 16, 20, exact=e).labels
        )
        for spatial, exact in [(8, False), (8, True), (16, False), (16, True), (32, False)]
    }
    for name, label in (labellers | peers.SCIKIT_IMAGE).items():
        report(f"PSNR at {EQUAL_COUNT} segments, dB: {name}", psnr(label, timed))
    if chart := os.environ.get("SPEED_CHART"):
        draw_chart(times, others, chart)


def draw_chart(times: dict[int, tuple[float, float]], others: dict[str, float], path: str) -> None:
    bars = [
        (f"Segmenter, spatial {spatial}", pair[0], "#1a7f64") for spatial, pair in times.items()
    ]
    bars += [(f"scikit-image {name}", time, "#b5b9c0") for name, time in others.items()]
    bars += [(f"OpenCV, spatial {spatial}", pair[1], "#6b7280") for spatial, pair in times.items()]
    names, values, colours = zip(*bars, strict=True)
    figure = Figure(figsize=(7, 3.2), dpi=120, layout="constrained")
    axes = figure.add_subplot(
        xscale="log", xlabel="Milliseconds for a 481×321 photograph (log scale)"
    )
    axes.bar_label(axes.barh(names, np.array(values) * 1e3, color=colours), fmt="%.0f", padding=3)
    axes.set_xlim(1, 2e3 * max(values))
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)
