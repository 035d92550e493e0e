"""Choosing the columns to cluster on."""

import re
from collections.abc import Sequence

import numpy as np

from segmenter.arrays import Doubles
from segmenter.atomic import plain_name
from segmenter.errors import InputError
from segmenter.segmentation.column_names import are_measurements
from segmenter.tables.cells import GAPS, Kind, hold_numbers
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
    names, counts, reasons = table.names, table.counts, {}
    describes_segments = are_measurements([name for name in names if not _EARLIER.fullmatch(name)])
    filled, are_numbers = table.height - counts[GAPS].sum(axis=0), hold_numbers(counts)
    for column, name in enumerate(names):
        codes, whole = counts[[Kind.CODE, Kind.WHOLE], column]
        if not are_numbers[column]:
            reasons[column] = "text" if filled[column] else "empty"
        elif _EARLIER.fullmatch(name):
            reasons[column] = "earlier clusters"
        elif describes_segments and not _APPEARANCE.fullmatch(name):
            reasons[column] = "not a segment's size, mean or shape"
        elif (
            codes
            and codes + whole == filled[column]
            and (
                codes > whole
                or table.column(column).str.extract(r"(\d+)").str.len_chars().std() == 0
            )
        ):
            reasons[column] = "codes with leading zeros"
    return reasons


def names_the_rows(table: Table, columns: Sequence[int], values: Doubles) -> dict[int, str]:
    """Those of these columns whose values are identifiers or row numbers, and which."""
    names, identifiers, counters = table.names, {}, {}
    for column, cells in zip(columns, values.T, strict=True):
        numbers = cells[np.isfinite(cells)]
        is_index = column == 0 and table.header and not table.header[0].strip()  # from pandas or R
        if (numbers != numbers.round()).any():
            continue
        if is_index or _IDENTIFIER.fullmatch(names[column]):
            identifiers[column] = "identifiers"
        elif len(numbers) >= _SHORTEST_COUNT and abs(numbers).max() < 2**53 and _count(numbers):
            counters[column] = "row numbers"
    return identifiers | counters if len(identifiers | counters) < len(columns) else identifiers


def _count(values: Doubles) -> bool:
    """Whether they count up or down, or are dense without a tie, as no measurements would be."""
    values = values if values[0] <= values[-1] else values[::-1]
    before, after = values[:-1], values[1:]
    restarts = (after < before) & (after == values[0])  # as for each picture or subject
    least = max(min(len(after) / 2, _SHORTEST_COUNT), 4 * restarts.sum())
    if ((after > before) | restarts).all() and (after - before == 1).sum() >= least:
        return True
    if np.ptp(values) < len(after):  # too few values to go round
        return False
    gaps = np.diff(np.sort(values)).astype(np.int64)
    return bool(gaps.all() and (gaps == np.gcd.reduce(gaps)).sum() >= _UNLIKELY)
