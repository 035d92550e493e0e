"""What each cell of a table holds: a number with either decimal mark, a gap, or text."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np
import polars as pl

from segmenter.arrays import Bools, Bytes, Doubles, Longs

OTHER_MARK = {".": ",", ",": "."}


class Kind(IntEnum):
    CODE = 0  # 007
    WHOLE = 1
    POINT_OR_THOUSANDS = 2  # 1.234
    POINT = 3
    COMMA_OR_THOUSANDS = 4  # 1,234
    COMMA = 5
    GROUPED_POINT = 6  # 1,234.5
    GROUPED_COMMA = 7  # 1.234,5
    BLANK = 8
    NOT_AVAILABLE = 9
    AMOUNT = 10  # $5, 5%, <5
    WITH_UNIT = 11  # 5 kg
    MISTYPED = 12  # 1.2.5, 1x5, and dates
    WORD = 13


EITHER_WAY = {".": Kind.POINT_OR_THOUSANDS, ",": Kind.COMMA_OR_THOUSANDS}
SHOWING = {".": [Kind.POINT, Kind.GROUPED_POINT], ",": [Kind.COMMA, Kind.GROUPED_COMMA]}
GAPS = [Kind.BLANK, Kind.NOT_AVAILABLE]

_SPACERS = " \u00a0\u202f\u2009'’"
_SIGN, _EXPONENT, _LEAD = "[-+−]?", r"([eE][-+−]?\d+)?", r"[1-9]\d{0,2}"
_WHOLE = rf"(\d+|{_LEAD}([{_SPACERS}]\d{{3}})+)"
_PATTERNS = {  # the first that fits decides
    Kind.CODE: r"0\d+",
    Kind.WHOLE: _SIGN + _WHOLE + _EXPONENT,
    Kind.POINT_OR_THOUSANDS: rf"{_SIGN}{_LEAD}\.\d{{3}}",
    Kind.POINT: rf"{_SIGN}({_WHOLE}\.\d*|\.\d+){_EXPONENT}",
    Kind.COMMA_OR_THOUSANDS: rf"{_SIGN}{_LEAD},\d{{3}}",
    Kind.COMMA: rf"{_SIGN}({_WHOLE},\d*|,\d+){_EXPONENT}",
    Kind.GROUPED_POINT: rf"{_SIGN}{_LEAD}(,\d{{3}})+(\.\d*)?",
    Kind.GROUPED_COMMA: rf"{_SIGN}{_LEAD}(\.\d{{3}})+(,\d*)?",
    Kind.BLANK: "",
    # Na and Nd are elements.
    Kind.NOT_AVAILABLE: r"[-–—?.]+|N[AD]|n[ad]|(?i:n[./][ad]\.?|<na>|-?nan|null|none|missing|\\n"
    r"|unknown|not (available|applicable|detected)|#n/?[av]|#[\w/]+[!?])",
    Kind.AMOUNT: rf"[-(<>≤≥~$€£¥\s]*{_SIGN}({_WHOLE}|{_LEAD}([.,]\d{{3}})+)([.,]\d+)?[-)%$€£¥\s]*",
    Kind.WITH_UNIT: rf"{_SIGN}\d+([.,]\d+\s?|\s)[^\d\s]{{1,4}}",
    Kind.MISTYPED: r"(?i)[-+−.,\s]*(\d[-+.,\d\s]*[a-z]?[.,\d]*|inf(inity)?)",
}


def kinds_of(cells: pl.Series) -> Bytes:
    kinds, places = np.full(len(cells), Kind.WORD, np.uint8), np.arange(len(cells))
    cells = cells.fill_null("").str.strip_chars()
    for kind, pattern in _PATTERNS.items():
        fits = cells.str.contains(f"^(?:{pattern})$".replace(r"\d", "[0-9]"))
        if fits.any():
            kinds[places[fits.to_numpy()]] = kind
            cells, places = cells.filter(~fits), places[~fits.to_numpy()]
        if cells.is_empty():
            break
    return kinds


def kinds_in(rows: Sequence[Sequence[str]]) -> Bytes:
    """Of a few rows, as (rows, columns). Short rows end in blanks."""
    lengths = np.array([len(row) for row in rows], int)
    kinds = np.full((len(rows), lengths.max(initial=0)), Kind.BLANK, np.uint8)
    cells = pl.Series([cell for row in rows for cell in row], dtype=pl.String)
    kinds[np.arange(kinds.shape[1]) < lengths[:, None]] = kinds_of(cells)
    return kinds


def is_number(kinds: Bytes) -> Bools:
    return kinds < Kind.BLANK.value


def tally(kinds: Bytes) -> Longs:
    """How many cells of a column are of each kind."""
    return np.bincount(kinds, minlength=len(Kind))


def holds_numbers(counts: Longs) -> bool:
    """Whether a column with this tally is meant as numbers, though some may be mistyped."""
    amounts = counts[: Kind.BLANK].sum() + counts[Kind.AMOUNT]
    filled = counts.sum() - counts[GAPS].sum()
    return bool(amounts and amounts >= max(filled / 3, counts[Kind.WORD]))


def numbers_in(cells: pl.Series, mark: str) -> Doubles:
    """The value of cells that are numbers with this decimal mark, and NaN for gaps."""
    values = cells.cast(pl.Float64, strict=False)
    if mark == "," or values.null_count() > cells.null_count():
        plain = {mark: ".", "−": "-"} | dict.fromkeys(OTHER_MARK[mark] + _SPACERS, "")
        values = cells.str.strip_chars().str.replace_many(plain).cast(pl.Float64, strict=False)
    return values.to_numpy()
