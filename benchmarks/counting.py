"""Counting nuclei, beside Otsu's threshold and a watershed in scikit-image."""

from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage import feature, filters, segmentation

import segmenter
from benchmarks.timing import report, seconds
from segmenter.arrays import Bytes, Ints


def otsu_and_watershed(grey: Bytes) -> Ints:
    smooth = filters.gaussian(grey, 1)
    mask = ndimage.binary_fill_holes(smooth > filters.threshold_otsu(smooth))
    depths = ndimage.distance_transform_edt(mask)
    seeds = np.zeros(mask.shape, np.int32)
    peaks = feature.peak_local_max(ndimage.gaussian_filter(depths, 2), 7, exclude_border=False)
    seeds[tuple(peaks.T)] = np.arange(len(peaks)) + 1
    return segmentation.watershed(-depths, seeds, mask=mask)


def ours(grey: Bytes) -> Ints:
    return segmenter.count_objects(grey).labels


def f1(truth: Ints, found: Ints) -> float:
    """Of the objects that match, with an intersection over union above a half."""
    joint = np.zeros((truth.max() + 1, found.max() + 1))
    np.add.at(joint, (truth.ravel(), found.ravel()), 1)
    true_areas, found_areas = joint.sum(axis=1)[1:], joint.sum(axis=0)[1:]
    matches = np.count_nonzero(3 * joint[1:, 1:] > true_areas[:, None] + found_areas)
    objects = np.count_nonzero(true_areas) + np.count_nonzero(found_areas)
    return 2 * matches / objects if objects else 1.0


def run(shared: Path) -> None:
    paths = sorted((shared / "nuclei" / "images").iterdir())
    pictures = [np.asarray(Image.open(path)) for path in paths]
    truths = [
        np.asarray(Image.open(shared / "nuclei" / "labels" / p.name), np.int32) for p in paths
    ]
    scores, times = [], []
    for count in ours, otsu_and_watershed:
        scores.append(np.mean([f1(t, count(p)) for t, p in zip(truths, pictures, strict=True)]))
        times.append(seconds(lambda count=count: list(map(count, pictures)), 4) / len(pictures))
    report("Nuclei: mean F1 at overlap 0.5", scores[0], f"peer {scores[1]:.3f}", at_least=0.86)
    detail = f"{1000 * times[0]:.1f} ms a picture, peer {1000 * times[1]:.1f} ms"
    report("Nuclei: times faster", times[1] / times[0], detail, at_least=2)

    large = np.tile(max(pictures, key=np.size), (4, 4))
    own, peer = seconds(lambda: ours(large), 2), seconds(lambda: otsu_and_watershed(large), 1)
    what = f"Nuclei in {large.size / 1e6:.1f} megapixels: times faster"
    report(what, peer / own, f"{own:.2f} s, peer {peer:.2f} s", at_least=2)
