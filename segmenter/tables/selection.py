"""The points of a table: its chosen columns, in the rows that have them all."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bools, Doubles
from segmenter.errors import InputError
from segmenter.tables.columns import find_column, listed, numbers_the_rows, reasons_to_leave
from segmenter.tables.numerals import check_for_totals, read_numbers
from segmenter.tables.table import Table


class Points(NamedTuple):
    values: Doubles  # of the complete rows
    is_complete: Bools  # of each of the table's rows
    columns: list[int]
    with_gaps: list[int]  # those of the columns that have any
    left: dict[int, str]  # why each other column is not used
    mark: str  # the decimal mark of most columns


def select_points(
    table: Table, *, use: Sequence[str], ignore: Sequence[str], truth: int | None, mark: str | None
) -> Points:
    """The arguments are the command's flags."""
    chosen, everything = [find_column(table, name) for name in use], range(len(table.kinds))
    left = (
        dict.fromkeys(set(everything) - set(chosen), "ignored") if use else reasons_to_leave(table)
    )
    left |= {find_column(table, name): "ignored" for name in ignore}
    left |= {} if truth is None else {truth: "the truth"}
    columns = [column for column in dict.fromkeys(chosen or everything) if column not in left]
    names = table.names
    if not columns:
        reasons = listed([f"{names[column]} ({left[column]})" for column in sorted(left)])
        raise InputError(f"{table.path} has no column of numbers to cluster on: {reasons}.")
    values, mark = read_numbers(table, columns, mark)
    check_for_totals(table, values)
    counters = [] if use else [axis for axis, each in enumerate(values.T) if numbers_the_rows(each)]
    if 0 < len(counters) < len(columns):
        left |= {columns[axis]: "row numbers" for axis in counters}
        values, columns = np.delete(values, counters, axis=1), [c for c in columns if c not in left]
    is_gap = np.isnan(values)
    with_gaps = [columns[axis] for axis in np.flatnonzero(is_gap.any(axis=0))]
    is_complete = np.logical_not(is_gap.any(axis=1))
    if not is_complete.any():
        gappy = listed([names[column] for column in with_gaps])
        raise InputError(f"{table.path}: no row has a number in all of {gappy}. Use --ignore.")
    values = values[is_complete] if with_gaps else values
    return Points(values, is_complete, columns, with_gaps, dict(sorted(left.items())), mark)
