"""Cutting out an object, or blurring what is behind it."""

from functools import partial

from PySide6.QtWidgets import QPushButton, QWidget

from segmenter.editing.parameters import REACH, TOLERANCE
from segmenter.gui.commands import Command
from segmenter.gui.jobs import refining, selecting
from segmenter.gui.jobs.finishing import BlurControls, EdgeControls, FramingControls
from segmenter.gui.jobs.job import Job, Shell
from segmenter.gui.panes.tools import Pane, Tool
from segmenter.gui.widgets.column import Column
from segmenter.gui.widgets.file_dialogs import ask_for_folder
from segmenter.gui.widgets.labels import Label, share_text
from segmenter.gui.widgets.sliders import NumberBox
from segmenter.phrases import counted
from segmenter.workspace.exports import Export
from segmenter.workspace.jobs import cutout, segment
from segmenter.workspace.jobs.selection import Likeness, Marks
from segmenter.workspace.tasks.worker import Failure

_USUAL_REACH, _LARGEST_REACH = 2, 500


class CutOut(Job):
    name, title = "cutout", "Cut out"
    views = (*cutout.VIEWS, *segment.VIEWS[:2])
    exports = cutout.EXPORTS
    reach: float = _USUAL_REACH

    def tools(self) -> list[Tool]:
        by_segment = [tool._replace(label="") for tool in selecting.tools(self.workspace)]
        return [*refining.tools(self.shell), *by_segment]

    def commands(self) -> list[Command]:
        export_all = Command(
            "export cutouts",
            "Export All of the &Folder…",
            run=lambda: self.workspace.when_settled(self._export_all),
            enabled=lambda: len(self.workspace.snapshot().folder.paths) > 1,
        )
        reshaping = refining.commands(self.shell, lambda: self.reach)
        return [*selecting.commands(self.workspace), *reshaping, export_all]

    def _export_all(self) -> None:
        shell, snapshot = self.shell, self.workspace.snapshot()
        export = cutout.BLURRED if self.workspace.view.export is cutout.BLURRED else cutout.CUTOUT
        title = f"Export All: {export.title}"

        def written(outcome: tuple[int, list[str]]) -> None:
            count, errors = outcome
            left = len(snapshot.folder.paths) - count - len(errors)
            rest = f" Left out {counted(left, 'picture')} with no selection." if left else ""
            shell.tell(f"Exported {counted(count, 'picture')}.{rest}")
            if errors:
                self.workspace.events.failed.emit(Failure("\n".join(errors)))

        if folder := ask_for_folder(shell.window, title, shell.preferences.folder("export")):
            shell.preferences.set_folder("export", folder)
            self.workspace.outputs.write(
                title, folder, partial(export.write_all, snapshot, folder), written
            )

    def panel(self) -> QWidget:
        return _Panel(self)

    def export_options(self, export: Export) -> QWidget | None:
        if export is cutout.CUTOUT:
            return FramingControls(self.workspace)
        return BlurControls(self.workspace) if export is cutout.BLURRED else None

    def draw(self, pane: Pane) -> None:
        selecting.draw(self.workspace, pane)
        refining.draw(self.shell, pane)


class _Panel(Column):
    def __init__(self, job: CutOut) -> None:
        super().__init__()
        self._workspace = workspace = job.workspace
        self._selected = Label(role="muted")
        self.section("Selection", self._selected)
        self._add_selection_rows(job.shell, job)
        self._effects = {"cutout": QPushButton("Remove"), "blurred": QPushButton("Blur")}
        for view, button in zip(cutout.VIEWS, self._effects.values(), strict=True):
            button.setCheckable(True)
            button.setAccessibleName(f"{button.text()} background")
            button.clicked.connect(partial(workspace.show, view))
        self.section("Background", *self._effects.values())
        self._options = {"cutout": FramingControls(workspace), "blurred": BlurControls(workspace)}
        self._edge, export = EdgeControls(workspace), job.shell.commands.button("export", "Export…")
        export.setProperty("role", "primary")
        for widget in (*self._options.values(), self._edge):
            self.add(widget)
        export_all = job.shell.commands.button("export cutouts", "Export All…")
        self.add(export, export_all)
        export_all.setVisible(export_all.isEnabled())
        job.shell.commands["export cutouts"].enabledChanged.connect(export_all.setVisible)
        workspace.watch(Marks, self._show_marks)
        workspace.events.view.connect(self._show_view)
        self._show_view()

    def _add_selection_rows(self, shell: Shell, job: CutOut) -> None:
        button, workspace = shell.commands.button, shell.workspace
        tolerance, reach = NumberBox(TOLERANCE), NumberBox(REACH)
        self.add(button("subject", "Select Subject"), button("load mask", "Load…"))
        self.add(button("invert", "Invert"), button("none", "Clear"), button("smooth", "Smooth"))
        self.add(button("grow", "Grow"), button("shrink", "Shrink"), None, Label("by"), reach)
        self.add(button("similar", "Similar"), None, Label("within"), tolerance)
        reach.show_value(job.reach, _LARGEST_REACH)
        reach.valueChanged.connect(partial(setattr, job, "reach"))
        tolerance.valueChanged.connect(
            lambda levels: workspace.change(TOLERANCE.label, Likeness(levels))
        )
        end = TOLERANCE.slider_end(0, 0)
        workspace.watch(Likeness, lambda likeness: tolerance.show_value(likeness.levels, end))

    def _show_marks(self, marks: Marks) -> None:
        if chosen := marks.selection:
            share = share_text(chosen.area, chosen.shape[0] * chosen.shape[1])
            self._selected.setText(f"{chosen.area:,} px · {share}")
        else:
            self._selected.setText("none yet")

    def _show_view(self) -> None:
        view = self._workspace.view.name
        for name, button in self._effects.items():
            button.setChecked(view == name)
            self._options[name].setVisible(view == name)
        self._edge.setVisible(view in self._effects)
