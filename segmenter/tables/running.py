"""Clustering a table, from its file to the files and lines that report on it."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from segmenter.arrays import Doubles
from segmenter.atomic import check_outputs, replacing
from segmenter.clustering.clusters import Clustering, cluster
from segmenter.clustering.parameters import Options
from segmenter.core.runtime.threads import ThreadPool
from segmenter.errors import InputError, SettingError
from segmenter.phrases import counted
from segmenter.tables import writing
from segmenter.tables.columns import Points, find_column, listed, read_points, reason_to_leave
from segmenter.tables.summary import agreement_lines, centre_lines
from segmenter.tables.table import Table, read_table
from segmenter.writing.formats import suffix_of

_PLOT_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".webp")


@dataclass(frozen=True)
class Job:
    """Each field is the command's flag of that name."""

    table: Path
    output: Path
    centers: Path | None
    shifted: Path | None
    plot: Path | None
    paths: bool
    use: tuple[str, ...]
    ignore: tuple[str, ...]
    truth: str | None
    components: int | None
    header_row: int | None
    separator: str | None
    decimal: str | None
    encoding: str | None


def run(job: Job, options: Options, pool: ThreadPool) -> list[str]:
    """Write every output or none, and return the lines to print."""
    _check(job)
    table = read_table(
        job.table, encoding=job.encoding, separator=job.separator, header_row=job.header_row
    )
    pool.progress.report(0.05)
    truth = None if job.truth is None else find_column(table, job.truth)
    used, left = _choose_columns(job, table, truth)
    points = read_points(table, used, job.decimal)
    names = [table.name(column) for column in used]
    lines = list(_table_lines(table, names, left))
    _check_decimal_bandwidth(options, points)

    space, axes = points.values, names
    if job.components:
        from segmenter.tables.projection import principal_components

        if job.components > min(space.shape):
            size = f"{counted(len(space), 'row')} of {counted(len(names), 'number')}"
            raise SettingError(
                f"--components {job.components} is too many: {job.table} has {size}."
            )
        projection = principal_components(space, job.components)
        space = projection.apply(space)
        axes = [f"PC{number + 1}" for number in range(job.components)]
        kept = f"{projection.shares.sum():.1%} of the variance"
        lines.append(f"Reduced to {counted(job.components, 'principal component')}: {kept}")

    def in_columns(positions: Doubles) -> Doubles:
        return projection.undo(positions) if job.components else positions

    try:
        found = cluster(space, options, pool.part(0.1, 0.9))
    except InputError as error:
        raise InputError(f"{job.table}: {error}") from error
    sizes = np.bincount(found.labels, minlength=len(found.centres))
    lines += _fit_lines(options, found)
    lines += centre_lines(axes, found.centres, sizes, found.bandwidth)
    if truth is not None:
        from segmenter.tables.agreement import compare

        lines += ["", f"Contingency table of the clusters against {table.name(truth)}:"]
        lines += agreement_lines(compare(found.labels, table.columns[truth]), sizes)

    files = {job.output: writing.labelled_rows(job.output, table, found.labels)}
    if job.centers:
        centres = in_columns(found.centres)
        files[job.centers] = writing.centres(job.centers, table, points, centres, sizes)
    if job.shifted:
        ends = in_columns(found.shifted)
        files[job.shifted] = writing.shifted_rows(job.shifted, table, points, ends, found.labels)
    if job.plot:
        from segmenter.tables.plot import draw

        suffix, rest = suffix_of(job.plot, _PLOT_SUFFIXES), pool.part(0.9, 1)
        files[job.plot] = draw(space, found, axes, job.table.name, job.paths, suffix, rest)
    with ExitStack() as drafts:
        for path, content in files.items():
            draft = drafts.enter_context(replacing(path))
            draft.write(content)
            draft.flush()
    return lines


def _check(job: Job) -> None:
    tables = [path for path in (job.output, job.centers, job.shifted) if path]
    check_outputs([*tables, job.plot], [job.table])
    for path in tables:
        writing.table_suffix(path)
    if job.plot:
        suffix_of(job.plot, _PLOT_SUFFIXES)
    elif job.paths:
        raise SettingError("--paths draws on the plot, so it needs --plot FILE.")


def _choose_columns(job: Job, table: Table, truth: int | None) -> tuple[list[int], dict[int, str]]:
    """The columns to cluster on, and why each of the others is left out."""
    chosen = dict.fromkeys(find_column(table, name) for name in job.use)
    ignored = {find_column(table, name) for name in job.ignore}
    left = {}
    for column in range(len(table.columns)):
        if column == truth:
            left[column] = "the truth"
        elif column in ignored or (chosen and column not in chosen):
            left[column] = "ignored"
        elif not chosen and (reason := reason_to_leave(table, column)):
            left[column] = reason
    used = [column for column in chosen or range(len(table.columns)) if column not in left]
    if not used:
        reasons = listed([f"{table.name(column)} ({left[column]})" for column in left])
        raise InputError(f"{job.table} has no column of numbers to cluster on: {reasons}.")
    return used, left


def _check_decimal_bandwidth(options: Options, points: Points) -> None:
    """Beside decimal commas, `--bandwidth 1,5` probably doesn't mean two numbers."""
    given = options.bandwidth if isinstance(options.bandwidth, list) else []
    if points.mark == "," and [type(number) for number in given] == [int, int]:
        raise SettingError(
            f"--bandwidth: write {given[0]}.{given[1]} for one number, "
            f"or {given[0]}.0,{given[1]}.0 for two."
        )


def _table_lines(table: Table, names: list[str], left: dict[int, str]) -> Iterator[str]:
    notes = ["no header"] * (table.header is None)
    notes += [f"{counted(table.skipped, 'row')} of title left out"] * (table.skipped > 0)
    yield ", ".join([f"Read {counted(len(table.row_numbers), 'row')}", *notes])
    yield f"Columns used: {listed(names)}"
    by_reason = defaultdict(list)
    for column, reason in left.items():
        by_reason[reason].append(table.name(column))
    for reason, others in by_reason.items():
        yield f"Carried through ({reason}): {listed(others)}"


def _fit_lines(options: Options, found: Clustering) -> Iterator[str]:
    bandwidth = ", ".join(f"{value:.7g}" for value in np.ravel(found.bandwidth))
    estimated = "estimated, " * (options.bandwidth is None)
    yield f"Bandwidth: {bandwidth} ({estimated}{options.kernel} kernel)"
    if found.steps >= options.max_iter:
        yield f"Some points were stopped after {counted(found.steps, 'step')} (--max-iter)."
    yield ""
    yield f"{counted(len(found.centres), 'cluster')}:"
