"""Choosing a table's columns of numbers, and reading them as points."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from segmenter.arrays import Bools, Doubles, Longs, Numbers
from segmenter.atomic import plain_name
from segmenter.errors import InputError
from segmenter.segmentation.column_names import are_measurements
from segmenter.tables.cells import (
    NUMBER,
    columns_of,
    find_notations,
    hold_numbers,
    matches,
    numbers_in,
)
from segmenter.tables.table import Table

LABEL_COLUMN = "cluster"
_EARLIER = re.compile(rf"{LABEL_COLUMN}(_previous)*")
_IDENTIFIER = re.compile(r"(?i:unnamed: 0|(.*[_ ])?id)|.*[a-z]I[dD]")
_APPEARANCE = re.compile(r"area|mean_.*|elongation")  # the others place a segment, or repeat these
_TOTAL = r"(?i)\W*(grand )?(tota+l[es]?|sum(me|a)?|gesamt|average|mean|mittelwert|moyenne)\W*"
_SHORTEST_COUNT = 5  # 1, 2, 3, 4 could well be measurements
_UNLIKELY = 14  # neighbouring values without a tie; measurements do that once in a thousand


class Points(NamedTuple):
    values: Numbers  # of the complete rows
    is_complete: Bools  # of each of the table's rows
    columns: list[int]
    with_gaps: list[str]  # the names of those that have any
    left: dict[int, str]  # why each other column is not used
    mark: str  # the decimal mark of most columns


def find_column(table: Table, wanted: str) -> int:
    """By name, or else by number from 1, or `last`."""
    names, folded = table.names, plain_name(wanted.strip())
    found = [column for column, name in enumerate(names) if name == wanted]
    found = found or [column for column, name in enumerate(names) if plain_name(name) == folded]
    if len(found) > 1:
        raise InputError(f"{table.path} has several columns named {wanted!r}. Give its number.")
    place = str(len(names)) if wanted in ("last", "-1") else wanted
    if found or (place.isdecimal() and 1 <= float(place) <= len(names)):
        return found[0] if found else int(place) - 1
    hint = f"Give a number from 1 to {len(names)}, or one of the names: {listed(names)}."
    raise InputError(f"{table.path} has no column {wanted!r}. {hint}")


def listed(names: Sequence[str]) -> str:
    if len(names) > 30:
        return f"{', '.join(names[:10])}, ..., {names[-1]} ({len(names):,} columns)"
    return ", ".join(names)


def select_points(
    table: Table, *, use: Sequence[str], ignore: Sequence[str], truth: int | None, mark: str | None
) -> Points:
    """The arguments are the command's flags. The columns are judged by a sample of their cells."""
    names, every, sample = table.names, range(len(table.names)), table.sample()
    notations = find_notations(sample, table.separator, mark)
    chosen = dict.fromkeys([find_column(table, name) for name in use] or every)
    ignored = (every - chosen.keys()) | {find_column(table, name) for name in ignore}
    left = dict.fromkeys(ignored, "ignored") | ({} if truth is None else {truth: "the truth"})
    left = left if use else _with_reasons(left, table, sample, numbers_in(sample, *notations))
    columns, left = [column for column in chosen if column not in left], dict(sorted(left.items()))
    if not columns:
        reasons = listed([f"{names[column]} ({reason})" for column, reason in left.items()])
        raise InputError(f"{table.path} has no column of numbers to cluster on: {reasons}.")
    values, is_complete, gaps = _read_numbers(table, columns, notations[:, columns])
    with_gaps = [names[columns[axis]] for axis in np.flatnonzero(gaps)]
    if not is_complete.any():
        cause = f"no row has a number in all of {listed(with_gaps)}"
        raise InputError(f"{table.path}: {cause}. Use --ignore.")
    values = values[is_complete] if with_gaps else values
    mark = "," if notations[0, columns].mean() > 0.5 else "."
    return Points(values, is_complete, columns, with_gaps, left, mark)


def _with_reasons(
    left: dict[int, str], table: Table, sample: pl.Series, values: Doubles
) -> dict[int, str]:
    """Add the columns that are not clustered on unless the user asks, and why."""
    names, reasons, counters = table.names, {}, {}
    of_segments = are_measurements([name for name in names if not _EARLIER.fullmatch(name)])
    are_numbers, are_whole = hold_numbers(sample), (np.floor(values) < values).sum(axis=0) == 0
    are_codes = are_whole & _hold_codes(sample)
    for column in set(range(len(names))) - left.keys():
        name, cells = names[column], values[:, column]
        is_index = column == 0 and table.header and not table.header[0].strip()  # from pandas or R
        if not are_numbers[column]:
            reasons[column] = "empty" if np.isnan(cells).all() else "text"
        elif _EARLIER.fullmatch(name):
            reasons[column] = "earlier clusters"
        elif of_segments and not _APPEARANCE.fullmatch(name):
            reasons[column] = "not a segment's size, mean or shape"
        elif are_codes[column]:
            reasons[column] = "codes with leading zeros"
        elif are_whole[column] and (is_index or _IDENTIFIER.fullmatch(name)):
            reasons[column] = "identifiers"
        elif are_whole[column] and _number_the_rows(cells[np.isfinite(cells)]):
            counters[column] = "row numbers"
    has_others = len(left | reasons | counters) < len(names)
    return left | reasons | (counters if has_others else {})


