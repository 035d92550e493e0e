"""A table's separator and header, from its first rows. Where they are in doubt, it asks."""

import re
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np
import polars as pl

from segmenter.errors import InputError
from segmenter.tables.cells import Kind, frame_of, hold_numbers, is_number, kinds_of, tally


class Dialect(NamedTuple):
    separator: str
    is_padded: bool  # spaces after a separator are not part of the cell
    line_end: str


def find_dialect(path: Path, text: TextIO, separator: str | None) -> Dialect:
    """From the start of the text, which is then rewound."""
    start = re.sub(r'"[^"]*"', '"', "".join(islice(text, 200)))
    text.seek(0)
    separator = separator or _find_separator(path, re.findall(r"\t*\S[^\r\n]*", start))
    is_padded = separator == " " or f'{separator} "' in start
    return Dialect(separator, is_padded, "\r\n" if "\r" in start else "\n")


def _find_separator(path: Path, lines: list[str]) -> str:
    """The one that leaves the most digits in numbers. `csv.Sniffer` splits `1,5;2,5` at commas."""
    marks, last = [mark for mark in "\t;,|" if mark in "".join(lines)], "".join(lines[-1:])
    if not re.search(r"[\t;|]|[^\d\s],|,\D", last):  # it may be one column, or aligned ones
        marks += "\t " if " " in last.strip() else "\t"
    digits = {mark: sum(map(str.isdigit, "".join(_numbers(lines, mark)))) for mark in marks}
    reach = {mark: sum(mark in line for line in lines) for mark in marks}
    best = max(marks, key=lambda mark: (digits[mark], reach[mark]))
    for rival in marks:
        if rival != " " and digits[rival] and reach[rival] > reach[best] > 0:  # as in 1,10|20|30
            cause = f"its cells may be separated by {rival!r} or by {best!r}"
            raise InputError(f"{path}: {cause}. Say which with --separator.")
    unsplit = _numbers(lines, "\n")  # as a single column of 1,5 or 1 200 would be
    is_odd = re.search(r",0\d", "\n".join(lines)) if unsplit == lines else best not in lines[0]
    if (is_odd or best == " ") and best in last and unsplit in (lines, lines[1:]):
        cause = f"{last!r} may be one number or two. Add --separator"
        raise InputError(f"{path}: {cause} ';' for one, or --separator {best!r} for two.")
    return best


def _numbers(lines: list[str], separator: str) -> list[str]:
    cells = pl.Series(separator.join(lines).split(separator))
    return cells.filter(is_number(kinds_of(cells.to_frame()))[:, 0]).to_list()


def find_header(path: Path, head: list[list[str]]) -> tuple[int, int]:
    """The header's row number, or 0 if there is none, and how many rows are above the data.

    The header is the first row with words over the most columns of numbers, so a row below it
    stays data whatever it holds.
    """
    lengths = np.array([len(row) for row in head], int)
    frame = frame_of(head, lengths.max(initial=1))
    is_filled = (kinds := kinds_of(frame)) != Kind.BLANK
    filled, has_numbers = is_filled.sum(axis=1), is_number(kinds).any(axis=1)
    is_numeric = hold_numbers(tally(kinds[has_numbers]))
    if not is_numeric.any():
        return (first := int(np.append(filled > 0, True).argmax()) + 1), first
    cells, width = kinds[:, is_numeric], np.quantile(lengths[has_numbers], 0.5, method="higher")
    numbers, words = is_number(cells).sum(axis=1), (cells == Kind.WORD).sum(axis=1)
    gaps = (cells == Kind.NOT_AVAILABLE).sum(axis=1)
    is_title = (filled == 1) & (kinds[:, 0] == Kind.WORD) & (words == 1) & (width > 1)
    is_naming = (words > gaps) & (numbers == 0) & ~is_title
    is_like_data = (lengths >= width) & (numbers + gaps > 0)
    if naming := np.flatnonzero(is_naming[: np.argmax(2 * numbers > numbers.max())]).tolist():
        ends = (is_filled * np.arange(frame.width)).max(axis=1)
        ends = ends.clip(max=np.median(ends[has_numbers]))  # a remark beside a row doesn't count
        row = max(naming, key=lambda row: (words[row], ends[row]))
        # A title that looks like a row of the table must have an empty row below it.
        if not any(is_like_data[top] and filled[top:row].all() for top in range(row)):
            return row + 1, row + 1
    else:
        row = int(np.argmax((filled > 0) & ~is_title))
        if not _may_be_names(frame[row:, is_numeric]):
            return 0, row
    raise InputError(
        f"{path}, row {row + 1}: this row may name the columns. If so, add --header-row {row + 1}; "
        "if not, give the row that does, or --header-row 0 for none."
    )


def _may_be_names(rows: pl.DataFrame) -> bool:
    """Whether the first row alone counts up, as 0, 1, 2 or years or wavelengths do."""
    whole = rows.select(pl.all().str.strip_chars().cast(pl.Int64, strict=False)).to_numpy()
    rises = np.asarray((np.diff(whole) > 0).all(axis=1))
    are_years = (abs(whole - 2000) < 200).all(axis=1)
    is_unlike = np.isnan(whole[1:]).any(axis=1).all() or (rows.width > 4 and rises.sum() == 1)
    is_odd = is_unlike and (whole[0, 0] == 0 or len(rows) > 10)
    is_odd |= are_years[0] and not are_years[1:].any()
    return bool(len(rows) > 2 and rows.width > 1 and rises[0] and is_odd)
