"""A clustering as lines of text."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from segmenter.arrays import Doubles, Longs

if TYPE_CHECKING:
    from segmenter.tables.agreement import Agreement

_MOST_COLUMNS = 20
_MOST_ROWS = 40  # of the contingency table


def centre_lines(
    names: Sequence[str], centres: Doubles, sizes: Longs, bandwidth: float | Doubles
) -> Iterator[str]:
    scales = np.broadcast_to(bandwidth, len(names)).tolist()
    rows = [["cluster", "size", *names[:_MOST_COLUMNS]]]
    for number, centre in enumerate(centres[:, :_MOST_COLUMNS].tolist()):
        rows.append([str(number), str(sizes[number]), *map(_coordinate, centre, scales)])
    yield from _aligned(rows)
    if len(names) > _MOST_COLUMNS:
        yield f"These are the first {_MOST_COLUMNS} coordinates; --centers saves them all."


def agreement_lines(found: "Agreement", sizes: Longs) -> Iterator[str]:
    clusters = np.flatnonzero(sizes)
    counts = found.counts[:_MOST_ROWS, :_MOST_COLUMNS].toarray().tolist()
    rows = [["cluster", *(name or "(blank)" for name in found.classes[:_MOST_COLUMNS])]]
    rows += [[str(clusters[index]), *map(str, row)] for index, row in enumerate(counts)]
    if len(clusters) > _MOST_ROWS:
        rest = np.ravel(found.counts[_MOST_ROWS:, :_MOST_COLUMNS].sum(axis=0))
        rows.append([f"{len(clusters) - _MOST_ROWS:,} more", *map(str, rest)])
    yield from _aligned(rows)
    if len(found.classes) > _MOST_COLUMNS:
        yield f"These are the first {_MOST_COLUMNS} of {len(found.classes):,} classes."
    yield f"Purity: {found.purity:.4f}"
    yield f"Adjusted Rand index (ARI): {found.adjusted_rand:.4f}"
    yield f"Normalised mutual information (NMI): {found.mutual_information:.4f}"


def _coordinate(value: float, scale: float) -> str:
    """To about a 10,000th of the bandwidth, so that centres differ at any offset."""
    decimals = max(4 - math.floor(math.log10(scale)), 0)
    if decimals <= 9 and abs(value) < 1e15:
        return f"{value:z.{decimals}f}"
    return f"{round(value, decimals):z.15g}"


def _aligned(rows: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  ".join(map(str.rjust, row, widths)) for row in rows)
