"""What each cell of a table holds: a number with either decimal mark, a gap, or text."""

from enum import IntEnum
from itertools import chain

import numpy as np
import polars as pl

from segmenter.arrays import Bools, Bytes, Doubles, Longs


class Kind(IntEnum):
    CODE, WHOLE, POINT_OR_THOUSANDS, POINT, COMMA_OR_THOUSANDS, COMMA = range(6)
    GROUPED_POINT, GROUPED_COMMA, BLANK, NOT_AVAILABLE, AMOUNT, MISTYPED, WORD = range(6, 13)


GAPS = [Kind.BLANK, Kind.NOT_AVAILABLE]
_SPACERS = " \u00a0\u202f\u2009'’"
_SIGN, _EXPONENT, _LEAD = "[-+−]?", r"([eE][-+−]?\d+)?", r"[1-9]\d{0,2}"
_WHOLE = rf"(\d+|{_LEAD}([{_SPACERS}]\d{{3}})+)"
_USUAL = r"-?\d+\.(\d\d?|\d{4,})"  # is tried first, for speed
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
    Kind.NOT_AVAILABLE: r"[-–—?.]+|N[AD]|n[ad]|(?i:n[./][ad]\.?|<na>|-?nan|null|none|missing|\\n"
    r"|unknown|not (available|applicable|detected)|#n/?[av]|#[\w/]+[!?])",  # Na is an element
    Kind.AMOUNT: rf"[-(<>≤≥~$€£¥\s]*{_SIGN}({_WHOLE}|{_LEAD}([.,]\d{{3}})+)([.,]\d+)?[-)%$€£¥\s]*"
    rf"|{_SIGN}\d+([.,]\d+\s?[^\d\s]|\s[a-zµμ°])[^\d\s]{{0,4}}",  # $5, <5, 5 kg; not 5 May
    Kind.MISTYPED: r"(?i)[-+−.,\s]*(\d[-+.,\d\s]*[a-z]?[.,\d]*|inf(inity)?)",  # and dates
}


def frame_of(rows: list[list[str]], width: int) -> pl.DataFrame:
    """Short rows are filled up, and long ones cut."""
    cells = chain.from_iterable(
        row if len(row) == width else (row + [""] * width)[:width] for row in rows
    )
    flat = list(cells)
    return pl.DataFrame([pl.Series(f"column_{n}", flat[n::width], pl.String) for n in range(width)])


def kinds_of(frame: pl.DataFrame) -> Bytes:
    cells = pl.concat(frame.get_columns()).fill_null("")
    kinds, places = np.full(len(cells), Kind.WORD, np.uint8), np.arange(len(cells))
    for kind, pattern in (Kind.POINT, _USUAL), *_PATTERNS.items():
        fits = cells.str.contains(rf"^\s*(?:{pattern})\s*$".replace(r"\d", "[0-9]")).to_numpy()
        if fits.any():
            kinds[places[fits]] = kind
            cells, places = cells.filter(~fits), places[~fits]
    return kinds.reshape(frame.width, frame.height).T


def is_number(kinds: Bytes) -> Bools:
    return kinds < Kind.BLANK


def tally(kinds: Bytes) -> Longs:
    """How many cells are of each kind, as (kinds, columns)."""
    places = kinds.T + np.arange(width := kinds.shape[1])[:, None] * len(Kind)
    return np.bincount(places.ravel(), minlength=width * len(Kind)).reshape(width, -1).T


def hold_numbers(counts: Longs) -> Bools:
    """Which columns are meant as numbers, though some of their cells may be mistyped."""
    amounts, words = counts[: Kind.BLANK].sum(axis=0) + counts[Kind.AMOUNT], counts[Kind.WORD]
    return np.asarray(amounts >= np.maximum(words, (words + counts[Kind.MISTYPED]) / 2).clip(1))


def numbers_in(cells: pl.Series, mark: str) -> Doubles:
    """The value of cells that are numbers with this decimal mark, and NaN for gaps."""
    values = cells.cast(pl.Float64, strict=False)
    if mark == "," or values.null_count() > cells.null_count():
        plain = dict.fromkeys(".," + _SPACERS, "") | {mark: ".", "−": "-"}
        values = cells.str.strip_chars().str.replace_many(plain).cast(pl.Float64, strict=False)
    return values.to_numpy()
