"""The `blur` command."""

from functools import partial

import click

from segmenter.cli.flags import number_option
from segmenter.cli.objects import Edit, object_options
from segmenter.editing.parameters import BLUR, DEFAULT_BLUR
from segmenter.writing.formats import PICTURE_SUFFIXES

_EXAMPLES = """\b
Examples:
  segmenter blur photo.jpg -o portrait.jpg --point 290,150 --background 520,100
  segmenter blur photo.jpg -o portrait.png --mask person.png --amount 40
"""


@click.command("blur", epilog=_EXAMPLES, short_help="Blur the background around an object.")
@object_options
@number_option(BLUR, "N", str(DEFAULT_BLUR))
def command(edit: Edit, amount: float | None) -> None:
    """Keep an object sharp and blur the rest. OUT may be a PNG, JPEG, TIFF or WebP."""
    from segmenter.editing.background import blur_background

    effect = partial(blur_background, amount=DEFAULT_BLUR if amount is None else amount)
    edit.run(effect, PICTURE_SUFFIXES)
