"""Camera-sized photographs: time beside decoding, growth with size, and memory."""

import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

import segmenter
from benchmarks.timing import report, seconds
from segmenter.arrays import Bytes


def whole(rgb: Bytes, *settings: float) -> Bytes:
    return segmenter.segment(rgb, *settings).image()


def run(shared: Path) -> None:
    for path in sorted((shared / "pictures" / "large").glob("*.jpg")):
        image = Image.open(path)
        rgb = np.asarray(image)
        ours = seconds(partial(whole, rgb), 5)
        decode = seconds(lambda path=path: Image.open(path).load(), 5)
        detail = f"{ours * 1e3:.0f} ms ÷ {decode * 1e3:.0f} ms, {rgb.size / 3e6:.1f} MP"
        report(f"{path.stem}: ours ÷ Pillow's decoding", ours / decode, detail, at_most=3)

        tenth = np.asarray(image.resize([round(side / 10**0.5) for side in image.size]))
        for name, settings in (("default", ()), ("fixed", (8, 16, 20))):
            large, small = (seconds(partial(whole, each, *settings)) for each in (rgb, tenth))
            report(f"  ten times the pixels, {name} settings", large / small, at_most=11)

        tracemalloc.start()  # sees NumPy's arrays and Numba's
        whole(rgb)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        report("  peak bytes a pixel", peak / (rgb.size / 3), at_most=24)
