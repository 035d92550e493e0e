"""Where three borders meet. The pixels there mix three colours, so the borders' headings tell."""

import numpy as np

from segmenter.arrays import Doubles
from segmenter.core.tracing.borders import Borders
from segmenter.core.tracing.subpixel import Samples

_NEAR, _FAR = 2, 5  # points from a junction, between which a border's heading is judged
_MOST_SHIFT = 1.5  # px


def place_junctions(borders: Borders, samples: Samples, height: int, width: int) -> None:
    """Move each junction to where its borders point, by least squares."""
    count, points = borders.first_loop, samples.points
    starts = borders.starts[: count + 1] + np.arange(count + 1)
    ends, inwards = np.append(starts[:-1], starts[1:] - 1), np.repeat([1, -1], count)
    junctions, which = np.unique(points[ends], return_inverse=True)
    near, far = (points.take(ends + step * inwards, mode="clip") for step in (_NEAR, _FAR))
    # Stairs point nowhere, but a border that runs along the pixels' sides is where it seems.
    is_on_axis = (far.real == points[ends].real) | (far.imag == points[ends].imag)
    is_long = np.tile(np.diff(starts) > _FAR + _NEAR, 2)
    is_sure = is_long & (~np.tile(samples.is_rough[:count], 2) | is_on_axis)
    normals = is_sure * 1j * (far - near) / (np.abs(far - near) + 1e-9)
    offsets = ((near - junctions[which]) * normals.conj()).real

    def total(values: Doubles) -> Doubles:
        return np.bincount(which, values, len(junctions)).astype(np.float64)

    # A weak pull to the pixel corner decides where the borders don't. The frame doesn't give way.
    xx = total(normals.real**2) + np.where(junctions.real % width == 0, 1e12, 0.05)
    yy = total(normals.imag**2) + np.where(junctions.imag % height == 0, 1e12, 0.05)
    xy = total(normals.real * normals.imag)
    x, y = total(normals.real * offsets), total(normals.imag * offsets)
    shifts = (yy * x - xy * y + 1j * (xx * y - xy * x)) / (xx * yy - xy * xy)
    points[ends] += (shifts / np.maximum(1, np.abs(shifts) / _MOST_SHIFT))[which]
