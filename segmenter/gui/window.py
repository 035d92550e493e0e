"""The main window: it connects commands to the workspace, and shows what comes of them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QPaintEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QStackedWidget

from segmenter.gui.canvas import HINTS, ZOOM_STEP
from segmenter.gui.commands import Commands
from segmenter.gui.drops import local_paths
from segmenter.gui.editor import Editor
from segmenter.gui.help import show_about, show_guide
from segmenter.gui.labels import show_failure
from segmenter.gui.preferences import Preferences
from segmenter.gui.status import StatusBar
from segmenter.gui.theme import apply_theme
from segmenter.gui.transfers import Transfers
from segmenter.gui.welcome import Welcome
from segmenter.workspace import edits
from segmenter.workspace.worker import Call, Failure
from segmenter.workspace.workspace import Workspace

_USUAL_SIZE = QSize(1400, 860)


class Window(QMainWindow):
    _posted = Signal(object)

    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        apply_theme(preferences.theme)
        self._preferences = preferences
        self._after_first_paint: Call | None = None
        self._expects_picture = self._closing = False
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)
        self.workspace = Workspace(self._posted.emit, self.refresh, self._fail)
        self.commands = Commands(self)
        self.status = StatusBar(self.workspace, self.commands["stop"])
        self.setStatusBar(self.status)
        self.editor = Editor(self.workspace, self.commands)
        self._welcome: Welcome | None = None
        self._pages = QStackedWidget()
        self._pages.addWidget(self.editor)
        self.setCentralWidget(self._pages)
        self.transfers = Transfers(self, self.workspace, preferences, self.status.tell)
        self.setAcceptDrops(True)
        self._connect_commands()
        self.commands.load_icons()
        self.editor.inspected.connect(self._refresh_status)
        self.editor.panel.export_asked.connect(
            lambda kind: self.workspace.when_settled(partial(self.transfers.export, kind))
        )
        QApplication.styleHints().colorSchemeChanged.connect(self._follow_system_theme)
        if not self.restoreGeometry(preferences.geometry):
            self.resize(_USUAL_SIZE.boundedTo(self.screen().availableSize() - QSize(0, 30)))

    def start(self, picture: Path | None) -> None:
        """Appear first: loading a picture or the engine would compete with the first paint."""
        self._expects_picture = picture is not None

        def begin() -> None:
            self._expects_picture = False
            if picture:
                self.transfers.receive([picture])
            self.workspace.warm_up()

        self._after_first_paint = begin
        self.refresh()
        self.show()

    def refresh(self) -> None:
        workspace, commands = self.workspace, self.commands
        document = workspace.document
        history = document.history if document else None
        undo, redo = (history.undo_name, history.redo_name) if history else (None, None)
        commands.enable(
            {
                "nothing": True,
                "picture": document is not None,
                "selection": bool(document and document.state.marks.selection),
            },
            undo=bool(undo) or workspace.editing,
            redo=bool(redo),
            export=bool(document or workspace.opener.live_jobs),
        )
        commands["undo"].setText(f"&Undo {undo or ''}".strip())
        commands["redo"].setText(f"&Redo {redo or ''}".strip())
        commands[f"view:{workspace.view}"].setChecked(True)
        # Qt would take [*] for its mark of unsaved changes; two in a row stand for the text.
        name = document.name.replace("[*]", "[*][*]") if document else None
        self.setWindowTitle(f"{name} – Segmenter" if name else "Segmenter")
        self._show_page(bool(document or workspace.opener.live_jobs or self._expects_picture))
        self.editor.refresh()
        if self._closing and not workspace.writer.live_jobs:
            self._closing = False
            QTimer.singleShot(0, self, self.close)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._after_first_paint:
            QTimer.singleShot(0, self, self._after_first_paint)
            self._after_first_paint = None

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if local_paths(event.mimeData()) or event.mimeData().hasImage():
            event.setDropAction(Qt.DropAction.CopyAction)  # after a move, the source would delete
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = local_paths(event.mimeData())
        image = None if paths else event.mimeData().imageData()
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        # A question asked during the drop would hold up the program that it came from.
        QTimer.singleShot(0, self, partial(self.transfers.receive, paths, image))

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.workspace.writer.live_jobs:
            self._closing = True
            self.status.tell("The window will close once the export is written.")
            event.ignore()
        elif self.transfers.may_discard():
            self._preferences.geometry = self.saveGeometry()
            self.workspace.abandon()
        else:
            event.ignore()

    def _connect_commands(self) -> None:
        workspace, commands, transfers = self.workspace, self.commands, self.transfers
        canvas, panel = self.editor.canvas, self.editor.panel
        outputs: dict[str, Call] = {
            "export": transfers.export,
            "export as": lambda: transfers.export_dialog.offer(workspace.view),
            "copy": transfers.copy,
            "copy command": transfers.copy_command,
        }
        handlers: dict[str, Callable[[], object]] = {
            **{name: partial(workspace.when_settled, call) for name, call in outputs.items()},
            "open": transfers.browse,
            "batch": lambda: transfers.batch_dialog.offer([]),
            "quit": self.close,
            "undo": workspace.undo,
            "redo": workspace.redo,
            "paste": transfers.paste,
            "auto": workspace.tune_automatically,
            "stop": self._stop,
            "all": lambda: workspace.edit(edits.EVERYTHING),
            "none": lambda: workspace.edit(edits.NOTHING),
            "invert": lambda: workspace.edit(edits.INVERT),
            "similar": lambda: workspace.edit(edits.similar(panel.tolerance.value())),
            "zoom in": lambda: canvas.zoom_by(ZOOM_STEP),
            "zoom out": lambda: canvas.zoom_by(1 / ZOOM_STEP),
            "fit": lambda: canvas.look(canvas.viewport.fitted()),
            "actual size": lambda: canvas.look(canvas.viewport.zoomed(1)),
            "table": lambda: self.editor.show_table(commands["table"].isChecked()),
            "guide": partial(show_guide, self),
            "about": partial(show_about, self),
        }
        commands.connect(handlers, before=panel.commit)
        commands.connect_group("tool", self._use_tool)
        commands.connect_group("view", workspace.show)
        commands.connect_group("theme", self._set_theme)
        commands["table"].setCheckable(True)
        commands["tool:click"].setChecked(True)
        commands[f"theme:{self._preferences.theme}"].setChecked(True)
        recent = commands.submenus["Open Recent"]
        recent.aboutToShow.connect(partial(transfers.fill_recent, recent))
        transfers.fill_samples(commands.submenus["Open Sample"])

    def _show_page(self, editing: bool) -> None:
        if not editing and self._welcome is None:
            self._welcome = Welcome()
            self._welcome.browse.connect(self.transfers.browse)
            self._welcome.chosen.connect(self.transfers.open)
            self._pages.addWidget(self._welcome)
        if editing and self._welcome:
            self._pages.removeWidget(self._welcome)  # or it would set the window's least width
            self._welcome.deleteLater()
            self._welcome = None
            self.editor.canvas.setFocus()
        self._pages.setCurrentWidget(self._welcome or self.editor)

    def _refresh_status(self) -> None:
        hint = HINTS[self.editor.canvas.tool] if self.workspace.document else ""
        self.status.refresh(self.editor.inspector.segment, hint)

    def _stop(self) -> None:
        if job := self.workspace.activity:
            self.status.tell(f"{job.title} was stopped.")
        self.workspace.stop()

    def _use_tool(self, tool: str) -> None:
        self.editor.canvas.use(tool)
        self.status.tell(HINTS[tool])

    def _set_theme(self, name: str) -> None:
        self._preferences.theme = name
        apply_theme(name)
        self.commands.load_icons()

    def _follow_system_theme(self) -> None:
        if self._preferences.theme == "System":
            QTimer.singleShot(0, self, lambda: self._set_theme(self._preferences.theme))

    def _fail(self, failure: Failure) -> None:
        self._closing = False  # the work that was to be saved is still here
        show_failure(self, failure)

    def _call(self, call: Call) -> None:
        call()