def _hold_codes(rows: pl.Series) -> Bools:
    """Where zeros pad whole numbers to the longest's length, as in postcodes. A stray 07 is 7."""
    digits = rows.explode().str.extract(r"(\d+)").str.len_chars().fill_null(0)
    lengths = digits.to_numpy().reshape(len(rows), -1)
    return np.asarray((matches(rows, r"\D*0\d.*") & (lengths == lengths.max(axis=0))).any(axis=0))


def _number_the_rows(values: Doubles) -> bool:
    """Whether they count, or are evenly spread without a tie, and either in order or dense."""
    if len(values) < _SHORTEST_COUNT or abs(values).max() > 2**53:
        return False
    steps = np.diff(values if values[0] <= values[-1] else values[::-1])
    gaps, is_ordered = np.diff(np.sort(values)).astype(np.int64), (steps > 0).all()
    # A count that starts again, as for each picture or subject, needs more steps of 1.
    is_count = (steps == 1).mean() >= (0.6 if is_ordered else 0.8)
    # Rows that are dropped at random seldom leave a wider gap; clusters do.
    is_even = gaps.all() and gaps.max() < (np.log(len(gaps)) + 4) * gaps.mean()
    is_dense = (gaps == np.gcd.reduce(gaps)).sum() >= _UNLIKELY
    return bool(is_count or (is_even and (is_dense or (is_ordered and len(values) >= 10))))


def _read_numbers(
    table: Table, columns: list[int], notations: Bools
) -> tuple[Numbers, Bools, Longs]:
    """The values, in the shortest type that fits, the complete rows, and each column's gaps."""
    values: Numbers = np.zeros((table.height, len(columns)), np.int8)
    is_complete, gaps = np.empty(table.height, bool), np.zeros(len(columns), int)
    for place, rows in table.blocks():
        block = numbers_in(columns_of(rows, columns), *notations)
        for row, axis in np.argwhere(np.isinf(block))[:1].tolist():
            raise _bad_cell(table, rows[row : row + 1], place.start + row, columns[axis])
        is_gap, block = np.isnan(block), np.nan_to_num(block)
        is_complete[place], gaps = ~is_gap.any(axis=1), gaps + is_gap.sum(axis=0)
        largest = abs(block).max() if (block == np.floor(block)).all() else np.inf
        needed = np.min_scalar_type(-1 - int(largest)) if largest < 2**31 else np.dtype(float)
        values = values.astype(np.promote_types(values.dtype, needed), copy=False)
        values[place] = block
    _check_for_totals(table, values, table.height - gaps, rows, ~is_gap)
    return values, is_complete, gaps


@np.errstate(over="ignore", invalid="ignore")
def _check_for_totals(
    table: Table, values: Numbers, counts: Longs, last: pl.Series, is_given: Bools
) -> None:
    """Refuse a last row of sums, and one near the end that holds sums or means and says so."""
    is_named = matches(last.tail(5), _TOTAL)
    for row in range(-min(len(is_named), table.height - 2), 0):
        if (given := is_given[row]).any() and (row == -1 or is_named[row].any()):
            sums, above = values[:row].sum(axis=0), counts - is_given[row:].sum(axis=0)
            fits = np.isclose([sums, sums / above.clip(min=1)], values[row], 0.01, 0)[:, given]
            is_sum = fits[0].all() and (values[row] > values[:row].max(axis=0))[given].all()
            is_said = is_named[row].any() and fits.any(axis=0).mean() >= 0.5
            if is_said or (is_sum and table.height > 10):  # in fewer rows it may be chance
                cause = "the row holds totals or means. Remove it."
                raise table.error(row, int(is_named[row].argmax()), cause)


def _bad_cell(table: Table, cells: pl.Series, row: int, column: int) -> InputError:
    text, are_numbers = cells[0][column].strip(), matches(cells, NUMBER)[0]
    cause = f"is not a number. Correct it, or leave the column out with --ignore {column + 1}."
    if are_numbers[column] and re.search(r"[eE]\+?\d{3}|\d{300}", text):
        cause = "is too large."
    elif are_numbers[column]:
        fix = "Correct it, or add --decimal point or --decimal comma."
        cause = f"is not a number with a clear decimal mark. {fix}"
    elif (row < 10 and not are_numbers.any()) or (row == 0 and not (column and table.header)):
        flag = f"--header-row {table.row_number(row)}"
        cause += f" If the row has names or units, add {flag}; if a later one has, give its number."
    return table.error(row, column, f"{text[:40]!r} {cause}")
