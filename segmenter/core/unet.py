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

from segmenter.arrays import Floats, Ints, Longs
from segmenter.core.runtime.jit import flat, inline, kernel, routine
from segmenter.core.runtime.lanes import WIDTH, Lanes, aligned, load, splat, store, where
from segmenter.core.runtime.scratch import Scratch, empty, new_scratch

_ALONE = np.array([[[-1, -1, -1], [-1, 0, -1], [-1, -1, -1]]], np.int32)


class Layer(NamedTuple):
    """Filters of size 2 halve the resolution. Outputs are padded to whole vectors."""

    weights: Floats  # (size, size, inputs, outputs)
    biases: Floats


class _Layers(NamedTuple):
    """In the order of their use, and in one array, so that one compile serves every depth."""

    numbers: Floats
    table: Longs  # for each layer: where its numbers start, its size, its inputs and its outputs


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
    channels = source.shape[3]  # the inputs, and their padding
    pitch = (source.shape[1] + 2 * margin) * channels
    value, right, down = flat(patch), stride * channels, stride * pitch
    # Without padding, the inputs under a row of the filter are one stretch of memory.
    stretches, length = (1, size * inputs) if inputs == channels else (size, inputs)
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
                        for column in range(stretches):
                            start = origin + y * down + x * right + row * pitch + column * channels
                            for i in range(start, start + length):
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


@routine
def _layer_at(layers: _Layers, number: int) -> Layer:
    start, size, inputs, outputs = layers.table[number]
    end = start + size * size * inputs * outputs
    weights = layers.numbers[start:end].reshape(size, size, inputs, outputs)
    return Layer(weights, layers.numbers[end : end + outputs])


@routine
def _apply(layer: Layer, source: Floats, neighbours: Ints, floor: float, room: Scratch) -> Floats:
    (count, side, _, channels), size = source.shape, len(layer.weights)
    patch = empty(room, (1, side + 2, side + 2, channels), np.float32) if size == 3 else source
    side //= 2 if size == 2 else 1
    out = empty(room, (count, side, side, len(layer.biases)), np.float32)
    _convolve(source, neighbours, layer, floor, patch, out)
    return out


@routine
def _run(layers: _Layers, tiles: Floats, neighbours: Ints, room: Scratch, out: Floats) -> None:
    """After the first layer come two for each level on the way down, then two on the way up."""
    depth, levels, planes = (len(layers.table) - 3) // 4, [tiles], tiles
    for number in range(1 + 4 * depth):
        is_pair_done, is_rising = number % 2 == 0, number > 2 * depth
        floor = -np.inf if is_pair_done and is_rising else 0.0
        planes = _apply(_layer_at(layers, number), planes, neighbours, floor, room)
        if is_pair_done and is_rising:
            fine = levels[2 * depth + 1 - number // 2]
            _add_enlarged(planes, fine)
            planes = fine
        elif is_pair_done:
            levels.append(planes)
    _, side, _, channels = planes.shape
    patch = empty(room, (1, side + 2, side + 2, channels), np.float32)
    by_channel = empty(room, (channels, side + 2, side + 2), np.float32)
    head, last = _layer_at(layers, -2), _layer_at(layers, -1)
    _read_out(planes, neighbours, head, last, patch, by_channel, out)


class UNet:
    """The twin of `training.unet.UNet`, whose layers it takes by name."""

    def __init__(self, arrays: Mapping[str, Floats]) -> None:
        levels = range(sum(name.startswith("down") for name in arrays) // 2)
        down = [f"{kind}.{level}" for level in levels for kind in ("down", "encode")]
        up = [f"{kind}.{level}" for level in reversed(levels) for kind in ("decode", "up")]
        layers = [_padded(arrays, name) for name in ("first", *down, *up, "head", "last")]
        sizes = np.array([weights.size + biases.size for weights, biases in layers])
        numbers = aligned(int(sizes.sum()))
        np.concatenate([part.ravel() for layer in layers for part in layer], out=numbers)
        shapes = [weights.shape[1:] for weights, _ in layers]
        self._layers = _Layers(numbers, np.column_stack([sizes.cumsum() - sizes, shapes]))

    def __call__(self, tiles: Floats, neighbours: Ints = _ALONE) -> Floats:
        """(tiles, side, side) outputs. `neighbours` is (tiles, 3, 3), with -1 for none.

        The side is a multiple of 16, and at least 4 on the coarsest level.
        """
        out = np.empty(tiles.shape[:3], np.float32)
        _run(self._layers, np.ascontiguousarray(tiles), neighbours, new_scratch(), out)
        return out


def _padded(arrays: Mapping[str, Floats], name: str) -> Layer:
    weights, biases = arrays[f"{name}.weight"].transpose(2, 3, 1, 0), arrays[f"{name}.bias"]
    padding = 0, -len(biases) % WIDTH
    return Layer(np.pad(weights, [(0, 0)] * 3 + [padding]), np.pad(biases, padding))


@cache
def stored_unet(path: Path) -> UNet:
    with np.load(path) as arrays:
        return UNet(arrays)
