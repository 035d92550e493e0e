"""What is remembered between runs."""

import os
from pathlib import Path
from urllib.parse import unquote_to_bytes

from PySide6.QtCore import QByteArray, QSettings, QStandardPaths

from segmenter.gui.look.theme import THEMES
from segmenter.gui.widgets.labels import readable
from segmenter.workspace import samples

_RECENT_FILES = 10


class Preferences:
    def __init__(self) -> None:
        self._store = QSettings(
            QSettings.Format.IniFormat, QSettings.Scope.UserScope, "Segmenter", "Segmenter"
        )

    @property
    def recovery_folder(self) -> Path:
        return Path(self._store.fileName()).parent / "recovery"

    @property
    def theme(self) -> str:
        name = str(self._store.value("theme"))
        return name if name in THEMES else THEMES[0]

    @theme.setter
    def theme(self, name: str) -> None:
        self._store.setValue("theme", name)

    @property
    def uses_models(self) -> bool:
        return bool(self._store.value("models/on", False, bool))

    @uses_models.setter
    def uses_models(self, on: bool) -> None:
        self._store.setValue("models/on", on)

    @property
    def models_folder(self) -> Path | None:
        stored = self._store.value("models/folder")
        return _path_of(stored) if stored else None

    @models_folder.setter
    def models_folder(self, folder: Path | None) -> None:
        self._store.setValue("models/folder", _text_of(folder.absolute()) if folder else "")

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
        return [_path_of(name) for name in (stored if isinstance(stored, list) else [stored])]

    @recent.setter
    def recent(self, paths: list[Path]) -> None:
        self._store.setValue("recent", [_text_of(path) for path in paths[:_RECENT_FILES]])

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
            if name and os.access(_path_of(name), access):
                return _path_of(name)
        return Path.home()

    def set_folder(self, purpose: str, folder: Path) -> None:
        self._store.setValue(f"folders/{purpose}", _text_of(folder.absolute()))


def _text_of(path: Path) -> str:
    """Qt can't store a name that isn't UTF-8, but it can store its address."""
    return str(path) if readable(str(path)) == str(path) else path.as_uri()


def _path_of(stored: object) -> Path:
    text = str(stored)
    if text.startswith("file://"):
        return Path(os.fsdecode(unquote_to_bytes(text.removeprefix("file://"))))
    return Path(text)
