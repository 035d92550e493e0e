"""A decoded picture, in the one form that the rest of the program sees."""

from segmenter.picture.bands import Bands
from segmenter.picture.metadata import Calibration, Georeference
from segmenter.picture.picture import Picture

__all__ = ["Bands", "Calibration", "Georeference", "Picture"]
