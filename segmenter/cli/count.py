"""The `count` command."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from segmenter.classes.criteria import (
    CHANNEL_HELP,
    MAX_AREA,
    MIN_AREA,
    SHADE_HELP,
    SHADES,
    Criteria,
    Shade,
)
from segmenter.cli.files import Files, file_options
from segmenter.cli.flags import number_option
from segmenter.settings import THREADS
from segmenter.writing.formats import PICTURES, TABLES, format_for

if TYPE_CHECKING:
    from segmenter.picture import Picture
    from segmenter.progress import Progress
    from segmenter.segmentation.result import Result

_EXAMPLES = """\b
Examples:
  segmenter count coins.jpg
  segmenter count seeds.jpg -o numbered.png --min-area 200 --no-at-frame
  segmenter count cells.tif --channel DAPI --labels labels.tif --table nuclei.csv
  segmenter count wells/ --counts counts.csv --combined-table nuclei.csv -o checks/
"""


@click.command("count", epilog=_EXAMPLES, short_help="Count and measure objects on a plain ground.")
@file_options(PICTURES)
@click.option("--counts", metavar="FILE", help="A table with each picture's number of objects.")
@click.option("--channel", metavar="NAME", help=f"{CHANNEL_HELP}  [default: all together]")
@click.option(
    "--shade",
    type=click.Choice(list(SHADES), case_sensitive=False),
    default="auto",
    show_default=True,
    help=SHADE_HELP,
)
@number_option(MIN_AREA, "PX")
@number_option(MAX_AREA, "PX")
@click.option(
    "--at-frame/--no-at-frame",
    default=True,
    show_default=True,
    help="Whether objects that touch the picture's frame count.",
)
@number_option(THREADS, "N")
def command(
    files: Files,
    counts: str | None,
    channel: str | None,
    shade: Shade,
    min_area: int | None,
    max_area: int | None,
    at_frame: bool,
    threads: int | None,
) -> None:
    """Count nuclei, seeds, coins or other objects in pictures, or in the pictures of folders.

    Objects that touch are split. Each picture's count is printed, and -o draws numbered outlines.
    """
    from segmenter.batch.counting import CountSaver

    criteria = Criteria(channel, shade, min_area, max_area, at_frame)
    if counts:
        format_for(counts, TABLES)

    def count(picture: "Picture", progress: "Progress") -> "Result":
        from segmenter.classes.counting import count_objects

        return count_objects(picture, **asdict(criteria), threads=threads, progress=progress)

    saver = CountSaver(threads=threads, summary=Path(counts) if counts else None)
    files.run(count, saver, noun="object")
