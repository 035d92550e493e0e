"""Gaussian mean shift on handwritten digits, raw and reduced, beside k-means.

python examples/digits.py mnist_5k.csv.gz --picture modes.png
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

from segmenter import MeanShift

SIDE = 28
SHOWN = 14
# By the number of principal components; None keeps the pixels, which run from 0 to 1.
BANDWIDTHS = {
    None: (1.4, 1.7, 2.0, 2.3),
    30: (1.0, 1.2, 1.4, 1.6),
    10: (0.7, 0.8, 0.9, 1.0, 1.2),
}

Labels = NDArray[np.int64]
Modes = tuple[str, NDArray[np.float64], Labels]  # a title, each cluster's picture, the labels


def report(space: str, method: str, classes: Labels, labels: Labels) -> float:
    """Print a row of the table, and return its adjusted Rand index."""
    sizes = np.bincount(labels)
    purity = contingency_matrix(classes, labels).max(axis=0).sum() / len(labels)
    rand = adjusted_rand_score(classes, labels)
    information = normalized_mutual_info_score(classes, labels)
    print(
        f"{space:<14} {method:<18} {len(sizes):>8} {sizes.max():>8} "
        f"{purity:>7.2f} {rand:>5.2f} {information:>5.2f}",
        flush=True,
    )
    return float(rand)


def best_modes(pixels: NDArray[np.float64], classes: Labels, components: int | None) -> Modes:
    """Try each bandwidth, and keep the one that agrees best with the classes."""
    space = f"{components} components" if components else "raw pixels"
    pca = PCA(components, random_state=0).fit(pixels) if components else None
    points = pca.transform(pixels) if pca else pixels
    tried = []
    for bandwidth in BANDWIDTHS[components]:
        found = MeanShift(bandwidth, kernel="gaussian").fit(points)
        rand = report(space, f"mean shift, {bandwidth}", classes, found.labels_)
        tried.append((rand, bandwidth, found.cluster_centers_[:SHOWN], found.labels_))
    report(space, "k-means, 10", classes, KMeans(10, n_init=4, random_state=0).fit_predict(points))
    rand, bandwidth, centres, labels = max(tried, key=lambda each: each[0])
    title = f"{space}, bandwidth {bandwidth}: {labels.max() + 1:,} clusters, ARI {rand:.2f}"
    return title, pca.inverse_transform(centres) if pca else centres, labels


def draw(rows: list[Modes], classes: Labels, path: Path) -> None:
    figure = Figure(figsize=(SHOWN * 0.85, len(rows) * 1.9 + 0.3), dpi=100, layout="constrained")
    figure.supxlabel("Under each mode: its cluster's size, commonest digit, and that digit's share")
    for part, (title, pictures, labels) in zip(figure.subfigures(len(rows)), rows, strict=True):
        part.suptitle(title, y=0.88, fontweight="bold", fontsize=11)
        for number, axes in enumerate(part.subplots(1, SHOWN)):
            axes.set(xticks=[], yticks=[], visible=number < len(pictures))
            if number < len(pictures):
                counts = np.bincount(classes[labels == number])
                axes.imshow(pictures[number].reshape(SIDE, SIDE), cmap="gray_r", vmin=0, vmax=1)
                axes.set_xlabel(
                    f"{counts.sum()}\n{counts.argmax()}: {counts.max() / counts.sum():.0%}"
                )
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "table", type=Path, help="a CSV of 784 pixels from 0 to 255, then the class"
    )
    parser.add_argument("--picture", type=Path, default=Path("modes.png"), help="for the modes")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="use every Nth digit")
    arguments = parser.parse_args()
    try:
        table = np.loadtxt(arguments.table, delimiter=",", ndmin=2)[:: arguments.every]
    except (OSError, ValueError) as error:
        parser.error(f"can't read {arguments.table}: {error}")
    if table.shape[1] != SIDE * SIDE + 1:
        parser.error(f"{arguments.table} has {table.shape[1]} columns, not {SIDE * SIDE + 1}")
    pixels, classes = table[:, :-1] / 255, table[:, -1].astype(np.int64)

    print(f"{'points':<14} {'method':<18} clusters  largest  purity   ARI   NMI")
    draw([best_modes(pixels, classes, each) for each in BANDWIDTHS], classes, arguments.picture)
    print(f"The modes of the largest clusters are in {arguments.picture}.")


if __name__ == "__main__":
    main()
