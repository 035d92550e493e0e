"""SVGs of flat artwork beside vtracer's, and palettes and curves of a photograph.

Needs vtracer, and librsvg's rsvg-convert.
"""

import re
from dataclasses import replace
from functools import partial
from io import BytesIO
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import vtracer
from PIL import Image

import segmenter
from benchmarks.artwork import (
    drawings,
    on,
    random_flyer,
    random_label,
    random_logo,
    random_sign,
    rendered,
)
from benchmarks.patterns import random_pattern
from benchmarks.timing import report, seconds

_GROUND = "#80ff80"  # in none of the drawings, so that gaps and wrong transparency count as errors
_SEEDS = range(500, 530)
_QUALITIES = range(60, 100, 5)  # of the JPEGs, in turn


class Ratios(NamedTuple):
    """Ours ÷ vtracer's."""

    error: float
    size: float
    speed: float
    seconds: float  # ours
    speed_with_segments: float


def run(shared: Path) -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        for title, works in (
            ("Drawings", list(drawings().values())),
            ("Logos", [random_logo(seed) for seed in _SEEDS]),
            ("Labels", [random_label(seed) for seed in _SEEDS]),
            ("Flyers", [random_flyer(seed) for seed in _SEEDS]),
            ("Patterns", [random_pattern(seed) for seed in _SEEDS[:15]]),
            ("Signs", [random_sign(seed) for seed in _SEEDS[:16]]),
        ):
            truths = [(rendered(svg), count) for svg, count in works]
            artwork(f"{title}, PNG", truths, folder / "in.png")
            opaque = [(truth, count) for truth, count in truths if truth.getextrema()[3][0] == 255]
            artwork(f"{title}, JPEG", opaque, folder / "in.jpg")
        batch(folder / "logos")
        blurred(*random_logo(_SEEDS[0]), folder / "in.png")
        aliased(*random_flyer(_SEEDS[0]), folder / "in.png")
        photograph(shared / "pictures" / "large" / "animal_otters.jpg", folder / "out.svg")
        compression(shared / "pictures" / "samples" / "astronaut.png")


def artwork(title: str, truths: list[tuple[Image.Image, int]], source: Path) -> None:
    ratios, right = [], 0
    for (truth, count), quality in zip(truths, cycle(_QUALITIES)):
        (truth if source.suffix == ".png" else truth.convert("RGB")).save(source, quality=quality)
        ratios.append(beside_vtracer(source, truth, count))
        right += len(segmenter.paint(segmenter.segment(source), 16).palette) == count
    low, middle, high = (Ratios(*row) for row in np.quantile(ratios, [0, 0.5, 1], axis=0))
    spans = [
        f"{a:.2f} to {b:.2f}, median {m:.2f}" for a, m, b in zip(low, middle, high, strict=True)
    ]
    over = sum(each.error > 0.4 for each in ratios)
    report(f"{title}: RMS error ÷ vtracer's", high.error, f"{spans[0]}; {over} over", at_most=0.4)
    report("  size ÷ vtracer's", high.size, spans[1], at_most=1)
    report(
        "  times as fast", middle.speed, f"{spans[2]}; {1e3 * middle.seconds:.0f} ms", at_least=2
    )
    report("  with `segment` and `save`", middle.speed_with_segments, spans[4], at_least=2)
    report("  share with their own number of colours", right / len(truths), f"of {len(truths)}")


def beside_vtracer(source: Path, truth: Image.Image, count: int) -> Ratios:
    """Both go from file to file. The error is against the drawing, before any JPEG."""
    ours, theirs = source.parent / "ours" / "in.svg", source.with_name("theirs.svg")
    our_time = seconds(
        partial(segmenter.segment_files, source, ours.parent, colors=count, suffix=".svg")
    )
    in_two_steps = seconds(lambda: segmenter.save(segmenter.segment(source), ours, colors=count))
    their_time = seconds(lambda: vtracer.convert_image_to_svg_py(str(source), str(theirs)))
    our_error, their_error = (_error(rendered(path.read_bytes()), truth) for path in (ours, theirs))
    size = ours.stat().st_size / theirs.stat().st_size
    speed = their_time / our_time
    return Ratios(our_error / their_error, size, speed, our_time, their_time / in_two_steps)


