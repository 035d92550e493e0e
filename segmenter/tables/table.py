"""Reading a CSV or TSV file into its header and columns of cells, exactly as written."""

import csv
import gzip
import io
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from bs4 import UnicodeDammit

from segmenter.errors import InputError, SettingError
from segmenter.tables.header import Row, find_header
from segmenter.tables.numerals import is_number

MOST_BYTES = 1_000_000_000
_GZIP = b"\x1f\x8b"
_ENCODINGS = ["utf-8", "cp1252", "latin-1"]  # the last carries any other bytes through unchanged
_HEAD_ROWS, _HEAD_CELLS, _HEAD_CHARACTERS = 200, 20_000, 50_000
_SPLIT_IN_QUOTES = re.compile(r'[\t;,|]"[^"]*$')
_MARK = "\ufeff"
_HINT = "It must be CSV or TSV text."


class Dialect(NamedTuple):
    separator: str
    padded: bool = False  # spaces after a separator are not part of the cell


class _Fit(NamedTuple):
    """What a dialect makes of the first rows."""

    digits: int  # in the numbers of the rows of one width
    alike: int  # rows of that width
    split: int  # rows of several cells


_DIALECTS = [Dialect(mark, padded) for padded in (False, True) for mark in "\t;,|"]


@dataclass(frozen=True)
class Table:
    path: Path
    header: Row | None
    columns: list[Row]
    row_numbers: Sequence[int]  # as a spreadsheet shows them
    skipped: int  # rows of title above the table
    dialect: Dialect
    encoding: str
    prefix: str  # the byte order mark, which spreadsheets need back
    line_end: str

    def name(self, column: int) -> str:
        return (self.header[column].strip() if self.header else "") or f"column_{column + 1}"

    def error(self, row: int, column: int, cause: str) -> InputError:
        place = f"row {self.row_numbers[row]}, column {column + 1}"
        named = f" ({self.name(column)})" if self.header else ""
        return InputError(f"{self.path}, {place}{named}: {cause}")


def read_table(
    path: Path,
    *,
    encoding: str | None = None,
    separator: str | None = None,
    header_row: int | None = None,
) -> Table:
    """`header_row` counts from 1; 0 says that there is none, and None finds it."""
    text, encoding = _read_text(path, encoding)
    source = io.StringIO(text.removeprefix(_MARK), newline="")
    dialect = Dialect(separator) if separator else _find_dialect(path, source)
    source.seek(0)
    rows: list[Row] = []
    try:
        rows.extend(map(tuple, _reader(source, dialect, strict=True)))
    except csv.Error as error:
        raise InputError(
            f"{path}, row {len(rows) + 1}: the cells can't be told apart ({error}). "
            f"Look for a stray quotation mark. {_HINT}"
        ) from error
    numbers = [number for number, row in enumerate(rows, 1) if "".join(row).strip()]
    if not numbers:
        raise InputError(f"{path} is empty.")

    if header_row is None:
        enough = min(_HEAD_ROWS, 20 + _HEAD_CELLS // len(rows[numbers[-1] - 1]))
        head = {number: rows[number - 1] for number in numbers[:enough]}
        found = find_header(path, head, may_be_decimals=not separator and dialect.separator == ",")
        if found is None:
            raise InputError(f"{path} has no column of numbers. {_HINT}")
        header_row, first_row = found
    else:
        first_row = header_row + 1
    skipped = sum(number < (header_row or first_row) for number in numbers[:first_row])
    numbers = numbers[skipped + (header_row in numbers[:first_row]) :]
    if not numbers:
        raise InputError(f"{path} has no rows below row {header_row}.")
    header = rows[header_row - 1] if header_row else None
    header, columns = _columns(path, header, [rows[number - 1] for number in numbers], numbers)
    prefix = _MARK if text.startswith(_MARK) else ""
    line_end = "\r\n" if "\r" in text else "\n"
    return Table(path, header, columns, numbers, skipped, dialect, encoding, prefix, line_end)


def _read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            source = gzip.open(file) if file.peek().startswith(_GZIP) else file  # noqa: SIM115
            data = source.read(MOST_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Can't read {path}: {cause}.") from error
    if len(data) > MOST_BYTES:
        raise InputError(f"{path} has more than {MOST_BYTES:,} bytes of text, the limit.")
    return data


def _read_text(path: Path, encoding: str | None) -> tuple[str, str]:
    """The text, and the encoding that writes it back as it was."""
    data = _read_bytes(path)
    if encoding is None:
        read = UnicodeDammit(data, user_encodings=_ENCODINGS)
        mark = _MARK if read.detector.sniffed_encoding else ""
        return mark + str(read.unicode_markup), str(read.original_encoding)
    try:
        return data.decode(encoding), encoding
    except LookupError as error:
        raise SettingError(f"--encoding: {encoding!r} is not a known encoding.") from error
    except UnicodeError as error:
        raise InputError(f"Can't read {path}: {error}.") from error


def _reader(lines: Iterable[str], dialect: Dialect, strict: bool = False) -> Iterator[list[str]]:
    separator, padded = dialect
    return csv.reader(lines, delimiter=separator, skipinitialspace=padded, strict=strict)


def _find_dialect(path: Path, source: io.StringIO) -> Dialect:
    """The one that shows the most numbers. `csv.Sniffer` would split `1,5;2,5` at its commas."""
    lines = list(islice(source, _HEAD_ROWS))
    head = lines[: 20 + _HEAD_CHARACTERS // max(map(len, lines), default=1)]
    fits = {dialect: _fit(head, dialect) for dialect in _DIALECTS}
    best = max(fits, key=lambda dialect: fits[dialect].digits)
    for other, fit in fits.items():  # as when a text column holds lists, like 10|20|30
        if fit.digits and fit.alike > fits[best].split and other.separator != best.separator:
            raise InputError(
                f"{path}: its cells may be separated by {other.separator!r} or by "
                f"{best.separator!r}. Say which with --separator."
            )
    return best


def _fit(lines: list[str], dialect: Dialect) -> _Fit:
    by_width: defaultdict[int, list[int]] = defaultdict(list)
    with suppress(csv.Error):
        for row in _reader(lines, dialect):
            if len(row) > 1 and not any(map(_SPLIT_IN_QUOTES.search, row)):
                by_width[len(row)].append(sum(len(c.strip()) for c in row if is_number(c)))
    digits = max(by_width.values(), key=sum, default=[])
    return _Fit(sum(digits), len(digits), sum(map(len, by_width.values())))


def _columns(
    path: Path, header: Row | None, rows: list[Row], numbers: list[int]
) -> tuple[Row | None, list[Row]]:
    """Short rows are padded. Columns at the end with neither name nor cells are left out."""
    lengths = Counter(map(len, rows))
    width = len(header) if header else lengths.most_common(1)[0][0]
    if max(lengths) > width:
        for number, row in zip(numbers, rows, strict=True):
            if "".join(row[width:]).strip():
                raise InputError(
                    f"{path}, row {number}, column {width + 1}: the row has {len(row)} cells, "
                    f"but the table has {width} columns."
                )
    if set(lengths) != {width}:
        rows = [(*row, *[""] * (width - len(row)))[:width] for row in rows]
    cells = list(chain.from_iterable(rows))
    columns = [tuple(cells[column::width]) for column in range(width)]
    while not "".join((header[len(columns) - 1] if header else "", *columns[-1])).strip():
        columns.pop()
    return header[: len(columns)] if header else None, columns
