"""Reading a CSV or TSV file into its header and its cells, exactly as written."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import chardet
import numpy as np
import polars as pl

from segmenter.arrays import Longs
from segmenter.errors import InputError
from segmenter.progress import Progress
from segmenter.tables.cells import columns_of, matches, rows_of
from segmenter.tables.layout import find_header, find_separator

MOST_BYTES = 1_000_000_000
# Latin-1 fits any bytes, so text in other encodings passes through unchanged.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252", "latin-1")
_HEAD, _BLOCK = 1 << 15, 1 << 18  # characters that show the layout, and that are split at once
_WIDE = 1000  # columns; Polars takes 13 kB to read each


class Table:
    """The rows below the header, as blocks of text cells. Empty rows are left out."""

    def __init__(
        self, path: Path, text: TextIO, progress: Progress, separator: str | None, row: int | None
    ) -> None:
        lines = _next_lines(text, _HEAD)
        self.path, self.encoding, start = path, text.encoding, "".join(lines)
        self.line_end = "\r\n" if "\r" in start else "\n"
        self.separator = separator or find_separator(path, start)
        self.is_padded = self.separator == " " or f'{self.separator} "' in start
        head = self._parse(chain(lines, text), 0, (row or 0) + len(lines))
        row, first = find_header(path, head) if row is None else (row, row)
        header = head[row - 1] if 0 < row <= len(head) else []
        if self.separator == " " and header[:1] == ["#"]:  # NumPy's comment may hold the names
            header = header[1:] * (sum(map(bool, header[1:])) == sum(map(bool, head[-1])))
        if row == 1 and not re.search(r'(?m)^[^"]', start):  # R leaves out the first name
            header = [""] * all(len(r) == len(header) + 1 and r[-1] for r in head[1:]) + header
        given = [name.strip() for name in header] or [""] * max([1, *map(len, head[first:])])
        text.seek(0)
        self.above = self._parse(text, 0, first)  # any title, and the header
        self.wrapped = 0  # cells of several lines; between two ditto marks, they hide rows
        self._packed, filled_rows, is_column = [], [], np.array(given) != ""
        for rows in self._split(text, len(given)):
            progress.check()
            is_filled, packed = ~matches(rows, ""), io.BytesIO()
            if len(given) == 1:  # pandas writes a gap in a lone column as ""
                is_filled |= rows.explode().eq_missing("").to_numpy()[:, None]
            filled_rows.append(np.asarray(is_filled.any(axis=1)))
            is_column |= is_filled.any(axis=0)  # a separator at the end of every row makes none
            if is_filled.any():  # in memory, a cell takes 16 bytes or more
                rows.filter(filled_rows[-1]).to_frame().write_parquet(packed, compression_level=1)
                self._packed.append(packed.getvalue())
        if not self._packed:
            raise InputError(f"{path} is empty, or has no rows below its header.")
        self.is_filled, width = np.concatenate(filled_rows), np.flatnonzero(is_column)[-1] + 1
        self.header, self.height = header[:width], int(self.is_filled.sum())
        self.names = [name or f"column_{n}" for n, name in enumerate(given[:width], 1)]

    def _split(self, text: TextIO, width: int) -> Iterator[pl.Series]:
        """Polars can't split padded cells, tell an inch mark from a quote, or name a bad row."""
        done, mark = len(self.above), self.separator
        while lines := _next_lines(text, _BLOCK):
            block, rows = mark.join(map(str, range(width))) + "\n" + "".join(lines), pl.Series()
            is_plain = '"' not in re.sub(r'"[^"\n]*"(?=[\t;,|\r\n])', "", block)
            if is_plain and not self.is_padded and width <= _WIDE:
                with suppress(pl.exceptions.ComputeError, ValueError):
                    frame = pl.read_csv(block.encode(), separator=mark, infer_schema=False)
                    rows = frame.select(pl.concat_arr(pl.all())).to_series()
            if len(rows) != len(lines):
                lists = self._parse(chain(lines, text), done, len(lines))
                for number, row in enumerate(lists, done + 1):
                    if "".join(row[width:]).strip():
                        cause = f"the row has {len(row)} cells, but the table has {width} columns."
                        raise InputError(f"{self.path}, row {number}, column {width + 1}: {cause}")
                rows = rows_of(lists, width)
                self.wrapped += int(matches(rows, r"(?s).*[\r\n].*").sum())
            done += len(rows)
            yield rows

    def _parse(self, lines: Iterable[str], done: int, count: int) -> list[list[str]]:
        """The next `count` rows, after `done` others."""
        rows: list[list[str]] = []
        reader = csv.reader(
            lines, delimiter=self.separator, skipinitialspace=self.is_padded, strict=True
        )
        try:
            rows.extend(islice(reader, count))
        except csv.Error as error:
            cause = f"the cells can't be told apart ({error}). Look for a stray quotation mark."
            raise InputError(f"{self.path}, row {done + len(rows) + 1}: {cause}") from error
        return rows

    def blocks(self, *only: int) -> Iterator[tuple[slice, pl.Series]]:
        """The place of each block, counted from the first of these, and its rows."""
        start = 0
        for block in [self._packed[number] for number in only] or self._packed:
            rows = columns_of(pl.read_parquet(block).to_series(), range(len(self.names)))
            yield slice(start, start := start + len(rows)), rows

    def sample(self) -> pl.Series:
        """Up to four blocks, from the first to the last."""
        spaced = np.unique(np.linspace(0, len(self._packed) - 1, 4, dtype=int))
        return pl.concat(rows for _, rows in self.blocks(*spaced))

    def row_number(self, rows: int | Longs) -> Longs:
        """As a spreadsheet shows it."""
        return np.flatnonzero(self.is_filled)[rows] + len(self.above) + 1

    def error(self, row: int, column: int, cause: str) -> InputError:
        place = f"row {self.row_number(row)}, column {column + 1} ({self.names[column]})"
        return InputError(f"{self.path}, {place}: {cause}")


def read_table(
    path: Path, progress: Progress, encoding: str | None, separator: str | None, row: int | None
) -> Table:
    """`row` is the header's number, or 0 if there is none. What is None is found."""
    csv.field_size_limit(MOST_BYTES)
    try:
        data = _unpacked(path)
        encoding = encoding or chardet.detect(
            data, max_bytes=MOST_BYTES, include_encodings=_ENCODINGS, prefer_superset=True
        ).get("encoding")
        if not encoding:
            raise InputError(f"{path} is not text. Save it as CSV, or name its --encoding.")
        text = io.TextIOWrapper(io.BytesIO(data), encoding, newline="")
        return Table(path, text, progress, separator, row)
    except (OSError, EOFError, UnicodeError, zlib.error) as error:
        raise InputError(f"Can't read {path}: {getattr(error, 'strerror', 0) or error}.") from error


def _next_lines(text: TextIO, characters: int) -> list[str]:
    return [*islice(text, 8), *text.readlines(characters)]  # several, however long they are


def _unpacked(path: Path) -> bytes:
    data, size = io.BytesIO(), path.stat().st_size
    with path.open("rb") as file:
        source = gzip.open(file) if file.peek().startswith(b"\x1f\x8b") else file  # noqa: SIM115
        while size <= MOST_BYTES and data.write(source.read(1 << 20)):
            size = max(size, data.tell())
    if size > MOST_BYTES:
        raise InputError(f"{path} has more than {MOST_BYTES:,} bytes of text, the limit.")
    return data.getvalue()
