"""Reading a CSV or TSV file into its header and its cells, exactly as written."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from statistics import mode
from typing import TextIO

import ftfy
import numpy as np
import polars as pl

from segmenter.arrays import Bytes, Ints
from segmenter.errors import InputError, SettingError
from segmenter.progress import Progress
from segmenter.tables.cells import Kind, kinds_of
from segmenter.tables.layout import SPACES, Dialect, Row, find_dialect, find_header

MOST_BYTES = 1_000_000_000
_BLOCK = 1 << 20  # characters that are split at once, in a narrow table
_HEAD_LINES, _HEAD_CHARACTERS = range(20, 200), 50_000
_HINT = "It must be CSV or TSV text."


@dataclass(frozen=True)
class Table:
    path: Path
    header: Row | None
    packed: list[bytes]  # blocks of rows as plain CSV, a fraction of the size of their frames
    kinds: Bytes  # (columns, rows)
    row_numbers: Ints  # as a spreadsheet shows them
    skipped: int  # rows of title above the table
    dialect: Dialect
    encoding: str
    prefix: str  # the byte order mark, which spreadsheets need back
    line_end: str

    @property
    def names(self) -> list[str]:
        given = self.header or [""] * len(self.kinds)
        return [name.strip() or f"column_{number}" for number, name in enumerate(given, 1)]

    def blocks(self) -> Iterator[tuple[slice, pl.DataFrame]]:
        """Each block's rows, and its cells as text."""
        start = 0
        for block in self.packed:
            frame = pl.read_csv(block, infer_schema=False, null_values="")[:, : len(self.kinds)]
            yield slice(start, start := start + len(frame)), frame

    def column(self, column: int) -> pl.Series:
        return pl.concat(frame.to_series(column) for _, frame in self.blocks()).fill_null("")

    def error(self, row: int, column: int, cause: str) -> InputError:
        place = f"row {self.row_numbers[row]}, column {column + 1}"
        named = f" ({self.names[column]})" if self.header else ""
        return InputError(f"{self.path}, {place}{named}: {cause}")


def read_table(
    path: Path,
    progress: Progress,
    *,
    encoding: str | None = None,
    separator: str | None = None,
    header_row: int | None = None,
) -> Table:
    """`header_row` counts from 1; 0 says that there is none, and None finds it."""
    text, encoding = read_text(path, encoding)
    prefix, line_end = "\ufeff" * text.startswith("\ufeff"), "\r\n" if "\r" in text else "\n"
    source = io.TextIOWrapper(io.BytesIO(text.encode("utf-8", "replace")), "utf-8-sig", newline="")
    del text
    lines = [*islice(source, (header_row or 0) + _HEAD_LINES.start)]
    lines += source.readlines(_HEAD_CHARACTERS)[: _HEAD_LINES.stop]
    given = separator and (SPACES if separator == " " else Dialect(separator))
    dialect = given or find_dialect(path, lines)
    head: dict[int, Row] = {}
    source.seek(0)
    with suppress(csv.Error):  # it is reported with its row below
        filled = (pair for pair in enumerate(dialect.rows(source), 1) if "".join(pair[1]).strip())
        head.update(islice(filled, len(lines)))
    if not head:
        raise InputError(f"{path} is empty, or has no cells. {_HINT}")
    if header_row is None:
        may_be_decimals = not given and dialect.separator == ","
        header_row, first_row = find_header(path, head, may_be_decimals=may_be_decimals)
    else:
        first_row = header_row + 1
    header = head.get(header_row)
    if header and dialect == SPACES and header[0] == "#":  # as NumPy writes it
        header = header[1:]
    width = len(header) if header else mode([len(head[n]) for n in head if n >= first_row] or [1])

    source.seek(0)
    next(islice(dialect.rows(source), first_row - 1, first_row - 1), None)
    packed, kinds, numbers = [], [], []
    for number, frame in _split(path, source, dialect, width, first_row):
        progress.check()
        block = kinds_of(pl.concat(frame.get_columns())).reshape(width, -1)
        is_filled = (block != Kind.BLANK.value).any(axis=0)
        packed.append(frame.filter(is_filled).write_csv().encode())
        kinds.append(block[:, is_filled])
        numbers.append(number + np.flatnonzero(is_filled).astype(np.int32))
    if not sum(map(len, numbers)):
        raise InputError(f"{path} has no column of numbers below row {header_row}. {_HINT}")
    columns = np.concatenate(kinds, axis=1)
    while (columns[width - 1] == Kind.BLANK).all() and not (header and header[width - 1].strip()):
        width -= 1
    skipped = sum(number < (header_row or first_row) for number in head)
    cells = packed, columns[:width], np.concatenate(numbers)
    return Table(
        path, header and header[:width], *cells, skipped, dialect, encoding, prefix, line_end
    )


