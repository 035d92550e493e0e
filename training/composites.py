"""Drawn objects with hair, leaves and holes, laid over photographs: pictures of known opacity."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from segmenter.arrays import Bytes, Floats

SIDE = 128
_DRAWN = 2 * SIDE  # shapes are drawn larger, and reduced
_SUBPIXELS = 4  # bits of OpenCV's coordinates


class Figure(NamedTuple):
    opacity: Floats
    shading: Floats  # each strand's and leaf's own brightness, about 1


def blurred(image: Floats, sigma: float) -> Floats:
    return cv2.GaussianBlur(image, (0, 0), sigma) if sigma > 0.2 else image


def waves(random: Generator, cells: int, side: int = SIDE) -> Floats:
    """Smooth noise of about unit size, with so many bumps across."""
    noise = random.standard_normal((cells, cells), np.float32)
    return cv2.resize(noise, (side, side), interpolation=cv2.INTER_CUBIC)


def _body(random: Generator) -> Bytes:
    """A shape whose outline passes near the middle: round, lumpy or angular."""
    y, x = np.mgrid[-1 : 1 : _DRAWN * 1j, -1 : 1 : _DRAWN * 1j].astype(np.float32)
    turn, bend = random.uniform(0, 7), random.choice([0, 0.3, 1, 2.5])
    field = np.cos(turn) * x + np.sin(turn) * y - bend * (x * x + y * y - 0.1)
    for cells, size in (3, 0.3), (8, 0.12), (24, 0.03):
        field += size * random.random() ** 3 * waves(random, cells, _DRAWN)
    body = np.uint8(255) * (field > field[SIDE, SIDE] - random.uniform(0, 0.3))
    for _ in range(random.choice([0, 0, 1, 3])):
        corners = random.uniform(0, _DRAWN, 2) + random.normal(0, 45, (3, 2))
        cv2.fillConvexPoly(body, corners.astype(np.int32), int(random.choice([0, 255])))
    return body


def _add_leaves(body: Bytes, shading: Floats, roots: Floats, random: Generator) -> None:
    size, spread = np.exp(random.uniform(1.3, 3.2)), random.uniform(5, 60)
    heading, scatter = random.uniform(0, 180), random.choice([8, 30, 90])
    for level in [0] * random.integers(25) + [255] * random.integers(int(900 / size)):
        centre = roots[random.integers(len(roots))] + random.normal(0, spread, 2)
        sizes = size * random.uniform((1, 0.2), (9, 1.2)) * (1 if level else 0.7)
        box = centre.tolist(), sizes.tolist(), heading + random.normal(0, scatter)
        cv2.ellipse(body, box, level, cv2.FILLED, cv2.LINE_AA)
        if level:
            cv2.ellipse(shading, box, random.normal(1, 0.2), cv2.FILLED)
    # Loose bits would teach the network to take specks of the background.
    parts = cv2.connectedComponents(body)[1]
    body[np.bincount(parts.ravel())[parts] < 2000] = 0


def _add_mesh(body: Bytes, random: Generator) -> None:
    y, x = np.mgrid[:_DRAWN, :_DRAWN] / random.uniform(1.5, 5)
    turn = random.uniform(0, 3)
    grid = np.sin(x * np.cos(turn) + y * np.sin(turn)) + np.sin(y * np.cos(turn) - x * np.sin(turn))
    body[(grid > random.uniform(0, 1.2)) & (waves(random, 3, _DRAWN) > 0)] = 0


def _strands(roots: Floats, outwards: Floats, random: Generator) -> tuple[list[Floats], int]:
    """The points of each hair of one kind, such as fur, locks or whiskers; and their thickness."""
    length = np.exp(random.uniform(2, 5))
    count = int(np.exp(random.uniform(1.5, 7.5)) * min(1, 40 / length)) + 1
    tufts = random.integers(len(roots), size=max(1, count // random.choice([1, 4, 15])))
    tuft = random.integers(len(tufts), size=count)
    lean = random.uniform(-1.5, 1.5) + random.normal(0, random.uniform(0.05, 0.6), len(tufts))
    curl = random.normal(0, random.uniform(0, 0.25), len(tufts)) - lean * random.uniform(0, 0.05)
    turns = curl[tuft, None] + random.normal(0, random.uniform(0.01, 0.15), (count, 10))
    headings = (outwards[tufts] + lean)[tuft, None] + turns.cumsum(axis=1)
    lengths = length * random.uniform(0.4, 1.2, len(tufts))[tuft] * random.uniform(0.5, 1, count)
    steps = np.dstack([np.cos(headings), np.sin(headings)]) * lengths[:, None, None] / 10
    starts = roots[tufts[tuft]] + random.normal(0, 3, (count, 2))
    points = starts[:, None] + steps.cumsum(axis=1) - 2 * steps[:, :1]
    return list((points * 2**_SUBPIXELS).astype(np.int32)), random.choice([1, 1, 1, 2, 2, 3, 5])


def figure(random: Generator) -> Figure:
    body, shading = _body(random), np.ones((_DRAWN, _DRAWN), np.float32)
    rows, columns = np.nonzero(cv2.dilate(body, None) > body)
    if not len(rows):
        return figure(random)
    down, across = np.gradient(blurred(np.float32(body), 5))
    roots, outwards = np.stack([columns, rows], 1), np.arctan2(-down, -across)[rows, columns]
    if random.random() < 0.25:
        _add_leaves(body, shading, roots, random)
    if random.random() < 0.04:
        _add_mesh(body, random)
    clear = 1 - np.float32(body) / 255
    if random.random() < 0.2:  # down, which thins out gradually
        depth = blurred(1 - clear, random.uniform(2, 12))
        clear = (1 - 1.3 * depth * (1 + 0.5 * (1 - depth) * waves(random, 90, _DRAWN))).clip(0, 1)
    for _ in range(random.choice([0, 0, 1, 1, 2, 3])):
        some = waves(random, 3, _DRAWN)[rows, columns]
        some = some >= np.quantile(some, random.choice([0, 0.5]))
        strands, thickness = _strands(roots[some], outwards[some], random)
        density = random.uniform(0.15, 1) if thickness < 3 else 1
        haze = random.choice(
            [0, 0, 0, 1, 2.5]
        )  # hair that is out of focus, or too fine to tell apart
        for layer in range(4):
            drawn = np.zeros_like(body)
            cv2.polylines(
                drawn, strands[layer::4], False, 255, int(thickness), cv2.LINE_AA, _SUBPIXELS
            )
            cover = blurred(np.float32(drawn), haze) * np.float32(
                density * random.uniform(0.6, 1) / 255
            )
            clear *= 1 - cover
            shading += cover * (np.float32(random.normal(1.05, 0.18)) - shading)
    opacity, shading = (
        cv2.resize(p, (SIDE, SIDE), interpolation=cv2.INTER_AREA) for p in (1 - clear, shading)
    )
    return Figure(opacity, shading)


def _texture(photographs: list[Bytes], random: Generator) -> Floats:
    """Part of a photograph, or a plain colour, from 0 to 1."""
    if random.random() < 0.07:
        return np.full((SIDE, SIDE, 3), random.random(3), np.float32)
    photograph = photographs[random.integers(len(photographs))]
    side = min(int(np.exp(random.uniform(3.4, 5.4))), *photograph.shape[:2])
    top, left = (random.integers(length - side + 1) for length in photograph.shape[:2])
    part = photograph[top : top + side, left : left + side]
    return np.float32(cv2.resize(part, (SIDE, SIDE), interpolation=cv2.INTER_LINEAR)) / 255


def composite(shape: Figure, photographs: list[Bytes], random: Generator) -> tuple[Bytes, Floats]:
    """The figure as a camera might show it, and each pixel's opacity."""
    opacity, shading = (
        np.ascontiguousarray(np.rot90(p, k)) for k in [random.integers(4)] for p in shape
    )
    front, back = _texture(photographs, random), _texture(photographs, random)
    back = blurred(back, random.choice([0, 0, 1, 2.5]))
    if random.random() < 0.3:
        back += np.float32(random.uniform(0.3, 0.9)) * np.float32(
            np.subtract(cv2.mean(front), cv2.mean(back))[:3]
        )
    if random.random() < 0.25:  # grain, grass and ripples are not hair, though of the same colour
        noise = random.standard_normal(
            (random.integers(30, 140), random.integers(4, 30)), np.float32
        )
        turn = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), random.uniform(0, 180), 1)
        grain = cv2.resize(noise, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
        grain = cv2.warpAffine(grain, turn, (SIDE, SIDE), borderMode=cv2.BORDER_REFLECT)
        grain = np.float32(random.uniform(0.15, 0.6)) * (grain - np.float32(random.uniform(0, 1)))
        back += grain.clip(0, 1)[:, :, None] * (np.float32(cv2.mean(front)[:3]) - back)
    # Loose hair has the colour of where it grows, and rims catch light or fall into shade.
    depth = blurred(opacity, random.uniform(1.5, 5))
    if random.random() < 0.6:
        front += (1 - depth[:, :, None]) * (cv2.blur(front, (25, 25)) - front)
    rim = random.normal(0, 0.25) + 0.15 * random.random() * waves(random, 4)
    front *= (shading * (1 + np.float32(rim) * (1 - depth)))[:, :, None]
    if random.random() < 0.15:
        back *= (
            1
            - np.float32(random.uniform(0.2, 0.8))
            * np.roll(depth, random.integers(-4, 5))[:, :, None]
        )
    front, back, share = front.clip(0, 1), back.clip(0, 1), opacity[:, :, None]
    softness = random.choice([0, 0.4, 0.6, 0.8, 1.2, 2], p=[0.15, 0.25, 0.25, 0.15, 0.12, 0.08])
    if random.random() < 0.4:  # light adds before the camera's tone curve
        picture = np.sqrt(blurred(share * front**2 + (1 - share) * back**2, softness))
    else:
        picture = blurred(share * front + (1 - share) * back, softness)
    if random.random() < 0.2:
        picture += np.float32(random.uniform(0.2, 1)) * (picture - blurred(picture, 1.2))
    picture *= np.float32(255 * min(1, random.uniform(0.4, 1.6)))
    picture += random.standard_normal((SIDE, SIDE, 1), np.float32) * np.float32(
        random.choice([0, 0.7, 1.5, 4])
    )
    rgb = (picture + 0.5).clip(0, 255).astype(np.uint8)
    if random.random() < 0.4:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(70, 98))]
        rgb = cv2.imdecode(cv2.imencode(".jpg", rgb[:, :, ::-1], quality)[1], cv2.IMREAD_COLOR_RGB)
    return rgb, blurred(opacity, softness)
