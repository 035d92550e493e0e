"""Choosing the columns to cluster on."""

import re
from collections.abc import Sequence

import numpy as np

from segmenter.arrays import Doubles
from segmenter.atomic import plain_name
from segmenter.errors import InputError
from segmenter.segmentation.column_names import are_measurements
from segmenter.tables.cells import GAPS, Kind, holds_numbers, tally
from segmenter.tables.table import Table

LABEL_COLUMN = "cluster"
_EARLIER = re.compile(rf"{LABEL_COLUMN}(_previous)*")
_IDENTIFIER = re.compile(r"(?i:unnamed: 0|(.*[_ ])?id)|.*[a-z]I[dD]")
_APPEARANCE = re.compile(r"area|mean_.*|elongation")  # the others place a segment, or repeat these
_SHORTEST_COUNT = 5  # 1, 2, 3, 4 could well be measurements
_UNLIKELY = 14  # neighbouring values without a tie; measurements do that once in a thousand


def find_column(table: Table, wanted: str) -> int:
    """By name, or else by number from 1, or `last`."""
    names, folded = table.names, plain_name(wanted.strip())
    matches = [column for column, name in enumerate(names) if name == wanted]
    matches = matches or [column for column, name in enumerate(names) if plain_name(name) == folded]
    if len(matches) > 1:
        raise InputError(f"{table.path} has several columns named {wanted!r}. Give its number.")
    if matches:
        return matches[0]
    if wanted in ("last", "-1"):
        return len(names) - 1
    if wanted.isdecimal() and 1 <= float(wanted) <= len(names):
        return int(wanted) - 1
    raise InputError(
        f"{table.path} has no column {wanted!r}. Give a number from 1 to {len(names)}, "
        f"or one of the names: {listed(names)}."
    )


def listed(names: Sequence[str], noun: str = "columns") -> str:
    if len(names) > 30:
        return f"{', '.join(names[:10])}, ..., {names[-1]} ({len(names):,} {noun})"
    return ", ".join(names)


def reasons_to_leave(table: Table) -> dict[int, str]:
    """Why columns are not clustered on unless the user asks, as far as their cells' kinds say."""
    names, reasons = table.names, {}
    describes_segments = are_measurements([name for name in names if not _EARLIER.fullmatch(name)])
    for column, name in enumerate(names):
        counts = tally(table.kinds[column])
        filled = counts.sum() - counts[GAPS].sum()
        is_whole = counts[Kind.CODE] + counts[Kind.WHOLE] == filled
        is_index = column == 0 and table.header and not table.header[0].strip()  # from pandas or R
        if not filled:
            reasons[column] = "empty"
        elif not holds_numbers(counts) and not (
            counts[Kind.WITH_UNIT] == filled and _has_one_unit(table, column)
        ):
            reasons[column] = "text"
        elif _EARLIER.fullmatch(name):
            reasons[column] = "earlier clusters"
        elif describes_segments and not _APPEARANCE.fullmatch(name):
            reasons[column] = "not a segment's size, mean or shape"
        elif (
            is_whole
            and counts[Kind.CODE]
            and (2 * counts[Kind.CODE] > filled or _has_one_length(table, column))
        ):
            reasons[column] = "codes with leading zeros"
        elif (is_index or _IDENTIFIER.fullmatch(name)) and (
            is_whole or _has_no_fraction(table, column)
        ):
            reasons[column] = "identifiers"
    return reasons


def _has_one_unit(table: Table, column: int) -> bool:
    return table.column(column).str.extract(r"\d\s?([^\d\s]+)\s*$").drop_nulls().n_unique() == 1


def _has_one_length(table: Table, column: int) -> bool:
    return table.column(column).str.extract(r"(\d+)").str.len_chars().drop_nulls().n_unique() == 1


def _has_no_fraction(table: Table, column: int) -> bool:
    return not table.column(column).str.contains(r"[.,]0*[1-9]").any()


def numbers_the_rows(values: Doubles) -> bool:
    """Whether a column counts up, or else is dense without a tie, as no measurement would be."""
    values = values[~np.isnan(values)]
    if (
        len(values) < _SHORTEST_COUNT
        or (values != values.round()).any()
        or abs(values).max() > 2**53
    ):
        return False
    steps = np.diff(values)
    restarts = (steps <= 0) & (values[1:] == values[0])  # as for each picture or subject
    if ((steps > 0) | restarts).all() and (steps == 1).sum() >= max(
        len(steps) / 2, 4 * restarts.sum()
    ):
        return True
    gaps = np.diff(np.sort(values)).astype(np.int64)
    return bool(gaps.all() and (gaps == np.gcd.reduce(gaps)).sum() >= _UNLIKELY)
