"""Conversion to sRGB from the colour spaces that ITU-T H.273 numbers, HDR among them."""

from collections.abc import Callable
from functools import cache

import numpy as np

from segmenter.arrays import Doubles
from segmenter.reading.raster import Cicp, Samples

PQ, HLG = 16, 18

_D65, _C = (0.3127, 0.329), (0.31, 0.316)
_P3 = (0.68, 0.32), (0.265, 0.69), (0.15, 0.06)
_NTSC = (0.63, 0.34), (0.31, 0.595), (0.155, 0.07), _D65
# The (x, y) of red, green, blue and white.
_PRIMARIES = {
    1: ((0.64, 0.33), (0.3, 0.6), (0.15, 0.06), _D65),
    4: ((0.67, 0.33), (0.21, 0.71), (0.14, 0.08), _C),
    5: ((0.64, 0.33), (0.29, 0.6), (0.15, 0.06), _D65),
    6: _NTSC,
    7: _NTSC,
    8: ((0.681, 0.319), (0.243, 0.692), (0.145, 0.049), _C),
    9: ((0.708, 0.292), (0.17, 0.797), (0.131, 0.046), _D65),
    11: (*_P3, (0.314, 0.351)),
    12: (*_P3, _D65),
    22: ((0.63, 0.34), (0.295, 0.605), (0.155, 0.077), _D65),
}
_GAMMAS = {4: 2.2, 5: 2.8, 8: 1.0}  # browsers show the other standard curves as sRGB's
_BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)

_WHITE_NITS = 203  # HDR's reference white, from ITU-R BT.2408
_HLG_PEAK_NITS, _HLG_GAMMA = 1000, 1.2  # BT.2100's reference display
_KNEE = 0.8  # of white; brighter light is rolled off


def is_srgb(space: Cicp) -> bool:
    other_curve = space.transfer in (PQ, HLG, *_GAMMAS)
    return not other_curve and (space.primaries == 1 or space.primaries not in _PRIMARIES)


def converter(space: Cicp, top: int) -> Callable[[Samples], Samples]:
    """What turns grey or RGB samples from 0 to `top` into sRGB of the same type."""
    light_of = _light(np.arange(top + 1) / top, space.transfer).astype(np.float32)
    to_xyz = _to_xyz(space.primaries if space.primaries in _PRIMARIES else 1)
    to_srgb = (np.linalg.inv(_to_xyz(1)) @ to_xyz).astype(np.float32)

    def convert(samples: Samples) -> Samples:
        channels = samples.shape[2]
        light: list[Samples] = [
            light_of.take(samples[..., channel % channels]) for channel in range(3)
        ]
        if space.transfer == HLG:  # its signal is the scene's light, which a display steepens
            gain = _mixed(light, to_xyz[1].astype(np.float32)) ** np.float32(_HLG_GAMMA - 1)
            light = [part * gain * (_HLG_PEAK_NITS / _WHITE_NITS) for part in light]
        light = [_mixed(light, row) for row in to_srgb]
        if space.transfer in (PQ, HLG):
            light = _rolled_off(light)
        steps = [(part.clip(0, 1) * 65535 + 0.5).astype(np.uint16) for part in light]
        return np.dstack([_srgb_curve(top).take(step) for step in steps])

    return convert


def _mixed(light: list[Samples], weights: Samples) -> Samples:
    mixed: Samples = light[0] * weights[0] + light[1] * weights[1] + light[2] * weights[2]
    return mixed


def _light(signal: Doubles, transfer: int) -> Doubles:
    """Linear light, where 1 is white (for HLG, the scene's peak)."""
    light: Doubles
    if transfer == PQ:  # SMPTE ST 2084
        power = signal ** (32 / 2523)
        ratio = np.maximum(power - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * power)
        light = ratio ** (8192 / 1305) * 10_000 / _WHITE_NITS
    elif transfer == HLG:  # ITU-R BT.2100
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = np.where(signal <= 0.5, signal**2 / 3, bright)
    elif transfer in _GAMMAS:
        light = signal ** _GAMMAS[transfer]
    else:
        light = np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
    return light


def _rolled_off(light: list[Samples]) -> list[Samples]:
    """Bring highlights under white, keeping their hue and their order."""
    peak = np.maximum(np.maximum(light[0], light[1]), np.maximum(light[2], _KNEE))
    excess, room = peak - _KNEE, 1 - _KNEE
    gain = (_KNEE + room * excess / (excess + room)) / peak
    return [part * gain for part in light]


@cache
def _srgb_curve(top: int) -> Samples:
    light = np.arange(65536) / 65535
    signal = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.round(signal * top).astype(np.min_scalar_type(top))


def _to_xyz(primaries: int) -> Doubles:
    """The matrix from linear RGB to XYZ, with white adapted to D65."""
    corners = np.array([(x / y, 1, (1 - x - y) / y) for x, y in (*_PRIMARIES[primaries], _D65)]).T
    colours, white, d65 = corners[:, :3], corners[:, 3], corners[:, 4]
    adapt = np.linalg.inv(_BRADFORD) * (_BRADFORD @ d65 / (_BRADFORD @ white)) @ _BRADFORD
    matrix: Doubles = adapt @ (colours * np.linalg.solve(colours, white))
    return matrix
