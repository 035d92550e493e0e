"""The `segment` command."""

from typing import TYPE_CHECKING

import click

from segmenter.api.options import Options
from segmenter.cli.drawing import drawing_options
from segmenter.cli.files import Files, file_options
from segmenter.cli.flags import engine_options
from segmenter.cli.tiling import tiling_options
from segmenter.colouring.style import Style
from segmenter.settings import VIEWS

if TYPE_CHECKING:
    from segmenter.colouring.coloring import Coloring
    from segmenter.scenes.tiling import Tiling

_EXAMPLES = """\b
Examples:
  segmenter segment photo.jpg -o flat.png
  segmenter segment photo.jpg -o flat.png --spatial 8 --range 16 --min-size 20
  segmenter segment photo.jpg -o objects.png --segments 12 --view boundaries
  segmenter segment photo.jpg -o poster.svg --detail 0.6 --colors 16
  segmenter segment logo.png -o cut.svg --colors 5 --layers --no-background --width-mm 120
  segmenter segment cells.tif -o cells.png --labels labels.tif --table cells.csv
  segmenter segment scene.tif --bands 8,4,3 --value-bandwidth 300 --polygons fields.gpkg
  segmenter segment mosaic.vrt --labels labels.tif --table fields.csv --max-memory 2GB
  segmenter segment stack.tif --plane all --combined-table cells.csv
  segmenter segment photos/ extra.jpg -o segmented/
"""


@click.command("segment", epilog=_EXAMPLES, short_help="Segment pictures into flat regions.")
@file_options()
@engine_options
@click.option(
    "--view",
    type=click.Choice(list(VIEWS), case_sensitive=False),
    default="colors",
    help="Centroid colours (the default), boundaries over the original, a distinct colour for "
    "each segment, or each pixel in its mode's colour.",
)
@drawing_options
@tiling_options
def command(
    files: Files, options: Options, view: str, colors: "Coloring", style: Style, tiling: "Tiling"
) -> None:
    """Segment pictures, or the pictures in folders, by mean shift.

    A bad file is reported and the rest go on. Only Segmenter's own outputs are replaced. With
    several pictures or planes, each one's name is put before the names given to --labels, --table
    and --polygons, which may also be folders.
    """
    from segmenter.batch.saving import Saver
    from segmenter.batch.scenes import Scenes

    saver = Saver(view, colors, options.threads, style, is_automatic=options.is_automatic)
    files.run(options.segment, saver, scenes=Scenes.segmenting(tiling, options, saver))
