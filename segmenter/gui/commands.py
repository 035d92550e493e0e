"""One table for the menus, the toolbar, buttons and shortcuts."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QPushButton, QToolButton, QWidget

from segmenter.gui.look.theme import THEMES, icon
from segmenter.gui.widgets.labels import tooltip

_Key = QKeySequence.StandardKey


class Command(NamedTuple):
    """Commands whose names start alike, up to a colon, are the choices of one group."""

    name: str
    text: str
    keys: tuple[str | QKeySequence.StandardKey, ...] = ()
    icon: str = ""
    label: str = ""  # beside its icon in the toolbar
    needs_picture: bool = True
    run: Callable[[], object] | None = None
    enabled: Callable[[], bool] | None = None  # asked at every change
    hint: str = ""  # follows its name in the tooltip


# None is a separator, and a string a submenu that is filled elsewhere.
_MENUS: dict[str, list[Command | str | None]] = {
    "&File": [
        Command("open", "&Open…", ("Ctrl+O",), "folder-open-outline", "Open", needs_picture=False),
        Command("open folder", "Open &Folder…", ("Ctrl+Shift+O",), needs_picture=False),
        "Open &Recent",
        "Open Sa&mple",
        None,
        Command("previous", "&Previous Picture", ("PgUp",), "chevron-left"),
        Command("next", "&Next Picture", ("PgDown",), "chevron-right"),
        None,
        Command("save", "&Save Project", ("Ctrl+S",), "content-save-outline"),
        Command("save as", "Sa&ve Project As…", ("Ctrl+Shift+S",)),
        None,
        Command("export", "&Export…", ("Ctrl+E",), "tray-arrow-down", "Export"),
        Command("export as", "Export &As…", ("Ctrl+Shift+E",), "file-export-outline", "Export As"),
        Command(
            "batch", "&Batch…", ("Ctrl+B",), "image-multiple-outline", "Batch", needs_picture=False
        ),
        None,
        Command("quit", "&Quit", ("Ctrl+Q", "Ctrl+W"), needs_picture=False),
    ],
    "&Edit": [
        Command("undo", "&Undo", (_Key.Undo,), "undo"),
        Command("redo", "&Redo", ("Ctrl+Shift+Z", "Ctrl+Y"), "redo"),
        None,
        Command("copy", "&Copy Result", (_Key.Copy,), "content-copy"),
        Command("copy command", "Copy Command &Line", ("Ctrl+Shift+C",), "console-line"),
        Command("paste", "&Paste Picture", (_Key.Paste,), "content-paste", needs_picture=False),
        None,
        Command("auto", "&Automatic Settings", ("Ctrl+R",), "auto-fix"),
        Command("models", "Use Pretrained &Models", needs_picture=False),
        Command("stop", "&Stop", ("Esc",), "close-circle-outline", needs_picture=False),
    ],
    "&Tools": [],
    "&View": [
        None,
        Command("zoom in", "Zoom &In", ("Ctrl++", "Ctrl+="), "magnify-plus-outline"),
        Command("zoom out", "Zoom &Out", ("Ctrl+-",), "magnify-minus-outline"),
        Command("fit", "&Fit to Window", ("Ctrl+0",), "fit-to-screen-outline"),
        Command("actual size", "&Actual Size", ("Ctrl+1",), "numeric-1-box-outline"),
        None,
        Command("table", "&Table of Segments", ("Ctrl+T",), "table", "Table"),
        None,
        *(Command(f"theme:{name}", f"&{name} Theme", needs_picture=False) for name in THEMES),
    ],
    "&Help": [
        Command("guide", "&Quick Guide", ("F1",), "help-circle-outline", needs_picture=False),
        Command("about", "&About Segmenter", needs_picture=False),
    ],
}
_TOOLBAR = (("open", "save", "export", "export as", "batch"), ("undo", "redo"), ("table",))


class Commands:
    """`before` is called ahead of every command."""

    def __init__(self, window: QMainWindow, jobs: Iterable[Command], before: Callable[[], None]):
        self.menus: dict[str, QMenu] = {}
        self._window, self._before = window, before
        self._actions: dict[str, tuple[Command, QAction]] = {}
        self._groups: dict[str, QActionGroup] = {}
        self._of_jobs: set[str] = set()
        self._has_picture = False
        for title, entries in _MENUS.items():
            menu = self.menus[title.replace("&", "")] = window.menuBar().addMenu(title)
            for entry in entries:
                if entry is None:
                    menu.addSeparator()
                elif isinstance(entry, str):
                    self.menus[entry.replace("&", "")] = menu.addMenu(entry)
                else:
                    menu.addAction(self._make(entry))
        self.menus["Tools"].addActions([self._make(job) for job in jobs])
        self.menus["Tools"].addSeparator()
        self._after_tools = self.menus["Tools"].addSeparator()
        self._after_views = self.menus["View"].actions()[0]
        self._toolbar = window.addToolBar("Toolbar")
        self._toolbar.setMovable(False)
        self._toolbar.setIconSize(QSize(20, 20))
        self._toolbar.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        for names in _TOOLBAR:
            for name in names:
                self._put_in_toolbar(name, None)
            self._toolbar.addSeparator()
        self._toolbar_end: QAction | None = None

    def __getitem__(self, name: str) -> QAction:
        return self._actions[name][1]

    def connect(self, handlers: dict[str, Callable[[], object]]) -> None:
        for name, handler in handlers.items():
            self[name].triggered.connect(lambda _=False, handler=handler: handler())

    def add(self, commands: Iterable[Command]) -> None:
        """Add a job's commands to the Tools menu, hidden until they are offered."""
        for command in commands:
            if command.name not in self._actions:
                self.menus["Tools"].addAction(self._make(command))
                self._of_jobs.add(command.name)

    def offer(
        self, views: Sequence[Command], tools: Sequence[Command], others: Sequence[Command]
    ) -> None:
        """Show one job's commands in place of the last one's."""
        for name in [name for name in self._actions if name.startswith(("view:", "tool:"))]:
            action = self._actions.pop(name)[1]
            action.setVisible(False)  # frees its key at once
            action.deleteLater()
        self.menus["View"].insertActions(self._after_views, [self._make(view) for view in views])
        self.menus["Tools"].insertActions(self._after_tools, [self._make(tool) for tool in tools])
        for tool in tools:
            self._put_in_toolbar(tool.name, self._toolbar_end)
        for name in self._of_jobs:
            self[name].setVisible(any(command.name == name for command in others))
        self.enable(has_picture=self._has_picture)

    def beside_tools(self, widget: QWidget) -> QAction:
        self._toolbar_end = self._toolbar.addWidget(widget)
        return self._toolbar_end

    def enable_if(self, name: str, enabled: Callable[[], bool]) -> None:
        command, action = self._actions[name]
        self._actions[name] = command._replace(enabled=enabled, needs_picture=False), action

    def enable(self, *, has_picture: bool) -> None:
        self._has_picture = has_picture
        for command, action in self._actions.values():
            possible = has_picture or not command.needs_picture
            action.setEnabled(possible and (command.enabled is None or command.enabled()))

    def load_icons(self) -> None:
        for command, action in self._actions.values():
            if command.icon:
                action.setIcon(icon(command.icon))

    def button(self, name: str, text: str) -> QPushButton:
        action, button = self[name], QPushButton(text)
        button.setToolTip(action.toolTip())
        button.setEnabled(action.isEnabled())
        button.clicked.connect(action.trigger)
        action.enabledChanged.connect(button.setEnabled)
        return button

    def icon_button(self, name: str) -> QToolButton:
        button = QToolButton()
        button.setDefaultAction(self[name])
        button.setProperty("role", "small")
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        return button

    def _make(self, command: Command) -> QAction:
        action = QAction(command.text, self._window)
        action.setShortcuts([QKeySequence(key) for key in command.keys])
        keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(action.toolTip().rstrip("…") + (f" ({keys})" if keys else ""))
        if command.hint:
            action.setToolTip(tooltip(f"{action.toolTip()}. {command.hint}"))
        if command.icon:
            action.setIcon(icon(command.icon))
        group, _, choice = command.name.partition(":")
        if choice:
            if group not in self._groups:
                self._groups[group] = QActionGroup(self._window)
            action.setCheckable(True)
            self._groups[group].addAction(action)
        self._actions[command.name] = command, action
        action.triggered.connect(self._before)
        if command.run:
            self.connect({command.name: command.run})
        return action

    def _put_in_toolbar(self, name: str, before: QAction | None) -> None:
        command, action = self._actions[name]
        if before:
            self._toolbar.insertAction(before, action)
        else:
            self._toolbar.addAction(action)
        button = self._toolbar.widgetForAction(action)
        if command.label and isinstance(button, QToolButton):
            action.setIconText(command.label)
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
