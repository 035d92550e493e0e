"""Choosing a table's columns of numbers, and reading them as points."""

import re
from collections.abc import Sequence
from statistics import mode
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from segmenter.arrays import Bools, Doubles, Numbers
from segmenter.atomic import plain_name
from segmenter.errors import InputError
from segmenter.segmentation.column_names import are_measurements
from segmenter.tables.cells import NUMBER, hold_numbers, matches, number, numbers_in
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
    notations = _notations(sample, table.separator, mark)
    chosen = dict.fromkeys([find_column(table, name) for name in use] or every)
    ignored = (every - chosen.keys()) | {find_column(table, name) for name in ignore}
    left = dict.fromkeys(ignored, "ignored") | ({} if truth is None else {truth: "the truth"})
    left = left if use else _with_reasons(left, table, sample, _parsed(sample, notations))
    columns, left = [column for column in chosen if column not in left], dict(sorted(left.items()))
    if not columns:
        reasons = listed([f"{names[column]} ({reason})" for column, reason in left.items()])
        raise InputError(f"{table.path} has no column of numbers to cluster on: {reasons}.")
    values = _read_numbers(table, columns, notations[columns])
    _check_for_totals(table, values)
    is_complete = np.logical_not(np.isnan(values).any(axis=1))
    with_gaps = [names[column] for column in np.compress(np.isnan(values).any(axis=0), columns)]
    if not is_complete.any():
        cause = f"no row has a number in all of {listed(with_gaps)}"
        raise InputError(f"{table.path}: {cause}. Use --ignore.")
    values = values[is_complete] if with_gaps else values
    return Points(values, is_complete, columns, with_gaps, left, mode(notations[columns])[0])


def _notations(sample: pl.DataFrame, separator: str, mark: str | None) -> NDArray[np.str_]:
    """Each column's decimal mark is the one that reads more of its cells, or else of the table's.

    The other mark stands for thousands only if it must: among numbers like 1.5, or where nothing
    shows the decimal mark, 1,234 could as well be a little over one.
    """
    leads = matches(sample, number(".,")).sum(axis=0) - matches(sample, number(",.")).sum(axis=0)
    leads *= hold_numbers(sample)
    votes = np.where(leads, leads, leads.sum() or (-1 if separator == ";" else 1))
    marks = np.where(votes < 0 if mark is None else [mark == ","] * len(votes), ",.", ".,")
    are_sure = matches(sample, ".*[.,].*[.,].*").any(axis=0) | ((leads == 0) & leads.any())
    return marks if mark else np.where(are_sure, marks, marks.astype("U1"))


def _parsed(frame: pl.DataFrame, notations: NDArray[np.str_]) -> Doubles:
    values = np.empty(frame.shape)
    for notation in set(notations):
        values[:, notations == notation] = numbers_in(frame[:, notations == notation], notation)
    return values


def _with_reasons(
    left: dict[int, str], table: Table, sample: pl.DataFrame, values: Doubles
) -> dict[int, str]:
    """Add the columns that are not clustered on unless the user asks, and why."""
    names, reasons, counters = table.names, {}, {}
    of_segments = are_measurements([name for name in names if not _EARLIER.fullmatch(name)])
    are_numbers, are_whole = hold_numbers(sample), (np.floor(values) < values).sum(axis=0) == 0
    for column in set(range(len(names))) - left.keys():
        name, cells = names[column], values[:, column]
        is_index = column == 0 and table.header and not table.header[0].strip()  # from pandas or R
        if not are_numbers[column]:
            reasons[column] = "empty" if np.isnan(cells).all() else "text"
        elif _EARLIER.fullmatch(name):
            reasons[column] = "earlier clusters"
        elif of_segments and not _APPEARANCE.fullmatch(name):
            reasons[column] = "not a segment's size, mean or shape"
        elif are_whole[column] and _are_codes(sample.to_series(column)):
            reasons[column] = "codes with leading zeros"
        elif are_whole[column] and (is_index or _IDENTIFIER.fullmatch(name)):
            reasons[column] = "identifiers"
        elif are_whole[column] and _number_the_rows(cells[np.isfinite(cells)]):
            counters[column] = "row numbers"
    has_others = len(left | reasons | counters) < len(names)
    return left | reasons | (counters if has_others else {})


