"""File names through Qt, whose text can't hold the bytes of a name that isn't UTF-8."""

import os
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote_to_bytes

from PySide6.QtCore import QMimeData, QUrl

from segmenter.gui.widgets.labels import readable


def path_from(text: str, offered: Path | None = None) -> Path:
    """The path that Qt shows as `text`: one that exists, or one named as was `offered`."""
    path = Path(text)
    if "\ufffd" not in text or os.path.lexists(path):
        return path
    folder = path_from(str(path.parent))
    with suppress(OSError):
        alike = [each for each in folder.iterdir() if readable(each.name) == path.name]
        if offered and readable(offered.stem) == path.stem:
            return folder / (offered.stem + path.suffix)
        if len(alike) == 1:
            return alike[0]
    return folder / path.name


def local_paths(data: QMimeData) -> list[Path]:
    """The files of a drop or on the clipboard."""
    return [path_of(url) for url in data.urls() if url.isLocalFile()]


def path_of(url: QUrl) -> Path:
    if os.name == "nt":
        return Path(url.toLocalFile())
    return path_from(
        os.fsdecode(unquote_to_bytes(url.path(QUrl.ComponentFormattingOption.FullyEncoded)))
    )
