"""Runs the small U-Nets that `training/` fits (Ronneberger, Fischer and Brox, 2015).

The input is a set of square tiles, (tiles, side, side, channels), which need not fill a rectangle:
filters read across to the neighbouring tiles, and find zeros where there is none. So work can
follow an outline.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Floats, Ints
from segmenter.core.runtime.jit import flat, inline, kernel
from segmenter.core.runtime.lanes import WIDTH, Lanes, aligned, load, splat, store, where

_ALONE = np.array([[[-1, -1, -1], [-1, 0, -1], [-1, -1, -1]]], np.int32)


class Layer(NamedTuple):
    """Filters of size 2 halve the resolution. Outputs are padded to whole vectors."""

    weights: Floats  # (size, size, inputs, outputs)
    biases: Floats


@inline
def _gather(source: Floats, neighbours: Ints, tile: int, patch: Floats) -> None:
    """Copy a tile, and the ring of its neighbours' pixels round it."""
    _, side, _, channels = source.shape
    to = 0
    for y in range(-1, side + 1):
        down = (y >= 0) + (y >= side)
        for across in range(3):
            other, count = neighbours[tile, down, across], side if across == 1 else 1
            row, column = y - (down - 1) * side, side - 1 if across == 0 else 0
            at = ((max(other, 0) * side + row) * side + column) * channels
            for i in range(0, count * channels, WIDTH):
                store(patch, to + i, load(source, at + i) * np.float32(other >= 0))
            to += count * channels


@inline
def _store_above(out: Floats, at: int, value: Lanes, floor: float) -> None:
    store(out, at, where(value < floor, floor, value))


@inline
def _store_row(out: Floats, at: int, step: int, values: tuple[Lanes, ...], floor: float) -> None:
    _store_above(out, at, values[0], floor)
    _store_above(out, at + step, values[1], floor)
    _store_above(out, at + 2 * step, values[2], floor)
    _store_above(out, at + 3 * step, values[3], floor)


@kernel
def _convolve(
    source: Floats, neighbours: Ints, layer: Layer, floor: float, patch: Floats, out: Floats
) -> None:
    """Two rows of four pixels share each load of weights, which keeps the multipliers busy.

    `patch` is room for a tile with its margin, or the source itself if the filters need none.
    """
    size, _, inputs, outputs = layer.weights.shape
    side, margin, stride = out.shape[1], (size - 1) // 2, source.shape[1] // out.shape[1]
    pitch = (source.shape[1] + 2 * margin) * inputs
    value, right, down = flat(patch), stride * inputs, stride * pitch
    for tile in range(len(source)):
        if margin:
            _gather(source, neighbours, tile, patch)
        origin = 0 if margin else tile * source.shape[1] * pitch
        for y in range(0, side, 2):
            for x in range(0, side, 4):
                for output in range(0, outputs, WIDTH):
                    a = b = c = d = e = f = g = h = load(layer.biases, output)
                    tap = output
                    for row in range(size):
                        start = origin + y * down + x * right + row * pitch
                        for i in range(start, start + size * inputs):
                            weight = load(layer.weights, tap)
                            a += weight * splat(value[i])
                            b += weight * splat(value[i + right])
                            c += weight * splat(value[i + 2 * right])
                            d += weight * splat(value[i + 3 * right])
                            e += weight * splat(value[i + down])
                            f += weight * splat(value[i + down + right])
                            g += weight * splat(value[i + down + 2 * right])
                            h += weight * splat(value[i + down + 3 * right])
                            tap += outputs
                    at = ((tile * side + y) * side + x) * outputs + output
                    _store_row(out, at, outputs, (a, b, c, d), floor)
                    _store_row(out, at + side * outputs, outputs, (e, f, g, h), floor)