def batch(folder: Path) -> None:
    """The logos as PNGs, which are the slowest beside vtracer. It takes one file at a time."""
    folder.mkdir()
    sources = [folder / f"{seed}.png" for seed in _SEEDS]
    for seed, source in zip(_SEEDS, sources, strict=True):
        rendered(random_logo(seed)[0]).save(source)
    trace, target = vtracer.convert_image_to_svg_py, str(folder / "theirs.svg")
    ours = seconds(
        partial(segmenter.segment_files, sources, folder / "ours", colors=16, suffix=".svg")
    )
    theirs = seconds(lambda: [trace(str(source), target) for source in sources])
    report("A folder of logos: times as fast", theirs / ours, f"{ours * 1e3:.0f} ms", at_least=2)


def _error(one: Image.Image, other: Image.Image) -> float:
    return float(np.linalg.norm(on(one, _GROUND) - on(other, _GROUND)))


def blurred(svg: bytes, count: int, source: Path) -> None:
    """An enlarged logo, against the drawing and against its own soft pixels."""
    truth = rendered(svg, 2)
    soft = rendered(svg).resize(truth.size, Image.Resampling.BICUBIC)
    soft.save(source)
    report("Enlarged: error ÷ vtracer's", beside_vtracer(source, truth, count).error, at_most=0.4)
    _against_its_pixels(source, truth, soft, count)


def aliased(svg: bytes, count: int, source: Path) -> None:
    """A flyer without anti-aliasing, against the drawing and against its own stairs."""
    looks = b'<svg shape-rendering="crispEdges" text-rendering="optimizeSpeed"'
    truth, stairs = rendered(svg), rendered(svg.replace(b"<svg", looks))
    stairs.save(source)
    report("Aliased: error ÷ vtracer's", beside_vtracer(source, truth, count).error, at_most=0.4)
    _against_its_pixels(source, truth, stairs, count)


def _against_its_pixels(source: Path, truth: Image.Image, own: Image.Image, count: int) -> None:
    ours = beside_vtracer(source, own, count).error
    theirs = _error(rendered(source.with_name("theirs.svg").read_bytes()), own)
    report("  against its own pixels", ours, f"the drawing: {_error(truth, own) / theirs:.2f}")


def compression(source: Path) -> None:
    """A flat PNG beside the smallest JPEG and WebP that are as close to the photograph."""
    result, original = segmenter.segment(source), Image.open(source).convert("RGB")
    flat = segmenter.png_bytes(result, colors=16)

    def error(data: bytes) -> float:
        return float(
            np.linalg.norm(np.asarray(Image.open(BytesIO(data)).convert("RGB"), float) - original)
        )

    for kind in ("JPEG", "WebP"):
        for quality in range(1, 100):
            original.save(file := BytesIO(), kind, quality=quality)
            if error(file.getvalue()) <= error(flat):
                break
        sizes = f"{len(flat) / 1e3:.0f} kB and {file.tell() / 1e3:.0f} kB"
        report(f"A PNG of 16 colours ÷ a {kind} with no more error", len(flat) / file.tell(), sizes)


def photograph(source: Path, target: Path) -> None:
    result = segmenter.segment(source)
    segmenting = seconds(partial(segmenter.segment, result.picture), 2)
    palette = seconds(lambda: segmenter.paint(result, 16).image())
    report("A palette of 16, painted ÷ segmenting", palette / segmenting, f"{palette * 1e3:.0f} ms")
    plain = segmenter.Style()
    for title, colors, style in (
        ("default", None, plain),
        ("tolerance 4", None, replace(plain, tolerance=4)),
        ("16 layers", 16, replace(plain, layers=True)),
    ):
        taken = seconds(partial(segmenter.save, result, target, colors=colors, style=style), 2)
        data = "".join(re.findall(r' d="([^"]*)"', target.read_text()))
        facts = f"{len(re.findall('[lhvc]', data)):,} pieces, {target.stat().st_size / 1e6:.2f} MB"
        report(f"SVG, {title} ÷ segmenting", taken / segmenting, f"{taken * 1e3:.0f} ms, {facts}")
    smooth = replace(plain, antialias=True)
    taken = seconds(partial(segmenter.png_bytes, result, colors=16, style=smooth), 2)
    report("Anti-aliased PNG ÷ segmenting", taken / segmenting, f"{taken * 1e3:.0f} ms")
