"""SVGs of flat artwork beside vtracer's, and palettes and curves of a photograph.

Needs vtracer, and librsvg's rsvg-convert.
"""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import vtracer
from PIL import Image

import segmenter
from benchmarks.artwork import drawings, on, rendered
from benchmarks.timing import report, seconds

_GROUND = "#80ff80"  # in none of the drawings, so that gaps and wrong transparency count as errors


def run(shared: Path) -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        for title, (svg, count) in drawings().items():
            truth = rendered(svg)
            truth.save(folder / "in.png")
            beside_vtracer(f"{title}, PNG", folder / "in.png", truth, count)
            if truth.getextrema()[3][0] == 255:
                truth.convert("RGB").save(folder / "in.jpg", quality=75)
                beside_vtracer(f"{title}, JPEG", folder / "in.jpg", truth, count)
        photograph(shared / "pictures" / "large" / "animal_otters.jpg", folder / "out.svg")


def beside_vtracer(title: str, source: Path, truth: Image.Image, count: int) -> None:
    """Both go from file to file. The error is against the drawing, before any JPEG."""
    ours, theirs = source.with_name("ours.svg"), source.with_name("theirs.svg")
    our_time = seconds(lambda: segmenter.save(segmenter.segment(source), ours, colors=count), 2)
    their_time = seconds(lambda: vtracer.convert_image_to_svg_py(str(source), str(theirs)), 1)
    our_error, their_error = (
        on(rendered(path.read_bytes()), _GROUND) - on(truth, _GROUND) for path in (ours, theirs)
    )
    mean = np.abs(our_error).mean() / np.abs(their_error).mean()
    rms = np.linalg.norm(our_error) / np.linalg.norm(their_error)
    report(f"{title}: RMS error ÷ vtracer's", rms, f"mean error {mean:.2f}", at_most=0.4)
    size = ours.stat().st_size
    report("  size ÷ vtracer's", size / theirs.stat().st_size, f"{size / 1e3:.0f} kB", at_most=1)
    report("  times as fast", their_time / our_time, f"{our_time * 1e3:.0f} ms", at_least=2)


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
