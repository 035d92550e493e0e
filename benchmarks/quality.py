"""Agreement with people's segmentations of the BSDS500 validation photographs."""

import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

import numpy as np
from skimage.color import rgb2lab

import segmenter
from benchmarks import peers
from benchmarks.timing import report
from segmenter.arrays import Bytes, Ints

DETAILS = np.linspace(0.02, 0.8, 40)
COUNTS = (100, 70, 50, 40, 30, 24, 19, 15, 12, 10, 8, 7, 6, 5, 4, 3, 2)


def ours(rgb: Bytes) -> list[Ints]:
    result = segmenter.segment(rgb)
    return [result.merged(detail=detail).labels for detail in DETAILS]


def with_merging(label: Callable[[Bytes], Ints]) -> Callable[[Bytes], list[Ints]]:
    return lambda rgb: peers.merged_by_ward(label(rgb), rgb2lab(rgb), COUNTS)


def run(shared: Path) -> None:
    sys.path.append(str(shared / "tools"))
    score, folder = import_module("bsds_score").score, shared / "bsds500" / "val"
    figures = score(folder, ours)
    best = f"at detail {DETAILS[int(figures['best_setting'])]:.2f}"
    report("Covering", figures["covering_ods"], best, at_least=0.605)
    report("PRI", figures["pri_ods"], at_least=0.81)
    report("VI", figures["vi_ods"], at_most=1.58)
    others = {f"{name}, merged": with_merging(label) for name, label in peers.SCIKIT_IMAGE.items()}
    others["felzenszwalb at six scales"] = lambda rgb: [
        peers.segmentation.felzenszwalb(rgb, scale, 0.8, 500)
        for scale in (100, 200, 300, 450, 700, 1000)
    ]
    for name, levels in others.items():
        figures = score(folder, levels)
        rest = f"PRI {figures['pri_ods']}, VI {figures['vi_ods']}"
        report(f"{name}: covering", figures["covering_ods"], rest)
