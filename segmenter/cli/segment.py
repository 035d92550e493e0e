"""The `segment` command."""

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from segmenter.api.options import Options
from segmenter.atomic import make_folder
from segmenter.cli.flags import engine_options, number_option
from segmenter.cli.terminal import progress_bar, tell
from segmenter.errors import OutputError
from segmenter.phrases import counted, size_text
from segmenter.settings import COLORS, VIEWS
from segmenter.writing.formats import RESULT_SUFFIXES

if TYPE_CHECKING:
    from segmenter.batch.running import Outcome

_EXAMPLES = """\b
Examples:
  segmenter segment photo.jpg -o flat.png
  segmenter segment photo.jpg -o flat.png --spatial 8 --range 16 --min-size 20
  segmenter segment photo.jpg -o objects.png --segments 12 --view boundaries
  segmenter segment photo.jpg -o poster.svg --detail 0.6 --colors 16
  segmenter segment cells.tif -o cells.png --labels labels.tif --table cells.csv
  segmenter segment photos/ extra.jpg -o segmented/
"""


@click.command("segment", epilog=_EXAMPLES, short_help="Segment pictures into flat regions.")
@click.argument("pictures", metavar="PICTURE...", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    metavar="OUT",
    required=True,
    help="A file for one picture (.png, .svg, .tif, .webp, .jpg), else a folder, made if missing.",
)
@engine_options
@click.option(
    "--view",
    type=click.Choice(list(VIEWS), case_sensitive=False),
    default="colors",
    help="Centroid colours (the default), boundaries over the original, a distinct colour for "
    "each segment, or each pixel in its mode's colour.",
)
@number_option(COLORS, "N")
@click.option(
    "--format",
    "kind",
    type=click.Choice(["png", "svg", "tif", "webp", "jpg"], case_sensitive=False),
    help="The format of the files in a folder.  [default: png]",
)
@click.option("--labels", metavar="FILE", help="Also write each pixel's label: .tif, .npy or .png.")
@click.option("--table", metavar="FILE", help="Also write a CSV that measures each segment.")
@click.option("-q", "--quiet", is_flag=True, help="Print only notes and errors.")
def command(
    pictures: tuple[str, ...],
    output: str,
    options: Options,
    view: str,
    colors: int | None,
    kind: str | None,
    labels: str | None,
    table: str | None,
    quiet: bool,
) -> None:
    """Segment pictures, or the pictures in folders, by mean shift.

    A bad file is reported and the rest go on. An input is never replaced. With several pictures,
    each one's name is put before the names given to --labels and --table.
    """
    from segmenter.batch import running as batch
    from segmenter.batch.folders import pictures_in

    found = pictures_in(pictures)
    several = len(pictures) > 1 or found != [Path(pictures[0])]
    is_folder = _is_folder(output)
    extras = _file(labels, "labels.tif"), _file(table, "table.csv")
    suffix = f".{kind or 'png'}"
    if several:
        if Path(output).suffix.lower() in RESULT_SUFFIXES and not is_folder:
            raise OutputError(f"Can't write several pictures to {output}: a folder is needed.")
        jobs = batch.plan(found, Path(output), view, suffix, *extras)
    else:
        target = Path(output)
        if is_folder:
            target = batch.plan(found, target, view, suffix, None, None)[0].output
        elif kind and target.suffix.lower() != suffix:
            raise click.ClickException(f"--format {kind} needs a folder, or a name in {suffix}.")
        jobs = [batch.Job(found[0], target, *extras)]

    with progress_bar(f"{len(jobs)} pictures" if len(jobs) > 1 else found[0].name) as progress:
        outcomes = batch.run(jobs, options, view, colors, progress, lambda o: _report(o, quiet))
    if failed := sum(outcome.error is not None for outcome in outcomes):
        if len(jobs) > 1 and not quiet:
            tell(f"{len(jobs) - failed} of {len(jobs)} pictures were segmented.")
        raise click.exceptions.Exit(1)


def _is_folder(name: str) -> bool:
    return name.endswith(("/", os.sep)) or os.path.isdir(name)  # noqa: PTH112


def _file(name: str | None, default: str) -> Path | None:
    """The file of that name, or the one called `default` in the folder of that name."""
    if name is None:
        return None
    if _is_folder(name):
        make_folder(name)
        return Path(name, default)
    return Path(name)


def _report(outcome: "Outcome", quiet: bool) -> None:
    if outcome.error:
        tell(f"Error: {outcome.error}", err=True)
        return
    for note in outcome.notes:
        tell(f"{outcome.picture}: {note}", err=True)
    if not quiet:
        line = f"{outcome.output}: {counted(outcome.count, 'segment')}"
        line += f", {size_text(outcome.size)}"
        with suppress(OSError):
            line += f" (the original has {size_text(outcome.picture.stat().st_size)})"
        tell(line)
