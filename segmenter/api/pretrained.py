"""Giving a result the pretrained models that its settings ask for."""

from dataclasses import replace
from weakref import WeakKeyDictionary

from segmenter.core.runtime.threads import ThreadPool
from segmenter.models.picture import PictureModels
from segmenter.picture import Picture
from segmenter.segmentation.guide import guide_of
from segmenter.segmentation.result import Result

_known: WeakKeyDictionary[Picture, PictureModels] = WeakKeyDictionary()


def models_of(picture: Picture) -> PictureModels:
    """The same for all of a picture's results. They load when first asked, and never download."""
    if picture not in _known:
        _known.setdefault(picture, PictureModels(guide_of(picture, ThreadPool()), picture.alpha))
    return _known[picture]


def share_models(picture: Picture, copy: Picture) -> None:
    """Let a copy of another size use the picture's work."""
    _known[copy] = models_of(picture)


def equipped(result: Result) -> Result:
    """An unmerged result, with the models if its settings name them."""
    return replace(result, _pretrained=models_of(result.picture)) if result.models else result
