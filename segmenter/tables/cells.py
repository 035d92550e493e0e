"""What the cells of a table hold: numbers, gaps or text. Rows are a Series of equal arrays."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from segmenter.arrays import Bools, Doubles, Ints

JOINT = "\uffff"  # between the cells of a row; Unicode keeps it out of text
_SPACERS = " \u00a0\u202f\u2009'’"
_SWAP = {".": ",", ",": "."}
_PLAIN = dict.fromkeys("," + _SPACERS, "") | {"−": "-"}
_WITH_POINT = rf"[-+−]?((\d+|[1-9]\d?\d?([,{_SPACERS}]\d\d\d)+)([.]\d*)?|[.]\d+)([eE][-+−]?\d+)?"
_WITH_COMMA = _WITH_POINT.translate(str.maketrans(_SWAP))
NUMBER = f"({_WITH_POINT}|{_WITH_COMMA})"
GAP = (  # in any letter case, but Na and Nd are elements
    r"[-–—?.]*|N[AD]|n[ad]|(?i:(n[./][ad]|n\. ?[bv]|k\. ?a)\.?|<na>|-?nan|null|none|missing|\\n"
    r"|un(known|determined)|not (available|applicable|detected|measured)|#n/?[adv]|#[¡\w/]+[!?]"
    r"|bdl|blq|(< ?|below )(lo[dq]|dl))"
)
_WITH_UNIT = r"[-+−]?\d+([.,]\d+\s?[^\d\s]|\s[a-zµμ°])[^\d\s]{0,4}"  # 5 kg, but not 5 May
AMOUNT = rf"[-(<>≤≥~$€£¥\s]*{NUMBER}[-)%$€£¥\s]*|{_WITH_UNIT}"
# A cell that is no column's name: also a mistyped number, such as 1.2.5 or 1.5x, but not a date.
VALUE = rf"{GAP}|\W*\d+\W*|\W*\d*[.,]+\d+([.,]\d?)?\D*|{NUMBER}|[-+]?(?i:inf(inity)?)"


def cells_of(rows: pl.Series, columns: Sequence[int]) -> pl.Series:
    """An array for each row of joined cells. Short rows are filled up with nulls."""
    lists = rows.str.split(JOINT).list.gather(list(columns), null_on_oob=True)
    return lists.list.to_array(len(columns))


def reach_of(rows: pl.Series) -> Ints:
    """The place of each row's last filled cell. A blank line is " ", and "" is pandas' lone gap."""
    ends = rows.str.strip_chars_end(JOINT + " \t\u00a0")
    return (ends.str.count_matches(JOINT, literal=True) + ((ends != "") | (rows == ""))).to_numpy()


def matches(rows: pl.Series, pattern: str) -> Bools:
    """Which cells, without the spaces around them, fit the pattern."""
    whole = rf"^\s*({pattern})\s*$".replace(r"\d", "[0-9]")
    return rows.explode().fill_null("").str.contains(whole).to_numpy().reshape(len(rows), -1)


def hold_numbers(rows: pl.Series) -> Bools:
    """Which columns are meant as numbers: at least half of their cells, apart from gaps, are."""
    amounts, given = matches(rows, AMOUNT).sum(axis=0), (~matches(rows, GAP)).sum(axis=0)
    return np.asarray(2 * amounts >= given.clip(min=1))


def hold_codes(rows: pl.Series) -> Bools:
    """Where zeros pad whole numbers to the longest's length, as in postcodes. A stray 07 is 7."""
    digits = rows.explode().str.extract(r"(\d+)").str.len_chars().fill_null(0)
    lengths = digits.to_numpy().reshape(len(rows), -1)
    return np.asarray((matches(rows, r"\D*0\d.*") & (lengths == lengths.max(axis=0))).any(axis=0))


def find_notations(rows: pl.Series, separator: str, mark: str | None) -> Bools:
    """Which columns have decimal commas, and in which the other mark stands for thousands.

    A column has the decimal mark that reads more of its cells, or else of the table's. Among
    numbers like 1.5, or where nothing shows the mark, 1,234 could as well be a little over one.
    """
    leads = matches(rows, _WITH_COMMA).sum(axis=0) - matches(rows, _WITH_POINT).sum(axis=0)
    if mark:
        return np.full((2, len(leads)), [[mark == ","], [True]])
    leads *= hold_numbers(rows)
    has_comma = np.where(leads, leads, leads.sum() or separator == ";") > 0
    has_thousands = matches(rows, ".*[.,].*[.,].*").any(axis=0) | ((leads == 0) & leads.any())
    return np.array([has_comma, has_thousands])


def numbers_in(rows: pl.Series, has_comma: Bools, has_thousands: Bools) -> Doubles:
    """Each cell's value in its column's notation: NaN for a gap, and infinite for other text."""
    cells, shape = rows.explode(), (len(rows), len(has_comma))
    if has_comma.any():
        is_swapped = pl.Series(np.tile(has_comma, len(rows)))
        cells = cells.str.replace_many(_SWAP).zip_with(is_swapped, cells)
    values = cells.cast(pl.Float64, strict=False)
    if values.null_count() == cells.null_count():
        return values.to_numpy().reshape(shape)
    values = cells.str.strip_chars().str.replace_many(_PLAIN).cast(pl.Float64, strict=False)
    pointed = cells.reshape(shape)
    is_number = matches(pointed, _WITH_POINT) & (has_thousands | ~matches(pointed, "[^.]*,[^.]*"))
    others = np.where(matches(rows, GAP), np.nan, np.inf)
    return np.where(is_number, values.to_numpy().reshape(shape), others)
