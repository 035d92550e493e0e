"""The time of building the merge tree, and of moving the Detail slider."""

from functools import partial
from pathlib import Path

import numpy as np

import segmenter
from benchmarks.timing import report, seconds


def times(picture: segmenter.Picture, **settings: int) -> list[float]:
    segment = partial(segmenter.segment, picture, **settings)
    fresh, result = [segment() for _ in range(3)], segment()
    return [
        seconds(segment),
        seconds(lambda: fresh.pop().tree),
        seconds(result.image, 5),
        seconds(lambda: result.merged(detail=0.4).image(), 5),
    ]


def run(shared: Path) -> None:
    sets = {"BSDS500": sorted((shared / "bsds500" / "val").glob("*.jpg"))[::5]}
    sets |= {path.stem: [path] for path in sorted((shared / "pictures" / "large").glob("*.jpg"))}
    for name, paths in sets.items():
        pictures = [segmenter.load(path) for path in paths]
        segment, tree, paint, move = np.mean([times(each) for each in pictures], axis=0)
        report(f"{name}: tree ÷ segmentation", tree / segment, f"{tree * 1e3:.1f} ms", at_most=2)
        report("  new detail and repaint ÷ repaint", move / paint, f"{move * 1e3:.2f} ms")
        segment, tree, *_ = np.mean([times(each, min_size=1) for each in pictures], axis=0)
        report("  tree ÷ segmentation at minimum size 1", tree / segment, at_most=2)
