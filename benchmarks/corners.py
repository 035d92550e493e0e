"""Each slider at both ends, on hard pictures: the time, and how soon cancelling takes effect."""

import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import segmenter
from benchmarks.timing import report, seconds
from segmenter.arrays import Bytes
from segmenter.settings import MIN_SIZE, RANGE, SPATIAL


def pictures(photograph: Bytes) -> dict[str, Bytes]:
    y, x = np.indices(photograph.shape[:2], np.float32)
    ramps = np.dstack([x / x.max(), y / y.max(), 1 - x / x.max()])
    holes = (np.sin(x / 40) * np.sin(y / 30) > 0) * np.uint8(255)
    return {
        "photograph": photograph,
        "noise": np.random.default_rng(0).integers(0, 256, photograph.shape, np.uint8),
        "flat": np.full_like(photograph, 90),
        "gradient": (ramps * 255).astype(np.uint8),
        "grey": photograph[:, :, 1].copy(),
        "transparent": np.dstack([photograph, holes]),
    }


def corners(width: int, height: int) -> list[dict[str, Any]]:
    sliders = (SPATIAL, RANGE, MIN_SIZE)
    ends = [{each.name: end} for each in sliders for end in (1, each.slider_end(width, height))]
    both = [{**spatial, **colour} for spatial in ends[:2] for colour in ends[2:4]]
    return [{}, *ends, *both, *({**each, "kernel": "gaussian"} for each in [{}, *ends[:4], *both])]


def whole(pixels: Bytes, **settings: Any) -> Bytes:
    return segmenter.segment(pixels, **settings).image()


def cancelling_delay(pixels: Bytes, after: float, **settings: Any) -> float:
    progress, asked = segmenter.Progress(), []
    timer = threading.Timer(after, lambda: (asked.append(time.perf_counter()), progress.cancel()))
    timer.start()
    with suppress(segmenter.Cancelled):
        segmenter.segment(pixels, **settings, progress=progress)
    stopped = time.perf_counter()
    timer.join()
    return max(0.0, stopped - asked[0])


def run(shared: Path) -> None:
    for path in ("samples/coffee.png", "large/animal_otters.jpg"):
        photograph = segmenter.load(shared / "pictures" / path).rgb
        height, width = photograph.shape[:2]
        whole(photograph, kernel="gaussian")  # compiles
        usual = seconds(partial(whole, photograph))
        print(f"{width}×{height}; the photograph at default settings takes {usual * 1e3:.0f} ms")
        for name, pixels in pictures(photograph).items():
            cases = corners(width, height)
            times = [seconds(partial(whole, pixels, **settings), 1) for settings in cases]
            # The longest of many single runs is partly chance, so the worst are timed again.
            again = {i: seconds(partial(whole, pixels, **cases[i])) for i in np.argsort(times)[-3:]}
            worst, longest = cases[max(again, key=again.__getitem__)], max(again.values())
            usual = seconds(partial(whole, photograph))  # anew, since a host's speed drifts
            report(f"  {name}: default settings ÷ that", seconds(partial(whole, pixels)) / usual)
            report(f"  {name}: slowest corner ÷ that", longest / usual, str(worst), at_most=15)
            delays = [
                cancelling_delay(pixels, longest * at, **worst) for at in (0.05, 0.4, 0.7, 0.9)
            ]
            delays.append(cancelling_delay(pixels, min(1, 20 * usual), exact=True))
            report(f"  {name}: slowest cancelling, ms", max(delays) * 1e3)
