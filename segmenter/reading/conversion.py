"""From a raster to a `Picture`."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from segmenter.arrays import Bools, Bytes, Doubles
from segmenter.core.runtime.threads import ThreadPool
from segmenter.picture import BandChoice, Bands, Calibration, Picture
from segmenter.picture.bands import real_bands
from segmenter.picture.naming import COLOUR_NAMES, band_indices, distinct_names
from segmenter.picture.ownership import sealed
from segmenter.picture.ranges import Span, default_ranges, type_span
from segmenter.reading.colours import scaled, srgb_of
from segmenter.reading.meaning import valid_pixels
from segmenter.reading.orientation import is_sideways, upright
from segmenter.reading.raster import Description, Raster, Samples

_TWELVE_BITS = 16  # the brightest 8-bit level of a 12-bit camera in a 16-bit file


def to_picture(
    raster: Raster,
    path: Path | None,
    pool: ThreadPool,
    bands: BandChoice | None = None,
    ranges: Doubles | None = None,
) -> Picture:
    """The picture of a raster whose description is settled. `ranges` replace the default ones."""
    description, notes = raster.description, list(raster.description.notes)
    alpha = alpha_of(raster, pool.part(0, 0))
    if description.is_measured and alpha is not None and ranges is None and not alpha.any():
        notes.append(_why_empty(raster))
    measured = deep_rgb = None
    if description.is_measured:
        measured = _bands(raster, alpha, pool.part(0, 0), bands, ranges)
        rgb = measured.levels(measured.values, pool.spans)
    else:
        rgb, deep_rgb = srgb_of(raster, pool, notes, keep_depth=bands is not None)
        if deep_rgb is not None and bands is None and ranges is None and rgb.max() <= _TWELVE_BITS:
            notes.append(
                "It is dim, and is shown and measured as 8-bit colour. To stretch it and measure "
                "its own values, choose its bands: --bands r,g,b, or bands= in load."
            )
    calibration, dpi = description.calibration, description.dpi
    if is_sideways(description.orientation):
        calibration = calibration and Calibration(calibration.pixel_height, calibration.pixel_width)
        dpi = dpi and (dpi[1], dpi[0])
    picture = Picture(
        rgb,
        alpha,
        path,
        tuple(notes),
        measured=measured,
        deep_rgb=deep_rgb,
        georeference=description.georeference,
        calibration=calibration,
        dpi=dpi,
        plane=description.plane,
        stack=description.stack,
    )
    return picture if measured or bands is None else picture.choosing(bands)


def _why_empty(raster: Raster) -> str:
    description, empty = raster.description, []
    alone = replace(description, count=1, alpha=None, model="bands")
    for name, sample in zip(band_names(description), description.band_samples, strict=True):
        valid = valid_pixels(Raster(raster.samples[..., sample, None], alone))
        empty += [name] if valid is not None and not valid.any() else []
    note = "No pixel has a value in every band, so there is nothing to segment."
    if 0 < len(empty) < len(description.band_samples):
        note += f" Copy it without the empty ones ({', '.join(empty)}), as gdal_translate -b does."
    return note


def band_names(description: Description) -> tuple[str, ...]:
    """What `Picture.band_names` will be."""
    if not description.is_measured:
        return COLOUR_NAMES
    given = description.names or ("",) * description.count
    return distinct_names([given[sample] for sample in description.band_samples])


def span_of(description: Description) -> Span:
    """The least and the greatest value that the file's type can hold."""
    span = description.span or type_span(description.dtype)
    return min(span), max(span)


def alpha_of(raster: Raster, pool: ThreadPool) -> Bytes | None:
    """Upright, and 0 where there is no data; None if all is opaque."""
    description, valid = raster.description, valid_pixels(raster)
    if description.alpha is not None:
        span = description.span and span_of(description)
        alpha = scaled(raster.samples[..., description.alpha], np.uint8, span)
        alpha = alpha if valid is None else alpha * valid
    elif valid is not None:
        alpha = valid * np.uint8(255)
    else:
        return None
    if alpha.min() == 255:
        return None
    return upright(alpha[..., None], description.orientation, pool)[..., 0]


def band_values(raster: Raster, pool: ThreadPool) -> Samples:
    """A measured picture's upright (H, W, B) values, without its alpha."""
    description, kept = raster.description, raster.description.band_samples
    values = raster.samples if description.alpha is None else sealed(raster.samples[..., kept])
    if description.orientation != 1:
        values = upright(values, description.orientation, pool)
    return real_bands(values)


def _bands(
    raster: Raster,
    alpha: Bytes | None,
    pool: ThreadPool,
    choice: BandChoice | None,
    ranges: Doubles | None,
) -> Bands:
    description, kept = raster.description, raster.description.band_samples
    values, names = band_values(raster, pool), band_names(description)
    if ranges is None:
        valid: Bools | None = None if alpha is None else alpha > 0
        ranges = default_ranges(values, valid, span_of(description))
    every = tuple(range(len(names)))
    chosen = every if choice is None else tuple(dict.fromkeys(band_indices(choice, names)))
    units = description.units and tuple(description.units[sample] for sample in kept)
    colormaps = None if description.colormaps is None else description.colormaps[kept]
    bands = Bands(values, names, ranges, chosen, chosen[:3], description.nodata, units, colormaps)
    return replace(bands, shown=bands.shown_on_loading(were_chosen=choice is not None))
