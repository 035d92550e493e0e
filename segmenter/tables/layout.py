"""A table's separator and header, from its first rows. Where they are in doubt, it asks."""

import re
from pathlib import Path

import numpy as np
import polars as pl

from segmenter.arrays import Doubles
from segmenter.errors import InputError
from segmenter.tables.cells import AMOUNT, GAP, NUMBER, hold_numbers, matches, rows_of


def find_separator(path: Path, start: str) -> str:
    """The one that leaves the most digits in numbers. `csv.Sniffer` splits `1,5;2,5` at commas."""
    lines = re.findall(r"(\t*\S[^\r\n]{,9999})[^\r\n]*", re.sub(r'"[^"]*"', '"', start)) or [""]
    last = lines[-1].strip(" ")
    marks = "\t;,| " if " " in last and not re.search(r"[\t;|]|\D,|,\D", last) else "\t;,|"
    reach = {mark: sum(mark in line for line in lines) for mark in marks}
    digits = {mark: sum(map(str.isdigit, "".join(_numbers(lines, mark)))) for mark in marks}
    best = max(marks, key=lambda mark: (digits[mark], reach[mark]))
    rivals = [mark for mark in "\t;,|" if digits[mark] and reach[mark] > reach[best] > 0]
    unsplit = _numbers(lines, "\n")  # as a single column of 1,5 or 1 200 would be
    is_odd = re.search(r",0\d", start) if unsplit == lines else best not in lines[0]
    if (is_odd or best == " ") and best in last and unsplit in (lines, lines[1:]):
        rivals = [";"]
    if rivals:
        fix = f"Add --separator {best!r} or --separator {rivals[0]!r}"
        raise InputError(f"{path}: {last[:40]!r} can be split in two ways. {fix}.")
    return best


def _numbers(lines: list[str], separator: str) -> list[str]:
    cells = pl.Series(separator.join(lines).split(separator))
    return cells.filter(matches(cells.reshape((-1, 1)), NUMBER)[:, 0]).to_list()


def find_header(path: Path, head: list[list[str]]) -> tuple[int, int]:
    """The header's row number, or 0 if there is none, and how many rows are above the data.

    The header is the first row with the most words over the columns of numbers, so words below it
    are bad cells. The rows above it are a title, unless the nearest could be a row of the table.
    """
    rows = rows_of(head or [[]], max([1, *map(len, head)]))
    is_filled, is_amount = ~matches(rows, ""), matches(rows, AMOUNT)
    is_numeric = hold_numbers(rows.filter(np.asarray(is_amount.any(axis=1) | ~is_amount.any())))
    if not is_numeric.any():
        hint = "If numbers begin further down, add --header-row N, or --header-row 0 for none"
        raise InputError(f"{path} is empty, or has no column of numbers in its first rows. {hint}.")
    is_word, filled = ~matches(rows, f"{NUMBER}|{GAP}"), is_filled.sum(axis=1)
    words, values = np.sum([is_word, is_filled & ~is_word], axis=2, where=is_numeric)
    start = np.argmax([*(2 * values > values.max())[:-1], True])  # the data begin by this row
    width = np.flatnonzero(is_filled[start]).max(initial=0) + 1
    is_short = np.array([len(cells) < width for cells in head])
    is_remark = (filled == 0) | (is_short & (filled == 1) & (values == 0))
    is_prose = np.array([", " in ",".join(cells) for cells in head])  # as Survey, spring is
    names = np.where(is_remark | (values > 0), 0, words - is_prose / 2)[:start]
    has_names = (names > 0).any()
    row = int(names.argmax() if has_names else is_remark.argmin())
    if has_names:
        is_row = np.where(values, words == 0, 2 * filled > max(width, 2)) & ~is_short & ~is_prose
        is_one_word = words[row] > 2 and len(set(head[row][1:])) == 1  # as in A,low,low,low
        is_doubtful = is_one_word or is_row[:row][-1 if filled[row + 1] else -2 :].any()
    else:
        cells = rows[row:].explode().str.strip_chars().cast(pl.Float64, strict=False).to_numpy()
        is_doubtful = _may_be_names(cells.reshape(-1, len(is_numeric))[:, is_numeric])
    if is_doubtful:
        fix = f"If so, add --header-row {row + 1}; else give the row that does, or --header-row 0"
        raise InputError(f"{path}, row {row + 1}: this row may name the columns. {fix} for none.")
    return (row + 1, row + 1) if has_names else (0, row)


@np.errstate(over="ignore", invalid="ignore")
def _may_be_names(cells: Doubles) -> bool:
    """Whether the first row is pandas' 0, 1, 2, or alone runs as years, doses or wavelengths do."""
    values = cells[:, np.isfinite(cells[0])]  # row numbers have a word above them, or nothing
    runs = (np.diff(values) * np.sign(np.diff(values[0]).sum()) > 0).all(axis=1)
    counts, short = ((values == values.round(places)).all(axis=1) for places in (0, 1))
    years = runs & counts & (abs(values - 2000) < 200).all(axis=1)
    is_even = len(set(np.diff(values[0]).round())) == 1
    traits = [years, runs & counts, runs & is_even, runs[0] & short]
    traits = traits if 0 in values[0, :1] or len(values) > 10 else [years]  # else it may be chance
    is_alone = cells.shape[1] > 1 and any(np.flatnonzero(trait).tolist() == [0] for trait in traits)
    is_range = cells.shape[1] > 2 and values[0, :3].tolist() in ([0, 1], [0, 1, 2])
    return len(cells) > 2 and (is_alone or is_range)