def read_text(
    path: Path, encoding: str | None = None, *, head: int | None = None
) -> tuple[str, str]:
    """The text, or its first `head` bytes, and the encoding that writes it back as it was."""
    try:
        with path.open("rb") as file:
            source = gzip.open(file) if file.peek().startswith(b"\x1f\x8b") else file  # noqa: SIM115
            data, is_too_large = io.BytesIO(), not head and path.stat().st_size > MOST_BYTES
            while not is_too_large and data.write(source.read(head or _BLOCK)) and not head:
                is_too_large = data.tell() > MOST_BYTES
        if is_too_large:
            raise InputError(f"{path} has more than {MOST_BYTES:,} bytes of text, the limit.")
        return (
            (data.getvalue().decode(encoding), encoding)
            if encoding
            else ftfy.guess_bytes(data.getvalue())
        )
    except LookupError as error:
        raise SettingError(f"--encoding: {encoding!r} is not a known encoding.") from error
    except (OSError, EOFError, UnicodeError, zlib.error) as error:
        raise InputError(
            f"Can't read {path}: {getattr(error, 'strerror', None) or error}."
        ) from error


def _split(
    path: Path, source: TextIO, dialect: Dialect, width: int, number: int
) -> Iterator[tuple[int, pl.DataFrame]]:
    """Blocks of cells as text, each with the number of its first row."""
    names, separator = [str(column) for column in range(width)], dialect.separator
    while lines := source.readlines(max(_BLOCK, 1000 * width)):
        text, frame = separator.join(names) + "\n" + "".join(lines), None
        # Polars can't split padded cells, tell an inch mark from a quote, or name a bad row.
        is_plain = '"' not in text and ("\r" not in text or not re.search("\r(?!\n)", text))
        with suppress(pl.exceptions.ComputeError, pl.exceptions.SchemaError):
            if is_plain and separator.isascii() and not dialect.padded:
                frame = pl.read_csv(
                    text.encode(),
                    separator=separator,
                    infer_schema=False,
                    truncate_ragged_lines=False,
                )
        if frame is None:
            rows = islice(dialect.rows(chain(lines, source), strict=True), len(lines))
            columns = zip(*_evened(path, rows, width, number), strict=True)
            frame = pl.DataFrame(dict(zip(names, columns, strict=True)))
        yield number, frame
        number += len(frame)


def _evened(path: Path, rows: Iterator[Row], width: int, number: int) -> Iterator[Row]:
    try:
        for row in rows:
            if len(row) > width and "".join(row[width:]).strip():
                raise InputError(
                    f"{path}, row {number}, column {width + 1}: the row has {len(row)} cells, "
                    f"but the table has {width} columns."
                )
            yield row if len(row) == width else (row + [""] * width)[:width]
            number += 1
    except csv.Error as error:
        raise InputError(
            f"{path}, row {number}: the cells can't be told apart ({error}). "
            f"Look for a stray quotation mark. {_HINT}"
        ) from error
