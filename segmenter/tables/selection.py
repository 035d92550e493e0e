"""The points of a table: the numbers of its chosen columns, in the rows that have them all."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from segmenter.arrays import Bools, Doubles, Longs, Numbers
from segmenter.errors import InputError
from segmenter.tables.cells import GAPS, Kind, kinds_of, numbers_in
from segmenter.tables.columns import find_column, listed, names_the_rows, reasons_to_leave
from segmenter.tables.table import Table

_SHOWING = {".": [Kind.POINT, Kind.GROUPED_POINT], ",": [Kind.COMMA, Kind.GROUPED_COMMA]}
_EITHER_WAY = {".": Kind.COMMA_OR_THOUSANDS, ",": Kind.POINT_OR_THOUSANDS}  # beside that mark
_TOTAL = r"(?i)^\W*(grand )?(tota+l[es]?|sum(me|a)?|gesamt|average|mean|mittelwert|moyenne)\W*$"


class Points(NamedTuple):
    values: Numbers  # of the complete rows
    is_complete: Bools  # of each of the table's rows
    columns: list[int]
    with_gaps: list[int]  # those of the columns that have any
    left: dict[int, str]  # why each other column is not used
    mark: str  # the decimal mark of most columns


def select_points(
    table: Table, *, use: Sequence[str], ignore: Sequence[str], truth: int | None, mark: str | None
) -> Points:
    """The arguments are the command's flags."""
    names = table.names
    chosen, every = [find_column(table, name) for name in use], range(len(names))
    left = dict.fromkeys(set(every) - set(chosen), "ignored") if use else reasons_to_leave(table)
    left |= {find_column(table, name): "ignored" for name in ignore}
    left |= {} if truth is None else {truth: "the truth"}
    columns = [column for column in dict.fromkeys(chosen or every) if column not in left]
    shown = {column: _mark_shown(table.counts[:, column]) for column in columns}
    marks = set(shown.values()) - {None}
    common = mark or (marks.pop() if len(marks) == 1 else None)
    usual = common or ("," if table.dialect.separator == ";" else ".")
    own = {column: mark or shown[column] or usual for column in columns}
    values = _values(table, own)
    _check_for_totals(table, values)
    if not use and (labels := names_the_rows(table, columns, values)):
        values = values.compress([column not in labels for column in columns], axis=1)
        columns, left = [column for column in columns if column not in labels], left | labels
    left = dict(sorted(left.items()))
    if not columns:
        reasons = listed([f"{names[column]} ({reason})" for column, reason in left.items()])
        raise InputError(f"{table.path} has no column of numbers to cluster on: {reasons}.")
    for column in columns:
        # Among numbers like 1.5, a lone 1,234 is as likely a slip as a thousand.
        is_sure = table.counts[_SHOWING[own[column]][1], column] if shown[column] else common
        _check_cells(table, values, column, own[column], is_sure=bool(mark or is_sure))
    for row, axis in np.argwhere(np.isinf(values))[:1].tolist():
        raise table.error(row, columns[axis], "the number is too large.")
    with_gaps = [column for column in columns if table.counts[GAPS, column].any()]
    is_complete = np.logical_not(np.isnan(values).any(axis=1))
    if not is_complete.any():
        gappy = listed([names[column] for column in with_gaps])
        raise InputError(f"{table.path}: no row has a number in all of {gappy}. Use --ignore.")
    values = _narrowed(values, is_complete)
    return Points(values, is_complete, columns, with_gaps, left, common or ".")


def _narrowed(values: Doubles, is_complete: Bools) -> Numbers:
    """The complete rows. As doubles, short whole numbers would be far larger than their text."""
    with np.errstate(invalid="ignore"):
        short = values.astype(np.int16)
    kept = short if (short == values).all(where=is_complete[:, None]) else values
    return kept if is_complete.all() else kept.compress(is_complete, axis=0)


def _mark_shown(counts: Longs) -> str | None:
    points, commas = (counts[kinds].sum() for kinds in _SHOWING.values())
    return "," if commas > points else "." if points else None


def _values(table: Table, marks: dict[int, str]) -> Doubles:
    """Of these columns, with these decimal marks. A cell that is no number is NaN."""
    values, columns = np.empty((table.height, len(marks))), list(marks)
    for rows, frame in table.blocks():
        for mark in set(marks.values()):
            axes = [axis for axis, column in enumerate(columns) if marks[column] == mark]
            cells = pl.concat([frame.to_series(columns[axis]) for axis in axes])
            values[rows, axes] = numbers_in(cells, mark).reshape(len(axes), -1).T
    return values


def _check_cells(table: Table, values: Doubles, column: int, mark: str, *, is_sure: bool) -> None:
    wrong = [Kind.AMOUNT, Kind.MISTYPED, Kind.WORD, *_SHOWING["," if mark == "." else "."]]
    wrong += [] if is_sure else [_EITHER_WAY[mark]]
    if table.counts[wrong, column].any():
        kinds = kinds_of((cells := table.column(column)).to_frame())[:, 0]
        row = int(np.isin(kinds, wrong).argmax())
        cause = f"is not a number. Correct it, or leave the column out with --ignore {column + 1}."
        if kinds[row] == _EITHER_WAY[mark]:
            cause = "may have a decimal or a thousands mark. Add --decimal point or comma."
        elif kinds[row] < Kind.BLANK:
            cause = f"is not a number with the decimal mark {mark!r}, as the others are."
        elif (row < 10 and np.isnan(values[row]).all()) or not (row or table.header):
            cause += f" If the row has names or units, add --header-row {table.row_number(row)}."
        raise table.error(row, column, f"{cells[row].strip()[:40]!r} {cause}")


def _check_for_totals(table: Table, values: Doubles) -> None:
    """Refuse a row near the end that is named as, and holds, the sums or means of those above."""
    end = next(table.blocks(-1))[1].tail(min(5, max(len(values) - 2, 0)))
    is_named = pl.concat(end.get_columns()).str.contains(_TOTAL).fill_null(value=False).to_numpy()
    for row, column in np.argwhere(is_named.reshape(end.width, end.height).T).tolist():
        row -= len(end)
        above, given = np.ma.masked_invalid(values[:row]), values[row]
        fits = np.isclose([above.sum(axis=0), above.mean(axis=0)], given, 0.01, 0).any(axis=0)
        if fits.any() and 2 * fits.sum() >= np.isfinite(given).sum():
            raise table.error(row, column, "the row holds totals or means. Remove it.")
