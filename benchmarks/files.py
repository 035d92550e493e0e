"""Each export and the whole command, beside Pillow and a one-line Numba script."""

import math
import os
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
from PIL import ExifTags, Image

import segmenter
from benchmarks.timing import report, seconds
from segmenter.settings import VIEWS

_SAMPLE = Path(segmenter.__file__).parent / "samples" / "astronaut.png"
_ONE_LINE_SCRIPT = """
import numba

@numba.njit(cache=True)
def double(x):
    return 2 * x

double(1)
"""
# Linux only. Unlike ru_maxrss, this peak is not inherited from the parent.
_PEAK_MEMORY_SCRIPT = """
from segmenter.cli import main

main(standalone_mode=False)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def run(shared: Path) -> None:
    photographs = sorted((shared / "pictures" / "large").glob("*.jpg"))
    largest = max(photographs, key=lambda path: math.prod(Image.open(path).size))
    with TemporaryDirectory() as name:
        command(Path(name))
        for photograph in photographs:
            exports(photograph, Path(name))
        batch(photographs, Path(name))
        phone_photograph(largest, Path(name))


def command(folder: Path) -> None:
    (folder / "one_line.py").write_text(_ONE_LINE_SCRIPT)
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(folder / "cache")}

    def python(*words: object) -> None:
        call = [sys.executable, *map(str, words)]
        subprocess.run(call, env=environment, check=True, capture_output=True)

    segment = partial(python, "-m", "segmenter", "segment", _SAMPLE, "-o", folder / "out.png")
    first = seconds(segment, 1)
    later, peer = seconds(segment, 5), seconds(partial(python, folder / "one_line.py"), 6)
    report("command ÷ one-line script", later / peer, f"{later:.2f} s, {peer:.2f} s", at_most=2)
    report("command, first run ÷ one-line script", first / peer, f"{first:.1f} s", at_most=10)


def exports(photograph: Path, folder: Path) -> None:
    result = segmenter.segment(photograph)
    picture = result.picture
    peer = seconds(partial(Image.fromarray(picture.rgb).save, folder / "pillow.png"), 1)
    megapixels = picture.width * picture.height / 1e6
    print(f"{photograph.name}: {megapixels:.0f} MP, {result.count} segments, Pillow {peer:.2f} s")
    mask = result.labels % 2 == 0
    cutout = np.dstack([picture.rgb, mask * np.uint8(255)])

    def timed(name: str, save: object, source: object = None, **options: object) -> None:
        path = folder / name
        # A fresh copy of the result has none of its arrays ready.
        time = seconds(
            lambda: save(replace(result) if source is None else source, path, **options), 2
        )
        detail = f"{time:.2f} s, {path.stat().st_size / 1e6:.2f} MB"
        report(f"  {name} ÷ Pillow's PNG save", time / peer, detail, at_most=0.5)

    for view in VIEWS:
        timed(f"{view}.png", segmenter.save, view=view)
    for suffix in ("tif", "webp", "jpg"):
        timed(f"colors.{suffix}", segmenter.save)
    timed("colors-64.png", segmenter.save, colors=64)
    timed("filtered-256.png", segmenter.save, view="filtered", colors=256)
    for suffix in ("tif", "npy", "png"):
        timed(f"labels.{suffix}", segmenter.save_labels)
    timed("table.csv", segmenter.save_table)
    timed("shapes.svg", segmenter.save)
    timed("mask.png", segmenter.save_mask, mask)
    timed("cutout.png", segmenter.save_picture, cutout)


def batch(photographs: list[Path], folder: Path) -> None:
    def one_by_one() -> None:
        for photograph in photographs:
            segmenter.save(segmenter.segment(photograph), folder / "out.png")

    ours = seconds(partial(segmenter.segment_files, photographs, folder / "batch"), 2)
    peer = seconds(one_by_one, 2)
    report("batch ÷ the same files one by one", ours / peer, f"{ours:.2f} s, {peer:.2f} s")


def phone_photograph(photograph: Path, folder: Path) -> None:
    """The whole command on a portrait of 200 megapixels: an enlargement with a sensor's noise."""
    pixels = np.array(Image.open(photograph).resize((16320, 12240), Image.Resampling.BICUBIC))
    noise = np.random.default_rng(0).integers(0, 7, (1020, 16320, 3), np.uint8)
    for band in np.split(pixels, 12):
        band[...] = np.minimum(band, 249) + noise
    Image.fromarray(pixels).save(folder / "phone.jpg", quality=92, exif=_sideways())
    words = ["segment", folder / "phone.jpg", "-q", "-o", folder / "phone.png"]
    start = perf_counter()
    ran = subprocess.run(
        [sys.executable, "-c", _PEAK_MEMORY_SCRIPT, *words], check=True, capture_output=True
    )
    report("command on 200 megapixels, seconds", perf_counter() - start)
    report("command on 200 megapixels, peak GB", int(ran.stdout) * 1024 / 1e9)


def _sideways() -> Image.Exif:
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = 6
    return tags
