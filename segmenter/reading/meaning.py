"""What only the samples can tell: which are missing, and whether they are colours at all."""

from collections.abc import Callable, Iterable

import numpy as np

from segmenter.arrays import Bools
from segmenter.picture.ranges import type_span
from segmenter.reading.raster import Description, Raster, Samples

Rows = Callable[[slice], Samples]  # reads these rows of a picture
Parts = Callable[[], Iterable[Samples]]  # goes through all of its samples

_OVERSHOOT = 0.25  # resampling and sharpening ring a little past black and white
_FILL_FROM = 1e30  # GIS and netCDF fill gaps with floats near the largest
_USUAL_NODATA = -9999
_SLAB_BYTES = 1 << 26
_SAMPLED_ROWS = 16


def settle(description: Description, read: Rows, some: Samples | None = None) -> None:
    """Correct a description from the samples, which for most files are not looked at.

    `some` of them stand in for a search of all, if that would take too long.
    """
    kind, notes, height = description.dtype.kind, description.notes, description.height
    step = max(1, _SLAB_BYTES // (description.width * description.pixel_bytes))

    def parts() -> Iterable[Samples]:
        if some is not None:
            return [some]
        return (read(slice(top, min(top + step, height))) for top in range(0, height, step))

    if (
        (description.is_tiff and description.nodata is None and kind in "if")
        and any((part == _USUAL_NODATA).any() for part in parts())
        and not any(map(_reaches_usual_nodata, parts()))
    ):
        description.nodata = _USUAL_NODATA
        notes.append(f"{_USUAL_NODATA} was taken for the no-data value.")
    if kind == "f" and not description.is_measured and _leaves_the_gamut(description, parts):
        if description.profile or description.model != "rgb":
            notes.append("Colours beyond black and white were clipped.")
        else:
            description.model = "bands"
    if description.alpha is not None and description.model in ("grey", "rgb", "bands"):
        _settle_alpha(description, description.alpha, read, parts)


def _reaches_usual_nodata(samples: Samples) -> bool:
    return bool(((samples < 0.9 * _USUAL_NODATA) & (samples != _USUAL_NODATA)).any())


def _leaves_the_gamut(description: Description, parts: Parts) -> bool:
    return any(
        (
            is_far_outside(part) & ~_is_no_number(part, description) & (part != description.nodata)
        ).any()
        for part in parts()
    )


def is_far_outside(colours: Samples) -> Bools:
    """Whether floats lie well outside 0–1."""
    return (colours < -_OVERSHOOT) | (colours > 1 + _OVERSHOOT)


def _settle_alpha(description: Description, alpha: int, read: Rows, parts: Parts) -> None:
    """GDAL and tifffile tag any fourth band as alpha, so the tag alone doesn't make it that.

    The alpha of a map or a measurement is a mask: what it shows, it mostly shows whole. That of
    deep colour may fade, but is opaque somewhere. Neither test depends on a band's gain.
    """
    is_from_editor = bool(description.profile or description.premultiplied)
    if not description.is_mapped and (is_from_editor or not description.is_tiff):
        return
    # GDAL makes 255 opaque in floats too.
    is_float = description.dtype.kind == "f"
    opaque = (1, 255) if is_float else (max(description.span or type_span(description.dtype)),)
    rows = {(2 * n + 1) * description.height // (2 * _SAMPLED_ROWS) for n in range(_SAMPLED_ROWS)}
    sample = np.concatenate([read(slice(row, row + 1))[..., alpha] for row in sorted(rows)])
    whole = np.isin(sample, opaque).sum()
    if whole and 2 * whole >= (sample > 0).sum():
        return
    if description.is_mapped or description.is_measured:
        is_alpha = not (sample > 0).any() and _reaches(opaque, alpha, parts)
    else:
        is_alpha = not description.is_deep or _reaches(opaque, alpha, parts)
    if not is_alpha:
        description.model, description.alpha = "bands", None
        description.notes.append(
            f"Band {alpha + 1} is tagged as alpha, but its values are a band's."
        )
    elif (sample > 0).any():
        description.notes.append(
            f"Band {alpha + 1} was taken for alpha, as it is tagged. If it is a measurement, "
            f"retag it: gdal_edit -colorinterp_{alpha + 1} undefined FILE"
        )


def _reaches(opaque: tuple[float, ...], alpha: int, parts: Parts) -> bool:
    return any(np.isin(part[..., alpha], opaque).any() for part in parts())


def valid_pixels(raster: Raster) -> Bools | None:
    """Where the raster has data, alpha apart; None if everywhere.

    A pixel needs every band. But dark water has a true 0 in some bands, and pure red has 0 and 255,
    so such a no-data value counts only where all bands have it.
    """
    description, samples, nodata = raster.description, raster.samples, raster.description.nodata
    valid = None if raster.valid is None or raster.valid.all() else raster.valid
    bands = description.band_samples
    if samples.dtype.kind == "f":
        valid = _without(valid, _is_no_number(samples, description), bands, np.logical_or)
    if nodata is not None and np.isfinite(nodata):
        may_be_true = nodata == 0 or not (description.is_measured and description.is_deep)
        with np.errstate(all="ignore"):  # a Python number is compared in the samples' own type
            marked = samples == (int(nodata) if abs(nodata) < 2**63 and nodata % 1 == 0 else nodata)
        valid = _without(valid, marked, bands, np.logical_and if may_be_true else np.logical_or)
    return valid


def _is_no_number(floats: Samples, description: Description) -> Bools:
    with np.errstate(all="ignore"):
        limit = floats.dtype.type(_FILL_FROM if description.is_tiff else np.inf)
        return np.asarray(~((floats < limit) & (floats > -limit)))


def _without(valid: Bools | None, marked: Bools, bands: list[int], join: np.ufunc) -> Bools | None:
    """The valid pixels, less those whose marks in these bands join to True."""
    rows = np.flatnonzero(marked.any(axis=(1, 2)))
    if not len(rows):
        return valid
    valid = np.ones(marked.shape[:2], np.bool_) if valid is None else valid.copy()
    marked = marked[rows]
    gaps = marked[..., bands[0]].copy()
    for band in bands[1:]:  # NumPy is slow to reduce a short last axis
        join(gaps, marked[..., band], out=gaps)
    valid[rows] &= ~gaps
    return valid
