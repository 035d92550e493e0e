"""The light and dark looks, and icons in their colours."""

from functools import cache
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

import qtawesome
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

THEMES = ("System", "Light", "Dark")
_FOLDER = Path(__file__).parent
LOGO = _FOLDER.parent / "icon.svg"


class Colours(NamedTuple):
    window: str
    field: str
    backdrop: str  # behind the pictures
    line: str
    hover: str
    text: str
    muted: str
    disabled: str
    accent: str
    on_accent: str
    accent_wash: str


_LIGHT = Colours(
    "#f5f6f8", "#ffffff", "#dfe2e7", "#c9ced6", "#e4e7ec",
    "#1c2027", "#59616e", "#a0a6b0", "#2463d6", "#ffffff", "#d5e2fa",
)  # fmt: skip
_DARK = Colours(
    "#25282e", "#1b1d22", "#141518", "#434852", "#353942",
    "#e7e9ed", "#a3aab6", "#666c77", "#6ea3ff", "#0d1526", "#2d4166",
)  # fmt: skip


def apply_theme(name: str) -> None:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    hints = application.styleHints()
    hints.setColorScheme(Qt.ColorScheme["Unknown" if name == "System" else name])  # title bars
    dark = name == "Dark" or (name == "System" and hints.colorScheme() == Qt.ColorScheme.Dark)
    colours = _DARK if dark else _LIGHT
    sheet = Template((_FOLDER / "theme.qss").read_text("utf-8")).substitute(
        colours._asdict(), folder=_FOLDER.as_posix()
    )
    if sheet != application.styleSheet():
        application.setStyleSheet("")
        application.setStyle("Fusion")
        application.setPalette(_palette(colours))
        application.setStyleSheet(sheet)


def icon(name: str) -> QIcon:
    """A Material Design icon in the present theme's colours."""
    palette = QApplication.palette()
    made: QIcon = _icon_font().icon(
        f"mdi6.{name}",
        color=palette.windowText().color(),
        color_disabled=palette.color(QPalette.ColorGroup.Disabled, QPalette.ColorRole.WindowText),
    )
    return made


@cache
def _icon_font() -> Any:
    """Told no folder, qtawesome would install its twelve fonts on Windows for good."""
    folder = Path(qtawesome.__file__).parent / "fonts"
    font, names = (
        next(folder.glob(f"materialdesignicons6-*.{kind}")).name for kind in ("ttf", "json")
    )
    return qtawesome.IconicFont(("mdi6", font, names, str(folder)))


def _palette(colours: Colours) -> QPalette:
    palette, role = QPalette(QColor(colours.window), QColor(colours.window)), QPalette.ColorRole
    texts = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)
    for colour, roles in (
        (colours.text, texts),
        (colours.field, (role.Base, role.ToolTipBase)),
        (colours.window, (role.AlternateBase,)),
        (colours.backdrop, (role.Dark,)),
        (colours.line, (role.Mid,)),
        (colours.muted, (role.PlaceholderText,)),
        (colours.accent, (role.Highlight, role.Accent, role.Link)),
        (colours.on_accent, (role.HighlightedText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(colours.disabled))
    return palette
