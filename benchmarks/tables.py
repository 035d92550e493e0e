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
_SHAPES = (1_100_000, 3, 6), (300_000, 20, 2), (7_500_000, 2, 0), (750_000, 20, 0), (19_000, 800, 0)


def run(shared: Path) -> None:
    classed(shared)
    blobs()
    slanted()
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


def noise() -> None:
    random = np.random.default_rng(0)
    sizes = list(product((50, 200, 500, 1000), (1, 2, 3, 5, 10)))
    tables = [draw(size=size) for draw in (random.normal, random.uniform) for size in sizes]
    share = np.mean([not MeanShift("auto").fit_predict(points).any() for points in tables])
    report(f"{len(tables)} tables of noise: share with no clusters", float(share))


def choosing() -> None:
    for dimensions, kernel in product((2, 5, 10), ("gaussian", "flat")):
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
        start_up = _peak(path, 500, 2, 6, [])
        for (rows, columns, decimals), is_given in product(_SHAPES, (False, True)):
            bandwidth = (1.5 if decimals else 0.7) * columns**0.5
            flags = ["--bandwidth", f"{bandwidth:.2g}"] * is_given
            beyond = _peak(path, rows, columns, decimals, flags) - start_up
            size, shape = path.stat().st_size, " ".join([f"{rows:,} × {columns}", *flags])
            detail = f"{beyond / 1e6:.0f} MB for {size / 1e6:.0f} MB"
            report(f"{shape}: memory beyond start-up ÷ the file", beyond / size, detail, at_most=8)


def _scores(points: Any, classes: Any) -> list[float]:
    found = MeanShift("auto").fit_predict(points), HDBSCAN(copy=True).fit_predict(scale(points))
    return [adjusted_rand_score(classes, labels) for labels in found]


def _peak(path: Path, rows: int, columns: int, decimals: int, flags: list[str]) -> int:
    """The command's largest resident size on a table of blobs, sampled every few milliseconds."""
    points, _ = make_blobs(rows, columns, centers=5, random_state=1)
    points = points if decimals else (points / 3 + 5).clip(0, 9).astype(int)  # single digits
    pl.from_numpy(points).write_csv(path, float_precision=decimals)
    command = ["-m", "segmenter", "cluster", path, "-o", path.with_name("out.csv"), "-q", "--force"]
    process, peak = psutil.Popen([sys.executable, *command, *flags]), 0
    while True:
        peak = max(peak, process.memory_info().rss)
        try:
            if status := process.wait(0.003):
                raise subprocess.CalledProcessError(status, command)
            return peak
        except psutil.TimeoutExpired:
            continue
