"""What `cutout` and `blur` share: finding the object, and writing the outputs."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from segmenter.api.options import Options
from segmenter.cli.files import READING_FLAGS, is_folder
from segmenter.cli.flags import (
    AUTOMATIC_FLAGS,
    FORCE_FLAG,
    MODELS_FLAG,
    Command,
    inputs_argument,
    number_option,
    with_flags,
)
from segmenter.cli.terminal import progress_bar, tell
from segmenter.editing.parameters import FEATHER, SMOOTH
from segmenter.errors import InputError, OutputError, SettingError
from segmenter.phrases import counted, size_text
from segmenter.writing.formats import BY_SUFFIX, PICTURES, format_for

if TYPE_CHECKING:
    from segmenter.arrays import Bytes
    from segmenter.batch.planning import Planes, Task
    from segmenter.batch.running import Outcome

Point = tuple[float, float]


@dataclass(frozen=True)
class Edit:
    """A command's arguments."""

    pictures: tuple[str, ...]
    output: str
    format: str | None
    points: list[Point]
    background: list[Point]
    box: tuple[float, float, float, float] | None
    mask: str | None
    save_mask: str | None
    feather: float | None
    smooth: float | None
    spatial_bandwidth: float | None
    range_bandwidth: float | None
    min_size: int | None
    models: bool
    bands: str | None
    show: str | None
    plane: "Planes"
    force: bool
    quiet: bool

    def run(
        self, effect: Callable[..., "Bytes"], *, transparent: bool, keeps_grid: bool = True
    ) -> None:
        """Apply an effect of `editing.background` to each picture, and write what it gives."""
        from segmenter.batch.cutouts import Pointing, Retouch

        if self.mask is None and not self.points and self.box is None and not self.models:
            raise InputError(
                f"Show the object in {self.pictures[0]} with --point X,Y or --mask FILE, or put a "
                "--box round it. With --models, the subject is found without any."
            )
        options = Options(
            self.spatial_bandwidth, self.range_bandwidth, self.min_size, models=self.models
        )
        pointing = Pointing(self.mask, self.points, self.background, self.box, options)
        effect = partial(effect, feather=self.feather, smooth=self.smooth or 0)
        tasks = self._tasks(transparent=transparent)
        several = counted(len(tasks), "picture")
        with progress_bar(several if len(tasks) > 1 else tasks[0].source.name) as progress:
            retouch = Retouch(pointing, effect, keeps_grid, self.bands, self.force, self.show)
            done = sum(not outcome.error for outcome in retouch.run(tasks, progress, self._report))
        if done < len(tasks):
            if len(tasks) > 1 and not self.quiet:
                tell(f"{done} of {several} were written.")
            raise click.exceptions.Exit(1)

    def _tasks(self, *, transparent: bool) -> list["Task"]:
        from segmenter.batch.cutouts import check_format
        from segmenter.batch.folders import pictures_in
        from segmenter.batch.planning import Outputs, Task, plan

        found, output, suffix = (
            pictures_in(self.pictures),
            Path(self.output),
            f".{self.format or 'png'}",
        )
        mask = Path(self.save_mask) if self.save_mask else None
        if mask:
            mask = mask / "mask.png" if is_folder(str(self.save_mask)) else mask
            format_for(mask, PICTURES)
        if not is_folder(self.output):
            if self.plane != "all" and found == [Path(name) for name in self.pictures[:1]]:
                if self.format and BY_SUFFIX.get(output.suffix.lower()) is not BY_SUFFIX[suffix]:
                    raise OutputError(
                        f"--format {self.format} needs a folder, or a name in {suffix}."
                    )
                check_format(output, transparent=transparent)
                if mask and is_folder(str(self.save_mask)):
                    mask = plan(found, None, suffix, Outputs(labels=mask))[0].outputs.labels
                return [Task(found[0], Outputs(output, mask), self.plane)]
            if output.suffix.lower() in BY_SUFFIX:
                raise OutputError(f"Can't write several pictures to {output}: a folder is needed.")
        check_format(output / f"*{suffix}", transparent=transparent)
        return plan(found, output, suffix, Outputs(labels=mask), self.plane)

    def _report(self, outcome: "Outcome") -> None:
        for note in outcome.notes:
            tell(f"{outcome.picture}: {note}", err=True)
        if outcome.error:
            tell(f"Error: {outcome.error}", err=True)
        elif not self.quiet:
            area = counted(outcome.count, "pixel")
            tell(f"{outcome.output}: an object of {area}, {size_text(outcome.size)}")


def numbers_in(text: str, option: click.Parameter, example: str, *counts: int) -> list[float]:
    """The numbers of a flag such as 120,80, however they are set apart."""
    try:
        numbers = [float(word) for word in re.split(r"\s*[,;x×\s]\s*", text.lower().strip("()[] "))]
    except ValueError:
        numbers = []
    if len(numbers) not in counts or not math.isfinite(sum(numbers)):
        takes = f"{option.opts[-1]} takes {option.metavar} in pixels"
        raise SettingError(f"{takes}, like {example}, not {text!r}.")
    return numbers


def _points(_: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> list[list[float]]:
    return [numbers_in(text, option, "120,80", 2) for text in texts]


def _box(_: click.Context, option: click.Parameter, text: str | None) -> tuple[float, ...] | None:
    return None if text is None else tuple(numbers_in(text, option, "80,15,485,390", 4))


def object_options(command: Command) -> Command:
    """Add the pictures, the output and the object's flags, gathered as `edit: Edit`."""

    @wraps(command)
    def gathered(**arguments: Any) -> None:
        edit = Edit(**{field.name: arguments.pop(field.name) for field in fields(Edit)})
        command(edit=edit, **arguments)

    place: dict[str, Any] = {"metavar": "X,Y", "multiple": True, "callback": _points}
    flags = [
        inputs_argument("pictures", "PICTURE...", several=True),
        click.option(
            "-o",
            "--output",
            metavar="OUT",
            required=True,
            help="A file for one picture, else a folder, made if missing.",
        ),
        click.option(
            "--format",
            type=click.Choice([each.suffixes[0][1:] for each in PICTURES], case_sensitive=False),
            help="The format of the files in that folder.  [default: png]",
        ),
        click.option(
            "-p",
            "--point",
            "points",
            help="A point on the object, in pixels from the top left. Repeat it for each part.",
            **place,
        ),
        click.option("-b", "--background", help="A point to leave out. Repeatable.", **place),
        click.option(
            "--box", metavar="X,Y,X,Y", callback=_box, help="Two corners of a box round the object."
        ),
        click.option(
            "--mask",
            metavar="FILE",
            help="Instead of those: white on the object, a label picture or a cut-out. Or a folder "
            "with NAME or NAME-mask for each picture.",
        ),
        click.option("--save-mask", metavar="FILE", help="Also write the object's mask."),
        number_option(FEATHER, "PX", "the picture's own edge"),
        number_option(SMOOTH, "PX"),
        *AUTOMATIC_FLAGS,
        MODELS_FLAG,
        FORCE_FLAG,
        *READING_FLAGS,
        click.option("-q", "--quiet", is_flag=True, help="Print only notes and errors."),
    ]
    return with_flags(gathered, flags)
