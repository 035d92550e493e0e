"""A clustering as lines of text."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from segmenter.arrays import Longs
from segmenter.clustering.automatic import Choices
from segmenter.clustering.clusters import Clustering
from segmenter.clustering.frame import Frame
from segmenter.clustering.parameters import ClusterSettings
from segmenter.core.points.places import Places
from segmenter.phrases import counted, listed
from segmenter.tables.cells import reach_of
from segmenter.tables.columns import Points
from segmenter.tables.table import Table

if TYPE_CHECKING:
    from segmenter.tables.agreement import Agreement

_MOST_COLUMNS = 20
_MOST_ROWS = 40  # of the contingency table
_ALIGNED = 5000  # lines of centres at a time
_MOST_GAPS = 30  # rows that are named


def table_lines(table: Table, points: Points) -> Iterator[str]:
    names = table.names
    notes = ["no header"] * (not table.header)
    titles = int(np.count_nonzero(reach_of(table.above))) - bool(table.header)
    notes += [f"{counted(titles, 'row')} of title left out"] * (titles > 0)
    empty = len(table.is_filled) - table.height
    notes += [f"{counted(empty, 'empty row')} left out"] * (empty > 0)
    joined = table.lines_joined  # as the lines between two ditto marks are
    notes += [f"with {counted(joined, 'line break')} in quoted cells"] * (joined > 0)
    yield ", ".join([f"Read {counted(table.height, 'row')}", *notes])
    yield f"Columns used: {listed([names[column] for column in points.columns])}"
    by_reason = defaultdict(list)
    for column, reason in points.left.items():
        by_reason[reason].append(names[column])
    for reason, others in by_reason.items():
        yield f"Carried through ({reason}): {listed(others)}"


def gap_lines(table: Table, points: Points) -> Iterator[str]:
    rows = np.flatnonzero(~points.is_complete)
    if len(rows):
        which = ", ".join(map(str, table.row_number(rows[:_MOST_GAPS])))
        more = f" and {len(rows) - _MOST_GAPS:,} more" * (len(rows) > _MOST_GAPS)
        hint = ". --ignore leaves a column out." * (2 * len(rows) > table.height)
        yield (
            f"Left without a cluster: {'row' if len(rows) == 1 else 'rows'} {which}{more}, "
            f"with a number missing in {listed(points.with_gaps)}{hint}"
        )


def fit_lines(names: Sequence[str], found: Clustering, choices: Choices | None) -> Iterator[str]:
    settings, shares = found.model.settings, found.model.frame.projection.shares
    if shares is not None:
        kept = f"{shares.sum():.1%} of the variance"
        yield f"Reduced to {counted(len(shares), 'principal component')}: {kept}"
    bandwidth = ", ".join(f"{value:.7g}" for value in np.ravel(found.bandwidth))
    unit = ", in spreads" * (settings.rescale or settings.decorrelate)
    yield f"Bandwidth: {bandwidth} ({settings.kernel} kernel{unit})"
    if choices:
        if not choices.has_clusters:
            yield "The data show no clusters: no split is more stable than chance would make it."
        if choices.column is not None:
            yield f"The clusters lie along {names[choices.column]}, so only that column counts."
        yield f"Chosen: {_flags(settings)}"
        for other in choices.runners_up:
            yield f"Next best, {counted(other.clusters, 'cluster')}: {_flags(other.settings)}"
    if found.steps >= settings.max_iter and not choices:
        yield f"Some points were stopped after {counted(found.steps, 'step')} (--max-iter)."
    yield ""
    yield f"{counted(len(found.centres), 'cluster')}:"


def _flags(settings: ClusterSettings) -> str:
    """Those that the choice of a bandwidth sets."""
    widths = settings.bandwidth if isinstance(settings.bandwidth, list) else [settings.bandwidth]
    flags = f"--bandwidth {','.join(map(str, widths))} --kernel {settings.kernel} --rescale"
    flags += " --decorrelate" * settings.decorrelate
    flags += f" --components {settings.components}" * bool(settings.components)
    return flags + f" --min-cluster-size {settings.min_cluster_size}" * (
        settings.min_cluster_size > 1
    )


def centre_lines(
    names: Sequence[str], frame: Frame, centres: Places, sizes: Longs
) -> Iterator[str]:
    """In the table's columns, unless the bandwidth is in unscaled components."""
    widths = frame.projection.scales
    if widths is not None:
        widths = widths * np.min(frame.bandwidth)
    elif frame.projection.axes is not None:
        centres = Places(centres.rows, lambda peaks: peaks * frame.bandwidth + frame.origin)
        names = [f"PC{number + 1}" for number in range(centres.dimensions)]
    scales = np.broadcast_to(frame.bandwidth if widths is None else widths, len(names)).tolist()
    rows = [["cluster", "size", *names[:_MOST_COLUMNS]]]
    for span, block in centres.blocks():  # there may be as many as there are rows
        for number, centre in enumerate(block[:, :_MOST_COLUMNS].tolist(), span.start):
            rows.append([str(number), str(sizes[number]), *map(_coordinate, centre, scales)])
            if len(rows) == _ALIGNED or number == len(centres) - 1:
                yield from _aligned(rows)
                rows = []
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
