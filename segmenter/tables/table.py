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
from typing import Any, TextIO

import chardet
import numpy as np
import polars as pl

from segmenter.arrays import Bools, Longs
from segmenter.errors import InputError
from segmenter.progress import Progress
from segmenter.tables.cells import frame_of, matches
from segmenter.tables.layout import find_header, find_separator

MOST_BYTES = 1_000_000_000
# Latin-1 fits any bytes, so text in other encodings passes through unchanged.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252", "latin-1")
_HEAD_ROWS = 100
_BLOCK = 1 << 18  # characters that are split at once, unless the table is wide


class Table:
    """The rows below the header, as blocks of text cells. Empty rows are left out."""

    def __init__(
        self, path: Path, text: TextIO, progress: Progress, separator: str | None, row: int | None
    ) -> None:
        start = "".join(islice(text, _HEAD_ROWS))
        self.path, self.encoding = path, text.encoding
        self.line_end = "\r\n" if "\r" in start else "\n"
        self.separator = separator or find_separator(path, start)
        self.is_padded = self.separator == " " or f'{self.separator} "' in start
        text.seek(0)
        head = self._rows(text, 0, (row or 0) + _HEAD_ROWS)
        row, first = find_header(path, head) if row is None else (row, row)
        header = head[row - 1] if 0 < row <= len(head) else []
        header = header[1:] if self.separator == " " and header[:1] == ["#"] else header  # NumPy's
        if row == 1 and not re.search(r'(?m)^[^"]', start):  # R leaves out the first name
            header = [""] * all(len(r) == len(header) + 1 and r[-1] for r in head[1:]) + header
        text.seek(0)
        self.above = self._rows(text, 0, first)  # any title, and the header
        self.wrapped = 0  # cells of several lines; between two ditto marks, they hide rows
        given = [name.strip() for name in header] or [""] * max([1, *map(len, head[first:])])
        are_filled = self._keep(self._split(text, len(given)), progress)
        # A separator at the end of every row makes no column.
        width = np.flatnonzero(are_filled | (np.array(given) != ""))[-1] + 1
        self.header = header[:width]
        self.names = [name or f"column_{n}" for n, name in enumerate(given[:width], 1)]

    def _keep(self, frames: Iterable[pl.DataFrame], progress: Progress) -> Bools:
        """Compress the filled rows, as frames dwarf their text. Returns the filled columns."""
        self._packed, rows, columns = [], [], []
        for frame in frames:
            progress.check()
            is_filled, packed = ~matches(frame, ""), io.BytesIO()
            rows.append(np.asarray(is_filled.any(axis=1)))
            if is_filled.any():
                columns.append(is_filled.any(axis=0))
                frame.filter(rows[-1]).write_csv(packed, compression="zstd", compression_level=1)
                self._packed.append(packed.getvalue())
        if not self._packed:
            raise InputError(f"{self.path} is empty, or has no rows below its header.")
        self.is_filled = np.concatenate(rows)
        self.height = int(self.is_filled.sum())
        return np.asarray(np.any(columns, axis=0))

    def _split(self, text: TextIO, width: int) -> Iterator[pl.DataFrame]:
        """Polars can't split padded cells, tell an inch mark from a quote, or name a bad row."""
        done, mark = len(self.above), self.separator
        while lines := text.readlines(max(_BLOCK, 1000 * width)):
            block, frame = mark.join(map(str, range(width))) + "\n" + "".join(lines), pl.DataFrame()
            if not self.is_padded and '"' not in re.sub(r'"[^"\n]*"(?=[\t;,|\r\n])', "", block):
                with suppress(pl.exceptions.ComputeError, ValueError):
                    frame = pl.read_csv(block.encode(), separator=mark, infer_schema=False)
            if len(frame) != len(lines):
                rows = self._rows(chain(lines, text), done, len(lines))
                for number, row in enumerate(rows, done + 1):
                    if "".join(row[width:]).strip():
                        cause = f"the row has {len(row)} cells, but the table has {width} columns."
                        raise InputError(f"{self.path}, row {number}, column {width + 1}: {cause}")
                frame = frame_of(rows, width)
                self.wrapped += int(matches(frame, r"(?s).*[\r\n].*").sum())
            done += len(frame)
            yield frame

    def _rows(self, lines: Iterable[str], done: int, count: int) -> list[list[str]]:
        """The next `count`, after `done` others."""
        rows: list[list[str]] = []
        dialect: dict[str, Any] = {"delimiter": self.separator, "skipinitialspace": self.is_padded}
        try:
            rows.extend(islice(csv.reader(lines, strict=True, **dialect), count))
        except csv.Error as error:
            cause = f"the cells can't be told apart ({error}). Look for a stray quotation mark."
            raise InputError(f"{self.path}, row {done + len(rows) + 1}: {cause}") from error
        return rows

    def blocks(self, *only: int) -> Iterator[tuple[slice, pl.DataFrame]]:
        """The rows of each block, counted from the first of these, and its cells."""
        start = 0
        for block in [self._packed[number] for number in only] or self._packed:
            frame = pl.read_csv(block, infer_schema=False, null_values="")
            yield slice(start, start := start + len(frame)), frame[:, : len(self.names)]

    def sample(self) -> pl.DataFrame:
        """Up to four blocks, from the first to the last."""
        spaced = np.unique(np.linspace(0, len(self._packed) - 1, 4, dtype=int))
        return pl.concat(frame for _, frame in self.blocks(*spaced))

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
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Can't read {path}: {cause}.") from error


def _unpacked(path: Path) -> bytes:
    data, size = io.BytesIO(), path.stat().st_size
    with path.open("rb") as file:
        source = gzip.open(file) if file.peek().startswith(b"\x1f\x8b") else file  # noqa: SIM115
        while size <= MOST_BYTES and data.write(source.read(1 << 20)):
            size = max(size, data.tell())
    if size > MOST_BYTES:
        raise InputError(f"{path} has more than {MOST_BYTES:,} bytes of text, the limit.")
    return data.getvalue()
