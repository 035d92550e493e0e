"""How an export draws its outlines."""

from dataclasses import dataclass, replace

from segmenter.errors import SettingError
from segmenter.settings import Number

TOLERANCE = Number(
    "tolerance",
    "--tolerance",
    "Curve tolerance",
    "px",
    "How far curves may stray from the picture's edges. Larger values give fewer nodes.",
    slider_end=lambda width, height: 10,
    low=0.05,
    high=100,
)
WIDTH_MM = Number(
    "width_mm",
    "--width-mm",
    "Width",
    "mm",
    "The SVG's width on paper or vinyl. Its height follows.",
    slider_end=lambda width, height: 10_000,
    high=1_000_000,
)
ANTIALIAS_HELP = "Paint smooth edges, as the SVG has. Pixels on an edge then mix two colours."
LAYERS_HELP = "One named layer for each colour, with neighbours joined, ready to cut or plot."
BACKGROUND_HELP = "Leave out the colour that fills most of the picture's rim."


@dataclass(frozen=True)
class Style:
    """How `save` draws outlines. Every instance is valid.

    Parameters
    ----------
    antialias : bool
        Gives a PNG, TIFF, WebP or JPEG the smooth edges of the SVG.
    tolerance : float or None
        How far curves may stray, in pixels. None picks it from the picture.
    layers : bool
        Gives an SVG one layer for each colour, and nothing but closed, filled paths.
    background : bool
        False leaves out the colour that fills most of the picture's rim.
    width_mm : float or None
        An SVG's width in millimetres. None gives its size in pixels.

    Examples
    --------
    >>> style = Style(layers=True, background=False, width_mm=120)
    >>> segmenter.save(result, "cut.svg", colors=5, style=style)
    """

    antialias: bool = False
    tolerance: float | None = None
    layers: bool = False
    background: bool = True
    width_mm: float | None = None

    def __post_init__(self) -> None:
        for number in (TOLERANCE, WIDTH_MM):
            if (value := getattr(self, number.name)) is not None:
                object.__setattr__(self, number.name, number.check(value))
        for name in ("antialias", "layers", "background"):
            if (value := getattr(self, name)) not in (True, False):
                raise SettingError(f"{name.capitalize()} must be True or False, not {value!r}.")

    def for_format(self, *, is_svg: bool) -> "Style":
        """Without what doesn't bear on an SVG, or on the other formats."""
        if is_svg:
            return replace(self, antialias=False)
        return Style(
            self.antialias, self.tolerance if self.antialias else None, False, self.background
        )

    @property
    def keeps_pixels(self) -> bool:
        """Whether a picture in this style is just the flat one."""
        return self.background and not self.antialias
