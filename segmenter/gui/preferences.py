"""What is remembered between runs."""

import os
from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings, QStandardPaths

from segmenter.gui.look.theme import THEMES
from segmenter.reading.files import SUFFIXES
from segmenter.workspace import samples

_PATTERNS = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in SUFFIXES)
PICTURE_FILTER = f"Pictures ({_PATTERNS});;All files (*)"
_RECENT_FILES = 10


class Preferences:
    def __init__(self) -> None:
        self._store = QSettings(
            QSettings.Format.IniFormat, QSettings.Scope.UserScope, "Segmenter", "Segmenter"
        )

    @property
    def theme(self) -> str:
        name = str(self._store.value("theme"))
        return name if name in THEMES else THEMES[0]

    @theme.setter
    def theme(self, name: str) -> None:
        self._store.setValue("theme", name)

    @property
    def geometry(self) -> QByteArray:
        stored = self._store.value("geometry")
        return stored if isinstance(stored, QByteArray) else QByteArray()

    @geometry.setter
    def geometry(self, geometry: QByteArray) -> None:
        self._store.setValue("geometry", geometry)
        self._store.sync()

    @property
    def recent(self) -> list[Path]:
        stored = self._store.value("recent") or []  # a list of one comes back as its item
        return [Path(str(name)) for name in (stored if isinstance(stored, list) else [stored])]

    @recent.setter
    def recent(self, paths: list[Path]) -> None:
        self._store.setValue("recent", [str(path) for path in paths[:_RECENT_FILES]])

    def note_opened(self, path: Path) -> None:
        path = path.absolute()
        if path.parent != samples.FOLDER:
            self.recent = [path, *(other for other in self.recent if other != path)]
            self.set_folder("open", path.parent)

    def folder(self, purpose: str) -> Path:
        """The folder last used for this purpose, else for opening, else the user's pictures."""
        access = os.R_OK if purpose == "open" else os.W_OK
        for name in (
            self._store.value(f"folders/{purpose}"),
            self._store.value("folders/open"),
            QStandardPaths.writableLocation(QStandardPaths.StandardLocation.PicturesLocation),
        ):
            if name and os.access(str(name), access):
                return Path(str(name))
        return Path.home()

    def set_folder(self, purpose: str, folder: Path) -> None:
        self._store.setValue(f"folders/{purpose}", str(folder.absolute()))
