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
    is a title only if it can't belong to the table, or is set apart and no rival to the header.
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
    is_lone = ~(is_number | is_word | is_unknown)[:, 1:].any(axis=1)
    may_belong = ~(is_empty | is_short | (is_lone & (is_word[:, 0] | ~is_numeric[0])))
    naming = np.flatnonzero(((numbers == 0) & (words > unknowns) & ~is_title)[:start]).tolist()
    if not naming:
        row = int(is_title.argmin())
        is_odd = _may_be_names(numbers_in(frame[row:, is_numeric], "."))
        return _ask(path, row + 1) if is_odd else (0, row)
    opens_block = may_belong & np.r_[False, is_empty[:-2] & ~is_empty[2:], False]
    row = max(naming, key=lambda row: (may_belong[row], words[row], opens_block[row]))
    for top in np.flatnonzero(may_belong[:row]):  # with an empty row below, it's double-spaced
        if is_empty[row + 1] or not is_empty[top:row].any() or words[top] == words[row]:
            _ask(path, row + 1)
    return row + 1, row + 1


def _ask(path: Path, row: int) -> NoReturn:
    fix = f"If so, add --header-row {row}; else give the row that does, or --header-row 0 for none"
    raise InputError(f"{path}, row {row}: this row may name the columns. {fix}.")


def _may_be_names(cells: Doubles) -> bool:
    """Whether the first row is pandas' 0, 1, 2, or alone runs as years or wavelengths do."""
    values = cells[:, np.isfinite(cells[0])]  # row numbers have a word above them, or nothing
    rises, falls = ((way[:, 1:] > way[:, :-1]).all(axis=1) for way in (values, -values))
    counts = rises & (values == values.round()).all(axis=1)
    years = counts & (abs(values - 2000) < 200).all(axis=1)
    runs = (rises | falls) & (len(set(np.diff(values[0]).round())) == 1)  # in even steps
    traits = [years, counts, runs] if 0 in values[0, :1] or len(values) > 10 else [years]
    is_alone = cells.shape[1] > 1 and any(np.flatnonzero(trait).tolist() == [0] for trait in traits)
    is_range = cells.shape[1] > 2 and values[0, :3].tolist() in ([0, 1], [0, 1, 2])
    return len(cells) > 2 and (is_alone or is_range)
