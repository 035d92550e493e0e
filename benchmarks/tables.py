"""Clustering tables with no flags, beside scikit-learn's HDBSCAN on standardised columns."""

import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import psutil
from sklearn.cluster import HDBSCAN
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

from benchmarks.timing import report, seconds
from segmenter import MeanShift

# Rows, columns and decimals, of about 30 MB each.
_DECIMALS = (1_100_000, 3, 6), (300_000, 20, 2)
_DIGITS = (7_500_000, 2, 0), (750_000, 20, 0), (19_000, 800, 0), (750, 20_000, 0)
_EVERY_OUTPUT = "--plot plot.png --paths --centers centres.csv --shifted shifted.csv"


def run(shared: Path) -> None:
    classed(shared)
    blobs()
    slanted()
    small()
    noise()
    choosing()
    growth()
    memory()


def classed(shared: Path) -> None:
    scores = []
    for path in sorted((shared / "points" / "classed").glob("*.csv")):
        table = pl.read_csv(path, infer_schema_length=None)
        table = table.select(pl.selectors.numeric() | pl.selectors.by_name("class")).drop_nulls()
        scores.append(_scores(table.drop("class").to_numpy(), table["class"].to_numpy()))
        report(f"{path.stem}: ARI", scores[-1][0], f"HDBSCAN {scores[-1][1]:.3f}")
    ours, theirs = np.mean(scores, axis=0)
    report("points/classed: mean ARI", ours, f"HDBSCAN {theirs:.3f}", at_least=0.75)


def blobs() -> None:
    scores = []
    for seed, (count, dimensions, spread) in enumerate(
        product((2, 5, 15), (2, 4, 30), (0.5, 1, 2))
    ):
        made = make_blobs(900, dimensions, centers=count, cluster_std=spread, random_state=seed)
        scores.append(_scores(*made))
    ours, theirs = np.mean(scores, axis=0)
    report(f"{len(scores)} sets of blobs: mean ARI", ours, "against HDBSCAN", at_least=theirs)


def slanted() -> None:
    """Clusters whose columns rise together, as measurements do with a specimen's size."""
    random, scores = np.random.default_rng(0), []
    for count, dimensions, apart in product((2, 3, 5), (3, 6, 10), (2, 3)):
        classes = random.integers(count, size=400)
        points = random.normal(0, apart, (count, dimensions))[classes]
        points += random.normal(size=(400, 1)) * random.uniform(0.5, 2, dimensions)
        scores.append(_scores(random.normal(points, 0.75), classes))
    ours, theirs = np.mean(scores, axis=0)
    report(f"{len(scores)} slanted sets: mean ARI", ours, "against HDBSCAN", at_least=theirs)


def small() -> None:
    """Clusters of a few rows along one column or on a grid in two. Other columns are noise."""
    random = np.random.default_rng(0)
    for apart in (6, 8, 12):
        scores = []
        for count, size, dimensions, across in product(
            (2, 3, 4, 6), (5, 10, 20), (2, 3, 6), (6, 2)
        ):
            classes = np.arange(count * size) % count
            points = random.normal(size=(len(classes), dimensions))
            points[:, :2] += apart * np.column_stack(divmod(classes, across))
            scores.append(_scores(points, classes))
        ours, theirs = np.mean(scores, axis=0)
        what = f"{len(scores)} small sets, {apart} deviations apart: mean ARI"
        report(what, ours, "against HDBSCAN", at_least=theirs)


def noise() -> None:
    random = np.random.default_rng(0)
    sizes = 2 * list(product((15, 30, 50, 200, 1000), (1, 2, 3, 5, 10)))
    for draw in (random.normal, random.lognormal, random.uniform):
        ones = sum(not MeanShift("auto").fit_predict(draw(size=size)).any() for size in sizes)
        report(f"{len(sizes)} tables of {draw.__name__} noise: with no clusters", ones)


def choosing() -> None:
    for dimensions, kernel in product((2, 5, 10, 20), ("gaussian", "flat")):
        points, _ = make_blobs(100_000, dimensions, centers=5, random_state=1)
        model = MeanShift("auto", kernel=kernel)
        whole = seconds(lambda: model.fit(points))  # noqa: B023
        single = seconds(lambda: MeanShift(**model.best_params_).fit(points))  # noqa: B023
        what = f"100,000 × {dimensions}, {kernel}: choosing and fitting ÷ one fit"
        report(what, whole / single, f"{whole:.3f} s against {single:.3f} s", at_most=5)


def growth() -> None:
    """Blobs that overlap are the slowest, since the climbs between them are long."""
    points, _ = make_blobs(2_800_000, 3, centers=5, cluster_std=2.5, random_state=1)
    small, large = (
        seconds(lambda: MeanShift("auto").fit(points[:rows]), 1)  # noqa: B023
        for rows in (280_000, 2_800_000)
    )
    detail = f"{large:.1f} s against {small:.1f} s"
    report("overlapping blobs: 2,800,000 rows ÷ 280,000", large / small, detail, at_most=10)


def memory() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "in.csv")
        _write_blobs(path, 500, 2, 6)
        start_up = _peak(path, "")
        for rows, columns, decimals in _DECIMALS + _DIGITS:
            _write_blobs(path, rows, columns, decimals)
            given = f"--bandwidth {(1.5 if decimals else 0.7) * columns**0.5:.2g}"
            runs = ["", given, f"{given} {_EVERY_OUTPUT}"]
            runs += [f"--bandwidth {columns**2 / 1000}"] * bool(decimals)  # most rows stay alone
            for flags in runs:
                beyond, size = _peak(path, flags) - start_up, path.stat().st_size
                what = f"{rows:,} × {columns:,} {flags}: memory beyond start-up ÷ the file"
                detail = f"{beyond / 1e6:.0f} MB for {size / 1e6:.0f} MB"
                report(what, beyond / size, detail, at_most=8)


def _scores(points: Any, classes: Any) -> list[float]:
    found = MeanShift("auto").fit_predict(points), HDBSCAN(copy=True).fit_predict(scale(points))
    return [adjusted_rand_score(classes, labels) for labels in found]


def _write_blobs(path: Path, rows: int, columns: int, decimals: int) -> None:
    points, _ = make_blobs(rows, columns, centers=5, random_state=1)
    points = points if decimals else (points / 3 + 5).clip(0, 9).astype(int)  # single digits
    pl.from_numpy(points).write_csv(path, float_precision=decimals)


def _peak(path: Path, flags: str) -> int:
    """The command's largest resident size, sampled every few milliseconds."""
    command = ["-m", "segmenter", "cluster", path, "-o", "out.csv", "-q", "--force", *flags.split()]
    process, peak = psutil.Popen([sys.executable, *command], cwd=path.parent), 0
    while True:
        peak = max(peak, process.memory_info().rss)
        try:
            if status := process.wait(0.003):
                raise subprocess.CalledProcessError(status, command)
            return peak
        except psutil.TimeoutExpired:
            continue
