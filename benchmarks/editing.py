"""Strokes beside OpenCV's GrabCut, and the background effects beside OpenCV's filters."""

import time
from functools import partial
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

import segmenter
from benchmarks.timing import report, seconds
from segmenter import Picture, Selection, Stroke
from segmenter.arrays import Bools, Bytes, Doubles
from segmenter.editing.corrections import corrected, scene_for
from segmenter.editing.marks import marked_pixels
from segmenter.editing.parameters import DEFAULT_BLUR
from training.simulation import overlap, regions_of, strokes_in

STROKE_COUNTS = (2, 4, 6)  # half on the object, half on the background
_GRABCUT_ROUNDS = 5  # as in OpenCV's tutorial


def task_of(path: Path) -> tuple[Bools, list[Stroke]]:
    """One person's region, drawn by lot, and strokes on it and off it in turn."""
    random = np.random.default_rng(int(path.stem))
    humans = np.load(path.with_suffix(".npz"))["humans"]
    regions = [region for labels in humans for region in regions_of(labels)]
    regions = regions or [region for labels in humans for region in regions_of(labels, 0.01, 0.99)]
    area = regions[random.integers(len(regions))]
    length = np.sqrt(area.sum())
    inside = strokes_in(area, random, length, 2, background=False)
    outside = strokes_in(~area, random, 1.5 * length, 2, background=True)
    pairs = islice(zip(inside, outside, strict=True), STROKE_COUNTS[-1] // 2)
    return area, [stroke for pair in pairs for stroke in pair]


def _grabcut(rgb: Bytes, strokes: list[Stroke]) -> tuple[Bools, float]:
    """GrabCut's object, and the time of one round: the least that a new stroke can cost it.

    Unmarked pixels start as probable background. On the training set, that suits it much better
    than starting each on the side of the nearer stroke.
    """
    inside, outside = (marks.mask() for marks in marked_pixels(rgb.shape[:2], tuple(strokes)))
    state = np.full(inside.shape, cv2.GC_PR_BGD, np.uint8)
    state[inside], state[outside] = cv2.GC_FGD, cv2.GC_BGD
    models = np.zeros((1, 65)), np.zeros((1, 65))
    cv2.setRNGSeed(0)
    cv2.grabCut(rgb, state, None, *models, _GRABCUT_ROUNDS - 1, cv2.GC_INIT_WITH_MASK)
    start = time.perf_counter()
    cv2.grabCut(rgb, state, None, *models, 1, cv2.GC_EVAL)
    return state % 2 == 1, time.perf_counter() - start


def compare_on(path: Path) -> Doubles:
    """For each number of strokes: our overlap and time, GrabCut's, and our set-up time."""
    picture, (area, strokes) = segmenter.load(path), task_of(path)
    start = time.perf_counter()
    result = segmenter.segment(picture)
    scene_for(result)
    set_up, rows = time.perf_counter() - start, []
    for count in STROKE_COUNTS:
        start = time.perf_counter()
        ours = segmenter.fill_strokes(result, strokes[:count]).mask()
        took = (time.perf_counter() - start) / 2  # two more strokes than the last time
        theirs, they_took = _grabcut(picture.rgb, strokes[:count])
        rows.append([overlap(ours, area), took, overlap(theirs, area), they_took, set_up])
    return np.array(rows)


def report_strokes(figures: Doubles) -> None:
    for count, (ours, _, theirs, *_) in zip(STROKE_COUNTS, figures.mean(axis=0), strict=True):
        report(
            f"Overlap with the human region, {count} strokes", ours, "GrabCut's", at_least=theirs
        )
    _, ours, _, theirs, set_up = np.median(figures.reshape(-1, 5), axis=0) * 1000
    detail = f"{ours:.1f} ms, GrabCut {theirs:.0f} ms; {set_up:.0f} ms once to segment and prepare"
    report("Time for a new stroke ÷ one round of GrabCut", ours / theirs, detail, at_most=0.1)


def _opencv_cutout(rgb: Bytes, mask: Bytes) -> Bytes:
    """A soft edge that follows the picture: He, Sun and Tang's guided filter, with a grey guide."""
    size = (2 * max(2, max(rgb.shape) // 700) + 1,) * 2
    mean = partial(cv2.boxFilter, ddepth=cv2.CV_32F, ksize=size)
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    light, share = mean(grey), mean(mask)
    both = mean(cv2.multiply(grey, mask, dtype=cv2.CV_16U))
    gain = (both - light * share) / (cv2.sqrBoxFilter(grey, cv2.CV_32F, size) - light * light + 100)
    opacity = mean(gain) * grey + mean(share - gain * light)
    return _with_alpha(rgb, cv2.add(opacity, 0, dtype=cv2.CV_8U))


def _opencv_feather(rgb: Bytes, mask: Bytes) -> Bytes:
    """Less than our job: the mask is blurred with no regard to the picture."""
    return _with_alpha(rgb, cv2.GaussianBlur(mask, (0, 0), max(rgb.shape) / 3000))


def _with_alpha(rgb: Bytes, alpha: Bytes) -> Bytes:
    return cv2.insertChannel(alpha, cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA), 3)


def _opencv_blur(rgb: Bytes, mask: Bytes) -> Bytes:
    """The same halo-free blur with OpenCV's quickest wide filter, whose cost ignores its width."""
    size = (int(DEFAULT_BLUR / 1500 * max(rgb.shape) * 2.45) * 2 + 1,) * 2
    behind = ~mask
    total = cv2.stackBlur(cv2.copyTo(rgb, behind), size)
    weight = cv2.cvtColor(cv2.stackBlur(behind, size), cv2.COLOR_GRAY2RGB)
    return cv2.copyTo(rgb, mask, cv2.divide(total, weight, scale=255))


def report_large(path: Path) -> None:
    picture = segmenter.load(path)
    result, size = segmenter.segment(picture), np.array([picture.width, picture.height])
    strokes = [
        Stroke(size * [(0.5, 0.95), (0.5, 0.6)], radius=20),
        Stroke(size * [(0.1, 0.9), (0.1, 0.2), (0.9, 0.2), (0.9, 0.9)], True, 20),
    ]
    fresh = [segmenter.segment(picture) for _ in range(2)]
    report("20 MP: prepare for strokes, once (s)", seconds(lambda: scene_for(fresh.pop()), 2))
    chosen = segmenter.fill_strokes(result, strokes)
    steps = {
        "a new stroke": lambda: corrected(result, chosen, [*strokes, Stroke(size * (0.2, 0.8))]),
        "add a click": lambda: chosen | Selection.at(result, *size / 3),
        "add a brush stroke": lambda: chosen | Selection.along(result, strokes[1].points, 20),
        "invert": lambda: chosen.inverted(result),
        "similar colours": lambda: chosen.with_similar(result),
        "as a mask": chosen.mask,
    }
    for name, step in steps.items():
        report(f"20 MP: {name} (ms)", 1000 * seconds(step))
    report("20 MP: the selection's size (kB)", chosen.spans.nbytes / 1000)
    small = Picture(cv2.resize(picture.rgb, size // 4, interpolation=cv2.INTER_AREA))
    for name, shown in ("20 MP", picture), ("1.2 MP", small):
        _report_effects(name, shown, chosen.resized(shown.rgb.shape[:2]))


def _report_effects(name: str, picture: Picture, chosen: Selection) -> None:
    mask = chosen.mask() * np.uint8(255)
    for job, effect, peer, target in [
        ("cut out, beside a guided filter", segmenter.remove_background, _opencv_cutout, 2),
        ("cut out, beside a plain feather", segmenter.remove_background, _opencv_feather, None),
        ("blur, beside a stack blur", segmenter.blur_background, _opencv_blur, 2),
    ]:
        ours = seconds(partial(effect, picture, chosen), 7)
        theirs = seconds(partial(peer, picture.rgb, mask), 7)
        detail = f"{1000 * ours:.1f} ms, OpenCV {1000 * theirs:.1f} ms"
        report(f"{name}: {job} (speed-up)", theirs / ours, detail, at_least=target)


def run(shared: Path) -> None:
    pictures = sorted((shared / "bsds500" / "val").glob("*.jpg"))
    compare_on(pictures[0])  # compiles
    report_strokes(np.array([compare_on(path) for path in pictures]))
    report_large(shared / "pictures" / "large" / "landscape_pier.jpg")
