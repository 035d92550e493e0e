"""Comparing clusters with known classes.

The scores come from the counts alone, since scikit-learn's make copies of every row's label.
"""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from scipy.special import entr

from segmenter.arrays import Longs, Numbers
from segmenter.tables.table import Table


class Agreement(NamedTuple):
    classes: list[str]
    counts: Any  # a sparse (clusters, classes) matrix
    purity: float
    adjusted_rand: float
    mutual_information: float  # as a share of the mean of the two entropies


def compare(table: Table, truth: int, labels: Numbers) -> Agreement:
    """Score each row's label, unless it is -1, against its class in the column `truth`."""
    blocks = (
        pl.DataFrame({"label": labels[place], "class": rows.explode().str.strip_chars()})
        for place, rows in table.blocks([truth])
    )
    tally = pl.concat(block.fill_null("").group_by(pl.all()).len() for block in blocks)
    clusters, classes, sizes = tally.filter(pl.col("label") >= 0)
    distinct = classes.unique().sort()
    values = distinct.cast(pl.Float64, strict=False).to_numpy()  # numbers first, in their order
    names = distinct.gather(np.argsort(values, kind="stable")).to_list()
    cells = clusters.rank("dense") - 1, classes.cast(pl.Enum(names)).to_physical()
    counts = csr_array((sizes.to_numpy().astype(np.int64), tuple(map(np.asarray, cells))))
    parts = counts.data, counts.sum(axis=1), counts.sum(axis=0)
    purity = float(counts.max(axis=1).sum() / counts.sum())
    return Agreement(names, counts, purity, _adjusted_rand(*parts), _mutual_information(*parts))


def _adjusted_rand(cells: Longs, clusters: Longs, classes: Longs) -> float:
    """Hubert and Arabie's, from the pairs of rows that are together."""
    both, ours, theirs = (int(sizes @ (sizes - 1)) for sizes in (cells, clusters, classes))
    if both == ours == theirs:
        return 1.0
    by_chance = ours * theirs / int(cells.sum() * (cells.sum() - 1))
    return (both - by_chance) / ((ours + theirs) / 2 - by_chance)


def _mutual_information(cells: Longs, clusters: Longs, classes: Longs) -> float:
    joint, ours, theirs = (entr(sizes / sizes.sum()).sum() for sizes in (cells, clusters, classes))
    return float(max(2 - 2 * joint / (ours + theirs), 0)) if joint else 1.0
