"""Choosing a table's columns of numbers, and reading them as points."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from segmenter.arrays import Bools, Doubles, Longs, Numbers
from segmenter.atomic import plain_name
from segmenter.errors import InputError
from segmenter.phrases import listed
from segmenter.segmentation.column_names import are_measurements
from segmenter.tables import cells
from segmenter.tables.cells import matches
from segmenter.tables.table import Table

LABEL_COLUMN = "cluster"
_EARLIER = f"{LABEL_COLUMN}(_previous)*"
_IDENTIFIER = r"(?i:unnamed: 0|(.*[_ ])?id)|.*[a-z]I[dD]"
_APPEARANCE = "area|mean_.*|elongation"  # the others place a segment, or repeat these
_SUMS = "(grand )?tota+l[es]?|sum(me|a)?|gesamt"
_TOTAL = rf"(?i)\W*({_SUMS}|av(era)?ge?|mean|mittelwert|durchschnitt|moyenne|media|promedio)\W*"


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
    place = str(len(names)) if wanted in ("last", "-1") else wanted
    found = [column for column, name in enumerate(names) if name == wanted]
    found = found or [column for column, name in enumerate(names) if plain_name(name) == folded]
    found = found or [column for column in range(len(names)) if str(column + 1) == place]
    if len(found) != 1:
        cause = f"has {'several columns named' if found else 'no column'} {wanted!r}"
        raise InputError(f"{table.path} {cause}. Give its number, or one of {listed(names)}.")
    return found[0]


def select_points(
    table: Table, *, use: Sequence[str], ignore: Sequence[str], truth: int | None, mark: str | None
) -> Points:
    """The arguments are the command's flags. The columns are judged by a sample of their cells."""
    names, every = table.names, np.arange(len(table.names))
    sample = pl.concat(rows for _, rows in table.blocks(most=5))
    notations = cells.find_notations(sample, table.separator, mark)
    chosen = dict.fromkeys([find_column(table, name) for name in use] or every.tolist())
    kept = chosen.keys() - {find_column(table, name) for name in ignore}
    reasons = {"the truth": every == truth, "ignored": ~np.isin(every, list(kept))}
    if not use:
        _add_reasons(reasons, table, sample, cells.numbers_in(sample, *notations))
    left = {n: why for n, why in enumerate(np.select([*reasons.values()], [*reasons], "")) if why}
    if not (columns := [column for column in chosen if column not in left]):
        causes = listed([f"{names[column]} ({reason})" for column, reason in left.items()])
        raise InputError(f"{table.path} has no column of numbers to cluster on: {causes}.")
    values, is_complete, gaps = _read_numbers(table, columns, notations[:, columns])
    _refuse_totals(table, sample, values, gaps)
    with_gaps = [names[columns[axis]] for axis in np.flatnonzero(gaps)]
    if not is_complete.any():
        cause = f"no row has a number in all of {listed(with_gaps)}"
        raise InputError(f"{table.path}: {cause}. Use --ignore.")
    mark = "," if notations[0, columns].mean() > 0.5 else "."
    values = values[is_complete] if with_gaps else values
    return Points(values, is_complete, columns, with_gaps, left, mark)


def _add_reasons(reasons: dict[str, Bools], table: Table, rows: pl.Series, values: Doubles) -> None:
    """Which columns are not clustered on unless the user asks. The first reason counts."""
    names = pl.Series(table.names).reshape((-1, 1))
    is_earlier, is_identifier = matches(names, _EARLIER)[:, 0], matches(names, _IDENTIFIER)[:, 0]
    is_unnamed = np.array([not name.strip() for name in table.header or table.names])
    is_identifier[0] |= is_unnamed[0]  # from pandas or R
    is_whole = np.asarray(~(np.floor(values) < values).any(axis=0))
    of_segments = are_measurements(names.explode().filter(~is_earlier).to_list())
    reasons |= {
        "empty": np.asarray(np.isnan(values).all(axis=0)),
        "unnamed and mostly empty": is_unnamed & (np.isnan(values).mean(axis=0) > 0.5),
        "text": ~cells.hold_numbers(rows),
        "earlier clusters": is_earlier,
        "not a segment's size, mean or shape": of_segments & ~matches(names, _APPEARANCE)[:, 0],
        "codes with leading zeros": is_whole & cells.hold_codes(rows),
        "identifiers": is_whole & is_identifier,
    }
    is_count = is_whole & [_number_the_rows(column[abs(column) < 2**53]) for column in values.T]
    if not np.any([*reasons.values(), is_count], axis=0).all():  # else they are all there is
        reasons["row numbers"] = is_count


