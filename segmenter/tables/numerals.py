"""Which cells are numbers, with either decimal mark."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import filterfalse, islice

import numpy as np

from segmenter.arrays import Doubles

MARKS = (".", ",")
_SAMPLE = 30
_OTHER = {".": ",", ",": "."}
_SPACERS = " \u00a0\u202f\u2009'’"
_NUMBER = {
    mark: re.compile(
        rf"[-+−]?(?:(?:\d+|[1-9]\d{{0,2}}([{other}{_SPACERS}])\d{{3}}(?:\1\d{{3}})*)(?:[{mark}]\d*)?"
        rf"|[{mark}]\d+)(?:[eE][-+−]?\d+)?"
    )
    for mark, other in _OTHER.items()
}
_PLAIN = {
    mark: str.maketrans({mark: ".", "−": "-"} | dict.fromkeys(other + _SPACERS))
    for mark, other in _OTHER.items()
}
_AMOUNT = re.compile(r"[-(<>~$€£¥\s]*(.*?)[-)%$€£¥\s]*", re.DOTALL)
_WITH_UNIT = re.compile(r"\s*[-+−]?\d+([.,]\d+\s?|\s)([^\d\s]{1,4})\s*")
_MISSING = re.compile(r"|[-–?.]+|n/?a|nan|null|none|[-+]?inf(inity)?|#[\w/]+[!?]|#n/a", re.I)
_GARBLED = re.compile(r"[-+−.,\s]*\d[-+.,\d\s]*[a-z]?[.,\d]*", re.I)
_EITHER_WAY = re.compile(r"\s*[-+−]?[1-9]\d{0,2}[.,]\d{3}\s*")
_CODE = re.compile(r"^ *0\d+ *$", re.MULTILINE)


def value_of(cell: str, mark: str) -> float:
    """NaN if the cell is not a number with this decimal mark."""
    cell = cell.strip()
    return float(cell.translate(_PLAIN[mark])) if _NUMBER[mark].fullmatch(cell) else math.nan


def is_number(cell: str) -> bool:
    return any(_NUMBER[mark].fullmatch(cell.strip()) for mark in MARKS)


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(cell.strip()))


def is_word(cell: str) -> bool:
    """Whether a cell is text, and not a number that is missing or mistyped."""
    return not (is_missing(cell) or _is_amount(cell) or _GARBLED.fullmatch(cell.strip()))


def reads_either_way(cell: str) -> bool:
    """As 1,234 does: a little over one, or over a thousand."""
    return bool(_EITHER_WAY.fullmatch(cell))


def _is_amount(cell: str) -> bool:
    """Also true of $5, 5% and (5), which must not pass for text."""
    found = _AMOUNT.fullmatch(cell) if len(cell) < 400 else None
    return bool(found and is_number(found[1]))


def holds_numbers(cells: Sequence[str]) -> bool:
    """Whether a column is meant as numbers, judged on a sample of its filled cells."""
    sample = list(filterfalse(is_missing, cells[:: len(cells) // _SAMPLE + 1]))
    if len(sample) < _SAMPLE // 2:
        sample = list(islice(filterfalse(is_missing, cells), _SAMPLE))
    amounts = sum(map(_is_amount, sample))
    if not amounts:
        units = {found and found[2] for found in map(_WITH_UNIT.fullmatch, sample)}
        return len(units) == 1 and None not in units
    return 3 * amounts >= len(sample) and amounts >= sum(map(is_word, sample))


def holds_codes(cells: Sequence[str]) -> bool:
    """Whether a column has whole numbers with leading zeros, as postcodes do. A stray 07 is 7."""
    text = "\n".join(cells)
    codes = [] if "." in text or "," in text else _CODE.findall(text)
    if not codes:
        return False
    return 2 * len(codes) > len(cells) or len({len(cell.strip()) for cell in cells} - {0}) == 1


def values_of(cells: Sequence[str], mark: str) -> Doubles:
    """`value_of` each cell, or infinity where that overflows."""
    text = "\n".join(cells)
    if _OTHER[mark] not in text and "_" not in text and text.count("\n") < len(cells):
        plain = cells if mark == "." else text.replace(",", ".").split("\n")
        with suppress(ValueError):
            return np.fromiter(map(float, plain), np.float64, len(cells))
    return np.array([value_of(cell, mark) for cell in cells])


def mark_shown(cells: Sequence[str]) -> str | None:
    """The decimal mark that most of the first telling cells of a column need, if any does."""
    text = "".join(cells)
    if "." not in text and "," not in text:
        return None
    votes = []
    for cell in cells:
        if ("." in cell or "," in cell) and not reads_either_way(cell):
            votes += [mark for mark in MARKS if not math.isnan(value_of(cell, mark))]
            if len(votes) >= 15:
                break
    return max(votes, key=votes.count, default=None)
