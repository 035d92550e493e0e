"""Clustering points, beside mlpack and scikit-learn."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import mlpack
import numpy as np
from sklearn import cluster
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix

from benchmarks.timing import report, seconds
from segmenter import MeanShift

# What the command replaces.
_PEER_SCRIPT = """
import sys, mlpack, numpy as np
points = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
labels = mlpack.mean_shift(input_=points.copy(), radius=1.5, labels_only=True)["output"]
np.savetxt(sys.argv[2], np.column_stack([points, labels]), "%.6f", ",")
"""


def run(shared: Path) -> None:
    beside_mlpack()
    beside_scikit_learn(shared)
    growth()
    shortcuts()
    whole_command()


def beside_mlpack() -> None:
    for dimensions in (2, 3, 4, 5):
        _against_mlpack(100_000, dimensions)
    for count in (3000, 30_000):
        _against_mlpack(count, 10)


def beside_scikit_learn(shared: Path) -> None:
    points, classes = make_blobs(5000, centers=3, cluster_std=0.55, random_state=0)
    ours, peer = _trial(MeanShift().fit_predict, points, classes), cluster.MeanShift().fit_predict
    _compare("5,000 × 2, defaults: × scikit-learn", ours, _trial(peer, points, classes, 1), 100)

    # mlpack finds no clusters in 50 dimensions.
    points, classes, bandwidth = _blobs(2000, 50)
    ours = _trial(MeanShift(bandwidth).fit_predict, points, classes)
    theirs = _trial(cluster.MeanShift(bandwidth=bandwidth).fit_predict, points, classes, 1)
    _compare("2,000 × 50: × scikit-learn", ours, theirs, 2)

    digits = np.loadtxt(shared / "points" / "mnist_5k.csv.gz", delimiter=",")[::5]
    pixels, classes = digits[:, :-1] / 255, digits[:, -1]
    theirs = _trial(cluster.MeanShift(bandwidth=6.5).fit_predict, pixels, classes, 1)
    for rule in ("nearest", "mode"):
        ours = _trial(MeanShift(6.5, assign_labels=rule).fit_predict, pixels, classes)
        _compare(f"1,000 digits, labels by {rule}: × scikit-learn", ours, theirs, 40)


def growth() -> None:
    for kernel in ("flat", "gaussian"):
        (small, _), (large, _) = (_fit_and_predict(n, 2, kernel) for n in (100_000, 1_000_000))
        detail = f"{large:.3f} s against {small:.3f} s"
        report(f"{kernel}, 2-D: a million points ÷ 100,000", large / small, detail, at_most=12)
        for dimensions in (2, 5, 10, 50):
            fit, predict = _fit_and_predict(100_000, dimensions, kernel)
            report(f"{kernel}, 100,000 × {dimensions}: fit, s", fit, f"predict {predict:.3f} s")


def shortcuts() -> None:
    sets = {
        "overlapping blobs": (_blobs(20_000, 2)[0], 1.5),
        "half moons": (make_moons(20_000, noise=0.08, random_state=0)[0], 0.3),
    }
    for name, (points, bandwidth) in sets.items():
        quick, exact = (MeanShift(bandwidth, exact=e).fit_predict(points) for e in (False, True))
        same = contingency_matrix(quick, exact).max(axis=1).sum() / len(points)
        report(f"20,000 points, {name}: share labelled as exact", same)


def whole_command() -> None:
    with tempfile.TemporaryDirectory() as folder:
        files = [str(Path(folder, name)) for name in ("in.csv", "out.csv")]
        command = ["-m", "segmenter", "cluster", files[0], "-o", files[1], "--bandwidth", "1.5"]
        command.append("--force")  # the peer writes to the same file
        for count in (500, 100_000, 1_000_000):
            np.savetxt(files[0], _blobs(count, 2)[0], "%.6f", ",", header="x,y", comments="")
            ours, theirs = _python(command), _python(["-c", _PEER_SCRIPT, *files])
            detail = f"{ours:.2f} s against {theirs:.2f} s"
            report(f"command, {count:,} rows: × a script with mlpack", theirs / ours, detail)


def _blobs(count: int, dimensions: int) -> tuple[Any, Any, float]:
    """Five clusters, their classes, and a flat bandwidth that finds them."""
    points, classes = make_blobs(count, dimensions, centers=5, random_state=1)
    return points, classes, 1.5 if dimensions == 2 else 1.25 * dimensions**0.5


def _against_mlpack(count: int, dimensions: int) -> None:
    points, classes, bandwidth = _blobs(count, dimensions)

    def peer(points: Any) -> Any:
        found = mlpack.mean_shift(input_=points.copy(), radius=bandwidth, labels_only=True)
        return found["output"].ravel()

    ours = _trial(MeanShift(bandwidth).fit_predict, points, classes)
    theirs = _trial(peer, points, classes, 3 if dimensions == 2 else 1)
    _compare(f"{count:,} × {dimensions}: × mlpack", ours, theirs, 2)


def _trial(
    label: Callable[[Any], Any], points: Any, classes: Any, repeats: int = 4
) -> tuple[float, float]:
    """The time, and the adjusted Rand index."""
    labels = []
    time = seconds(lambda: labels.append(label(points)), repeats)
    return time, adjusted_rand_score(classes, labels[-1])


def _compare(
    what: str, ours: tuple[float, float], theirs: tuple[float, float], target: float
) -> None:
    detail = f"{ours[0]:.3f} s against {theirs[0]:.2f} s; ARI {ours[1]:.4f} against {theirs[1]:.4f}"
    lower = ", LOWER" * (round(ours[1], 4) < round(theirs[1], 4))
    report(what, theirs[0] / ours[0], detail + lower, at_least=target)


def _fit_and_predict(count: int, dimensions: int, kernel: str) -> tuple[float, float]:
    points, _, bandwidth = _blobs(2 * count, dimensions)
    model = MeanShift(bandwidth if kernel == "flat" else bandwidth / 2, kernel=kernel)
    return seconds(lambda: model.fit(points[:count])), seconds(
        lambda: model.predict(points[count:])
    )


def _python(arguments: list[str]) -> float:
    command = [sys.executable, *arguments]
    return seconds(lambda: subprocess.run(command, check=True, capture_output=True), repeats=2)
