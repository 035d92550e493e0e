"""Flat artwork of several kinds, drawn as SVG so that its true colours and edges are known."""

import math
import subprocess
from functools import partial
from io import BytesIO

import numpy as np
from PIL import Image

_WORDS = "Quiet zebras jump over 1,250 waxed fig boxes; pack my jug."
_INKS = (
    "e63946 f1faee a8dadc 457b9d 1d3557 264653 2a9d8f e9c46a f4a261 e76f51 000000 ffffff 6a4c93 "
    "8ac926 1982c4 ff595e ffca3a 7f5539 d90429 8d99ae 006d77 ff006e 3a86ff 386641 bc4749 808080"
)


def rendered(svg: bytes, zoom: float = 1) -> Image.Image:
    """RGBA, by librsvg."""
    call = ["rsvg-convert", "--zoom", str(zoom)]
    png = subprocess.run(call, input=svg, capture_output=True, check=True).stdout
    return Image.open(BytesIO(png)).convert("RGBA")


def on(image: Image.Image, ground: str) -> np.ndarray:
    page = Image.alpha_composite(Image.new("RGBA", image.size, ground), image)
    return np.asarray(page.convert("RGB"), float)


def drawings() -> dict[str, tuple[bytes, int]]:
    """Each drawing's SVG, and its number of colours."""
    kinds = {
        "lettering": (_page("#fff") + _lettering(), 3),
        "badge": (_page("#f6efe0") + _badge(), 5),
        "thin lines": (_page("#fff") + _thin_lines(), 4),
        "icons": (_page("#fff") + _icons(), 6),
        "shapes": (_page("#1d2d44") + _shapes(), 8),
        "transparent badge": (_badge(), 5),
        "transparent icons": (_icons(), 6),
    }
    head = '<svg xmlns="http://www.w3.org/2000/svg" width="800" height="600">'
    return {name: (f"{head}{body}</svg>".encode(), count) for name, (body, count) in kinds.items()}


def random_logo(seed: int) -> tuple[bytes, int]:
    """An SVG of shapes, two lines of lettering and a wavy line, and its number of colours.

    Up to two colours are only in the lettering, where a JPEG keeps least of them.
    """
    random = np.random.default_rng(seed)
    inks = {"#ffffff" if seed % 3 else random.choice(["#f1faee", "#1d3557", "#e9c46a"]): 0.0}
    ground, count = next(iter(inks)), random.integers(3, 8)
    while len(inks) < count:
        ink = f"#{random.choice(_INKS.split())}"
        if min(np.linalg.norm(_rgb(ink) - _rgb(other)) for other in inks) > 60:
            inks[ink] = abs((_rgb(ink) - _rgb(ground)) @ [0.3, 0.59, 0.11])
    legible = [ink for ink in inks if inks[ink] >= min(70, max(inks.values()))]
    thin = legible[: min(seed % 3, count - 2)]
    solid, body = [ink for ink in inks if ink not in (ground, *thin)], _page(ground)
    for i, ink in enumerate(solid):
        x, y, radius = random.uniform([70, 70, 35], [100, 130, 65])
        x += 420 * i / len(solid)
        corners = _star(x, y, radius, random.integers(2, 6), 0.6)
        shapes = f'circle cx="{x}" cy="{y}" r="{radius}"', f'polygon points="{corners}"'
        body += f'<{random.choice(shapes)} fill="{ink}"/>'
    title, words, line, *_ = *thin, *random.choice(legible, 3)
    fonts, width = random.choice(["serif", "sans-serif"], 2), random.choice([1, 1.5, 2, 3])
    body += _text(40, 255, random.integers(30, 60), title, "Orbit &amp; Sage", fonts[0])
    body += _text(40, 300, random.integers(16, 28), words, "Fine goods since 1962", fonts[1])
    stroke = f'fill="none" stroke="{line}" stroke-width="{width}"'
    body += f'<path d="M30 335q125-30 250 0t250 0" {stroke}/>'
    head = '<svg xmlns="http://www.w3.org/2000/svg" width="560" height="370">'
    return f"{head}{body}</svg>".encode(), len(inks)


