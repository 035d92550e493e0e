"""Reading a CSV or TSV file into its header and its cells, exactly as written."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import chardet
import numpy as np
import polars as pl

from segmenter.arrays import Longs
from segmenter.errors import InputError
from segmenter.progress import Progress
from segmenter.tables.cells import JOINT, cells_of, reach_of
from segmenter.tables.layout import find_header, find_separator

MOST_BYTES = 1_000_000_000
# Latin-1 fits any bytes, so text in other encodings passes through unchanged.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252", "latin-1")
_HEAD, _BLOCK = 1 << 15, 1 << 18  # characters that show the layout, and that are read at once


class Table:
    """The rows below the header, in blocks. Empty rows are left out."""

    def __init__(
        self, path: Path, text: TextIO, progress: Progress, separator: str | None, row: int | None
    ) -> None:
        start = "".join(lines := [*islice(text, (row or 0) + 8), *text.readlines(_HEAD)] or ["\n"])
        self.path, self.encoding, self.lines_joined = path, text.encoding, 0
        self.line_end = "\r\n" if "\r" in start else "\n"
        self.separator = separator or find_separator(path, start)
        self.is_padded = self.separator == " " or f'{self.separator} "' in start
        head, is_spaced = next(blocks := self._split(lines, text)), self.separator == " "
        shown = head.str.replace("^[#%].*", "#") if is_spaced else head  # comments are a title
        self.may_have_units = bool(row)  # below a header that the user has named
        row, first = find_header(path, shown) if row is None else (row, row)
        self.above, self._packed, reaches = head[:first], [], []
        for rows in chain([head[first:]], blocks):
            progress.check()
            reaches.append(reach := reach_of(rows))
            if reach.any():  # unpacked, even the shortest row takes 16 bytes
                rows.filter(reach > 0).to_frame().write_parquet(packed := io.BytesIO())
                self._packed.append(packed.getvalue())
        if not self._packed:
            raise InputError(f"{path} is empty, or has no rows below its header.")
        self.is_filled = (reach := np.concatenate(reaches)) > 0
        self.height = len(reach := reach[self.is_filled])
        usual = int(np.median(reach[:99]))
        self.header = self._header(row, usual, int(reach.max()), start)
        width = len(self.header) or max(usual, 0 if is_spaced else head[first].count(JOINT) + 1)
        # Between spaces, a gap or a name of two words shifts the cells that follow.
        for odd in np.flatnonzero(reach != width if is_spaced else reach > width)[:1].tolist():
            cause = f"the row has {reach[odd]} cells, but the table has {width} columns."
            cause += " If the header is wrong, correct it or set --header-row." * (odd < 30)
            cause += " A cell with spaces needs quotes." * is_spaced
            place = f"row {self.row_number(odd)}, column {min(reach[odd], width) + 1}"
            raise InputError(f"{path}, {place}: {cause}")
        given = self.header or [""] * reach.max()
        self.names = [name.strip() or f"column_{n}" for n, name in enumerate(given, 1)]

    def _header(self, row: int, usual: int, most: int, start: str) -> list[str]:
        """The rows below have the `usual` and at `most` so many cells."""
        header: list[str] = self.above[-1].split(JOINT) if len(self.above) else []
        while len(header) > most and not header[-1].strip():  # a separator ends each row
            header.pop()
        if self.separator == " " and header[:1] in (["#"], ["%"]):  # a comment may hold the names
            return header[1:] if len(header) - 1 == most else []
        if row == 1 and usual == len(header) + 1 and not re.search(r'(?m)^[^"]', start):
            return ["", *header]  # R quotes its row names, and writes no name above them
        return header if row else []

    def _split(self, lines: list[str], text: TextIO) -> Iterator[pl.Series]:
        """The csv module takes off any quotes, since Polars can't tell an inch mark from one."""
        done, mark, padded = 0, self.separator, self.is_padded
        while lines:
            if padded or '"' in "".join(lines):
                source, rows = chain(lines, text), list[str]()
                reader = csv.reader(source, delimiter=mark, skipinitialspace=padded, strict=True)
                try:
                    for row in islice(reader, len(lines)):
                        rows.append(JOINT.join(row) or " " * (padded or not row))
                except csv.Error as error:
                    cause = f"the cells can't be told apart ({error}). Look for a stray quote."
                    raise InputError(f"{self.path}, row {done + len(rows) + 1}: {cause}") from error
                self.lines_joined += reader.line_num - len(rows)
                yield pl.Series(rows)
            else:
                plain = pl.Series(lines).str.strip_chars_end("\r\n").replace("", " ")
                yield plain.str.replace_all(mark, JOINT, literal=True)
            done, lines = done + len(lines), text.readlines(_BLOCK)

    def blocks(self, used: Sequence[int] = (), most: int = 0) -> Iterator[tuple[slice, pl.Series]]:
        """Each block's place and its cells. With `most`, only so many, from first to last."""
        start, count, columns = 0, len(self._packed), used or range(len(self.names))
        for number in np.unique(np.linspace(0, count - 1, most or count).round().astype(int)):
            rows = cells_of(pl.read_parquet(self._packed[number]).to_series(), columns)
            yield slice(start, start := start + len(rows)), rows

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


def _unpacked(path: Path) -> bytes:
    data, size = io.BytesIO(), path.stat().st_size
    with path.open("rb") as file:
        source = gzip.open(file) if file.peek().startswith(b"\x1f\x8b") else file  # noqa: SIM115
        while max(size, data.tell()) <= MOST_BYTES:
            if not data.write(source.read(1 << 20)):
                return data.getvalue()
    raise InputError(f"{path} has more than {MOST_BYTES:,} bytes of text, the limit.")
