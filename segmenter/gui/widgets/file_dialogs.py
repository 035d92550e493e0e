"""Asking for a file's name."""

import os
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from segmenter.gui.widgets.file_names import path_from
from segmenter.gui.widgets.labels import confirmed, readable
from segmenter.projects import SUFFIX
from segmenter.reading.files import SUFFIXES

_PATTERNS = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in SUFFIXES)
PICTURE_FILTER = f"Pictures ({_PATTERNS});;All files (*)"
OPEN_FILTER = f"Pictures and projects ({_PATTERNS} *{SUFFIX});;Projects (*{SUFFIX});;All files (*)"


def ask_for_file(parent: QWidget, title: str, folder: Path, kinds: str) -> Path | None:
    name, _ = QFileDialog.getOpenFileName(parent, title, readable(str(folder)), kinds)
    return path_from(name) if name else None


def ask_for_folder(parent: QWidget, title: str, folder: Path) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title, readable(str(folder)))
    return path_from(name) if name else None


def ask_where_to_save(
    parent: QWidget, title: str, suggestion: Path, kind: str, suffixes: tuple[str, ...]
) -> Path | None:
    """A name that ends in none of the `suffixes` gets the suggestion's."""
    pattern = f"{kind} (*{suggestion.suffix})"
    name, _ = QFileDialog.getSaveFileName(parent, title, readable(str(suggestion)), pattern)
    if not name:
        return None
    path = path_from(name, suggestion)
    if path.suffix.lower() not in suffixes:
        path = path.with_name(path.name + suggestion.suffix)
    unasked = path != Path(name) and os.path.lexists(path)  # the dialog looked at another name
    question = f"{path.name} already exists. Replace it?"
    return (
        path if not unasked or confirmed(parent, question, QMessageBox.StandardButton.Yes) else None
    )
