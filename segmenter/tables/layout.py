"""A table's separator and header, from its first rows. Where they are in doubt, it asks."""

import re
from pathlib import Path
from typing import NoReturn

import numpy as np
import polars as pl

from segmenter.arrays import Doubles
from segmenter.errors import InputError
from segmenter.tables.cells import GAP, NO_WORD, NUMBER, frame_of, hold_numbers, matches, numbers_in


def find_separator(path: Path, start: str) -> str:
    """The one that leaves the most digits in numbers. `csv.Sniffer` splits `1,5;2,5` at commas."""
    lines = re.findall(r"\t*\S[^\r\n]*", re.sub(r'"[^"]*"', '"', start)) or [""]
    last = lines[-1].strip(" ")
    has_spaces = " " in last and not re.search(r"[\t;|]|\D,|,\D", last)
    reach = {mark: sum(mark in line for line in lines) for mark in "\t;,|" + " " * has_spaces}
    digits = {mark: sum(map(str.isdigit, "".join(_numbers(lines, mark)))) for mark in reach}
    best = max(reach, key=lambda mark: (digits[mark], reach[mark]))
    for rival in "\t;,|":
        if digits[rival] and reach[rival] > reach[best] > 0:  # as in 1,10|20|30
            cause = f"its cells may be separated by {rival!r} or by {best!r}"
            raise InputError(f"{path}: {cause}. Say which with --separator.")
    unsplit = _numbers(lines, "\n")  # as a single column of 1,5 or 1 200 would be
    is_odd = re.search(r",0\d", start) if unsplit == lines else best not in lines[0]
    if (is_odd or best == " ") and best in last and unsplit in (lines, lines[1:]):
        cause = f"{last!r} may be one number or two. Add --separator"
        raise InputError(f"{path}: {cause} ';' for one, or --separator {best!r} for two.")
    return best


def _numbers(lines: list[str], separator: str) -> list[str]:
    cells = pl.Series(separator.join(lines).split(separator))
    return cells.filter(matches(cells.to_frame(), NUMBER)[:, 0]).to_list()


def find_header(path: Path, head: list[list[str]]) -> tuple[int, int]:
    """The header's row number, or 0 if there is none, and how many rows are above the data.

    The header is the first row with the most words over the columns of numbers. A row above it
    is a title only if it can't belong to the table, or if an empty row sets it apart.
    """
    lengths = np.array([len(row) for row in head], int)
    frame = frame_of(head, lengths.max(initial=1))
    is_blank, is_number = matches(frame, ""), matches(frame, NUMBER)
    is_word, is_unknown = ~matches(frame, NO_WORD), matches(frame, GAP) & ~is_blank
    is_empty = np.asarray(is_blank.all(axis=1))
    is_numeric = hold_numbers(frame.filter(np.asarray(is_number.any(axis=1))))
    if not is_numeric.any():
        row = int(np.append(is_empty, False).argmin())
        return (row + 1, row + 1) if is_word[row : row + 1].all() else _ask(path, row + 1)
    numbers, words, unknowns = np.sum([is_number, is_word, is_unknown], axis=2, where=is_numeric)
    start = np.argmax(2 * numbers > numbers.max())  # the data begin here at the latest
    is_short = lengths <= np.flatnonzero(~is_blank[start])[-1]
    is_title = is_empty | (is_short & is_word[:, 0] & is_blank[:, 1:].all(axis=1))
    is_heading = is_word[:, 0] & ~(is_number | is_word | is_unknown)[:, 1:].any(axis=1)
    may_belong = ~(is_empty | is_short | is_heading)
    naming = np.flatnonzero(((numbers == 0) & (words > unknowns) & ~is_title)[:start]).tolist()
    if not naming:
        row = int(is_title.argmin())
        is_odd = _may_be_names(numbers_in(frame[row:, is_numeric], "."))
        return _ask(path, row + 1) if is_odd else (0, row)
    row = max(naming, key=lambda row: (may_belong[row], words[row]))
    for top in np.flatnonzero(may_belong[:row]):
        if is_empty[row + 1] or not is_empty[top:row].any():  # the table may be double-spaced
            _ask(path, row + 1)
    return row + 1, row + 1


def _ask(path: Path, row: int) -> NoReturn:
    raise InputError(
        f"{path}, row {row}: this row may name the columns. If so, add --header-row {row}; "
        "if not, give the row that does, or --header-row 0 for none."
    )


def _may_be_names(values: Doubles) -> bool:
    """Whether the first row alone counts up, as 0, 1, 2 or wavelengths or years do."""
    rises = (values == values.round()).all(axis=1) & (values[:, 1:] > values[:, :-1]).all(axis=1)
    are_years = rises & (abs(values - 2000) < 200).all(axis=1)
    is_telling = values[0, 0] == 0 or len(values) > 10  # else it may well be chance
    is_alone = (is_telling and rises.sum() == 1) or (are_years[0] and are_years.sum() == 1)
    return bool(len(values) > 2 and values.shape[1] > 1 and rises[0] and is_alone)
