"""Choosing a table's columns of numbers, and reading them as points."""

import math
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Doubles
from segmenter.errors import InputError
from segmenter.tables import numerals
from segmenter.tables.table import Table

LABEL_COLUMN = "cluster"
_IDENTIFIER = re.compile(r"(?i:unnamed: 0|(.*[_ ])?id)|.*[a-z]I[dD]")
_WHOLE = re.compile(r"\s*\d+([.,]0+)?\s*")
_COUNTER = re.compile(r"#|index|row|n[or]\.?", re.IGNORECASE)
_TOTAL = re.compile(
    r"(grand )?(totals?|sum|summe|gesamt|totale|totaal|suma|average|mean):?", re.IGNORECASE
)
_MARK_NAMES = {".": "point", ",": "comma"}


class Points(NamedTuple):
    values: Doubles
    columns: list[int]
    mark: str  # the decimal mark of most columns


def find_column(table: Table, wanted: str) -> int:
    """By name, or else by number from 1, or `last`."""

    def folded(name: str) -> str:
        return unicodedata.normalize("NFC", name).strip().casefold()

    names = [table.name(column) for column in range(len(table.columns))]
    matches = [column for column, name in enumerate(names) if name == wanted]
    matches = matches or [c for c, name in enumerate(names) if folded(name) == folded(wanted)]
    if len(matches) > 1:
        raise InputError(f"{table.path} has several columns named {wanted!r}. Give its number.")
    if matches:
        return matches[0]
    if wanted in ("last", "-1"):
        return len(names) - 1
    if wanted.isdecimal() and 1 <= float(wanted) <= len(names):
        return int(wanted) - 1
    raise InputError(
        f"{table.path} has no column {wanted!r}. Give a number from 1 to {len(names)}, "
        f"or one of the names: {listed(names)}."
    )


def listed(names: Sequence[str]) -> str:
    if len(names) > 30:
        return f"{', '.join(names[:3])}, ..., {names[-1]} ({len(names):,} columns)"
    return ", ".join(names)


def reason_to_leave(table: Table, column: int) -> str | None:
    """Why a column is not clustered on, unless the user asks for it."""
    cells = table.columns[column]
    if not numerals.holds_numbers(cells):
        return "empty" if all(map(numerals.is_missing, cells)) else "text"
    if numerals.holds_codes(cells):
        return "codes with leading zeros"
    if re.fullmatch(rf"{LABEL_COLUMN}(_previous)*", table.name(column)):
        return "earlier clusters"
    name = table.header[column].strip() if table.header else table.name(column)
    is_index = column == 0 and not name  # as pandas and R write it
    if (is_index or _IDENTIFIER.fullmatch(name)) and all(map(_WHOLE.fullmatch, cells)):
        return "identifiers"
    counting = enumerate(cells, cells[0].strip() == "1")
    if _COUNTER.fullmatch(name) and all(cell.strip() == f"{n:d}" for n, cell in counting):
        return "row numbers"
    return None


def read_points(table: Table, columns: list[int], mark: str | None = None) -> Points:
    """Every cell of `columns` must be a number. `mark` overrides the decimal mark they show."""
    marks = {c: mark or numerals.mark_shown(table.columns[c]) for c in columns}
    shown = [each for each in marks.values() if each]
    common = shown[0] if len(set(shown)) == 1 else None
    values = np.empty((len(columns), len(table.row_numbers)))
    for axis, column in enumerate(columns):
        chosen = marks[column] or _likely_mark(table, column, common)
        values[axis] = numerals.values_of(table.columns[column], chosen)
        if not (is_finite := np.isfinite(values[axis])).all():
            raise _bad_cell(table, int(is_finite.argmin()), column, chosen)
        if marks[column] and not mark:
            _check_thousands(table, column, chosen)
    _check_for_totals(table, values)
    return Points(np.ascontiguousarray(values.T), columns, common or ".")


def _likely_mark(table: Table, column: int, common: str | None) -> str:
    """For a column of whole numbers, or of numbers like 1,234 that don't show their mark."""
    cells, separator = table.columns[column], table.dialect.separator
    text = "".join(cells)
    written = [mark for mark in numerals.MARKS if mark in text]
    if common or not written:
        return common or "."
    if written == ["," if separator == ";" else "."]:
        return written[0]
    doubtful = (row for row, cell in enumerate(cells) if numerals.reads_either_way(cell))
    if (row := next(doubtful, None)) is not None:
        raise _doubtful_cell(table, row, column)
    return "."


def _check_thousands(table: Table, column: int, mark: str) -> None:
    """Among numbers like 1.5, a lone 1,234 is as likely a slip as a thousand."""
    cells, other = table.columns[column], "," if mark == "." else "."
    if other in "".join(cells):
        grouped = [row for row, cell in enumerate(cells) if other in cell]
        if all(numerals.reads_either_way(cells[row]) for row in grouped):
            raise _doubtful_cell(table, grouped[0], column)


def _doubtful_cell(table: Table, row: int, column: int) -> InputError:
    cause = f"{table.columns[column][row].strip()!r} may have a decimal or a thousands mark."
    return table.error(row, column, f"{cause} Add --decimal point or --decimal comma.")


def _bad_cell(table: Table, row: int, column: int, mark: str) -> InputError:
    cell = table.columns[column][row].strip()
    shown = repr(cell if len(cell) <= 40 else cell[:40] + "...")
    if not cell:
        cause = "the number is missing."
    elif math.isinf(numerals.value_of(cell, mark)):
        cause = f"{shown} is too large."
    elif numerals.is_number(cell):
        cause = f"{shown} is not a number with a decimal {_MARK_NAMES[mark]}, as the others are."
    else:
        cause = f"{shown} is not a number."
    fix = f"Correct it, or leave the column out with --ignore {column + 1}."
    has_numbers = any(numerals.is_number(cells[row]) for cells in table.columns)
    if row < 10 and not (has_numbers and (row or table.header)):
        fix += f" If the row names the columns, add --header-row {table.row_numbers[row]}."
    return table.error(row, column, f"{cause} {fix}")


def _check_for_totals(table: Table, values: Doubles) -> None:
    for column, cells in enumerate(table.columns):
        if len(cells) < 3 or not _TOTAL.fullmatch(cells[-1].strip()):
            continue
        sums = values[:, :-1].sum(axis=1)
        if np.isclose([sums, sums / (len(cells) - 1)], values[:, -1], 1e-3, 0).any():
            raise table.error(
                -1, column, "the row holds totals or means, which are no point. Remove it."
            )