@kernel
def _add_enlarged(coarse: Floats, fine: Floats) -> None:
    """Add each coarse pixel to its four fine ones, and drop negative values."""
    tiles, side, _, channels = fine.shape
    for row in range(tiles * side):
        for x in range(side):
            at, above = (row * side + x) * channels, (row // 2 * (side // 2) + x // 2) * channels
            for i in range(0, channels, WIDTH):
                _store_above(fine, at + i, load(fine, at + i) + load(coarse, above + i), 0)


@kernel
def _read_out(
    source: Floats,
    neighbours: Ints,
    head: Layer,
    last: Layer,
    patch: Floats,
    planes: Floats,
    out: Floats,
) -> None:
    """The last two layers. Their outputs wouldn't fill a vector, so the lanes hold a row's pixels.

    `planes` is room for `patch` with its channels first.
    """
    _, _, channels, step = head.weights.shape
    side, pitch, padding = out.shape[1], planes.shape[1], patch.shape[3]
    value, plane, weight = flat(patch), flat(planes), flat(head.weights)
    for tile in range(len(source)):
        _gather(source, neighbours, tile, patch)
        for channel in range(channels):
            for i in range(pitch * pitch):
                plane[channel * pitch * pitch + i] = value[i * padding + channel]
        for y in range(side):
            for x in range(0, side, WIDTH):
                a = b = c = d = e = f = g = h = splat(0)
                for tap in range(9):
                    start = (y + tap // 3) * pitch + x + tap % 3
                    for channel in range(channels):
                        pixels = load(planes, channel * pitch * pitch + start)
                        at = (tap * channels + channel) * step
                        a += pixels * splat(weight[at])
                        b += pixels * splat(weight[at + 1])
                        c += pixels * splat(weight[at + 2])
                        d += pixels * splat(weight[at + 3])
                        e += pixels * splat(weight[at + 4])
                        f += pixels * splat(weight[at + 5])
                        g += pixels * splat(weight[at + 6])
                        h += pixels * splat(weight[at + 7])
                total = splat(last.biases[0])
                for output, summed in enumerate((a, b, c, d, e, f, g, h)):
                    level = summed + splat(head.biases[output])
                    total += where(level < 0, 0, level) * splat(last.weights[0, 0, output, 0])
                store(out, (tile * side + y) * side + x, total)


class UNet:
    """The twin of `training.unet.UNet`, whose layers it takes by name."""

    def __init__(self, arrays: Mapping[str, Floats]) -> None:
        names = [name.removesuffix(".bias") for name in arrays if name.endswith(".bias")]
        self._layers = {name: _layer(arrays, name) for name in names}
        self._depth = sum(name.startswith("down") for name in names)

    def __call__(self, tiles: Floats, neighbours: Ints = _ALONE) -> Floats:
        """(tiles, side, side) outputs. `neighbours` is (tiles, 3, 3), with -1 for none.

        The side is a multiple of 16.
        """

        def apply(name: str, source: Floats, floor: float = 0.0) -> Floats:
            layer, (count, side, _, channels) = self._layers[name], source.shape
            has_margin = len(layer.weights) == 3
            patch = (
                np.empty((1, side + 2, side + 2, channels), np.float32) if has_margin else source
            )
            side //= 2 if len(layer.weights) == 2 else 1
            out = np.empty((count, side, side, len(layer.biases)), np.float32)
            _convolve(source, neighbours, layer, floor, patch, out)
            return out

        levels = [apply("first", tiles)]
        for level in range(self._depth):
            levels.append(apply(f"encode.{level}", apply(f"down.{level}", levels[-1])))
        for level in reversed(range(self._depth)):
            coarse = apply(f"up.{level}", apply(f"decode.{level}", levels.pop()), -np.inf)
            _add_enlarged(coarse, levels[-1])
        count, side, _, channels = levels[0].shape
        patch, planes = (
            aligned(1, side + 2, side + 2, channels),
            aligned(channels, side + 2, side + 2),
        )
        head, last = self._layers["head"], self._layers["last"]
        out = np.empty((count, side, side), np.float32)
        _read_out(levels[0], neighbours, head, last, patch, planes, out)
        return out


def _layer(arrays: Mapping[str, Floats], name: str) -> Layer:
    given = arrays[f"{name}.weight"].transpose(2, 3, 1, 0)
    size, _, inputs, outputs = given.shape
    padded_inputs, padded_outputs = (-(-count // WIDTH) * WIDTH for count in (inputs, outputs))
    weights = aligned(
        size, size, inputs if name in ("first", "head") else padded_inputs, padded_outputs
    )
    biases = aligned(padded_outputs)
    weights[:, :, :inputs, :outputs], biases[:outputs] = given, arrays[f"{name}.bias"]
    return Layer(weights, biases)


@cache
def stored_unet(path: Path) -> UNet:
    with np.load(path) as arrays:
        return UNet(arrays)
