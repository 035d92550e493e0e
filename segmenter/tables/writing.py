"""The tables that a clustering is saved as, a block of rows at a time."""

import codecs
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

from segmenter.arrays import Longs, Numbers
from segmenter.clustering.clusters import Clustering
from segmenter.core.points.places import Places
from segmenter.tables.cells import NUMBER, matches
from segmenter.tables.columns import LABEL_COLUMN, Points
from segmenter.tables.table import Table
from segmenter.writing.formats import TABLE_SUFFIXES, suffix_of

SIZE_COLUMN = "cluster_size"
_FORMULA = "[-=+@]"
_BLOCK_VALUES = 1 << 17
_WIDE = 2000  # columns; a frame takes kilobytes for each, however few its rows are
_GZIP_FORMAT = 16 + zlib.MAX_WBITS

_Block = list[pl.Series]  # of the same rows, side by side: each has an array of cells for a row


def table_suffix(path: Path) -> str:
    """Refuses a name that is not a table's."""
    return suffix_of(path.with_suffix("") if _is_gzip(path) else path, TABLE_SUFFIXES)


def labelled_rows(path: Path, table: Table, labels: Numbers) -> Iterator[bytes]:
    """Every cell as it was written, and each row's cluster, unless its label is -1."""
    blocks = (
        [_as_written(table, rows), _clusters(labels[place])] for place, rows in table.blocks()
    )
    return _encoded(
        path, table, [*output_names(table, range(len(table.names))), LABEL_COLUMN], blocks
    )


def centres(
    path: Path, table: Table, points: Points, found: Places, sizes: Longs
) -> Iterator[bytes]:
    names = [LABEL_COLUMN, SIZE_COLUMN, *output_names(table, points.columns)]
    blocks = (
        [pl.Series(np.column_stack([range(span.start, span.stop), sizes[span]])), pl.Series(block)]
        for span, block in found.blocks()
    )
    return _encoded(path, table, names, blocks, points.mark)


def shifted_rows(path: Path, table: Table, points: Points, found: Clustering) -> Iterator[bytes]:
    """A row without a cluster is left empty, so that the rows stay in step with the table's."""

    def blocks() -> Iterator[_Block]:
        size, rows = _BLOCK_VALUES // len(points.columns) + 1, slice(0)
        for start in range(0, len(points.is_complete), size):
            is_complete = points.is_complete[start : start + size]
            rows = slice(rows.stop, rows.stop + is_complete.sum())
            ends = np.full((len(is_complete), len(points.columns)), np.nan)
            labels = np.full(len(is_complete), -1)
            ends[is_complete], labels[is_complete] = found.shifted(rows), found.labels[rows]
            yield [pl.Series(ends.ravel(), nan_to_null=True).reshape(ends.shape), _clusters(labels)]

    return _encoded(
        path, table, [*output_names(table, points.columns), LABEL_COLUMN], blocks(), points.mark
    )


def _clusters(labels: Numbers) -> pl.Series:
    return pl.Series(labels).replace(-1, None).reshape((-1, 1))


def _is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def output_separator(path: Path, table: Table) -> str:
    """Semicolons stay: the spreadsheet that wrote them would split commas in the wrong places."""
    return "\t" if table_suffix(path) == ".tsv" else ";" if table.separator == ";" else ","


def output_names(table: Table, columns: Iterable[int]) -> list[str]:
    given, taken, names = table.header or table.names, set(table.names), []
    for column in columns:
        name = given[column]
        if name.strip() == LABEL_COLUMN:
            name = LABEL_COLUMN
            while name in taken:
                name += "_previous"
            taken.add(name)
        names.append(name)
    return names


def _as_written(table: Table, rows: pl.Series) -> pl.Series:
    """Give back the space that kept a cell from being a formula, if reading took it away."""
    cells = rows.explode()
    cells = cells.set(cells == "", None)  # else it would be written in quotes
    if table.is_padded:
        is_formula = cells.str.contains(f"^{_FORMULA}") & pl.Series(~matches(rows, NUMBER).ravel())
        cells = (" " + cells).zip_with(is_formula, cells)
    return cells.reshape((len(rows), -1))


def _as_text(block: _Block, separator: str, line_end: str, mark: str) -> str:
    # Unquoted, `a;=1` would become a formula in a spreadsheet that splits at any separator.
    texts = (cells for rows in block if (cells := rows.explode()).dtype == pl.String)
    hides_formula = any(cells.str.contains(f"[,;\t]{_FORMULA}").any() for cells in texts)

    def written(columns: Iterable[pl.Series], end: str) -> str:
        return pl.DataFrame({str(n): column for n, column in enumerate(columns)}).write_csv(
            include_header=False,
            separator=separator,
            line_terminator=end,
            quote_style="non_numeric" if hides_formula else "necessary",
            decimal_comma=mark == "," != separator,
        )

    if sum(len(rows[0]) for rows in block) <= _WIDE:
        return written(chain(*(rows.arr.to_struct().struct.unnest() for rows in block)), line_end)
    # The cells of a row are written as a column whose lines end in the separator.
    lines = (
        "".join(written([cells], separator) for cells in row) for row in zip(*block, strict=True)
    )
    return "".join(line.removesuffix(separator) + line_end for line in lines)


def _encoded(
    path: Path, table: Table, names: Sequence[str], blocks: Iterable[_Block], mark: str = "."
) -> Iterator[bytes]:
    separator = output_separator(path, table)
    header = [_as_written(table, pl.Series(names).reshape((1, -1)))]
    texts = (_as_text(block, separator, table.line_end, mark) for block in chain([header], blocks))
    encoded = codecs.iterencode(texts, table.encoding)
    if not _is_gzip(path):
        yield from encoded
        return
    packer = zlib.compressobj(3, wbits=_GZIP_FORMAT)
    yield from map(packer.compress, encoded)
    yield packer.flush()
