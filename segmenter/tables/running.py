"""Clustering a table, from its file to the files and lines that report on it."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from segmenter.atomic import replacing
from segmenter.clustering.automatic import choose
from segmenter.clustering.clusters import cluster
from segmenter.clustering.parameters import ClusterSettings
from segmenter.clustering.stand_ins import weights_of
from segmenter.core.runtime.memory import release_freed
from segmenter.core.runtime.threads import ThreadPool
from segmenter.errors import InputError, SettingError
from segmenter.phrases import counted
from segmenter.tables import summary, writing
from segmenter.tables.columns import Points, find_column, select_points
from segmenter.tables.ownership import is_own_table, note_as_own
from segmenter.tables.table import read_table
from segmenter.writing.formats import suffix_of
from segmenter.writing.guard import guard_outputs

_PLOT_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".webp")


@dataclass(frozen=True)
class TableFlags:
    """What to read and write. Each field is the command's flag of that name."""

    table: Path
    output: Path
    centers: Path | None
    shifted: Path | None
    plot: Path | None
    paths: bool
    force: bool
    use: tuple[str, ...]
    ignore: tuple[str, ...]
    truth: str | None
    header_row: int | None
    separator: str | None
    decimal: str | None
    encoding: str | None


class Report(NamedTuple):
    lines: Iterable[str]
    warnings: list[str]  # those of the lines that even a quiet run shows


def cluster_table(flags: TableFlags, settings: ClusterSettings, pool: ThreadPool) -> Report:
    """Write every output or none. Without a bandwidth, the most stable one is chosen."""
    _check(flags)
    reading, choosing, fitting, drawing = pool.stages(5, 5, 80, 10)
    progress = reading.progress
    table = read_table(flags.table, progress, flags.encoding, flags.separator, flags.header_row)
    guard_outputs(
        [flags.output, flags.centers, flags.shifted, flags.plot],
        [flags.table],
        force=flags.force,
        also_own=lambda path: (
            path != flags.plot
            and is_own_table(path, table, progress, has_all_columns=path == flags.output)
        ),
    )
    truth = None if flags.truth is None else find_column(table, flags.truth)
    points = select_points(
        table, use=flags.use, ignore=flags.ignore, truth=truth, mark=flags.decimal
    )
    _check_against(flags, settings, points)
    release_freed()
    gaps = list(summary.gap_lines(table, points))
    try:
        choices = None
        if settings.bandwidth is None:
            choices = choose(points.values, None, settings, choosing)
            settings = choices.settings
        found = cluster(points.values, settings, fitting, spares_memory=True)
    except InputError as error:
        raise InputError(f"{flags.table}: {error}") from error

    names = [table.names[column] for column in points.columns]
    sizes = weights_of(found.labels, None, len(found.centres)).astype(np.int64)
    labels = np.full(table.height, -1, found.labels.dtype)  # of every row
    labels[points.is_complete] = found.labels
    lines = [*summary.table_lines(table, points), *gaps, *summary.fit_lines(names, found, choices)]
    centres, scores = summary.centre_lines(names, found.model.frame, found.centres, sizes), []
    if truth is not None:
        from segmenter.tables.agreement import compare

        scores += ["", f"Contingency table of the clusters against {table.names[truth]}:"]
        scores += summary.agreement_lines(compare(table, truth, labels), sizes)

    files: dict[Path, Iterable[bytes]] = {}
    files[flags.output] = writing.labelled_rows(flags.output, table, labels)
    if flags.centers:
        files[flags.centers] = writing.centres(flags.centers, table, points, found.centres, sizes)
    if flags.shifted:
        files[flags.shifted] = writing.shifted_rows(flags.shifted, table, points, found)
    if flags.plot:
        from segmenter.tables.plot import draw, saved

        title = flags.table.name
        figure = draw(points.values, found, choices, names, title, drawing, with_paths=flags.paths)
        files[flags.plot] = [saved(figure, suffix_of(flags.plot, _PLOT_SUFFIXES))]
    del found, points  # their memory is free for the writing
    release_freed()
    with ExitStack() as drafts:
        for path, blocks in files.items():
            draft = drafts.enter_context(replacing(path))
            draft.writelines(blocks)
            draft.flush()
    for path in files.keys() - {flags.plot}:
        note_as_own(path)
    return Report(chain(lines, centres, scores), gaps)


def _check(flags: TableFlags) -> None:
    for path in filter(None, (flags.output, flags.centers, flags.shifted)):
        writing.table_suffix(path)
    if flags.plot:
        suffix_of(flags.plot, _PLOT_SUFFIXES)
    elif flags.paths:
        raise SettingError("--paths draws on the plot, so it needs --plot FILE.")


def _check_against(flags: TableFlags, settings: ClusterSettings, points: Points) -> None:
    rows, columns = points.values.shape
    if settings.components and settings.components > min(rows, columns):
        size = f"{counted(rows, 'row')} of {counted(columns, 'number')}"
        raise SettingError(
            f"--components {settings.components} is too many: {flags.table} has {size}."
        )
    # Beside decimal commas, `--bandwidth 1,5` probably doesn't mean two numbers.
    given = settings.bandwidth if isinstance(settings.bandwidth, list) else []
    if points.mark == "," and [type(number) for number in given] == [int, int]:
        raise SettingError(
            f"--bandwidth: write {given[0]}.{given[1]} for one number, "
            f"or {given[0]}.0,{given[1]}.0 for two."
        )
