"""A table's file as text."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import chardet

from segmenter.errors import InputError

MOST_BYTES = 1_000_000_000
# Latin-1 fits any bytes, so text in other encodings passes through unchanged.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252", "latin-1")


@contextmanager
def open_text(path: Path, encoding: str | None) -> Iterator[io.TextIOWrapper]:
    """The file, unpacked. Its `encoding` writes the text back as it was."""
    try:
        with path.open("rb") as file:
            source = gzip.open(file) if file.peek().startswith(b"\x1f\x8b") else file  # noqa: SIM115
            data, size = io.BytesIO(), path.stat().st_size
            while max(size, data.tell()) <= MOST_BYTES and (part := source.read(1 << 20)):
                data.write(part)
        if max(size, data.tell()) > MOST_BYTES:
            raise InputError(f"{path} has more than {MOST_BYTES:,} bytes of text, the limit.")
        encoding = encoding or chardet.detect(
            data.getvalue(),
            max_bytes=MOST_BYTES,
            include_encodings=_ENCODINGS,
            prefer_superset=True,
        ).get("encoding")
        if not encoding:
            raise InputError(f"{path} is not text. Save it as CSV, or name its --encoding.")
        yield io.TextIOWrapper(io.BytesIO(data.getvalue()), encoding, newline="")
    except (OSError, EOFError, UnicodeError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Can't read {path}: {cause}.") from error
