"""What the commands that take many pictures share: their files' flags, and the run over them."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from segmenter.atomic import make_folder
from segmenter.cli.flags import FORCE_FLAG, Command, inputs_argument, with_flags
from segmenter.cli.terminal import progress_bar, tell
from segmenter.errors import OutputError, SettingError
from segmenter.phrases import counted, size_text
from segmenter.writing.formats import BY_SUFFIX, RESULTS, Format

if TYPE_CHECKING:
    from segmenter.batch.planning import Planes, Task
    from segmenter.batch.running import Outcome
    from segmenter.batch.saving import Saver
    from segmenter.batch.scenes import Scenes
    from segmenter.picture import Picture
    from segmenter.progress import Progress
    from segmenter.segmentation.result import Result

_NAMES_IN_A_FOLDER = {"labels": "labels.tif", "table": "table.csv", "polygons": "polygons.gpkg"}


@dataclass(frozen=True)
class Files:
    """The pictures to read, and the files to write, as they were typed."""

    pictures: tuple[str, ...]
    bands: str | None
    show: str | None
    plane: "Planes"
    output: str | None
    format: str | None
    labels: str | None
    table: str | None
    polygons: str | None
    combined_table: str | None
    force: bool
    quiet: bool

    def run(
        self,
        segment: Callable[["Picture", "Progress"], "Result"],
        saver: "Saver",
        noun: str = "segment",
        scenes: "Scenes | None" = None,
    ) -> None:
        """Make each picture's files, and report how many of `noun` it has."""
        from segmenter.batch.running import Batch

        tasks = self._tasks(saver)
        combined = self.combined_table and Path(self.combined_table)
        batch = Batch(segment, saver, self.bands, combined or None, self.force, scenes, self.show)
        several = counted(len(tasks), "plane" if self.plane == "all" else "picture")
        with progress_bar(several if len(tasks) > 1 else tasks[0].source.name) as progress:
            outcomes = batch.run(
                tasks, progress, lambda outcome: self._report(outcome, noun, saver)
            )
        done = [outcome for outcome in outcomes if outcome.error is None]
        if combined and done and not self.quiet:
            total = counted(sum(outcome.count for outcome in done), noun)
            tell(f"{combined}: {total}, {size_text(combined.stat().st_size)}")
        if len(done) < len(tasks):
            if len(tasks) > 1 and not self.quiet:
                tell(f"{len(done)} of {several} were segmented.")
            raise click.exceptions.Exit(1)

    def _tasks(self, saver: "Saver") -> list["Task"]:
        from segmenter.batch.folders import pictures_in
        from segmenter.batch.planning import Outputs, Task, plan

        typed = {kind: getattr(self, kind) for kind in _NAMES_IN_A_FOLDER}
        if self.combined_table and is_folder(self.combined_table):
            raise OutputError(f"Can't write {self.combined_table}: name a file, such as all.csv.")
        named = self.output, self.combined_table, saver.summary, *typed.values()
        if saver.needs_output and not any(named):
            raise OutputError(
                f"Name an output for {self.pictures[0]}: -o, --labels, --table, --polygons or "
                "--combined-table."
            )
        found, suffix = pictures_in(self.pictures), f".{self.format or 'png'}"
        names = {kind: Path(name) for kind, name in typed.items() if name}
        in_folders = {
            kind: path / _NAMES_IN_A_FOLDER[kind]
            for kind, path in names.items()
            if is_folder(typed[kind])
        }
        output = Path(self.output) if self.output else None
        into_folder = output if self.output and is_folder(self.output) else None
        plane = self.plane
        if plane == "all" or len(self.pictures) > 1 or found != [Path(self.pictures[0])]:
            if output and not into_folder and output.suffix.lower() in BY_SUFFIX:
                what = "planes" if plane == "all" else "pictures"
                raise OutputError(f"Can't write several {what} to {output}: a folder is needed.")
            saver.check(Outputs(output and output / f"*{suffix}", **names | in_folders))
            if self.combined_table:
                make_folder(Path(self.combined_table).parent)
            tasks = plan(found, output, suffix, Outputs(**names | in_folders), plane)
            if (left_out := len(found) - len({task.source for task in tasks})) and not self.quiet:
                tell(f"Not taken as input: {counted(left_out, 'output')} of an earlier run.")
            return tasks
        if output and not into_folder:
            if self.format and BY_SUFFIX.get(output.suffix.lower()) is not BY_SUFFIX[suffix]:
                raise OutputError(f"--format {self.format} needs a folder, or a name in {suffix}.")
            names["picture"] = output
        [task] = plan(found, into_folder, suffix, Outputs(**in_folders), plane)
        return [Task(task.source, replace(Outputs(**names), **task.outputs.named()), task.plane)]

    def _report(self, outcome: "Outcome", noun: str, saver: "Saver") -> None:
        if outcome.error:
            tell(f"Error: {outcome.error}", err=True)
            return
        source = str(outcome.picture)
        if self.plane == "all" and outcome.plane:
            source += f", plane {outcome.plane}"
        for note in outcome.notes:
            tell(f"{source}: {note}", err=True)
        if self.quiet:
            return
        things = counted(outcome.count, "shape" if outcome.is_traced else noun)
        line = f"{outcome.output if outcome.size else source}: {things}"
        if outcome.size:
            line += f", {size_text(outcome.size)}"
        if self.output and saver.compresses and not outcome.plane:
            with suppress(OSError):
                line += f" (the original has {size_text(outcome.picture.stat().st_size)})"
        tell(line)


