"""What the cells of a table hold: numbers, gaps or text."""

import numpy as np
import polars as pl

from segmenter.arrays import Bools, Doubles

_SPACERS = " \u00a0\u202f\u2009'’"


def number(notation: str) -> str:
    """The pattern of numbers in a notation: the decimal mark, then that of 1,234 if sure."""
    mark, grouped = notation[0], r"(\d+|[1-9]\d{{0,2}}([{}]\d{{3}})+)".format
    fraction = rf"{grouped('.,'.replace(mark, '') + _SPACERS)}[{mark}]\d*"
    return rf"[-+−]?({grouped(notation[1:] + _SPACERS)}|{fraction}|[{mark}]\d+)([eE][-+−]?\d+)?"


NUMBER = f"({number('.,')}|{number(',.')})"
GAP = (  # in any letter case, but Na and Nd are elements
    r"[-–—?.]*|N[AD]|n[ad]|(?i:(n[./][ad]|n\. ?[bv]|k\. ?a)\.?|<na>|-?nan|null|none|missing|\\n"
    r"|un(known|determined)|not (available|applicable|detected|measured)|#n/?[adv]|#[¡\w/]+[!?])"
)
_WITH_UNIT = r"[-+−]?\d+([.,]\d+\s?[^\d\s]|\s[a-zµμ°])[^\d\s]{0,4}"  # 5 kg, but not 5 May
_AMOUNT = rf"[-(<>≤≥~$€£¥\s]*{NUMBER}[-)%$€£¥\s]*|{_WITH_UNIT}"
_GARBLED = r"(?i:[-+−.,\s]*(\d[-+.,\d\s]*[a-z]?[.,\d]*|inf(inity)?))"  # 1.2.5, 1.5x or a date
NO_WORD = f"{GAP}|{_AMOUNT}|{_GARBLED}"


def frame_of(rows: list[list[str]], width: int) -> pl.DataFrame:
    """Short rows are filled up, and long ones cut."""
    cells = [cell for row in rows for cell in (row + [""] * width)[:width]]
    return pl.DataFrame([pl.Series(str(n), cells[n::width], pl.String) for n in range(width)])


def matches(frame: pl.DataFrame, pattern: str) -> Bools:
    """Which cells, without the spaces around them, fit the pattern."""
    cells = pl.concat(frame.get_columns()).fill_null("")
    fits = cells.str.contains(rf"^\s*({pattern})\s*$".replace(r"\d", "[0-9]"))
    return fits.to_numpy().reshape(frame.shape, order="F")


def hold_numbers(frame: pl.DataFrame) -> Bools:
    """Which columns are meant as numbers: at least half of their cells, apart from gaps, are."""
    amounts, given = matches(frame, _AMOUNT).sum(axis=0), (~matches(frame, GAP)).sum(axis=0)
    return np.asarray(2 * amounts >= given.clip(min=1))


def numbers_in(frame: pl.DataFrame, notation: str) -> Doubles:
    """Each cell's value. It is NaN for a gap, and infinite for anything else that is no number."""
    cells = pl.concat(frame.get_columns())
    values = cells.cast(pl.Float64, strict=False)
    if notation[0] == "." and values.null_count() == cells.null_count():
        return values.to_numpy().reshape(frame.shape, order="F")
    plain = dict.fromkeys(".," + _SPACERS, "") | {notation[0]: ".", "−": "-"}
    values = cells.str.strip_chars().str.replace_many(plain).cast(pl.Float64, strict=False)
    numbers = values.to_numpy().reshape(frame.shape, order="F")
    others = np.where(matches(frame, GAP), np.nan, np.inf)
    return np.where(matches(frame, number(notation)), numbers, others)