def _are_codes(cells: pl.Series) -> bool:
    """Whether zeros pad whole numbers to the longest's length, as in postcodes. A stray 07 is 7."""
    lengths = (digits := cells.str.extract(r"(\d+)")).str.len_chars()
    return digits.filter(lengths == lengths.max()).str.contains(r"^0\d").any()


def _number_the_rows(values: Doubles) -> bool:
    """Whether they count up or down, or are dense without a tie, as no measurements would be."""
    if len(values) < _SHORTEST_COUNT or abs(values).max() > 2**53:
        return False
    steps = np.diff(values if values[0] <= values[-1] else values[::-1])
    # A count that starts again, as for each picture or subject, needs more steps of 1.
    least = min(len(steps) / 2, _SHORTEST_COUNT) if (steps > 0).all() else 0.8 * len(steps)
    gaps = np.diff(np.sort(values)).astype(np.int64)
    is_dense = gaps.all() and (gaps == np.gcd.reduce(gaps)).sum() >= _UNLIKELY
    return bool((steps == 1).sum() >= least or is_dense)


def _read_numbers(table: Table, columns: list[int], notations: NDArray[np.str_]) -> Numbers:
    """With NaN for gaps. While they are short whole numbers, a short type holds them."""
    values: Numbers = np.zeros((table.height, len(columns)), np.int8)
    for rows, frame in table.blocks():
        block = _parsed(frame[:, columns], notations)
        for row, axis in np.argwhere(np.isinf(block))[:1].tolist():
            raise _bad_cell(table, frame[row], rows.start + row, columns[axis], notations[axis])
        is_long = ((np.floor(block) < block) | (abs(block) > 2**24)).any()
        needed = np.float64 if is_long else np.int8 if (abs(block) < 2**7).all() else np.float32
        values = values.astype(np.promote_types(values.dtype, needed), copy=False)
        values[rows] = block
    return values


def _bad_cell(table: Table, cells: pl.DataFrame, row: int, column: int, marks: str) -> InputError:
    cell, fix = cells[:, [column]], "Correct it, or add --decimal point or --decimal comma."
    cause = f"is not a number. Correct it, or leave the column out with --ignore {column + 1}."
    if matches(cell, number(marks)).item():
        cause = "is too large."
    elif matches(cell, number(".,")).item() and matches(cell, number(",.")).item():
        cause = f"may have a decimal or a thousands mark. {fix}"
    elif matches(cell, NUMBER).item():
        cause = f"is not a number with the decimal mark '{marks[0]}' alone. {fix}"
    elif (row < 10 and not matches(cells, NUMBER).any()) or not (row or table.header):
        cause += f" If the row has names or units, add --header-row {table.row_number(row)}."
    return table.error(row, column, f"{cell.item().strip()[:40]!r} {cause}")


def _check_for_totals(table: Table, values: Numbers) -> None:
    """Refuse a row near the end that is named as, and holds, the sums or means of those above."""
    end = next(table.blocks(-1))[1].tail(min(5, max(len(values) - 2, 0)))
    for row, column in (np.argwhere(matches(end, _TOTAL)) - (len(end), 0)).tolist():
        above = np.ma.masked_invalid(values[:row].astype(np.float64))
        fits = np.isclose([above.sum(axis=0), above.mean(axis=0)], values[row], 0.01, 0).any(axis=0)
        if fits.any() and 2 * fits.sum() >= np.isfinite(values[row]).sum():
            raise table.error(row, column, "the row holds totals or means. Remove it.")
