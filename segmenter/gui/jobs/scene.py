"""A scene that is too large to tune whole. The window takes this job up by itself."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QPushButton, QWidget

from segmenter.gui.jobs.job import Job, Shell
from segmenter.gui.panes.locator import Locator
from segmenter.gui.panes.tools import Tool
from segmenter.gui.widgets.column import Column
from segmenter.gui.widgets.labels import Label, tooltip
from segmenter.workspace.document import Document
from segmenter.workspace.jobs import scene

_REST_MILLISECONDS = 120
_NOTE = "The part in view is segmented. Detail, palettes and the other jobs need it whole."


class Scene(Job):
    name, title, sliders = "scene", "Scene", "open"
    is_for_scenes = True
    views = scene.VIEWS
    exports = scene.EXPORTS

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.roamer = roamer = scene.Roamer(shell.workspace)
        roamer.overview_changed.connect(
            lambda: shell.canvas.show_surroundings(roamer.overview, roamer.closer)
        )
        self.rest = QTimer(shell.window, interval=_REST_MILLISECONDS, singleShot=True)
        self.rest.timeout.connect(lambda: roamer.follow(shell.canvas.viewport))
        shell.canvas.viewport_changed.connect(self._wait_for_rest)
        shell.workspace.events.activity.connect(self._catch_up)

    def tools(self) -> list[Tool]:
        hint = "Drag to pan and scroll to zoom. The part in view is segmented."
        return [Tool("pan", "Pan", "Pan", "cursor-move", "V", hint, "click", lambda _: None)]

    def panel(self) -> QWidget:
        shell, panel = self.shell, Column()
        locator = Locator(shell.canvas)
        self.roamer.overview_changed.connect(locator.update)
        whole = QPushButton("Open Whole")
        whole.setToolTip(tooltip("Read all of it into memory, for everything else. It is slower."))
        whole.clicked.connect(lambda: self.workspace.swap("Opening it whole", Document.whole))
        export = shell.commands.button("export as", "Export Scene…")
        export.setToolTip(tooltip("Segment all of the scene, in tiles, at these settings."))
        export.setProperty("role", "primary")
        panel.rule()
        panel.add(locator)
        panel.add(Label(_NOTE, "muted", wrap=True))
        panel.add(whole, export)
        return panel

    def _wait_for_rest(self) -> None:
        if self.shell.canvas.viewport.scene:
            self.rest.start()

    def _catch_up(self) -> None:
        """The view may have moved while the last part was being read."""
        if not self.rest.isActive():
            self._wait_for_rest()
