"""What only the samples can tell: which are missing, and whether they are colours at all."""

from collections.abc import Callable, Iterable

import numpy as np

from segmenter.arrays import Bools
from segmenter.picture.ranges import type_span
from segmenter.reading.raster import Description, Raster, Samples

_OVERSHOOT = 0.25  # resampling and sharpening ring a little past black and white
_FILL_FROM = 1e30  # GIS and netCDF fill gaps with floats near the largest
_USUAL_NODATA = -9999


def settle(description: Description, parts: Callable[[], Iterable[Samples]]) -> None:
    """Correct a description from the samples. `parts` goes through them all, but is seldom used."""

    def anywhere(test: Callable[[Samples], Bools]) -> bool:
        return any(test(part).any() for part in parts())

    kind, alpha, least = description.dtype.kind, description.alpha, _least_true_alpha(description)
    if alpha is not None and least and not anywhere(lambda part: part[..., alpha] >= least):
        description.model, description.alpha = "bands", None
        description.notes.append(
            f"Band {alpha + 1} is tagged as alpha but is nowhere opaque, so it is a band."
        )
    if (
        (description.is_tiff and description.nodata is None and kind in "if")
        and anywhere(lambda part: part == _USUAL_NODATA)
        and not anywhere(_is_near_usual_nodata)
    ):
        description.nodata = _USUAL_NODATA
        description.notes.append(f"{_USUAL_NODATA} was taken for the no-data value.")
    is_float_colour = kind == "f" and not description.is_measured
    if is_float_colour and anywhere(lambda p: is_far_outside(p) & ~_missing(p, description)):
        if description.profile or description.model != "rgb":
            description.notes.append("Colours beyond black and white were clipped.")
        else:
            description.model = "bands"


def _least_true_alpha(description: Description) -> float | None:
    """What some pixel's alpha must reach. GDAL and tifffile tag any fourth band as alpha."""
    opaque = max(description.span or type_span(description.dtype))
    if description.model not in ("grey", "rgb", "bands"):
        return None
    if description.is_mapped:
        return opaque
    return opaque / 16 if description.is_tiff and description.is_deep else None


def _is_near_usual_nodata(samples: Samples) -> Bools:
    return np.asarray((samples < 0.9 * _USUAL_NODATA) & (samples != _USUAL_NODATA))


def is_far_outside(colours: Samples) -> Bools:
    """Whether floats lie well outside 0–1."""
    return (colours < -_OVERSHOOT) | (colours > 1 + _OVERSHOOT)


def valid_pixels(raster: Raster) -> Bools | None:
    """Where the raster has data, alpha apart; None if everywhere.

    A measured pixel needs every band. A colour may have the no-data value in some, as red has 0.
    """
    description, samples = raster.description, raster.samples
    valid = None if raster.valid is None or raster.valid.all() else raster.valid
    if description.nodata is None and samples.dtype.kind != "f":
        return valid
    missing = _missing(samples, description)
    rows = np.flatnonzero(missing.any(axis=(1, 2)))
    if not len(rows):
        return valid
    missing = missing[rows]
    bands, needs_all = description.band_samples, description.is_measured
    join = np.logical_or if needs_all or samples.dtype.kind == "f" else np.logical_and
    gaps = missing[..., bands[0]].copy()
    for band in bands[1:]:  # NumPy is slow to reduce a short last axis
        join(gaps, missing[..., band], out=gaps)
    valid = np.ones(samples.shape[:2], np.bool_) if valid is None else valid.copy()
    valid[rows] &= ~gaps
    return valid


def _missing(samples: Samples, description: Description) -> Bools:
    nodata = description.nodata
    with np.errstate(all="ignore"):
        if samples.dtype.kind != "f":
            assert nodata is not None
            return np.asarray(samples == (int(nodata) if float(nodata).is_integer() else nodata))
        limit = samples.dtype.type(_FILL_FROM if description.is_tiff else np.inf)
        missing: Bools = ~((samples < limit) & (samples > -limit))
        if nodata is not None and np.isfinite(nodata):
            missing |= samples == samples.dtype.type(nodata)
    return missing
