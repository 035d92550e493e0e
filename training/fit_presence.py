"""Fit segmentation/presence.py, after the heads: python -m training.fit_presence SHARED_FOLDER

BSDS500's photographs have a subject unless they are listed as scenery, and COCO adds large
everyday things. Every other one of those is cropped to a close-up.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from segmenter import Progress, download_models
from segmenter.arrays import Floats
from segmenter.models.picture import PictureModels
from segmenter.segmentation.meaning import subject_odds
from segmenter.segmentation.presence import LEAST_ODDS, PRESENCE_FILE, presence_inputs
from training.fit_patches import WITHOUT_SUBJECT
from training.photographs import paths

LARGE = 0.2  # of a COCO photograph: such an object is taken for its subject
# Model-labelled: more scenery, and two of the heads' list that do show a bird and an angler.
_MORE = "22013 22093 225017 227046 232038 254033 54005 117054 242078 76002 385028 249087"
SCENERY = {*WITHOUT_SUBJECT, *_MORE.split()} - {"103041", "48055"}

Example = tuple[str, Image.Image]  # its kind, and the picture


def examples(shared: Path) -> Iterator[Example]:
    for path in paths(shared):
        yield "scenery" if path.stem in SCENERY else "photographs", Image.open(path)
    coco = shared / "objects" / "coco"
    masks = sorted((coco / "masks").iterdir())
    large = [path for path in masks if np.mean(np.asarray(Image.open(path)) > 127) >= LARGE]
    for number, path in enumerate(large):
        image = Image.open(coco / "images" / f"{path.stem}.jpg")
        yield ("things", image) if number % 2 else ("close-ups", close_up(image, Image.open(path)))


def close_up(image: Image.Image, mask: Image.Image) -> Image.Image:
    """The frame cuts the object at both sides and below."""
    left, top, right, bottom = mask.getbbox() or (0, 0, *mask.size)
    margin = (right - left) // 8
    return image.crop((left + margin, top, right - margin, bottom - (bottom - top) // 4))


def inputs_of(image: Image.Image) -> Floats:
    patches = PictureModels(np.asarray(image.convert("RGB")), None).patches(Progress())
    return presence_inputs(patches, subject_odds(patches))


def main(shared: Path) -> None:
    download_models()
    rows = [(kind, inputs_of(image)) for kind, image in examples(shared)]
    kinds, inputs = map(np.array, zip(*rows, strict=True))
    model, truth = LogisticRegression(C=3, class_weight="balanced"), kinds != "scenery"
    odds = cross_val_predict(model, inputs, truth, cv=10, method="decision_function")
    for kind in np.unique(kinds):
        own = odds[kinds == kind] > LEAST_ODDS
        print(f"Held out, {kind}: a subject in {own.sum()} of {len(own)}")
    model.fit(inputs, truth)
    np.savez(PRESENCE_FILE, weights=model.coef_[0].astype(np.float32), bias=model.intercept_[0])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
