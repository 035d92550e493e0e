"""Tables of measurements, written a block of rows at a time."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from tempfile import TemporaryFile
from typing import Any

import numpy as np
import orjson
from numpy.typing import ArrayLike, NDArray

from segmenter.atomic import FilePath, explained
from segmenter.errors import InputError
from segmenter.picture import Picture
from segmenter.progress import Progress
from segmenter.segmentation.measurements import Columns, measure
from segmenter.segmentation.result import Result
from segmenter.writing.formats import TABLES, TSV, format_for
from segmenter.writing.output import write

_BLOCK_ROWS = 1 << 12
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NEEDS_QUOTES = re.compile(r'[,;\t"\r\n]')  # spreadsheets may split at any of the three


def save_table(
    result: Result,
    path: FilePath,
    *,
    extra: Mapping[str, ArrayLike] | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> int:
    """Write the columns of `measure`, with every digit, and return the file's size.

    Parameters
    ----------
    result : Result
    path : path
        CSV, or tab-separated if the name ends in .tsv.
    extra : dict of arrays, optional
        More columns of numbers or text, with one row for each segment.
    threads, progress
        As in `segment`.

    Examples
    --------
    >>> save_table(segment("coffee.png"), "segments.csv")
    """
    format_for(path, TABLES)
    progress = progress or Progress()
    columns = measured_with(result, extra, threads, progress.part(0, 0.2))
    return write_table(path, list(columns), [columns], result.picture, progress.part(0.2, 1))


def measured_with(
    result: Result, extra: Mapping[str, ArrayLike] | None, threads: int | None, progress: Progress
) -> Columns:
    more = {name: np.asarray(column) for name, column in (extra or {}).items()}
    for name, column in more.items():
        if column.shape != (result.count,):
            raise InputError(
                f"The column {name!r} needs one value for each of the {result.count:,} segments, "
                f"not the shape {column.shape}."
            )
    return measure(result, threads=threads, progress=progress) | more


def write_table(
    path: FilePath,
    names: Sequence[str],
    parts: Iterable[Columns],
    source: Picture | None = None,
    progress: Progress | None = None,
) -> int:
    """Write the rows of each part in turn. NaN, and a column that a part lacks, is left empty."""
    separator = separator_for(path)

    def blocks() -> Iterator[bytes]:
        yield header_line(names, separator)
        for part in parts:
            rows = len(next(iter(part.values())))
            columns = [part[name] if name in part else np.full(rows, np.nan) for name in names]
            for lines in blocks_of_lines(columns, separator):
                if progress:
                    progress.check()
                yield lines

    return write(path, blocks(), source, progress)


def separator_for(path: FilePath) -> bytes:
    return b"\t" if format_for(path, TABLES) is TSV else b","


def header_line(names: Iterable[str], separator: bytes) -> bytes:
    return separator.join(map(_text_cell, names)) + b"\n"


def blocks_of_lines(columns: list[NDArray[Any]], separator: bytes) -> Iterator[bytes]:
    for first in range(0, len(columns[0]), _BLOCK_ROWS):
        yield _lines([column[first : first + _BLOCK_ROWS] for column in columns], separator)


def _lines(columns: list[NDArray[Any]], separator: bytes) -> bytes:
    stretches = []
    for dtype, alike in groupby(columns, lambda column: column.dtype):
        if dtype.kind in "iuf":
            stretches.append(_number_cells(np.column_stack(list(alike)), separator))
        else:
            for texts in (column.tolist() for column in alike):
                cells = {text: _text_cell(str(text)) for text in set(texts)}
                stretches.append([cells[text] for text in texts])
    return b"\n".join(map(separator.join, zip(*stretches, strict=True))) + b"\n"


def _number_cells(rows: NDArray[Any], separator: bytes) -> list[bytes]:
    """JSON has the shortest digits that read back the same, and orjson writes them quickly."""
    text = orjson.dumps(rows, option=orjson.OPT_SERIALIZE_NUMPY)[2:-2]
    if not np.isfinite(rows).all():
        text = text.replace(b"null", b"")
    if separator != b",":
        text = text.replace(b",", separator)
    return text.split(b"]" + separator + b"[")


def _text_cell(text: str) -> bytes:
    if text.startswith(_FORMULA_STARTS):
        text = f"'{text}"
    if _NEEDS_QUOTES.search(text):
        text = '"' + text.replace('"', '""') + '"'
    return text.encode(errors="backslashreplace")


class CombinedTable:
    """The rows of many pictures, whose columns may differ. They wait in a temporary file."""

    def __init__(self, path: FilePath) -> None:
        self._path = path
        self._names: list[list[str]] = []
        self._waiting = TemporaryFile()  # noqa: SIM115

    def add(self, file: str, plane: int | str | None, columns: Columns) -> None:
        rows = len(next(iter(columns.values())))
        # As a path, a name like "=1.png" can be kept from being a formula and still be opened.
        name = f"./{file}" if file.startswith(_FORMULA_STARTS) else file
        part = {"file": np.full(rows, name), "plane": np.full(rows, plane or 1), **columns}
        with explained(self._path):
            for column in part.values():
                np.save(self._waiting, column.astype(str) if column.dtype == object else column)
        self._names.append(list(part))

    def save(self, progress: Progress | None = None) -> int:
        self._waiting.seek(0)
        parts = ({name: np.load(self._waiting) for name in names} for names in self._names)
        union = dict.fromkeys(name for names in self._names for name in names)
        return write_table(self._path, list(union), parts, None, progress)

    def close(self) -> None:
        self._waiting.close()
