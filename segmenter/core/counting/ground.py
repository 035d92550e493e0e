"""How far each pixel stands out from the ground, whatever the ground's colour and light."""

from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bools, Floats
from segmenter.core.counting.filters import blurred, despeckled, opened
from segmenter.core.counting.light import knots_through, remove_light, spread_over, subtract_surface
from segmenter.core.counting.shapes import parts_of, patches_of

SMOOTHING = 1.0  # pixels
_SAMPLES = 72  # along each side
_MORE_THAN_NOISE, _TWO_PHASES = 0.68, 0.72  # of the variance between phases; noise has 0.64
_LEAST_GROUND = 0.2  # of the picture; less is a border or a shadow
_GROUND_FITS = 4
_GROUND_REACH = 0.1  # of the objects' contrast
_LIGHT_MISFIT = 0.03  # of the light's finest terms: those that are left out follow from them
_ROUNDING_NOISE = 0.3  # of the step between whole numbers


class Relief(NamedTuple):
    heights: Floats  # above the ground, which is 0
    noise: float  # the standard deviation of the ground's heights


class _Phases(NamedTuple):
    """Values split in two by Otsu's method."""

    cut: float
    contrast: float  # between the two means
    explained: float  # the share of the variance that lies between them
    smaller: float  # the share of the values in the smaller phase


def relief_of(
    channels: list[Floats], valid: Bools | None, *, sign: int, quantum: float, alike: bool
) -> Relief:
    """The heights of a picture's pixels.

    `sign` is 1 for objects brighter than the ground, -1 for darker ones, and 0 to find out; with
    several channels, 0 takes any difference from the ground. `quantum` is the step between the
    values that the file can hold. Channels that are not `alike` in their units are evened out.
    """
    height, width = channels[0].shape
    grid = spread_over(height, _SAMPLES), spread_over(width, _SAMPLES)
    seen = np.ones_like(channels[0][grid], np.bool_) if valid is None else valid[grid]
    if not seen.any():
        return Relief(np.zeros((height, width), np.float32), 1)
    flattened, least_noise = [], 0.0
    for channel in channels:
        smooth = despeckled(channel)
        image = blurred(smooth, SMOOTHING)
        misfit = _LIGHT_MISFIT * remove_light(image, valid)
        image -= _median(image[grid][seen])
        if valid is not None:
            image *= valid
        noise = _pixel_noise(
            channel[grid][seen], smooth[grid][seen], float(np.ptp(smooth)), quantum
        )
        unit = 1.0
        if not alike and len(channels) > 1 and noise:
            spread = max(_median(np.abs(image[grid][seen])), noise)
            unit = max(float(np.abs(image).max()), 30 * spread)  # an empty channel stays low
            image /= unit
        flattened.append(image)
        least_noise = max(least_noise, noise / unit, misfit / unit)

    heights = _away_from_ground(flattened, grid, seen, sign)
    knots, noise = _ground_under(np.ascontiguousarray(heights[grid]), seen, least_noise)
    subtract_surface(heights, knots)
    if valid is not None:
        heights *= valid
    return Relief(heights, noise)


def levelled(relief: Relief, width: int) -> Relief:
    """With all that is over `width` pixels wide taken for ground."""
    terraces = opened(relief.heights, width)
    terraces += 2 * relief.noise * (terraces > 0)  # an opening follows the bottom of the noise
    return relief._replace(heights=relief.heights - np.maximum(terraces, 0))


def _pixel_noise(raw: Floats, smooth: Floats, span: float, quantum: float) -> float:
    """What smoothing leaves of the noise of single pixels, and of rounding.

    It is about the mean that despeckling takes off, which edges add nothing to.
    """
    specks = np.sort(np.abs(raw - smooth))[: 1 + len(raw) * 99 // 100]  # without hot pixels
    # A picture of two or three values isn't rounded: they are all that there is to see.
    return float(max(specks.mean(), min(_ROUNDING_NOISE * quantum, span / 15), span / 2000))


def _away_from_ground(
    channels: list[Floats], grid: tuple[slice, slice], seen: Bools, sign: int
) -> Floats:
    if sign:
        return sum(channels[1:], channels[0]) * np.float32(sign / len(channels))
    samples = np.stack([channel[grid][seen] for channel in channels])
    main = channels[0]
    if len(channels) > 1:
        axis = np.linalg.eigh(samples @ samples.T)[1][:, -1]
        main = sum((share * each for share, each in zip(axis, channels, strict=True)), 0 * main)
    phases = _phases(main[grid][seen])
    if phases.explained > _TWO_PHASES and phases.smaller > _LEAST_GROUND:
        # Objects may cover most of the picture, but only the ground runs all along the frame.
        parts, is_high = parts_of(patches_of(main > phases.cut))
        ground_is_high = is_high[parts.along_frame(len(is_high)).argmax()]
        on_ground = (main[grid][seen] > phases.cut) == ground_is_high
        ground = [_median(each[on_ground]) for each in samples]
        channels = [channel - level for channel, level in zip(channels, ground, strict=True)]
    if len(channels) > 1:
        return np.sqrt(sum((each * each for each in channels[1:]), channels[0] ** 2))
    rows = channels[0][::2]  # after smoothing, every object reaches into two
    skew = np.einsum("ij,ij->", rows**2, rows)
    return channels[0] if skew >= 0 else -channels[0]


def _ground_under(samples: Floats, seen: Bools, least_noise: float) -> tuple[Floats, float]:
    """The ground's knots and noise. It is fitted again and again to what lies close to it."""
    phases = _phases(samples[seen])
    if phases.cut < 0 and phases.smaller < _LEAST_GROUND:  # objects of the other shade
        seen = seen & (samples > phases.cut)
        phases = _phases(samples[seen])
    # In a crowd most of the ground is on the objects' skirts, and its spread is no noise.
    is_crowd = phases.explained > _MORE_THAN_NOISE
    most_noise = max(phases.contrast / 15, 2 * least_noise) if is_crowd else np.inf
    on_ground, residues = seen & (samples <= phases.cut), samples
    for _ in range(_GROUND_FITS):
        # Only objects lie far above the ground, so the spread is taken from below.
        ordered = np.sort(residues[on_ground])
        low, middle = ordered[len(ordered) // 6], ordered[len(ordered) // 2]
        spread = min(middle - low, most_noise)
        reach = max(3 * spread, _GROUND_REACH * phases.contrast)
        depth = max(reach, phases.contrast / 2)
        on_ground = seen & (residues <= middle + reach) & (residues >= middle - depth)
        knots = knots_through(samples, on_ground)
        subtract_surface(residues := samples.copy(), knots)
    noise = 1.48 * _median(np.abs(residues[on_ground]))
    return knots, max(min(noise, most_noise), least_noise)


def _phases(values: Floats) -> _Phases:
    ordered = np.sort(values).astype(np.float64)
    if ordered[0] == ordered[-1]:
        return _Phases(float(ordered[0]), 0, 0, 0)
    shares = np.arange(1, len(ordered)) / len(ordered)
    deficits = np.cumsum(ordered.mean() - ordered)[:-1] / len(ordered)
    between = deficits**2 / (shares * (1 - shares))
    best = between.argmax()
    share = shares[best]
    contrast = deficits[best] / (share * (1 - share))
    return _Phases(
        float(ordered[best]), contrast, between[best] / ordered.var(), min(share, 1 - share)
    )


def _median(values: Floats) -> float:
    return float(np.partition(values, len(values) // 2)[len(values) // 2])
