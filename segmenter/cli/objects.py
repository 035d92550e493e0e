"""What `cutout` and `blur` share: finding the object, and writing the outputs."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from segmenter.atomic import check_outputs
from segmenter.cli.flags import AUTOMATIC_FLAGS, Command, number_option, with_flags
from segmenter.cli.terminal import progress_bar, tell
from segmenter.editing.parameters import FEATHER
from segmenter.errors import InputError, SettingError
from segmenter.phrases import size_text
from segmenter.writing.formats import PICTURE_SUFFIXES, suffix_of

if TYPE_CHECKING:
    from segmenter.arrays import Bytes

Point = tuple[float, float]


@dataclass(frozen=True)
class Edit:
    """A command's arguments."""

    picture: str
    output: str
    points: list[Point]
    background: list[Point]
    mask: str | None
    save_mask: str | None
    feather: float | None
    spatial_bandwidth: float | None
    range_bandwidth: float | None
    min_size: int | None
    quiet: bool

    def run(self, effect: Callable[..., "Bytes"], suffixes: tuple[str, ...]) -> None:
        """Apply an effect of `editing.background` and write it to a name with one of `suffixes`."""
        self._check(suffixes)
        from segmenter import load, save_mask, save_picture, segment, select_object
        from segmenter.editing.masks import as_selection

        with progress_bar(self.picture) as progress:
            picture = load(self.picture)
            for note in picture.notes:
                tell(f"{self.picture}: {note}", err=True)
            if self.mask is None:
                settings = self.spatial_bandwidth, self.range_bandwidth, self.min_size
                result = segment(picture, *settings, progress=progress.part(0, 0.5))
                chosen = select_object(result, self.points, self.background)
            else:
                chosen = as_selection(self.mask, picture)
            pixels = effect(picture, chosen, feather=self.feather, progress=progress.part(0.5, 0.7))
            size = save_picture(pixels, self.output, progress=progress.part(0.7, 1))
            if self.save_mask:
                save_mask(chosen.mask(), self.save_mask)
        if not self.quiet:
            share = chosen.area / (picture.width * picture.height)
            tell(f"{self.output}: the object fills {share:.1%} of the picture, {size_text(size)}")

    def _check(self, suffixes: tuple[str, ...]) -> None:
        if self.mask is None and not self.points:
            raise InputError(f"Show the object in {self.picture} with --point X,Y or --mask FILE.")
        if self.mask is not None and (self.points or self.background):
            raise InputError("Give the object either by points or by --mask, not both.")
        suffix_of(self.output, suffixes)
        if self.save_mask:
            suffix_of(self.save_mask, PICTURE_SUFFIXES)
        check_outputs([self.output, self.save_mask], [self.picture, self.mask])


def _points(_: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> list[Point]:
    points = []
    for text in texts:
        try:
            x, y = map(float, re.split(r"\s*[,;\s]\s*", text.strip("()[] ")))
        except ValueError:
            x = y = math.nan
        if not math.isfinite(x + y):
            raise SettingError(f"{option.opts[-1]} takes X,Y in pixels, like 120,80, not {text!r}.")
        points.append((x, y))
    return points


def object_options(command: Command) -> Command:
    """Add the picture, the output and the object's flags. The command gets them as `edit: Edit`."""

    @wraps(command)
    def gathered(**arguments: Any) -> None:
        edit = Edit(**{field.name: arguments.pop(field.name) for field in fields(Edit)})
        command(edit=edit, **arguments)

    place: dict[str, Any] = {"metavar": "X,Y", "multiple": True, "callback": _points}
    flags = [
        click.argument("picture"),
        click.option("-o", "--output", metavar="OUT", required=True, help="The file to write."),
        click.option(
            "-p",
            "--point",
            "points",
            help="A point on the object, in pixels from the top left. Repeat it for each part.",
            **place,
        ),
        click.option("-b", "--background", help="A point to leave out. Repeatable.", **place),
        click.option(
            "--mask", metavar="FILE", help="Instead of points: white on the object, or a cut-out."
        ),
        click.option("--save-mask", metavar="FILE", help="Also write the object's mask."),
        number_option(FEATHER, "PX", "automatic"),
        *AUTOMATIC_FLAGS,
        click.option("-q", "--quiet", is_flag=True, help="Print only notes and errors."),
    ]
    return with_flags(gathered, flags)
