"""The tables that a clustering is saved as."""

import csv
import gzip
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from segmenter.arrays import Doubles, Longs
from segmenter.tables.columns import LABEL_COLUMN, Points
from segmenter.tables.numerals import is_number
from segmenter.tables.table import Table
from segmenter.writing.formats import TABLE_SUFFIXES, suffix_of

_FORMULA_STARTS = ("=", "+", "-", "@")


def table_suffix(path: Path) -> str:
    """Refuses a name that is not a table's."""
    return suffix_of(path.with_suffix("") if _is_gzip(path) else path, TABLE_SUFFIXES)


def labelled_rows(path: Path, table: Table, labels: Longs) -> bytes:
    """Every cell as it was written, and each row's cluster."""
    names = _names(table, range(len(table.columns)))
    columns = [_still_text(table, cells) for cells in table.columns]
    return _encode(path, table, [*names, LABEL_COLUMN], [*columns, labels.tolist()])


def centres(path: Path, table: Table, points: Points, found: Doubles, sizes: Longs) -> bytes:
    names = [LABEL_COLUMN, "cluster_size", *_names(table, points.columns)]
    columns = [range(len(found)), sizes.tolist(), *_written(path, table, points, found)]
    return _encode(path, table, names, columns)


def shifted_rows(path: Path, table: Table, points: Points, ends: Doubles, labels: Longs) -> bytes:
    names = [*_names(table, points.columns), LABEL_COLUMN]
    return _encode(path, table, names, [*_written(path, table, points, ends), labels.tolist()])


def _is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _separator(path: Path, table: Table) -> str:
    """Semicolons stay: the spreadsheet that wrote them would split commas in the wrong places."""
    if table_suffix(path) == ".tsv":
        return "\t"
    return ";" if table.dialect.separator == ";" else ","


def _names(table: Table, columns: Iterable[int]) -> Sequence[str]:
    taken = {table.name(column) for column in range(len(table.columns))}
    names = []
    for column in columns:
        name = table.header[column] if table.header else table.name(column)
        if name.strip() == LABEL_COLUMN:
            name = LABEL_COLUMN
            while name in taken:
                name += "_previous"
            taken.add(name)
        names.append(name)
    return _still_text(table, names)


def _still_text(table: Table, cells: Sequence[str]) -> Sequence[str]:
    """Give back the space that kept a cell from being a formula, if reading took it away."""
    if not table.dialect.padded:
        return cells
    return [f" {c}" if c.startswith(_FORMULA_STARTS) and not is_number(c) else c for c in cells]


def _hides_formula(cells: Sequence[Any]) -> bool:
    """Unquoted, `a;=1` would become a formula in a spreadsheet that splits at any separator."""
    text = "\n".join(cells)
    marks = (mark for mark in ",;\t" if mark in text)
    return any(mark + start in text for mark in marks for start in _FORMULA_STARTS)


def _written(path: Path, table: Table, points: Points, values: Doubles) -> list[list[str]]:
    mark = "." if _separator(path, table) == "," else points.mark
    columns = []
    for axis in values.T:
        distinct, which = np.unique(axis, return_inverse=True)
        texts = [repr(value).replace(".", mark) for value in distinct.tolist()]
        columns.append(np.array(texts, object)[which].tolist())
    return columns


def _encode(
    path: Path, table: Table, names: Sequence[str], columns: Sequence[Sequence[object]]
) -> bytes:
    separator = _separator(path, table)
    text = io.StringIO(newline="")
    text.write(table.prefix)
    texts = (cells for cells in (names, *columns) if isinstance(cells[0], str))
    quoting: Any = csv.QUOTE_NONNUMERIC if any(map(_hides_formula, texts)) else csv.QUOTE_MINIMAL
    writer = csv.writer(text, delimiter=separator, lineterminator=table.line_end, quoting=quoting)
    writer.writerow(names)
    writer.writerows(zip(*columns, strict=True))
    encoded = text.getvalue().encode(table.encoding)
    return gzip.compress(encoded, compresslevel=3, mtime=0) if _is_gzip(path) else encoded