def random_label(seed: int) -> tuple[bytes, int]:
    """An SVG of a panel, outlined shapes, lettering from 11 px and thin lines, in 3 to 8 colours.

    Lettering and lines lie on the ground and on the panel, and some colours are only in them.
    """
    random = np.random.default_rng(seed)
    inks, count = ["#ffffff"] * (seed % 2), random.integers(3, 9)
    while len(inks) < count:
        ink = f"#{random.choice(_INKS.split())}"
        if all(np.linalg.norm(_rgb(ink) - _rgb(other)) > 60 for other in inks):
            inks.append(ink)

    legible_on = partial(_legible_on, inks=inks, random=random)
    ground, panel = inks[:2]
    body = (
        _page(ground)
        + f'<rect x="250.3" y="20.6" width="210" height="180" rx="18" fill="{panel}"/>'
    )
    for i, ink in enumerate(inks[2:]):
        x, y, radius = random.uniform([40, 45, 14], [50, 60, 36])
        x, y = x + 76 * (i % 3), y + 90 * (i // 3)
        corners = _star(x, y, radius, random.integers(2, 7), 0.55)
        shapes = f'circle cx="{x}" cy="{y}" r="{radius}"', f'polygon points="{corners}"'
        outline = f'stroke="{legible_on(ground)}" stroke-width="{random.choice([0, 0, 1.5, 3])}"'
        body += f'<{random.choice(shapes)} fill="{ink}" {outline}/>'
    for x, y, sizes, under, words in (
        (265, 70, (24, 40), panel, "No. 47"),
        (265, 110, (12, 18), panel, "Keep cool and dry"),
        (20, 245, (22, 40), ground, "Juniper &amp; Quince"),
        (20, 275, (11, 17), ground, "Bottled by hand at 38 Wharf Lane, 750 ml"),
    ):
        font = random.choice(["serif", "sans-serif", "monospace"])
        body += _text(x, y, random.integers(*sizes), legible_on(under), words, font)
    for under, line in (
        (panel, "M265 170l45-35 40 40 45-30 50 25"),
        (ground, "M20 300q220-25 440 5"),
    ):
        stroke = f'stroke="{legible_on(under)}" stroke-width="{random.choice([1, 1.5, 2])}"'
        body += f'<path d="{line}" fill="none" {stroke}/>'
    head = '<svg xmlns="http://www.w3.org/2000/svg" width="480" height="320">'
    return f"{head}{body}</svg>".encode(), len(inks)


def random_flyer(seed: int) -> tuple[bytes, int]:
    """An SVG of a banner, rays, a chart, a face and slanted lettering, in 4 to 7 random colours.

    Shapes overlap whatever their lightness. Only lettering is chosen to be legible.
    """
    random = np.random.default_rng(seed)
    inks, count = [("#ffffff", "#fdf6e3", "#101820")[seed % 3]], random.integers(4, 8)
    while len(inks) < count:
        ink = f"#{random.bytes(3).hex()}"
        if all(np.linalg.norm(_rgb(ink) - _rgb(other)) > 80 for other in inks):
            inks.append(ink)
    ground, banner, *rest = inks
    on_ground, on_banner = (_legible_on(under, inks, random) for under in (ground, banner))
    body = _page(ground) + f'<path d="M0 0h600v95q-150 50-300 5t-300 10z" fill="{banner}"/>'
    rays = _star(130, 240, 105, random.integers(8, 20), random.uniform(0.5, 0.85))
    body += f'<polygon points="{rays}" fill="{rest[0]}"/>'
    pen = f'stroke="{on_ground}" stroke-width="{random.uniform(1.5, 4):.1f}" stroke-linecap="round"'
    body += f'<circle cx="130" cy="240" r="48" fill="{rest[1]}" {pen}/>'
    body += f'<path d="M112 222v10m36-10v10m-44 22q26 28 52 0" fill="none" {pen}/>'
    for i, height in enumerate(random.uniform(30, 160, 7)):
        bar = f"M{290.3 + 40 * i} 320v{-height:.1f}h{random.uniform(22, 40):.1f}V320z"
        body += f'<path d="{bar}" fill="{inks[1 + i % (count - 1)]}"/>'
    body += f'<path d="M280 150v175h300" fill="none" stroke-dasharray="9 7" {pen}/>'
    bold, italic = random.choice(["serif", "sans-serif", "monospace"], 2)
    title = _text(30, 68, random.integers(34, 52), on_banner, "Spring Regatta", bold)
    words = _text(40, 378, random.integers(15, 26), on_ground, "Quay 9, from 8:45 daily", italic)
    body += f'<g font-weight="bold" transform="rotate({random.uniform(-3, 1):.1f})">{title}</g>'
    body += f'<g font-style="italic">{words}</g>'
    width = 6 * random.integers(70, 200)
    size = f'width="{width}" height="{width * 2 // 3}" viewBox="0 0 600 400"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{body}</svg>'.encode(), count


def random_sign(seed: int) -> tuple[bytes, int]:
    """An SVG whose lettering, from 20 px, is within 35 levels of its ground's lightness."""
    random = np.random.default_rng(seed)
    step = np.zeros(3)
    while abs(step @ [0.3, 0.59, 0.11]) > 35 or np.linalg.norm(step) < 130:
        ink, panel = (f"#{random.bytes(3).hex()}" for _ in range(2))
        step = _rgb(ink) - _rgb(panel)
    fonts = random.choice(["serif", "sans-serif"], 2)
    body = _page("#fff") + f'<rect x="15.4" y="14.2" width="450" height="220" fill="{panel}"/>'
    body += _text(35, 90, random.integers(40, 64), ink, "Summer Fair", fonts[0])
    body += _text(35, 140, random.integers(20, 32), ink, "Saturday 14 June, all day", fonts[1])
    body += f'<circle cx="90" cy="190" r="24" fill="{ink}"/>'
    head = '<svg xmlns="http://www.w3.org/2000/svg" width="480" height="250">'
    return f"{head}{body}</svg>".encode(), 3


def _legible_on(ground: str, inks: list[str], random: np.random.Generator) -> str:
    steps = np.abs([(_rgb(ink) - _rgb(ground)) @ [0.3, 0.59, 0.11] for ink in inks])
    return inks[random.choice(np.flatnonzero(steps >= min(70, steps.max())))]


def _rgb(ink: str) -> np.ndarray:
    return np.array(list(bytes.fromhex(ink[1:])))


def _page(fill: str) -> str:
    return f'<rect width="800" height="600" fill="{fill}"/>'


def _text(x: float, y: float, size: int, fill: str, words: str, font: str = "sans-serif") -> str:
    look = f'font-size="{size}" fill="{fill}" font-family="{font}"'
    return f'<text x="{x}" y="{y}" {look}>{words}</text>'


def _star(x: float, y: float, radius: float, tips: int, depth: float) -> str:
    turns = np.exp(1j * (np.arange(2 * tips) * math.pi / tips - 1.5))
    corners = x + 1j * y + radius * turns * np.tile([1, depth], tips)
    return " ".join(f"{corner.real:.2f},{corner.imag:.2f}" for corner in corners)


def _lettering() -> str:
    lines, y = [], 10.0
    for i, size in enumerate((110, 72, 48, 36, 28, 24, 20, 16, 14, 12)):
        y += 1.35 * size
        font, fill = ("serif", "sans-serif")[i % 2], ("#b3122e", "#111", "#111")[i % 3]
        lines.append(_text(20.3, y, size, fill, _WORDS[: 1300 // size], font))
    return "".join(lines)


def _badge() -> str:
    return (
        '<circle cx="400.3" cy="270.6" r="230" fill="#264653"/>'
        '<circle cx="400.3" cy="270.6" r="205" fill="none" stroke="#f6efe0" stroke-width="4"/>'
        f'<polygon points="{_star(400, 215, 120, 5, 0.42)}" fill="#e9c46a"/>'
        '<path d="M230 340c60-70 110 50 170 0s110-60 170 0c-40 130-300 130-340 0z" fill="#2a9d8f"/>'
        '<rect x="90.5" y="440.2" width="620" height="90" rx="24" fill="#e76f51"/>'
        + _text(125, 505, 56, "#f6efe0", "HARBOUR &amp; SONS")
        + _text(250, 575, 22, "#264653", "Boat builders since 1911", "serif")
    )


def _thin_lines() -> str:
    inks, parts = ("#000", "#0057b8", "#d62828"), []
    for i in range(18):
        width, end = (1, 1.5, 2, 3)[i % 4], 30 + 560j + 330 * np.exp(-1j * i * math.pi / 34)
        start = 30 + 560j + (end - 30 - 560j) * 0.3
        line = f"M{start.real:.1f} {start.imag:.1f}L{end.real:.1f} {end.imag:.1f}"
        parts.append(f'<path d="{line}" stroke="{inks[i % 3]}" stroke-width="{width}"/>')
    for i in range(6):
        stroke = f'fill="none" stroke="{inks[i % 3]}" stroke-width="{1 + i / 2}"'
        parts.append(f'<circle cx="590" cy="400" r="{25 + 28 * i}" {stroke}/>')
        parts.append(f'<path d="M20 {40 + 26 * i}q95-50 190 0t190 0t190 0t190 0" {stroke}/>')
    return "".join(parts)


def _icons() -> str:
    fills, parts = ("#888", "#4cc9f0", "#f72585", "#ffd166"), []
    for i in range(20):
        x, y, radius = 90.4 + 155 * (i % 5), 85.7 + 143 * (i // 5), 62 - 9 * (i // 5)
        paint = f'fill="{fills[i % 4]}" stroke="#000" stroke-width="{4 - i // 10 * 1.5}"'
        box = f'x="{x - radius * 0.8}" y="{y - radius * 0.7}" width="{1.6 * radius}"'
        parts += [
            (
                f'<circle cx="{x}" cy="{y}" r="{radius}" {paint}/>',
                f'<rect {box} height="{1.4 * radius}" rx="{i}" {paint}/>',
                f'<polygon points="{_star(x, y, radius, 5 + i // 4, 0.65)}" {paint}/>',
            )[i % 3],
            f'<circle cx="{x}" cy="{y}" r="{radius / 4}" fill="#fff"/>',
        ]
    return "".join(parts)


def _shapes() -> str:
    fills = ("#ef476f", "#ffd166", "#06d6a0", "#118ab2", "#f8f9fa", "#8338ec", "#fb5607")
    random, parts = np.random.default_rng(3), []
    for i in range(28):
        x, y, a, b, turn = random.uniform([0, 0, 30, 20, 0], [800, 600, 130, 90, 180]).round(2)
        place = f'transform="translate({x} {y}) rotate({turn})" fill="{fills[i % 7]}"'
        shapes = (
            f'<ellipse rx="{a}" ry="{b}" {place}/>',
            f'<rect width="{1.5 * a}" height="{b}" {place}/>',
            f'<path d="M0 0h{1.5 * a}L{b} {1.5 * b}z" {place}/>',
        )
        parts.append(shapes[i % 3])
    return "".join(parts)
