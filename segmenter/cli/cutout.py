"""The `cutout` command."""

import click

from segmenter.cli.objects import Edit, object_options

_TRANSPARENT_SUFFIXES = (".png", ".tif", ".tiff", ".webp")
_EXAMPLES = """\b
Examples:
  segmenter cutout photo.jpg -o cup.png --point 290,150
  segmenter cutout photo.jpg -o cup.png -p 290,150 -p 150,250 --background 520,100
  segmenter cutout photo.jpg -o cup.png --mask cup-mask.png --feather 3
"""


@click.command("cutout", epilog=_EXAMPLES, short_help="Remove the background around an object.")
@object_options
def command(edit: Edit) -> None:
    """Cut an object out, with a soft edge, onto a transparent PNG, TIFF or WebP."""
    from segmenter.editing.background import remove_background

    edit.run(remove_background, _TRANSPARENT_SUFFIXES)
