"""What a sample tells of a whole picture, and the scale of features that follows from it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segmenter.arrays import Bools, Doubles
from segmenter.core.scale import MOST_FEATURES, level_of
from segmenter.errors import InputError, SettingError
from segmenter.picture import Bands, Picture
from segmenter.picture.sampling import sample_of
from segmenter.settings import Settings


def segmented_values(picture: Picture) -> NDArray[Any]:
    """The (H, W, B) array that features come from."""
    return picture.bands if picture.deep_rgb is None or picture.measured else picture.deep_rgb


@dataclass(frozen=True)
class Units:
    """Which of a picture's bands are segmented, and the size of a level in each."""

    chosen: tuple[int, ...]
    levels: tuple[float, ...]  # in the file's units
    count: int  # of all its bands
    is_colour: bool

    @classmethod
    def of(cls, picture: Picture) -> "Units":
        if picture.measured:
            return cls.of_bands(picture.measured)
        return cls((0, 1, 2), (1, 1, 1), 3, is_colour=True)

    @classmethod
    def of_bands(cls, bands: Bands) -> "Units":
        if len(bands.chosen) > MOST_FEATURES:
            raise InputError(
                f"Up to {MOST_FEATURES} bands can be segmented, not {len(bands.chosen)}."
            )
        low, high = bands.ranges[list(bands.chosen)].T
        return cls(bands.chosen, tuple((high - low) / 255), len(bands.names), is_colour=False)

    def bandwidths(self, settings: Settings) -> Doubles:
        """Each chosen band's, in the file's units."""
        if settings.value_bandwidth is None:
            return np.multiply(self.levels, settings.range_bandwidth)
        given = np.array(settings.value_bandwidth)
        if self.is_colour:
            if len(set(settings.value_bandwidth)) > 1:
                raise SettingError("A colour picture takes one value bandwidth, in 8-bit levels.")
            return np.full(3, given[0])
        if len(given) in (1, len(self.chosen)):
            return np.full(len(self.chosen), given)
        if len(given) == self.count:
            return np.array([given[band] for band in self.chosen])
        raise SettingError(
            f"Give one value bandwidth, or one for each of the {len(self.chosen)} bands that are "
            f"segmented, not {len(given)}."
        )

    def stated(self, settings: Settings) -> Settings:
        """With a value bandwidth for each chosen band, if any, and its rough equal in levels."""
        if settings.value_bandwidth is None:
            return settings
        bandwidths = self.bandwidths(settings)
        levels = float(f"{np.exp(np.log(bandwidths / self.levels).mean()):.3g}")
        if self.is_colour:
            return settings.changed(range_bandwidth=settings.value_bandwidth[0])
        return replace(settings, range_bandwidth=levels, value_bandwidth=tuple(bandwidths.tolist()))


@dataclass(frozen=True)
class Survey:
    """A picture as its patches show it. A scene that is read in tiles builds the same one."""

    height: int
    width: int
    units: Units
    patches: NDArray[Any]  # (patches, side, side, B), at `sample_places`
    valid: Bools | None  # (patches, side, side); None if all are

    @classmethod
    def of(cls, picture: Picture) -> "Survey":
        valid = None if picture.alpha is None else sample_of(picture.alpha) > 0
        patches = sample_of(segmented_values(picture))
        return cls(picture.height, picture.width, Units.of(picture), patches, valid)

    @cached_property
    def values(self) -> Doubles:
        """(chosen bands, n): those of the valid pixels."""
        pixels = self.patches.reshape(-1, self.patches.shape[-1])
        pixels = pixels if self.valid is None else pixels[self.valid.ravel()]
        return self.chosen_of(pixels)

    def chosen_of(self, values: NDArray[Any]) -> Doubles:
        """(..., B) values as (chosen bands, ...), with colours in 8-bit levels."""
        chosen = np.moveaxis(values, -1, 0)[list(self.units.chosen)].astype(np.float64)
        return chosen / level_of(values.dtype) if self.units.is_colour else chosen

    @cached_property
    def quantiles(self) -> Doubles:
        """(3, chosen bands): the median between two far values that hot pixels don't move."""
        if not self.values.size:
            return np.zeros((3, len(self.values)))
        places = (np.array([0.005, 0.5, 0.995]) * self.values.shape[1]).astype(np.int64)
        return np.sort(self.values, axis=1)[:, places].T
