"""The `blur` command."""

from functools import partial

import click

from segmenter.cli.flags import number_option
from segmenter.cli.objects import Edit, object_options
from segmenter.editing.parameters import BLUR, DEFAULT_BLUR, FADE, LENS_HELP

_EXAMPLES = """\b
Examples:
  segmenter blur photo.jpg -o portrait.jpg --point 290,150 --background 520,100
  segmenter blur photo.jpg -o portrait.png --mask person.png --amount 40 --lens --fade 40
"""


@click.command("blur", epilog=_EXAMPLES, short_help="Blur the background around an object.")
@object_options
@number_option(BLUR, "N", str(DEFAULT_BLUR))
@click.option("--lens", is_flag=True, help=LENS_HELP)
@number_option(FADE, "PERCENT")
def command(edit: Edit, amount: float | None, lens: bool, fade: float | None) -> None:
    """Keep an object sharp and blur the rest. OUT may be a PNG, JPEG, TIFF or WebP."""
    from segmenter.editing.background import blur_background

    amount = DEFAULT_BLUR if amount is None else amount
    edit.run(partial(blur_background, amount=amount, lens=lens, fade=fade or 0), transparent=False)
