"""The editing settings, declared once for validation, sliders, flags and help."""

from segmenter.settings import Number

DEFAULT_BLUR = 15
DEFAULT_TOLERANCE = 20
LENS_HELP = "Spread each point into a disc, as a lens does, so that highlights stay bright."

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
    "Fades the object's edge further than the picture has it. 0 cuts exactly along the selection.",
    slider_end=lambda width, height: min(100, max(10, max(width, height) // 100)),
    low=0,
    high=100,
)
SMOOTH = Number(
    "smooth",
    "--smooth",
    "Edge smoothing",
    "px",
    "Evens out the edge over this distance, and drops hair. For things with a clean outline.",
    slider_end=lambda width, height: min(20, max(8, max(width, height) // 200)),
    low=0,
    high=20,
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
REACH = Number(
    "radius",
    "--reach",
    "Reach",
    "px",
    "How far the selection grows or shrinks, or the size of the bumps that are smoothed away.",
    slider_end=lambda width, height: max(20, max(width, height) // 50),
    low=0,
)
FADE = Number(
    "fade",
    "--fade",
    "Fade from the foot",
    "%",
    "Keeps the ground at the object's foot sharp. The blur is full this much of the picture's "
    "height away. 0 blurs evenly.",
    slider_end=lambda width, height: 100,
    low=0,
    high=100,
)
PADDING = Number(
    "padding",
    "--padding",
    "Padding",
    "%",
    "The room to add round the cut-out, as a share of its longer side.",
    slider_end=lambda width, height: 50,
    low=0,
    high=100,
)
SIZE = Number(
    "size",
    "--size",
    "Size",
    "px",
    "The longer side, or the width and height that the cut-out is fitted into.",
    slider_end=lambda width, height: 16_000,
    high=16_000,
    whole=True,
)