def is_folder(name: str) -> bool:
    return name.endswith(("/", os.sep)) or os.path.isdir(name)  # noqa: PTH112


def _plane(_: click.Context, __: click.Parameter, text: str | None) -> int | str | None:
    if text is None or text.lower() in ("max", "all"):
        return text and text.lower()
    if not text.isdecimal() or len(text) > 9 or not int(text):
        raise SettingError(f"--plane takes a number from 1, 'max' or 'all', not {text!r}.")
    return int(text)


READING_FLAGS = (
    click.option(
        "--bands",
        metavar="8,4,3",
        help="The bands to use, by name or by number from 1. All are measured.  [default: all]",
    ),
    click.option(
        "--show",
        metavar="4,3,2",
        help="The bands to paint a measured picture in: one as grey, or red, green and blue.",
    ),
    click.option(
        "--plane",
        metavar="N|max|all",
        callback=_plane,
        help="Of a stack: one plane, from 1; the maximum projection; or every plane in turn.",
    ),
)


def file_options(formats: tuple[Format, ...] = RESULTS) -> Callable[[Command], Command]:
    """Add the pictures and all their outputs. The command gets them as `files: Files`."""
    suffixes = [each.suffixes[0] for each in formats]
    flags = [
        inputs_argument("pictures", "PICTURE...", several=True),
        click.option(
            "-o",
            "--output",
            metavar="OUT",
            help=f"A file for one picture ({', '.join(suffixes)}), else a folder, made if missing.",
        ),
        click.option(
            "--format",
            type=click.Choice([suffix[1:] for suffix in suffixes], case_sensitive=False),
            help="The format of the files in that folder.  [default: png]",
        ),
        click.option("--labels", metavar="FILE", help="Each pixel's label: .tif, .npy or .png."),
        click.option("--table", metavar="FILE", help="Each label's measurements: .csv or .tsv."),
        click.option(
            "--polygons", metavar="FILE", help="Outlines with measurements: .gpkg or .geojson."
        ),
        click.option(
            "--combined-table", metavar="FILE", help="One table for all pictures and planes."
        ),
        FORCE_FLAG,
        *READING_FLAGS,
        click.option("-q", "--quiet", is_flag=True, help="Print only notes and errors."),
    ]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gathered(**arguments: Any) -> None:
            files = Files(**{field.name: arguments.pop(field.name) for field in fields(Files)})
            command(files=files, **arguments)

        return with_flags(gathered, flags)

    return decorate
