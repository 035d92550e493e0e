"""The tables that a clustering is saved as, a block of rows at a time."""

import codecs
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

from segmenter.arrays import Doubles, Longs, Numbers
from segmenter.clustering.clusters import Clustering
from segmenter.tables.cells import NUMBER, matches, rows_of
from segmenter.tables.columns import LABEL_COLUMN, Points
from segmenter.tables.table import Table
from segmenter.writing.formats import TABLE_SUFFIXES, suffix_of

SIZE_COLUMN = "cluster_size"
_FORMULA = "[-=+@]"
_BLOCK_VALUES = 1 << 17
_GZIP_FORMAT = 16 + zlib.MAX_WBITS


def table_suffix(path: Path) -> str:
    """Refuses a name that is not a table's."""
    return suffix_of(path.with_suffix("") if _is_gzip(path) else path, TABLE_SUFFIXES)


def labelled_rows(path: Path, table: Table, labels: Numbers) -> Iterator[bytes]:
    """Every cell as it was written, and each row's cluster, unless its label is -1."""
    frames = (
        _as_frame(table, rows).with_columns(
            pl.Series(LABEL_COLUMN, labels[place]).replace(-1, None)
        )
        for place, rows in table.blocks()
    )
    return _encoded(
        path, table, [*output_names(table, range(len(table.names))), LABEL_COLUMN], frames
    )


def centres(
    path: Path, table: Table, points: Points, found: Doubles, sizes: Longs
) -> Iterator[bytes]:
    frame = pl.DataFrame({LABEL_COLUMN: np.arange(len(found)), SIZE_COLUMN: sizes})
    names = [*frame.columns, *output_names(table, points.columns)]
    return _encoded(
        path, table, names, [frame.hstack(pl.from_numpy(found, orient="row"))], points.mark
    )


def shifted_rows(path: Path, table: Table, points: Points, found: Clustering) -> Iterator[bytes]:
    """A row without a cluster is left empty, so that the rows stay in step with the table's."""

    def frames() -> Iterator[pl.DataFrame]:
        size, rows = _BLOCK_VALUES // len(points.columns) + 1, slice(0)
        for start in range(0, len(points.is_complete), size):
            is_complete = points.is_complete[start : start + size]
            rows = slice(rows.stop, rows.stop + is_complete.sum())
            frame = pl.from_numpy(found.shifted(rows), orient="row")
            places = pl.Series(np.cumsum(is_complete) - 1).set(pl.Series(~is_complete), None)
            yield frame.with_columns(pl.Series(LABEL_COLUMN, found.labels[rows])).select(
                pl.all().gather(places)
            )

    return _encoded(
        path, table, [*output_names(table, points.columns), LABEL_COLUMN], frames(), points.mark
    )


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


def _as_frame(table: Table, rows: pl.Series) -> pl.DataFrame:
    """Give back the space that kept a cell from being a formula, if reading took it away."""
    cells = rows.explode()
    cells = cells.set(cells == "", None)  # else it would be written in quotes
    if table.is_padded:
        is_formula = cells.str.contains(f"^{_FORMULA}") & pl.Series(~matches(rows, NUMBER).ravel())
        cells = (" " + cells).zip_with(is_formula, cells)
    return cells.reshape((len(rows), -1)).arr.to_struct().struct.unnest()


def _encoded(
    path: Path, table: Table, names: Sequence[str], frames: Iterable[pl.DataFrame], mark: str = "."
) -> Iterator[bytes]:
    separator = output_separator(path, table)

    def written(frame: pl.DataFrame) -> str:
        # Unquoted, `a;=1` would become a formula in a spreadsheet that splits at any separator.
        texts = [column for column in frame if column.dtype == pl.String]
        hides_formula = texts and pl.concat(texts).str.contains(f"[,;\t]{_FORMULA}").any()
        return frame.write_csv(
            include_header=False,
            separator=separator,
            line_terminator=table.line_end,
            quote_style="non_numeric" if hides_formula else "necessary",
            decimal_comma=mark == "," != separator,
        )

    header = _as_frame(table, rows_of([list(names)], len(names)))
    texts = chain([written(header)], map(written, frames))
    blocks = codecs.iterencode(texts, table.encoding)
    if not _is_gzip(path):
        yield from blocks
        return
    packer = zlib.compressobj(3, wbits=_GZIP_FORMAT)
    yield from map(packer.compress, blocks)
    yield packer.flush()
