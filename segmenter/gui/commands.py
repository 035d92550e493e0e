"""One table for the menus, the toolbar, buttons and shortcuts."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QPushButton, QToolButton

from segmenter.gui.theme import THEMES, icon
from segmenter.workspace.state import ALL_VIEWS

_Key = QKeySequence.StandardKey
Need = Literal["nothing", "picture", "selection"]


class Command(NamedTuple):
    """Commands whose names start alike, up to a colon, are the choices of one group."""

    name: str
    text: str
    keys: tuple[str | QKeySequence.StandardKey, ...] = ()
    icon: str = ""
    needs: Need = "picture"


# None is a separator, and a string a submenu that is filled elsewhere.
_MENUS: dict[str, list[Command | str | None]] = {
    "&File": [
        Command("open", "&Open…", ("Ctrl+O",), "folder-open-outline", "nothing"),
        "Open &Recent",
        "Open &Sample",
        None,
        Command("export", "&Export PNG…", ("Ctrl+E", "Ctrl+S"), "tray-arrow-down"),
        Command("export as", "Export &As…", ("Ctrl+Shift+E",), "file-export-outline"),
        Command("batch", "&Batch…", ("Ctrl+B",), "image-multiple-outline", "nothing"),
        None,
        Command("quit", "&Quit", ("Ctrl+Q", "Ctrl+W"), needs="nothing"),
    ],
    "&Edit": [
        Command("undo", "&Undo", (_Key.Undo,), "undo"),
        Command("redo", "&Redo", ("Ctrl+Shift+Z", "Ctrl+Y"), "redo"),
        None,
        Command("copy", "&Copy Result", (_Key.Copy,), "content-copy"),
        Command("copy command", "Copy Command &Line", ("Ctrl+Shift+C",), "console-line"),
        Command("paste", "&Paste Picture", (_Key.Paste,), "content-paste", "nothing"),
        None,
        Command("auto", "&Automatic Settings", ("Ctrl+R",), "auto-fix"),
        Command("stop", "&Stop", ("Esc",), "close-circle-outline", "nothing"),
    ],
    "&Select": [
        Command("tool:click", "&Click Segments", ("V",), "cursor-default-outline"),
        Command("tool:brush", "&Brush Segments", ("B",), "brush"),
        Command("tool:object", "Mark &Object", ("O",), "pencil-plus-outline"),
        Command("tool:background", "Mark Back&ground", ("G",), "pencil-minus-outline"),
        None,
        Command("all", "&All", ("Ctrl+A",)),
        Command("none", "&None", ("Ctrl+Shift+A", "Ctrl+D")),
        Command("invert", "&Invert", ("Ctrl+I",)),
        Command("similar", "&Similar Colours", ("Ctrl+L",), needs="selection"),
    ],
    "&View": [
        *(
            Command(f"view:{name}", title, (f"Alt+{number}",))
            for number, (name, title) in enumerate(ALL_VIEWS.items(), start=1)
        ),
        None,
        Command("zoom in", "Zoom &In", ("Ctrl++", "Ctrl+="), "magnify-plus-outline"),
        Command("zoom out", "Zoom &Out", ("Ctrl+-",), "magnify-minus-outline"),
        Command("fit", "&Fit to Window", ("Ctrl+0",), "fit-to-screen-outline"),
        Command("actual size", "&Actual Size", ("Ctrl+1",), "numeric-1-box-outline"),
        None,
        Command("table", "&Table of Segments", ("Ctrl+T",), "table"),
        None,
        *(Command(f"theme:{name}", f"&{name} Theme", needs="nothing") for name in THEMES),
    ],
    "&Help": [
        Command("guide", "&Quick Guide", ("F1",), "help-circle-outline", "nothing"),
        Command("about", "&About Segmenter", needs="nothing"),
    ],
}
# Groups of commands, each with the text beside its icon.
_TOOLBAR = (
    {"open": "Open", "export": "Export PNG", "export as": "Export As", "batch": "Batch"},
    {"undo": "", "redo": ""},
    {
        "tool:click": "Click",
        "tool:brush": "Brush",
        "tool:object": "Object",
        "tool:background": "Background",
    },
    {"zoom out": "", "zoom in": "", "fit": "", "actual size": ""},
    {"table": "Table"},
)


class Commands:
    def __init__(self, window: QMainWindow) -> None:
        self.submenus: dict[str, QMenu] = {}
        self._window = window
        self._actions: dict[str, tuple[Command, QAction]] = {}
        self._groups: dict[str, QActionGroup] = {}
        for title, entries in _MENUS.items():
            menu = window.menuBar().addMenu(title)
            for entry in entries:
                if entry is None:
                    menu.addSeparator()
                elif isinstance(entry, str):
                    self.submenus[entry.replace("&", "")] = menu.addMenu(entry)
                else:
                    menu.addAction(self._make(entry))
        self._make_toolbar()

    def __getitem__(self, name: str) -> QAction:
        return self._actions[name][1]

    def connect(
        self, handlers: dict[str, Callable[[], object]], before: Callable[[], None]
    ) -> None:
        for name, handler in handlers.items():
            self[name].triggered.connect(before)
            self[name].triggered.connect(lambda _=False, handler=handler: handler())

    def connect_group(self, group: str, handler: Callable[[str], None]) -> None:
        self._groups[group].triggered.connect(lambda action: handler(action.data()))

    def enable(self, have: dict[Need, bool], **special: bool) -> None:
        for name, (command, action) in self._actions.items():
            action.setEnabled(special.get(name, have[command.needs]))

    def load_icons(self) -> None:
        for command, action in self._actions.values():
            if command.icon:
                action.setIcon(icon(command.icon))

    def button(self, name: str, text: str) -> QPushButton:
        action, button = self[name], QPushButton(text)
        button.setToolTip(action.toolTip())
        button.clicked.connect(action.trigger)
        action.enabledChanged.connect(button.setEnabled)
        return button

    def _make(self, command: Command) -> QAction:
        action = QAction(command.text, self._window)
        action.setShortcuts([QKeySequence(key) for key in command.keys])
        keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(action.toolTip().rstrip("…") + (f" ({keys})" if keys else ""))
        group, _, choice = command.name.partition(":")
        if choice:
            if group not in self._groups:
                self._groups[group] = QActionGroup(self._window)
            action.setCheckable(True)
            action.setData(choice)
            self._groups[group].addAction(action)
        self._actions[command.name] = command, action
        return action

    def _make_toolbar(self) -> None:
        toolbar = self._window.addToolBar("Toolbar")
        toolbar.setMovable(False)
        toolbar.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        for names in _TOOLBAR:
            if toolbar.actions():
                toolbar.addSeparator()
            for name, text in names.items():
                toolbar.addAction(self[name])
                button = toolbar.widgetForAction(self[name])
                if text and isinstance(button, QToolButton):
                    self[name].setIconText(text)
                    button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
