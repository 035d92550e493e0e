"""The main window: it connects commands to the workspace, and shows what comes of them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QPaintEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QStackedWidget

from segmenter.gui.commands import Command, Commands
from segmenter.gui.files.keeping import Keeper
from segmenter.gui.files.recovery import Recovery
from segmenter.gui.files.transfers import Transfers
from segmenter.gui.help import show_about, show_guide
from segmenter.gui.jobs.catalogue import JOBS
from segmenter.gui.jobs.job import Shell
from segmenter.gui.jobs.scene import Scene
from segmenter.gui.look.theme import THEMES, apply_theme
from segmenter.gui.pages.editor import Editor
from segmenter.gui.pages.folder import Absent, FolderBar
from segmenter.gui.pages.welcome import Welcome
from segmenter.gui.panes.canvas import ZOOM_STEP, Canvas
from segmenter.gui.preferences import Preferences
from segmenter.gui.pretrained import ModelsSwitch
from segmenter.gui.status import StatusBar
from segmenter.gui.switching import Switcher
from segmenter.gui.widgets.file_names import local_paths
from segmenter.gui.widgets.labels import readable, show_failure
from segmenter.workspace.events import Event
from segmenter.workspace.exports import Export
from segmenter.workspace.inspection import values_at
from segmenter.workspace.project.album import Album
from segmenter.workspace.project.navigator import Navigator
from segmenter.workspace.tasks.worker import Call, Failure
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
        self._busy_with = False, False  # opening, and editing
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)
        self.workspace = Workspace(self._posted.emit, JOBS[0].views[0])
        switches = (
            Command(
                f"job:{job.name}", job.title, (f"F{number}",), run=partial(self._take_up, job.name)
            )
            for number, job in enumerate(JOBS, start=5)
        )
        self.commands = Commands(self, switches, lambda: self.editor.panel.commit())
        self.status = StatusBar(self.workspace, self.commands["stop"])
        self.setStatusBar(self.status)
        shell = Shell(
            self,
            self.workspace,
            self.commands,
            Canvas(),
            preferences,
            self.status.tell,
            self._export,
            Event(),
            Event(),
        )
        jobs, scene = [job(shell) for job in JOBS], Scene(shell)
        self.navigator = Navigator(self.workspace)
        self._models = ModelsSwitch(shell, self.navigator)
        self.editor: Editor = Editor(shell, jobs, FolderBar(shell, self.navigator))
        self.switcher = Switcher(shell, self.editor, [*jobs, scene])
        self._welcome: Welcome | None = None
        self._pages = QStackedWidget()
        self._absent = Absent(shell, self.navigator)
        self._pages.addWidget(self.editor)
        self._pages.addWidget(self._absent)
        self.setCentralWidget(self._pages)
        self.keeper = Keeper(shell, self.navigator, lambda: self.switcher.job.name)
        self.recovery = Recovery(shell, self.navigator, lambda: self.switcher.job.name)
        self.transfers = Transfers(shell, self.navigator, self.keeper)
        self.setAcceptDrops(True)
        self._connect_commands()
        self.editor.inspected.connect(self._refresh_status)
        events = self.workspace.events
        events.failed.connect(self._fail)
        self.navigator.moved.connect(self.editor.inspect)
        self.navigator.opened.connect(self._resume)
        self.navigator.changed.connect(self._show_title)
        events.activity.connect(self._follow_activity)
        for event in (events.settings, events.parts, self.navigator.moved):
            event.connect(self._enable_commands)
        after_the_paint = QTimer(self, interval=0, singleShot=True)
        after_the_paint.timeout.connect(self._enable_commands)
        events.frame.connect(after_the_paint.start)
        QApplication.styleHints().colorSchemeChanged.connect(self._follow_system_theme)
        if not self.restoreGeometry(preferences.geometry):
            self.resize(_USUAL_SIZE.boundedTo(self.screen().availableSize() - QSize(0, 30)))

    def start(self, picture: Path | None) -> None:
        """Appear first: loading a picture or the engine would compete with the first paint."""
        self._expects_picture = picture is not None

        def begin() -> None:
            self._expects_picture = False
            if picture:
                self.transfers.open(picture)
            self.workspace.warm_up()
            self.recovery.offer()

        self._after_first_paint = begin
        self._show_title()
        self._enable_commands()
        self._follow_activity()
        self.show()

    def finish(self, *, keep_work: bool = False) -> None:
        """Cancel all work and wait for it to end. The next start offers work that is kept."""
        keep = keep_work and self.keeper.is_work_at_stake
        self.workspace.abandon()
        self.recovery.end(keep=keep)
        self.workspace.close()

    def _enable_commands(self) -> None:
        self.commands.enable(has_picture=self.workspace.document is not None)
        for name, step in zip(("undo", "redo"), self._steps(), strict=True):
            self.commands[name].setText(f"&{name.title()} {step or ''}".strip())

    def _shows_a_scene(self) -> bool:
        return self.switcher.job.is_for_scenes

    def _steps(self) -> tuple[str | None, str | None]:
        """The names of what undo and redo would do."""
        document = self.workspace.document
        return (
            (document.history.undo_name, document.history.redo_name) if document else (None, None)
        )

    def _show_title(self) -> None:
        album = self.navigator.album
        if album is None:
            self.setWindowTitle("Segmenter")
            return
        names = " – ".join([album.sheet.name, *([album.file.stem] if album.file else [])])
        # Qt takes [*] for its mark of unsaved changes; two in a row stand for the text.
        names, unsaved = readable(names).replace("[*]", "[*][*]"), album.is_precious
        self.setWindowTitle(f"{names}{' •' if unsaved else ''} – Segmenter")

    def _resume(self, album: Album) -> None:
        if album.job:
            self.switcher.take_up(album.job, album.view)

    def _follow_activity(self) -> None:
        workspace = self.workspace
        opening = bool(workspace.opener.live_tasks) or self._expects_picture
        if self._busy_with != (opening, workspace.editing):
            self._busy_with = opening, workspace.editing
            self._enable_commands()
        self._show_page(opening or self.navigator.album is not None)
        if self._closing and not workspace.outputs.worker.live_tasks:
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
        if self.workspace.outputs.worker.live_tasks:
            self._closing = True
            self.status.tell(
                "The window will close once its files are written. Esc stops the writing."
            )
            event.ignore()
        elif self.keeper.may_discard(lambda: QTimer.singleShot(0, self, self.close)):
            self._preferences.geometry = self.saveGeometry()
            self.workspace.abandon()
            self.recovery.end(keep=False)
        else:
            event.ignore()

    def _connect_commands(self) -> None:
        workspace, commands, transfers = self.workspace, self.commands, self.transfers
        canvas = self.editor.canvas
        outputs: dict[str, Call] = {
            "export": lambda: transfers.export(workspace.view.export),
            "export as": lambda: transfers.export_dialog.offer(
                [self.switcher.job, self.switcher.possible[0]], workspace.view.export
            ),
            "copy": transfers.copy,
            "copy command": transfers.copy_command,
        }
        handlers: dict[str, Callable[[], object]] = {
            **{name: partial(self._once_shown, call) for name, call in outputs.items()},
            "open": transfers.browse,
            "open folder": transfers.browse_folders,
            "previous": partial(self.navigator.step, -1),
            "next": partial(self.navigator.step, 1),
            "save": self.keeper.save,
            "save as": partial(self.keeper.save, under_new_name=True),
            "batch": lambda: transfers.batch_dialog.offer(self._open_folders()),
            "quit": self.close,
            "undo": workspace.undo,
            "redo": workspace.redo,
            "paste": transfers.paste,
            "auto": workspace.tune_automatically,
            "stop": self._stop,
            "zoom in": lambda: canvas.zoom_by(ZOOM_STEP),
            "zoom out": lambda: canvas.zoom_by(1 / ZOOM_STEP),
            "fit": lambda: canvas.look(canvas.viewport.fitted()),
            "actual size": lambda: canvas.look(canvas.viewport.zoomed(1)),
            "table": lambda: self.editor.show_table(commands["table"].isChecked()),
            "guide": partial(show_guide, self),
            "about": partial(show_about, self),
        }
        commands.connect(handlers)
        commands.connect({f"theme:{name}": partial(self._set_theme, name) for name in THEMES})
        commands.enable_if(
            "export", lambda: bool(workspace.document or workspace.opener.live_tasks)
        )
        commands.enable_if("undo", lambda: bool(self._steps()[0]) or workspace.editing)
        commands.enable_if("redo", lambda: bool(self._steps()[1]))
        commands.enable_if("previous", partial(self._can_step, -1))
        commands.enable_if("next", partial(self._can_step, 1))
        for name in ("save", "save as"):
            commands.enable_if(name, lambda: self.navigator.album is not None)
        for name in ("table", *(f"job:{job.name}" for job in JOBS)):
            commands.enable_if(name, lambda: bool(workspace.document) and not self._shows_a_scene())
        commands.enable_if("models", lambda: not self._shows_a_scene())
        commands["table"].setCheckable(True)
        commands[f"theme:{self._preferences.theme}"].setChecked(True)
        recent = commands.menus["Open Recent"]
        recent.aboutToShow.connect(partial(transfers.fill_recent, recent))
        transfers.fill_samples(commands.menus["Open Sample"])

    def _show_page(self, editing: bool) -> None:
        if not editing and self._welcome is None:
            self._welcome = Welcome()
            self._welcome.browse.connect(self.transfers.browse)
            self._welcome.browse_folders.connect(self.transfers.browse_folders)
            self._welcome.chosen.connect(self.transfers.open)
            self._pages.addWidget(self._welcome)
        if editing and self._welcome:
            self._pages.removeWidget(self._welcome)  # or it would set the window's least width
            self._welcome.deleteLater()
            self._welcome = None
            self.editor.canvas.setFocus()
        page = self._welcome or (self._absent if self.navigator.problem else self.editor)
        if page is not self._pages.currentWidget():
            self._pages.setCurrentWidget(page)
            if page is self.editor:
                self.editor.canvas.setFocus()

    def _refresh_status(self) -> None:
        canvas, document = self.editor.canvas, self.workspace.document
        hint = canvas.tool.hint if canvas.tool and document else ""
        values = values_at(document.picture, *canvas.pointer) if document and canvas.pointer else ""
        self.status.refresh(self.editor.inspector.segment, values, hint)

    def _stop(self) -> None:
        task = self.workspace.activity
        self.workspace.stop()
        if task:
            left = len(self.workspace.outputs.worker.live_tasks)
            rest = f" Still being written: {left}." if left else ""
            self.status.tell(f"{task.title} was stopped.{rest}")

    def _open_folders(self) -> list[Path]:
        album = self.navigator.album
        return [album.folder] if album and album.folder else []

    def _take_up(self, job: str) -> None:
        self.switcher.take_up(job)

    def _export(self, export: Export) -> None:
        self._once_shown(partial(self.transfers.export, export))

    def _once_shown(self, call: Call) -> None:
        self.workspace.when_settled(lambda: call() if self.workspace.document else None)

    def _can_step(self, steps: int) -> bool:
        album = self.navigator.album
        return album is not None and 0 <= album.index + steps < len(album.sheets)

    def _set_theme(self, name: str) -> None:
        self._preferences.theme = name
        apply_theme(name)
        self.commands.load_icons()

    def _follow_system_theme(self) -> None:
        if self._preferences.theme == "System":
            QTimer.singleShot(0, self, lambda: self._set_theme(self._preferences.theme))

    def _fail(self, failure: Failure) -> None:
        self._closing = False  # the work that was to be saved is still here
        if failure.lacks_models:
            self._models.offer_again(failure.message)
        else:
            show_failure(self, failure)

    def _call(self, call: Call) -> None:
        call()
