"""The editing settings, declared once for validation, sliders, flags and help."""

from segmenter.settings import Number

DEFAULT_BLUR = 15
DEFAULT_TOLERANCE = 20

BLUR = Number(
    "amount",
    "--amount",
    "Blur amount",
    "",
    "How strongly the background is blurred, from 0 to 100. It looks the same at any picture size.",
    slider_end=lambda width, height: 100,
    low=0,
    high=100,
)
FEATHER = Number(
    "feather",
    "--feather",
    "Edge softness",
    "px",
    "How far the object's edge fades out. 0 cuts exactly along the selection.",
    slider_end=lambda width, height: min(100, max(10, max(width, height) // 100)),
    low=0,
    high=100,
)
TOLERANCE = Number(
    "tolerance",
    "--tolerance",
    "Colour tolerance",
    "levels",
    "How far a segment's colour may be from a selected one and still count as similar.",
    slider_end=lambda width, height: 128,
    low=0,
)
RADIUS = Number(
    "radius",
    "--radius",
    "Brush radius",
    "px",
    "How far the brush reaches from the pointer.",
    slider_end=lambda width, height: max(20, max(width, height) // 10),
    low=0,
)


def default_feather(width: int, height: int) -> float:
    """The edge softness used where none is given."""
    return min(FEATHER.high, max(1.0, max(width, height) / 1500))
