"""Makes the README's picture of one sample at several levels: python assets/make_levels.py"""

from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

import segmenter
from segmenter.workspace.samples import FOLDER

WIDTH, HEIGHT, GAP, CAPTION = 300, 200, 6, 28

result = segmenter.segment(FOLDER / "coffee.png")
tiles = {"Original": result.picture.rgb}
for detail in (1, 0.6, 0.4, 0.2):
    level = result.merged(detail=detail)
    tiles[f"Detail {detail}: {level.count} segments"] = level.image()
sheet = Image.new("RGB", (len(tiles) * (WIDTH + GAP) - GAP, HEIGHT + CAPTION), "white")
pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(17)
for i, (caption, pixels) in enumerate(tiles.items()):
    left = i * (WIDTH + GAP)
    sheet.paste(Image.fromarray(pixels).resize((WIDTH, HEIGHT)), (left, 0))
    pen.text((left + WIDTH / 2, HEIGHT + CAPTION / 2), caption, "black", font, anchor="mm")
sheet.save(Path(__file__).with_name("levels.png"), optimize=True)
