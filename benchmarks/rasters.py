"""Satellite bands, from file to label file, beside Orfeo ToolBox: time, memory and error."""

import math
from pathlib import Path

import numpy as np
import tifffile

import segmenter
from benchmarks import orfeo
from benchmarks.orfeo import MIN_SIZE, SPATIAL, VALUE
from benchmarks.timing import report, seconds
from segmenter import Picture, Result


def run(shared: Path) -> None:
    if not orfeo.is_installed():
        print("Orfeo ToolBox is not installed.")
        return
    with orfeo.working_folder() as folder:
        for side, bands, speed, memory in (
            (900, 4, None, None),
            (900, 10, 15, None),
            (2700, 4, 30, 0.25),
        ):
            scene = orfeo.mirrored_scene(shared, folder, side, bands)
            print(f"{side} × {side} × {bands}")
            time_and_memory(scene, orfeo.seconds_on(scene, shared), speed, memory)
            error(scene)


def time_and_memory(scene: Path, peer: float, speed: float | None, memory: float | None) -> None:
    labels = scene.with_name("labels.tif")

    def to_label_file() -> None:
        result = segmenter.segment(scene, SPATIAL, min_size=MIN_SIZE, value_bandwidth=VALUE)
        segmenter.save_labels(result, labels)

    ours = seconds(to_label_file)
    report("  Orfeo's time ÷ ours", peer / ours, f"{peer:.2f} s, {ours:.3f} s", at_least=speed)
    command, its = orfeo.cost_of([*orfeo.SEGMENT, scene, "--labels", labels]), orfeo.cost_on(scene)
    detail = f"{command.gigabytes:.2f} GB, {its.gigabytes:.2f} GB"
    report(
        "  our command's memory ÷ its", command.gigabytes / its.gigabytes, detail, at_most=memory
    )


def error(scene: Path) -> None:
    picture, labels = segmenter.load(scene), tifffile.imread(orfeo.labels_of(scene))
    count = len(np.unique(labels))
    result = with_count(picture, count)
    ours, peer = (repainting_error(picture.bands, each) for each in (result.labels, labels))
    detail = (
        f"{ours:.2f} with {result.count:,} segments at {result.settings.value_bandwidth[0]:.1f}, "
        f"{peer:.2f} with {count:,}"
    )
    report("  our error ÷ its, at its number of segments", ours / peer, detail, at_most=1.05)


def with_count(picture: Picture, count: int) -> Result:
    """Near our settings, the number of segments falls as a power of the value bandwidth."""
    bandwidth = VALUE
    for _ in range(8):
        result = segmenter.segment(picture, SPATIAL, min_size=MIN_SIZE, value_bandwidth=bandwidth)
        if abs(result.count / count - 1) < 0.005:
            break
        bandwidth *= (result.count / count) ** 1.5
    return result


def repainting_error(bands: np.ndarray, labels: np.ndarray) -> float:
    """The root mean square, over pixels and bands, of what the segments' means leave out."""
    labels = labels.ravel().astype(np.int64)
    sizes, squares = np.maximum(np.bincount(labels), 1), 0.0
    for band in bands.reshape(len(labels), -1).T:
        squares += np.square(band - (np.bincount(labels, band) / sizes)[labels]).sum()
    return math.sqrt(squares / bands.size)
