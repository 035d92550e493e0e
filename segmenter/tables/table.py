"""Reading a CSV or TSV file into its header and its cells, exactly as written."""

import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, repeat
from pathlib import Path
from typing import TextIO

import numpy as np
import polars as pl

from segmenter.arrays import Bools, Longs
from segmenter.errors import InputError
from segmenter.progress import Progress
from segmenter.tables.cells import Kind, frame_of, is_number, kinds_of, tally
from segmenter.tables.layout import Dialect, find_dialect, find_header
from segmenter.tables.text import MOST_BYTES, open_text

_HEAD_ROWS = 100
_BLOCK = 1 << 18  # characters that are split at once, unless the table is wide


@dataclass(frozen=True)
class Table:
    path: Path
    header: list[str] | None
    packed: list[bytes]  # blocks of rows as compressed CSV, a fraction of the size of their frames
    counts: Longs  # of the cells, as (kinds, columns)
    above: int  # rows that come before the data
    is_filled: Bools  # of each row from there on; the empty ones are left out
    skipped: int  # rows of title above the table
    wrapped: int  # cells of several lines; between two ditto marks, they hide rows
    dialect: Dialect
    encoding: str

    @property
    def names(self) -> list[str]:
        given = self.header or [""] * self.counts.shape[1]
        return [name.strip() or f"column_{number}" for number, name in enumerate(given, 1)]

    @property
    def height(self) -> int:
        return int(np.count_nonzero(self.is_filled))

    def row_number(self, rows: int | Longs) -> Longs:
        """As a spreadsheet shows it."""
        return np.flatnonzero(self.is_filled)[rows] + self.above + 1

    def blocks(self, first: int = 0) -> Iterator[tuple[slice, pl.DataFrame]]:
        """Each block's rows, and its cells as text."""
        start = 0
        for block in self.packed[first:]:
            frame = pl.read_csv(block, infer_schema=False, null_values="")
            yield slice(start, start := start + len(frame)), frame[:, : self.counts.shape[1]]

    def column(self, column: int) -> pl.Series:
        return pl.concat(frame.to_series(column) for _, frame in self.blocks()).fill_null("")

    def error(self, row: int, column: int, cause: str) -> InputError:
        place = f"row {self.row_number(row)}, column {column + 1}"
        return InputError(f"{self.path}, {place} ({self.names[column]}): {cause}")


def read_table(
    path: Path, progress: Progress, encoding: str | None, separator: str | None, header: int | None
) -> Table:
    """`header` is a row's number, or 0 if there is none. What is None is found."""
    csv.field_size_limit(MOST_BYTES)
    with open_text(path, encoding) as text:
        dialect = find_dialect(path, text, separator)
        head = _rows(path, text, dialect, 0, (header or 0) + _HEAD_ROWS)
        header, above = find_header(path, head) if header is None else (header, header)
        names = head[header - 1] if 0 < header <= len(head) else []
        names = names[1:] if dialect.separator == " " and names[:1] == ["#"] else names  # NumPy's
        width = len(names) or max(map(len, head[above:]), default=1)
        skipped = sum(bool("".join(row).strip()) for row in head[: above - bool(header)])
        text.seek(0)
        _rows(path, text, dialect, 0, above)
        packed, filled, wrapped, counts = [], [], 0, np.zeros((len(Kind), width), np.int64)
        for frame in _split(path, text, dialect, above, width):
            progress.check()
            kinds, block = kinds_of(frame), io.BytesIO()
            if (is_filled := (kinds != Kind.BLANK).any(axis=1)).any():
                frame.filter(is_filled).write_csv(block, compression="zstd", compression_level=1)
                packed.append(block.getvalue())
            filled.append(is_filled)
            texts = pl.concat(frame.get_columns()).filter(~is_number(kinds).T.ravel())
            wrapped += int(texts.str.contains("[\r\n]").sum())
            counts += tally(kinds[is_filled])
    if not packed:
        raise InputError(f"{path} is empty, or has no rows below its header.")
    rows = np.concatenate(filled)
    while counts[Kind.BLANK, width - 1] == rows.sum() and not "".join(names[width - 1 :]).strip():
        width -= 1
    given, counts = names[:width] or None, counts[:, :width]
    return Table(path, given, packed, counts, above, rows, skipped, wrapped, dialect, text.encoding)


def _split(
    path: Path, text: TextIO, dialect: Dialect, done: int, width: int
) -> Iterator[pl.DataFrame]:
    """Polars can't split padded cells, tell an inch mark from a quote, or name a bad row."""
    mark = dialect.separator
    while lines := text.readlines(max(_BLOCK, 1000 * width)):
        block = mark.join(f"column_{number}" for number in range(width)) + "\n" + "".join(lines)
        is_plain = mark in "\t;,|" and '"' not in block and block.count("\n") > len(lines)
        if is_plain and max(map(str.count, lines, repeat(mark))) < width:
            frame = pl.read_csv(block.encode(), separator=mark, infer_schema=False)
        else:
            rows = _rows(path, chain(lines, text), dialect, done, len(lines))
            for number, row in enumerate(rows, done + 1):
                if len(row) > width and "".join(row[width:]).strip():
                    raise InputError(f"{path}, row {number}: it has more than {width} cells.")
            frame = frame_of(rows, width)
        done += len(frame)
        yield frame


def _rows(path: Path, lines: Iterable[str], dialect: Dialect, done: int, n: int) -> list[list[str]]:
    """The next `n`, after `done` others."""
    rows: list[list[str]] = []
    separator, is_padded, _ = dialect
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=is_padded, strict=True)
    try:
        rows.extend(islice(reader, n))
    except csv.Error as error:
        cause = f"the cells can't be told apart ({error}). Look for a stray quotation mark."
        raise InputError(f"{path}, row {done + len(rows) + 1}: {cause}") from error
    return rows
