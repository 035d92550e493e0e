"""Finding where a table's numbers begin, below any title and header."""

import re
from itertools import pairwise, takewhile, zip_longest
from pathlib import Path

from segmenter.errors import InputError
from segmenter.tables.numerals import holds_numbers, is_number, is_word

Row = tuple[str, ...]

_YEARS = range(1800, 2200)
_MANY_ROWS = 10
_LONG_COUNT = 5  # a row of 1, 2, 3, 4 could well be a point


def find_header(path: Path, rows: dict[int, Row], may_be_decimals: bool) -> tuple[int, int] | None:
    """The row numbers of the header (0 if there is none) and of the first data.

    `rows` are the first filled ones, by number. None if they have no column of numbers. A doubtful
    row is left among the data, where it gets a message.
    """
    with_numbers = [row for row in rows.values() if any(map(is_number, row))]
    columns = list(zip_longest(*with_numbers, fillvalue=""))
    # A column that few rows reach belongs to a title or to a row that is too long.
    width = sorted(map(len, with_numbers))[len(with_numbers) // 2] if with_numbers else 0
    numeric = [index for index in range(width) if holds_numbers(columns[index])]
    if not numeric:
        return None
    cells = {n: [row[i] if i < len(row) else "" for i in numeric] for n, row in rows.items()}
    counts = {number: sum(map(is_number, row)) for number, row in cells.items()}
    # Details of an export may hold a number, but not in most of the columns.
    enough = max(counts.values()) // 2 + 1
    above = list(takewhile(lambda number: counts[number] < enough, rows))

    def holds_names(number: int) -> bool:
        named = cells[number][numeric[0] == 0 :]  # the column of row labels often has no name
        words = sum(map(is_word, cells[number]))
        return not counts[number] and words >= (1 if all(map(str.strip, named)) else 2)

    if named_rows := [number for number in above if holds_names(number)]:
        header = named_rows[-1]
        # Words right below the names are bad data. A title ends before the names do.
        while header - 1 in named_rows and _reach(rows[header - 1]) >= _reach(rows[header]):
            header -= 1
        return header, header + 1

    def is_title(number: int) -> bool:
        first, *rest = rows[number]
        return is_word(first) and not "".join(rest).strip() and (numeric[0] == 0 or not rest)

    titles = list(takewhile(is_title, above))
    first, *others = list(rows)[len(titles) :]
    if _look_like_labels(cells[first], [cells[number] for number in others]):
        raise InputError(
            f"{path}, row {first}: these numbers may be the columns' names. "
            f"If so, add --header-row {first}; if not, add --header-row 0."
        )
    lines = [",".join(rows[number]) for number in (first, *others)]
    is_one_column = all(re.fullmatch(r"-?\d+,\d+", line) for line in lines)
    is_hinted = first - 1 in titles or any(re.search(r",0\d", line) for line in lines)
    if may_be_decimals and is_one_column and is_hinted:
        raise InputError(
            f"{path}, row {first}: '{','.join(rows[first])}' may be one number or two. "
            "Add --separator ';' for one, or --separator ',' for two."
        )
    return 0, first


def _reach(row: Row) -> int:
    return max(index for index, cell in enumerate(row) if cell.strip())


def _look_like_labels(first: list[str], others: list[list[str]]) -> bool:
    """Whether a row counts up, as 0, 1, 2 or years or wavelengths do, unlike any other row."""
    labels = _whole(first)
    if len(labels) < 2 or len(others) < 2:
        return False
    if len(labels) >= _LONG_COUNT and labels[0] in (0, 1) and _counts(labels):
        return not any(_counts(row) for row in map(_whole, others) if row)
    if labels[0] == 0 and _counts(labels):
        return not any(map(_whole, others))
    if not all(a < b for a, b in pairwise(labels)):
        return False
    if len(others) >= _MANY_ROWS and not any(_whole([cell]) for row in others for cell in row):
        return True
    are_years = all(n in _YEARS for n in labels)
    return are_years and not any(n in _YEARS for row in others for n in _whole(row)[:1])


def _counts(numbers: list[int]) -> bool:
    return all(b == a + 1 for a, b in pairwise(numbers))


def _whole(cells: list[str]) -> list[int]:
    """Empty unless all the cells are whole numbers."""
    are_whole = all(re.fullmatch(r"\s*-?\d{1,18}\s*", cell) for cell in cells)
    return [int(cell) for cell in cells] if are_whole else []
