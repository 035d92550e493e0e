"""The `classify` command."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from segmenter.cli.files import Files, file_options
from segmenter.cli.tiling import tiling_options
from segmenter.writing.formats import CLASS_PICTURES, COCO, format_for

if TYPE_CHECKING:
    from segmenter.scenes.tiling import Tiling

_EXAMPLES = """\b
Examples:
  segmenter classify june.tif --project fields.segmenter -o june-classes.tif --table areas.csv
  segmenter classify june.tif --project fields.segmenter --polygons cover.gpkg
  segmenter classify frames/ --project street.segmenter -o classes/ --coco street.json
"""


@click.command("classify", epilog=_EXAMPLES, short_help="Apply a project's classes to pictures.")
@file_options(CLASS_PICTURES)
@click.option(
    "--project", metavar="FILE.segmenter", required=True, help="Where the classes were marked."
)
@click.option("--coco", metavar="FILE.json", help="The classes of all the pictures, as COCO JSON.")
@tiling_options
def command(files: Files, project: str, coco: str | None, tiling: "Tiling") -> None:
    """Classify pictures, or the pictures in folders, as a project from the window teaches.

    -o is an indexed picture of class numbers, and the tables give the area of each class. In
    --labels and --polygons, each connected area of one class is a region.
    """
    from segmenter.batch.classifying import ClassSaver
    from segmenter.batch.scenes import Scenes
    from segmenter.projects.classes import read_classes

    if coco:
        format_for(coco, (COCO,))
    classes = read_classes(project)
    saver = ClassSaver(legend=classes.legend, summary=Path(coco) if coco else None)
    files.run(
        lambda picture, progress: classes.classify(picture, progress).regions(),
        saver,
        "region",
        Scenes.classifying(tiling, classes, saver),
    )
