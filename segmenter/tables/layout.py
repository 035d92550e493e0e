"""A table's separator and header, from its first rows. Where they are in doubt, it asks."""

import re
from itertools import compress
from pathlib import Path
from typing import NoReturn

import numpy as np
import polars as pl

from segmenter.arrays import Doubles
from segmenter.errors import InputError
from segmenter.tables.cells import AMOUNT, GAP, NO_WORD, NUMBER, hold_numbers, matches, rows_of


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

    The header is the row above the data with the most words over the columns of numbers. The rows
    above it are a title, unless one of them could be data or the header itself.
    """
    lengths = np.array([len(row) for row in head], int)
    rows = rows_of(head or [[]], lengths.max(initial=1))
    is_filled, is_amount = ~matches(rows, ""), matches(rows, AMOUNT)
    is_numeric = hold_numbers(rows.filter(np.asarray(is_amount.any(axis=1) | ~is_amount.any())))
    if not is_numeric.any():
        hint = "If numbers begin further down, add --header-row N, or --header-row 0 for none"
        raise InputError(f"{path} is empty, or has no column of numbers in its first rows. {hint}.")
    is_gap, is_word = is_filled & matches(rows, GAP), ~matches(rows, NO_WORD)
    amounts, gaps, words = np.sum([is_amount, is_gap, is_word], axis=2, where=is_numeric)
    start = np.argmax(2 * (amounts + gaps) > amounts.max())  # the data begin here at the latest
    filled, width = is_filled.sum(axis=1), np.flatnonzero(is_filled[start])[-1] + 1
    is_title = (filled == 0) | ((lengths < width) & is_word[:, 0] & (filled == 1))
    naming = np.flatnonzero(((amounts == 0) & (words > gaps) & ~is_title)[:start]).tolist()
    if not naming:
        row = int(is_title.argmin())
        is_value = matches(rows, rf"{NUMBER}|\d+[.,]\d+\D*")
        is_label = is_word | (matches(rows, r"\d.*") & ~is_value)  # 450 nm, or a date
        if is_numeric.sum() > 1 and is_label[row, is_numeric].all():
            return row + 1, row + 1
        values = rows[row:].explode().str.strip_chars().cast(pl.Float64, strict=False).to_numpy()
        values = values.reshape(-1, len(is_numeric))
        return _ask(path, row + 1) if _may_be_names(values[:, is_numeric]) else (0, row)
    parts = np.cumsum(filled == 0)  # an empty row sets a title apart, unless one follows every row
    variety = [len(set(compress(cells, is_numeric))) for cells in head]  # low,low names nothing
    row = max(naming, key=lambda n: (lengths[n] >= width, words[n], variety[n], parts[n]))
    is_apart = (parts < parts[row]) & (filled[row + 1] > 0)
    is_setting = is_word[:, 0] & is_numeric[0] & (filled > 1)  # as Gain,3 is, above x,y
    may_be_data = (amounts + gaps > 0) & ~is_setting
    may_name = (amounts == 0) & (words > 0) & (filled >= max(width - 1, 2))
    is_rival = may_name & (words == words[row]) & (is_setting[:row].sum() < 2)
    is_prose = np.array([", " in ",".join(cells) for cells in head])  # as Survey, spring is
    is_rival &= is_prose <= is_prose[row]
    may_belong = np.where(is_apart, is_rival, may_be_data | may_name) & (lengths >= width)
    is_doubtful = may_belong[:row].any() or (variety[row] == 1 and words[row] > 2)
    return _ask(path, row + 1) if is_doubtful else (row + 1, row + 1)


def _ask(path: Path, row: int) -> NoReturn:
    fix = f"If so, add --header-row {row}; else give the row that does, or --header-row 0 for none"
    raise InputError(f"{path}, row {row}: this row may name the columns. {fix}.")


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
    is_alone = any(np.flatnonzero(trait).tolist() == [0] for trait in traits)
    if values[0, :3].tolist() in ([0], [0, 1], [0, 1, 2]):
        return len(cells) > 2 and (is_alone or cells.shape[1] > min(2, values.shape[1]))
    return len(cells) > 2 and is_alone and cells.shape[1] > 1