def _number_the_rows(values: Doubles) -> bool:
    """Whether they count, or are evenly spread without a tie, and either in order or dense."""
    if len(values) < 5:  # 1, 2, 3, 4 could well be measurements
        return False
    steps = np.diff(values if values[0] <= values[-1] else values[::-1])
    gaps, is_ordered = np.diff(np.sort(values)), (steps > 0).all()
    # A count that starts again, as for each picture or subject, needs more steps of 1.
    is_count = (steps == 1).mean() >= (0.6 if is_ordered else 0.8)
    # Rows that are dropped at random seldom leave a wider gap; clusters do.
    widest = (np.log(len(gaps)) + 4) * gaps.mean()
    is_dense = (gaps == gaps.min()).sum() >= 14  # measurements would have a tie by then
    # Unlike sorted salaries, what is left of a count starts near 0 or has two neighbours.
    is_thinned = abs(values.min()) < widest or gaps.min() == np.gcd.reduce(gaps.astype(int))
    is_thinned &= is_ordered and len(values) >= 10
    return bool(is_count or (gaps.all() and gaps.max() < widest and (is_dense or is_thinned)))


@np.errstate(all="ignore")
def _read_numbers(table: Table, used: list[int], notations: Bools) -> tuple[Numbers, Bools, Longs]:
    """The values, in the shortest type that fits, the complete rows, and each column's gaps."""
    values: Numbers = np.zeros((table.height, len(used)), np.int8)
    is_complete, gaps = np.empty(table.height, bool), np.zeros(len(used), int)
    for place, rows in table.blocks(used):
        block = cells.numbers_in(rows, *notations)
        if place.start == 0 and table.may_have_units:  # they are gaps, up to the first value
            is_value = matches(rows[:8], f"{cells.VALUE}|{cells.AMOUNT}") & ~np.isnan(block[:8])
            is_units = np.arange(len(block)) < is_value.any(axis=1).argmax()
            block = np.where(is_units[:, None], np.nan, block)
        for row, axis in np.argwhere(np.isinf(block))[:1].tolist():
            raise _bad_cell(table, rows[row : row + 1], axis, place.start + row, used[axis])
        is_gap, block = np.isnan(block), np.nan_to_num(block)
        is_complete[place], gaps = ~is_gap.any(axis=1), gaps + is_gap.sum(axis=0)
        while not np.array_equal(block.astype(values.dtype), block):
            values = values.astype(np.int16 if values.dtype == np.int8 else float)
        values[place] = block
    return values, is_complete, gaps


@np.errstate(all="ignore")
def _refuse_totals(table: Table, sample: pl.Series, values: Numbers, gaps: Longs) -> None:
    """Sums at the end show by their size, and means by a name that no row further up has."""
    named, total = matches(sample, _TOTAL), values.sum(axis=0)
    for row, is_named in enumerate(named[-8:] & ~named[:-8].any(axis=0), -len(named[-8:])):
        above, is_given, sums = values[:row], values[row] != 0, total - values[row:].sum(axis=0)
        fits = np.isclose([sums, sums / (len(above) - gaps)], values[row], 0.01)[:, is_given]
        is_sum = row == -1 and len(above) >= 10 and fits[0].all()  # in fewer rows it may be chance
        is_sum = is_sum and (values[row] > above.max(axis=0)).any()
        if is_sum or (is_named.any() and len(above) > 1 and fits.any(axis=0).mean() >= 0.5):
            raise table.error(row, is_named.argmax(), "the row holds totals or means. Remove it.")


def _bad_cell(table: Table, texts: pl.Series, axis: int, row: int, column: int) -> InputError:
    text, are_numbers = texts[0][axis].strip(), matches(texts, cells.NUMBER)[0]
    cause = f"is not a number. Correct it, remove the row, or add --ignore {column + 1}."
    if are_numbers[axis] and re.search(r"[eE]\+?\d{3}|\d{300}", text):
        cause = "is too large."
    elif are_numbers[axis]:
        flags = ", or add --decimal point or --decimal comma" * bool(re.search(r"\D\d{3}$", text))
        cause = f"has no clear decimal mark. Correct it{flags}."
    elif matches(texts, cells.AMOUNT)[0, axis] and re.search("[%$€£¥]", text):
        cause = f"is not a number. Format the column without its unit, or --ignore {column + 1}."
    elif (row == 0 and not table.header) or (row < 10 and not matches(texts, r".*\d.*").any()):
        flag = f"--header-row {table.row_number(row)}"
        cause += f" If the row has the names, add {flag}; if another has, give its number."
    return table.error(row, column, f"{text[:40]!r} {cause}")
