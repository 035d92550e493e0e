"""Artwork that is all fine detail, which has little flat area by which to know its colours."""

import numpy as np

_INKS = ("#dc1e28", "#143ca0", "#008c46", "#ffc800", "#f07814", "#782896", "#00aac8")


def random_pattern(seed: int) -> tuple[bytes, int]:
    """An SVG in two inks on white, and its number of colours. The seed's remainder is its kind."""
    random = np.random.default_rng(seed)
    one, other = random.choice(_INKS, 2, replace=False)
    kind = (_graph_paper, _halftone, _hatching, _small_type, _sticker)[seed % 5]
    head = '<svg xmlns="http://www.w3.org/2000/svg" width="600" height="400">'
    body = f'<path d="M0 0h600v400H0z" fill="#fff"/><g fill="{one}">{kind(one, other, random)}</g>'
    return f"{head}{body}</svg>".encode(), 3


def _stroke(data: str, ink: str, width: float) -> str:
    return f'<path d="{data}" fill="none" stroke="{ink}" stroke-width="{width}"/>'


def _graph_paper(one: str, other: str, random: np.random.Generator) -> str:
    rules = "".join(f"M{at} 0v400M0 {at}h600" for at in np.arange(12, 600, random.uniform(25, 40)))
    plot = " ".join(f"{20 + 50 * i} {y}" for i, y in enumerate(random.uniform(40, 360, 12)))
    return _stroke(rules, one, 1) + _stroke(f"M{plot}", other, 3)


def _halftone(one: str, other: str, random: np.random.Generator) -> str:
    step = random.uniform(19, 22)
    return "".join(
        f'<circle cx="{step * x}" cy="{step * y}" r="{1.5 + x / 4}" fill="{(one, other)[y > 9]}"/>'
        for x, y in np.ndindex(28, 19)
    )


def _hatching(one: str, other: str, random: np.random.Generator) -> str:
    lean = random.uniform(100, 400)
    lines = "".join(f"M{x} 0l{lean} 400" for x in range(-400, 600, 14))
    return _stroke(lines, one, 1.2) + f'<circle cx="300" cy="200" r="80" fill="{other}"/>'


def _small_type(one: str, other: str, random: np.random.Generator) -> str:
    words = "The five boxing wizards jump quickly, 1,234 times a day."
    return "".join(
        f'<text x="12" y="{24 + 26 * i}" font-size="{10 + i // 2}" fill="{(one, other)[i > 8]}" '
        f'font-family="{random.choice(["serif", "sans-serif"])}">{words}</text>'
        for i in range(14)
    )


def _sticker(one: str, other: str, random: np.random.Generator) -> str:
    pen = f'fill="{other}" stroke="#fff" stroke-width="{random.uniform(4, 8)}" paint-order="stroke"'
    return '<rect x="20" y="20" width="560" height="360" rx="40"/>' + "".join(
        f'<text x="50" y="{y}" font-size="{size}" font-family="sans-serif" {pen}>{words}</text>'
        for y, size, words in ((170, 100, "Wow! 50%"), (290, 56, "big summer sale"))
    )
