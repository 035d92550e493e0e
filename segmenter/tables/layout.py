"""A table's separator and header, from its first lines. Where they are in doubt, it asks."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import compress
from pathlib import Path
from statistics import median_high
from typing import NamedTuple

import numpy as np

from segmenter.errors import InputError
from segmenter.tables.cells import Kind, holds_numbers, is_number, kinds_in, tally

Row = list[str]

_YEARS = range(1800, 2200)


class Dialect(NamedTuple):
    separator: str
    padded: bool = False  # spaces after a separator are not part of the cell

    def rows(self, lines: Iterable[str], *, strict: bool = False) -> Iterator[Row]:
        return csv.reader(
            lines, delimiter=self.separator, skipinitialspace=self.padded, strict=strict
        )


SPACES = Dialect(" ", padded=True)


def find_dialect(path: Path, lines: list[str]) -> Dialect:
    """The one that shows the most digits in numbers. `csv.Sniffer` splits `1,5;2,5` at commas."""
    text = "".join(lines)
    dialects = [Dialect(mark) for mark in "\t;,|" if mark in text]
    dialects += [Dialect(mark, padded=True) for mark in "\t;,|" if f'{mark} "' in text]
    dialects += [Dialect("\t"), SPACES]  # one column comes before spaces, as 1 000 is one number
    digits, split = {}, {}
    for dialect in dict.fromkeys(dialects):
        rows: list[Row] = []
        with suppress(csv.Error):
            rows.extend(dialect.rows(lines))
        if dialect == SPACES:  # the spaces in `Lot 12 b,1` are part of a cell
            rows = [row for row in rows if not re.search(r"[\t;|]|[^\d],|,[^\d]", " ".join(row))]
        rows = [
            row for row in rows if not any(re.search(r'([\t;,|]|^ +)"[^"]*$', cell) for cell in row)
        ]
        numbers = (
            cell
            for pair in zip(rows, is_number(kinds_in(rows)), strict=True)
            for cell in compress(*pair)
        )
        digits[dialect] = len(re.sub(r"\D", "", "".join(numbers)))
        split[dialect] = sum(len(row) > 1 for row in rows) * (dialect != SPACES)
    best = max(digits, key=lambda dialect: (digits[dialect], split[dialect]))
    for other in digits:  # as when a text column holds lists, like 10|20|30
        if digits[other] and split[other] > split[best] > 0 and other.separator != best.separator:
            raise InputError(
                f"{path}: its cells may be separated by {other.separator!r} or by "
                f"{best.separator!r}. Say which with --separator."
            )
    return best


def find_header(path: Path, head: dict[int, Row], *, may_be_decimals: bool) -> tuple[int, int]:
    """The row numbers of the header (0 if there is none) and of the first data.

    `head` has the first filled rows, by number. The header is the first row that names the most
    columns of numbers, so a row below it stays data whatever it holds.
    """
    numbers, rows = list(head), list(head.values())
    kinds = kinds_in(rows)
    with_numbers = np.flatnonzero(is_number(kinds).any(axis=1))
    if not len(with_numbers):
        return numbers[0], numbers[0] + 1
    width = median_high(len(rows[row]) for row in with_numbers)
    numeric = [
        column for column in range(width) if holds_numbers(tally(kinds[with_numbers, column]))
    ]
    values = is_number(kinds[:, numeric]).sum(axis=1)
    above = range(int(np.argmax(2 * values > values.max())))
    words = [len({rows[row][c] for c in numeric if kinds[row, c] == Kind.WORD}) for row in above]
    is_lone = (kinds[:, 1:] == Kind.BLANK).all(axis=1) & (width > 1)

    def fitness(row: int) -> tuple[int, bool, bool]:
        is_set_off = row > 0 and numbers[row] - 1 not in head
        return words[row], len(rows[row]) >= width, is_set_off and words[row] > 1

    if naming := [row for row in above if words[row] and not values[row] and not is_lone[row]]:
        header = max(naming, key=fitness)
        for row in range(header):  # a title must not look like a row of the table
            is_joined = numbers[header] - numbers[row] == header - row and len(rows[row]) >= width
            if is_joined and (words[row] > 1 or (values[row] and not words[row])):
                raise _header_in_doubt(path, numbers[header])
        return numbers[header], numbers[header] + 1

    first = next((row for row in above if not (is_lone[row] and words[row])), len(above))
    if _look_like_names([[row[c] for c in numeric if c < len(row)] for row in rows[first:]]):
        raise _header_in_doubt(path, numbers[first])
    lines = "\n".join(map(",".join, rows[first:])) + "\n"
    if (
        may_be_decimals
        and re.fullmatch(r"(-?\d+,\d+\n)+", lines)
        and (first or re.search(r",0\d", lines))
    ):
        raise InputError(
            f"{path}, row {numbers[first]}: '{lines.split()[0]}' may be one number or two. "
            "Add --separator ';' for one, or --separator ',' for two."
        )
    return 0, numbers[first]


def _header_in_doubt(path: Path, number: int) -> InputError:
    return InputError(
        f"{path}, row {number}: this row may name the columns. If so, add --header-row {number}; "
        "if not, give the row that does, or --header-row 0 for none."
    )


def _look_like_names(rows: list[Row]) -> bool:
    """Whether the first row counts up, as 0, 1, 2 or years or wavelengths do, unlike the others."""
    first, *others = (
        [int(cell) for cell in row]
        if all(re.fullmatch(r"\s*-?\d{1,18}\s*", cell) for cell in row)
        else []
        for row in rows
    )
    if len(first) < 2 or len(others) < 2 or min(np.diff(first)) < 1:
        return False
    if not any(others):
        return first[0] in (0, *_YEARS) or len(others) >= 10
    if all(number in _YEARS for number in first):
        return not any(row and row[0] in _YEARS for row in others)
    counting = [len(row) >= 5 and set(np.diff(row)) == {1} for row in (first, *others)]
    return counting[0] and not any(counting[1:])
