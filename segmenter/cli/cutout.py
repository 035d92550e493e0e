"""The `cutout` command."""

from functools import partial
from typing import Any

import click

from segmenter.cli.flags import number_option
from segmenter.cli.objects import Edit, numbers_in, object_options
from segmenter.editing.parameters import PADDING, SIZE

_EXAMPLES = """\b
Examples:
  segmenter cutout photo.jpg -o cup.png --point 290,150
  segmenter cutout photo.jpg -o cup.png --box 80,15,485,390 --background 470,380
  segmenter cutout photo.jpg -o cup.jpg --mask cup-mask.png --color white --crop --padding 5
  segmenter cutout photos/ -o subjects/ --models
  segmenter cutout photos/ -o shop/ --mask masks/ --color white --crop --size 2000x2000 --format jpg
"""


def _size(_: click.Context, option: click.Parameter, text: str | None) -> object:
    if text is None:
        return None
    sides = [int(SIZE.check(side)) for side in numbers_in(text, option, "1200x1600", 1, 2)]
    return sides[0] if len(sides) == 1 else tuple(sides)


@click.command("cutout", epilog=_EXAMPLES, short_help="Remove the background around an object.")
@object_options
@click.option("--color", metavar="COLOR", help="A new background, such as white or '#f4f0e8'.")
@click.option("--crop", is_flag=True, help="Trim the picture to the object.")
@number_option(PADDING, "PERCENT")
@click.option("--size", metavar="N|WxH", callback=_size, help=SIZE.help)
def command(edit: Edit, padding: float | None, **options: Any) -> None:
    """Cut an object out, with its hair and soft edges, onto a transparent PNG, TIFF or WebP.

    With --color, it may be a JPEG too. A bad file is reported and the rest go on. Only Segmenter's
    own outputs are replaced.
    """
    from segmenter.editing.background import remove_background
    from segmenter.editing.framing import Framing

    framing = Framing(padding=padding or 0, **options)
    effect = partial(remove_background, **vars(framing))
    edit.run(effect, transparent=framing.color is None, keeps_grid=framing.keeps_grid)
