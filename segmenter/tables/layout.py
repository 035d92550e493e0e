"""A table's separator and header, from its first rows. Where they are in doubt, it asks."""

import re
from itertools import compress
from pathlib import Path

import numpy as np
import polars as pl

from segmenter.arrays import Doubles
from segmenter.errors import InputError
from segmenter.tables.cells import AMOUNT, JOINT, NUMBER, VALUE, cells_of, hold_numbers, matches


def find_separator(path: Path, start: str) -> str:
    """The one that leaves the most digits in numbers. `csv.Sniffer` splits `1,5;2,5` at commas."""
    lines = re.findall(r"(\t*\S[^\r\n]{,9999})[^\r\n]*", re.sub(r'"[^"]*"', '"', start))[:200]
    last, is_number = "".join(lines[-1:]).strip(" "), re.compile(f" *{NUMBER} *").fullmatch
    marks = "\t;,| " if " " in last and not re.search(r"[\t;|]|\D,|,\D", last) else "\t;,|"
    reach = {mark: sum(mark in line for line in lines) for mark in marks}
    numbers = {mark: "".join(filter(is_number, mark.join(lines).split(mark))) for mark in marks}
    best = max(marks, key=lambda mark: (sum(map(str.isdigit, numbers[mark])), reach[mark]))
    rivals = [mark for mark in "\t;,|" if numbers[mark] and reach[mark] > reach[best] > 0]
    if best in last and all(map(is_number, lines[1:] or lines)):  # as in a lone column of 1,5
        is_odd = re.search(r",0\d", start) if is_number(lines[0]) else best not in lines[0]
        rivals = [";"] if is_odd or best == " " else []
    if rivals:
        fix = f"Add --separator {best!r} or --separator {rivals[0]!r}"
        raise InputError(f"{path}: {last[:40]!r} can be split in two ways. {fix}.")
    return best


def find_header(path: Path, head: pl.Series) -> tuple[int, int]:
    """The header's row number, or 0 if there is none, and how many rows are above the data.

    Of the rows just above the numbers, the header is the first with the most names. What is above
    it is a title, unless that could be data or the header too.
    """
    lengths = head.str.count_matches(JOINT).to_numpy() + 1
    rows = cells_of(head, range(lengths.max()))
    is_name, is_amount = ~matches(rows, VALUE), matches(rows, AMOUNT)
    is_filled, has_amount = ~matches(rows, ""), is_amount.sum(axis=1) > 0
    if not has_amount.any() or not (is_numeric := hold_numbers(rows.filter(has_amount))).any():
        hint = "If numbers begin further down, add --header-row N, or --header-row 0 for none"
        raise InputError(f"{path} is empty, or has no column of numbers in its first rows. {hint}.")
    values, filled = (is_filled & ~is_name)[:, is_numeric].sum(axis=1), is_filled.sum(axis=1)
    is_short = lengths < np.median(filled[has_amount])
    is_title = (filled == 0) | (is_short & is_name[:, 0] & (filled == 1))
    is_above = np.cumsum(2 * values > values.max()) == 0  # of the first row that is mostly numbers
    # A row's label is no name, and a date or prose after a comma is half of one.
    names = (is_name * (2 - matches(rows, r"[ \d].*")))[:, 1:].sum(axis=1) + 1
    has_number = (is_amount & ~is_name)[:, is_numeric].any(axis=1)
    names *= (is_name[:, is_numeric].sum(axis=1) > values) & ~has_number & is_above & ~is_title
    if names.any():
        parts, last = np.cumsum(filled == 0), np.flatnonzero(names)[-1]
        is_apart = (parts < parts[last]) & (filled[last + 1] > 0)  # unless all rows are set apart
        row = int(np.argmax(names * ~is_apart))
        may_be_data = (values > 0) & ~(is_name[:, 0] & is_numeric[0])  # Gain,3 is not, above x,y
        may_belong = may_be_data | ((2 * names > names[row]) & (filled > 1))
        may_belong[is_apart] = names[is_apart] >= max(names[row], 2)
        may_belong = (may_belong & ~is_short) | ((filled > 1) & ~is_name.any(axis=1))
        given = set(compress(head[row].split(JOINT), is_numeric)) - {""}  # low,low,low is one name
        if not may_belong[:row].any() and len(given) > (is_numeric.sum() > 2):
            return row + 1, row + 1
    else:
        row = int(is_title.argmin())
        numbers = rows[row:].explode().str.strip_chars().cast(float, strict=False).to_numpy()
        if not _may_be_names(numbers.reshape(-1, len(is_numeric))[:, is_numeric]):
            return 0, row
    fix = f"If so, add --header-row {row + 1}; else give the row that does, or --header-row 0"
    raise InputError(f"{path}, row {row + 1}: this row may name the columns. {fix} for none.")


@np.errstate(all="ignore")
def _may_be_names(values: Doubles) -> bool:
    """Whether the first row alone runs as pandas' 0, 1, 2 does, or years, doses or wavelengths."""
    values = values[:, np.isfinite(values[0])]  # row numbers have a name above them, or nothing
    runs = (np.diff(values) * np.sign(np.diff(values[0]).sum()) > 0).all(axis=1)
    whole, short = ((values == values.round(places)).all(axis=1) for places in (0, 1))
    height, width = values.shape
    years = runs & whole & (abs(values - 2000) < 200).all(axis=1)
    traits = [(values == range(width)).all(axis=1), years]
    if width > 1 and (height > 10 or values[0].min() >= 100):  # else it may be chance
        traits += [runs & whole, whole & (values[0, 0] != 0), runs[0] & short, runs & (width > 5)]
    return height > 2 and [0] in (np.flatnonzero(trait).tolist() for trait in traits)
