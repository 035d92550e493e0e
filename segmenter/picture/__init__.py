"""A decoded picture, in the one form that the rest of the program sees."""

from segmenter.picture.bands import Bands
from segmenter.picture.metadata import Calibration, Georeference, Plane, Stack
from segmenter.picture.naming import BandChoice
from segmenter.picture.picture import Picture

__all__ = ["BandChoice", "Bands", "Calibration", "Georeference", "Picture", "Plane", "Stack"]
