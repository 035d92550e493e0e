"""Classes from a few dots, beside a random forest on every pixel."""

import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.ndimage import binary_erosion
from skimage.feature import multiscale_basic_features
from sklearn.ensemble import RandomForestClassifier

import segmenter
from benchmarks.timing import report, seconds
from segmenter.arrays import Bytes, Floats, Ints

Taught = list[tuple[Bytes, Ints]]


def forest(taught: list[tuple[Floats, Ints]]) -> Callable[[Floats], Ints]:
    """As in scikit-image's example of trainable segmentation, on all cores."""
    trees = RandomForestClassifier(50, max_depth=10, n_jobs=-1, random_state=0)
    trees.fit(
        np.vstack([features[marks > 0] for features, marks in taught]),
        np.concatenate([marks[marks > 0] for _, marks in taught]),
    )
    return lambda each: trees.predict(each.reshape(-1, each.shape[2])).reshape(each.shape[:2])


def pixel_features(rgb: Bytes) -> Floats:
    return multiscale_basic_features(rgb, channel_axis=-1).astype(np.float32)


def by_pixels(taught: Taught) -> Callable[[Bytes], Ints]:
    predict = forest([(pixel_features(rgb), marks) for rgb, marks in taught])
    return lambda rgb: predict(pixel_features(rgb))


def by_segments(taught: Taught) -> Callable[[Bytes], Ints]:
    classifier = segmenter.Classifier()
    for rgb, marks in taught:
        classifier.learn(segmenter.segment(rgb), marks)
    return lambda rgb: classifier.predict(segmenter.segment(rgb))


def dots(truth: Ints, classes: range, seed: int) -> Ints:
    """Ten in each class, away from its borders. Their marks are the class + 1."""
    random, marks = np.random.default_rng(seed), np.zeros(truth.shape, np.int32)
    for number in classes:
        inside = np.flatnonzero(binary_erosion(truth == number, iterations=2))
        if len(inside) > 50:
            marks.flat[random.choice(inside, 10, replace=False)] = number + 1
    return marks


def street_frames(shared: Path) -> list[tuple[Bytes, Ints]]:
    folder = shared / "streets"
    pairs = zip(*(sorted((folder / name).iterdir()) for name in ("images", "labels")), strict=True)
    return [(np.asarray(Image.open(rgb)), np.asarray(Image.open(truth))) for rgb, truth in pairs]


def streets(shared: Path) -> None:
    sys.path.append(str(shared / "tools"))
    score, frames = import_module("class_score").mean_overlap, street_frames(shared)
    own, peer = score(frames, by_segments), score(frames, by_pixels)
    detail = f"{own:.3f}, peer {peer:.3f}"
    report("Streets: mean overlap, over the forest's", own / peer, detail, at_least=1.4)


def flood(shared: Path) -> None:
    result = segmenter.segment(shared / "rasters" / "sentinel2_flood_13band.tif")
    truth = segmenter.load(shared / "rasters" / "sentinel2_flood_water.tif").bands[:, :, 0]
    bands, overlaps = result.picture.bands.astype(np.float32), []
    for draw in range(10):
        marks = dots(truth, range(2), draw)
        own = segmenter.Classifier().learn(result, marks).predict(result)
        waters = [(each == 2) & (truth >= 0) for each in (own, forest([(bands, marks)])(bands))]
        overlaps.append([(w & (truth == 1)).sum() / (w | (truth == 1)).sum() for w in waters])
    own, peer = np.mean(overlaps, axis=0)
    detail = f"{own:.3f}, peer {peer:.3f}"
    report("Flood: water's overlap, over the forest's", own / peer, detail, at_least=1)


def stroke(shared: Path) -> None:
    """Both sides have their features ready, and learn from all the marks again."""
    rgb, truth = street_frames(shared)[0]
    result, features, marks = segmenter.segment(rgb), pixel_features(rgb), dots(truth, range(11), 0)
    marks[300:305, 200:280] = truth[300, 240] + 1
    own = seconds(lambda: segmenter.Classifier().learn(result, marks).predict(result), 5)
    peer = seconds(lambda: forest([(features, marks)])(features))
    detail = f"{1000 * own:.1f} ms, peer {1000 * peer:.0f} ms"
    report(
        "A new stroke until the classes are painted: times faster", peer / own, detail, at_least=20
    )


def run(shared: Path) -> None:
    for part in streets, flood, stroke:
        part(shared)
