"""Taking up one job in place of another."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtGui import QShortcut

from segmenter.editing.parameters import RADIUS
from segmenter.gui.commands import Command
from segmenter.gui.jobs.job import Job, Shell
from segmenter.gui.pages.editor import Editor
from segmenter.gui.panes.tools import Tool
from segmenter.gui.widgets.labels import tooltip
from segmenter.gui.widgets.sliders import NumberBox
from segmenter.workspace.views import View

_BRUSH_RADIUS, _LARGEST_BRUSH_RADIUS = 12, 200


class Switcher:
    """Each job comes back with the view and the tool that it was left with."""

    def __init__(self, shell: Shell, editor: Editor, jobs: Sequence[Job]) -> None:
        self.jobs, self.job = jobs, jobs[0]
        self._shell, self._editor = shell, editor
        self._tools = {job: job.tools() for job in jobs}
        self._commands = {job: job.commands() for job in jobs}
        self._left_with = {job: (job.views[0], self._tools[job][0]) for job in jobs}
        self._add_radius()
        self._borrowed = self._borrow_keys()
        for commands in self._commands.values():
            shell.commands.add(commands)
        shell.canvas.overlays.append(lambda pane: self.job.draw(pane))
        shell.workspace.events.view.connect(self._tick_view)
        self._interrupted = jobs[0]  # by a scene
        shell.workspace.events.picture.connect(self._follow_picture)
        self._enter(jobs[0])

    @property
    def possible(self) -> list[Job]:
        document = self._shell.workspace.document
        return [
            job for job in self.jobs if job.is_for_scenes == bool(document and document.excerpt)
        ]

    def _follow_picture(self) -> None:
        if self.job not in self.possible:
            name, self._interrupted = self._interrupted.name, self.job
            self.take_up(name)

    def take_up(self, name: str, view: str = "") -> None:
        job = next((job for job in self.possible if job.name == name), self.possible[0])
        if job is not self.job and (tool := self._shell.canvas.tool):
            self._left_with[self.job] = self._shell.workspace.view, tool
            self._enter(job)
        for each in job.views:
            if each.name == view:
                self._shell.workspace.show(each)

    def _enter(self, job: Job) -> None:
        shell, self.job = self._shell, job
        view, tool = self._left_with[job]
        views = [self._view_command(each, number) for number, each in enumerate(job.views, 1)]
        tools = [self._tool_command(each) for each in self._tools[job]]
        shell.commands.offer(views, tools, self._commands[job])
        if not job.is_for_scenes:
            shell.commands[f"job:{job.name}"].setChecked(True)
        for shortcut in self._borrowed:
            shortcut.setEnabled(job is self.jobs[0])
        self._editor.show_job(job)
        shell.workspace.show(view)
        self._use(tool)

    def _view_command(self, view: View, number: int) -> Command:
        show = partial(self._shell.workspace.show, view)
        return Command(f"view:{view.name}", view.title, (f"Alt+{number}",), run=show)

    def _tool_command(self, tool: Tool) -> Command:
        use = partial(self._use, tool)
        return Command(
            f"tool:{tool.name}",
            tool.text,
            (tool.key,),
            tool.icon,
            tool.label,
            run=use,
            hint=tool.hint,
        )

    def _tick_view(self) -> None:
        self._shell.commands[f"view:{self._shell.workspace.view.name}"].setChecked(True)

    def _use(self, tool: Tool) -> None:
        self._shell.commands[f"tool:{tool.name}"].setChecked(True)
        self._shell.canvas.use(tool)
        self._radius.setVisible(tool.shape == "brush")
        if self._shell.workspace.document:
            self._shell.tell(tool.hint)

    def _borrow_keys(self) -> list[QShortcut]:
        """The second job goes on from the first's selection, so its tools' keys take it up."""
        first, second = self.jobs[:2]
        taken = {tool.key for tool in self._tools[first]}
        taken |= {str(key) for command in self._commands[first] for key in command.keys}

        def reach(tool: Tool) -> None:
            if self._shell.workspace.document:
                self.take_up(second.name)
                self._use(tool)

        return [
            QShortcut(tool.key, self._editor, partial(reach, tool))
            for tool in self._tools[second]
            if tool.key and tool.key not in taken
        ]

    def _add_radius(self) -> None:
        box, canvas = NumberBox(RADIUS), self._shell.canvas
        box.setToolTip(tooltip(f"{RADIUS.help} The keys [ and ] change it."))
        box.setFixedWidth(box.fontMetrics().horizontalAdvance("000 px") + 32)
        box.show_value(_BRUSH_RADIUS, _LARGEST_BRUSH_RADIUS)
        box.valueChanged.connect(canvas.set_brush_radius)
        canvas.set_brush_radius(_BRUSH_RADIUS)
        QShortcut("[", self._editor, lambda: box.setValue(box.value() - 2))
        QShortcut("]", self._editor, lambda: box.setValue(box.value() + 2))
        self._radius = self._shell.commands.beside_tools(box)
