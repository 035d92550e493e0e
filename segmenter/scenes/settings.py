"""The settings of tiles. The command's help imports this, so it stays light."""

from segmenter.settings import Number

TILE = Number(
    "tile",
    "--tile",
    "Tile size",
    "px",
    "Work in tiles of about this side. The result never depends on it.",
    slider_end=lambda width, height: max(width, height),
    whole=True,
)
