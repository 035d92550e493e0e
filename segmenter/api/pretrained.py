"""Giving a result the pretrained models that its settings ask for."""

from dataclasses import replace
from weakref import WeakKeyDictionary

from segmenter.models.picture import PictureModels
from segmenter.picture import Picture
from segmenter.segmentation.result import Result

_known: WeakKeyDictionary[Picture, PictureModels] = WeakKeyDictionary()


def models_of(result: Result) -> PictureModels:
    """The same for all of a picture's results. They load when first asked, and never download."""
    return _known.setdefault(result.picture, PictureModels(result.guide, result.picture.alpha))


def equipped(result: Result) -> Result:
    """An unmerged result, with the models if its settings name them."""
    return replace(result, _pretrained=models_of(result)) if result.models else result
