"""Reading a table's columns as numbers."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from segmenter.arrays import Doubles
from segmenter.errors import InputError
from segmenter.tables.cells import (
    EITHER_WAY,
    GAPS,
    OTHER_MARK,
    SHOWING,
    Kind,
    is_number,
    numbers_in,
    tally,
)
from segmenter.tables.table import Table

_TOTAL = r"(?i)^\s*(grand )?(totals?|sum|summe|gesamt|totale|totaal|suma|average|mean):?\s*$"
_MARK_NAMES = {".": "point", ",": "comma"}


def read_numbers(table: Table, columns: Sequence[int], given: str | None) -> tuple[Doubles, str]:
    """The columns' values, with NaN for gaps, and the decimal mark of most of them."""
    counts = [tally(table.kinds[column]) for column in columns]
    votes = [{mark: int(count[kinds].sum()) for mark, kinds in SHOWING.items()} for count in counts]
    shown = [max(vote, key=vote.__getitem__) if any(vote.values()) else None for vote in votes]
    common = next(filter(None, shown)) if len(set(shown) - {None}) == 1 else None
    usual = "," if table.dialect.separator == ";" else "."
    marks = [given or own or common or usual for own in shown]
    for column, count, own, mark in zip(columns, counts, shown, marks, strict=True):
        readable = [Kind.CODE, Kind.WHOLE, *EITHER_WAY.values(), *SHOWING[mark], *GAPS]
        if count[readable].sum() < count.sum():
            raise _bad_cell(
                table, int(np.isin(table.kinds[column], readable).argmin()), column, mark
            )
        # Among numbers like 1.5, a lone 1,234 is as likely a slip as a thousand.
        is_settled = given or (count[SHOWING[mark][1]] if own else common)
        if not is_settled and count[doubtful := EITHER_WAY[OTHER_MARK[mark]]]:
            row = int(np.argmax(table.kinds[column] == doubtful))
            cause = f"{table.column(column)[row].strip()!r} may have a decimal or a thousands mark."
            raise table.error(row, column, f"{cause} Add --decimal point or --decimal comma.")
    values = values_of(table, columns, marks)
    for row, axis in np.argwhere(np.isinf(values))[:1].tolist():
        raise table.error(row, columns[axis], "the number is too large.")
    return values, given or common or "."


def values_of(table: Table, columns: Sequence[int], marks: Sequence[str]) -> Doubles:
    """Unchecked: a cell that is no number is NaN."""
    values = np.empty((len(table.row_numbers), len(columns)))
    for rows, frame in table.blocks() if columns else ():
        for mark in set(marks):
            axes = [axis for axis, each in enumerate(marks) if each == mark]
            cells = pl.concat([frame.to_series(columns[axis]) for axis in axes])
            values[rows, axes] = numbers_in(cells, mark).reshape(len(axes), -1).T
    return values


def check_for_totals(table: Table, values: Doubles) -> None:
    """Refuse a last row that is named as, and holds, the others' sums or means."""
    if len(values) < 3 or not (table.kinds[:, -1] == Kind.WORD).any():
        return
    sums = np.array([np.nansum(column) for column in values[:-1].T])
    means = sums / np.isfinite(values[:-1]).sum(axis=0).clip(min=1)
    if np.isclose([sums, means], values[-1], 1e-3, 0).any():
        *_, (_, last) = table.blocks()
        for column in pl.Series(last.row(-1), dtype=pl.String).str.contains(_TOTAL).arg_true():
            raise table.error(
                -1, column, "the row holds totals or means, which are no point. Remove it."
            )


def _bad_cell(table: Table, row: int, column: int, mark: str) -> InputError:
    cell, are_numbers = table.column(column)[row].strip(), is_number(table.kinds[:, row])
    cause = f"{cell[:40] + '...' * (len(cell) > 40)!r} is not a number"
    if are_numbers[column]:
        cause += f" with a decimal {_MARK_NAMES[mark]}, as the others are"
    fix = f"Correct it, or leave the column out with --ignore {column + 1}."
    if row < 10 and not (are_numbers.any() and (row or table.header)):
        fix += f" If the row names the columns, add --header-row {table.row_numbers[row]}."
    return table.error(row, column, f"{cause}. {fix}")
