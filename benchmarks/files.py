"""Loading, each export and the whole command, beside Pillow and a one-line Numba script."""

import os
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageOps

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


def run(shared: Path) -> None:
    photographs = sorted((shared / "pictures" / "large").glob("*.jpg"))
    with TemporaryDirectory() as name:
        command(Path(name))
        loading(photographs[0], Path(name))
        for photograph in photographs:
            exports(photograph, Path(name))
        batch(photographs, Path(name))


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
    report("command, first run ÷ one-line script", first / peer, f"{first:.1f} s", at_most=25)


def loading(photograph: Path, folder: Path) -> None:
    original = Image.open(photograph)
    sideways = Image.Exif()
    sideways[0x0112] = 6
    original.save(folder / "portrait.jpg", quality=90, exif=sideways)
    original.save(folder / "photo.png", compress_level=1)
    original.save(folder / "photo.tif", compression="tiff_lzw")
    for path in (photograph, *map(folder.joinpath, ("portrait.jpg", "photo.png", "photo.tif"))):
        ours = seconds(partial(segmenter.load, path))
        peer = seconds(lambda path=path: np.asarray(ImageOps.exif_transpose(Image.open(path))), 2)
        report(f"load {path.name} ÷ Pillow", ours / peer, f"{ours:.2f} s, {peer:.2f} s")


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
        timed(f"{view}.png", segmenter.save_png, view=view)
    timed("colors-64.png", segmenter.save_png, colors=64)
    timed("filtered-256.png", segmenter.save_png, view="filtered", colors=256)
    for suffix in ("tif", "npy", "png"):
        timed(f"labels.{suffix}", segmenter.save_labels)
    timed("table.csv", segmenter.save_table)
    timed("shapes.svg", segmenter.save_svg)
    timed("mask.png", segmenter.save_mask, mask)
    timed("cutout.png", segmenter.save_picture, cutout)


def batch(photographs: list[Path], folder: Path) -> None:
    def one_by_one() -> None:
        for photograph in photographs:
            segmenter.save_png(segmenter.segment(photograph), folder / "out.png")

    ours = seconds(partial(segmenter.segment_files, photographs, folder / "batch"), 2)
    peer = seconds(one_by_one, 2)
    report("batch ÷ the same files one by one", ours / peer, f"{ours:.2f} s, {peer:.2f} s")
